"""The ensemble's settings for each target and horizon."""

from dataclasses import dataclass, replace

from ml.forecast.history import PRICE, TX_COUNT


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """Penalties are in periods of evidence for "no effect"."""

    half_life_days: float  # of a row's weight
    centre_penalty: float = 1e12  # which holds the centre at no change
    scale_penalty: float
    direction_penalty: float
    direction_features: str  # a pattern for their names
    # The logit of a rise is made of these shares of the logistic fit's and of the one that the median implies. Where
    # they sum to under 1, it is because patterns in prices fade once they are known.
    logistic_share: float
    median_share: float
    garch_share: float = 0
    noise: float = 1.0  # added to the networks' inputs in training
    calibration_days: int = 0  # of the pool's results, which correct odds and band
    recalibration_days: int = 0  # of the coin's own misses, which stretch its band


_DAILY = Recipe(
    half_life_days=1460,
    scale_penalty=100,
    direction_penalty=1500,
    direction_features="(return_1|return_2|close_in_day|below_high|above_low)$",
    logistic_share=0.425,
    median_share=0.425,
    garch_share=0.15,
)
_HOURLY = Recipe(
    half_life_days=365,
    scale_penalty=100,
    direction_penalty=750,
    direction_features="^(market_|leader_)?(return|close_in|wicks)",
    logistic_share=0.9,
    median_share=0.1,
    noise=0.5,
    calibration_days=60,
)
_COUNT = Recipe(
    half_life_days=730,
    centre_penalty=10,
    scale_penalty=200,
    direction_penalty=5,
    direction_features="",
    logistic_share=0.5,
    median_share=0.5,
    recalibration_days=60,  # a new use of a chain changes its counts in ways that no earlier year shows
)
RECIPES = {
    (PRICE, "1h"): _HOURLY,
    (PRICE, "4h"): replace(_HOURLY, direction_penalty=900),
    (PRICE, "1d"): _DAILY,
    (PRICE, "7d"): replace(_DAILY, garch_share=0.25, calibration_days=180),
    (TX_COUNT, "1d"): _COUNT,
}
