"""The ensemble's settings for each target and horizon."""

from dataclasses import dataclass, replace

from ml.forecast.history import PRICE, TX_COUNT


@dataclass(frozen=True)
class Recipe:
    """Penalties are in periods of evidence for "no effect"."""

    half_life_days: float  # of a row's weight
    centre_penalty: float
    scale_penalty: float
    direction_penalty: float
    direction_features: str  # a pattern for their names
    # The logit of a rise is made of these shares of the logistic fit's and of the one that the median implies. Where
    # they sum to under 1, it is because patterns in prices fade once they are known.
    logistic_share: float
    median_share: float
    garch_share: float = 0.25
    noise: float = 1.0  # added to the networks' inputs in training
    calibration_days: int = 0  # of the pool's results, which correct odds and band
    recalibration_days: int = 0  # of the coin's own misses, which stretch its band


_DAILY = Recipe(1460, 1e9, 200, 1500, "(return_1|return_2|close_in_day|below_high|above_low)$", 0.425, 0.425)
_HOURLY = Recipe(365, 1e12, 100, 750, "^(market_|leader_)?(return|close_in|wicks)", 0.9, 0.1, 0.15, 0.5, 60)
RECIPES = {
    (PRICE, "1h"): _HOURLY,
    (PRICE, "4h"): replace(_HOURLY, direction_penalty=900),
    (PRICE, "1d"): _DAILY,
    (PRICE, "7d"): replace(_DAILY, scale_penalty=100, calibration_days=180),
    # A new use of a chain changes its counts in ways that no earlier year shows.
    (TX_COUNT, "1d"): Recipe(730, 10, 200, 5, "", 0.5, 0.5, recalibration_days=60),
}
