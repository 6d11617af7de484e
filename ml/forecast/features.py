"""What the models read from a coin's own prices or counts, and from the market around it."""

from collections.abc import Sequence

import numpy as np

from ml.forecast.columns import reads
from ml.forecast.history import PRICE, History
from ml.forecast.hourly_features import hourly_features
from ml.forecast.moves import GARCH_SCALE, SMALLEST_MOVE, Features, Moves, position
from ml.forecast.trailing import fading_mean, known_mean, lag, mean, same_weekday, total, windows, zscore


def reference_features(history: History, moves: Moves) -> Features:
    """The plain regression's: recent spans, scaled returns and the weekday of the day forecast."""
    weekday = (history.start.weekday() + history.days_of(np.arange(len(history))))[:, None] % 7
    return {
        "span_30": np.log(moves.usual),
        **{f"span_{days}": np.log(mean(moves.span, days) / moves.usual) for days in (1, 3, 7, 90)},
        **{
            f"return_{days}": np.clip(mean(moves.change, days) * days**0.5 / moves.usual, -4, 4)
            for days in (1, 2, 3, 7, 30)
        },
        **{f"weekday_{day}": np.broadcast_to(weekday == day, moves.span.shape) * 1.0 for day in range(7)},
    }


def core_features(history: History, moves: Moves) -> Features:
    if history.horizon.hourly:
        return hourly_features(history, moves)
    found = reference_features(history, moves)
    if history.target != PRICE:
        return found | _count_features(moves)
    return found | _price_features(history, moves, found) | _within_day_features(history, moves, found)


def _price_features(history: History, moves: Moves, reference: Features) -> Features:
    market = moves.market
    log_span = np.log(moves.span)
    above_week = log_span - mean(log_span, 7, least=7)
    floor = np.fmin.reduce(windows(np.fmin(history.low, history.value), 30), axis=-1)
    ceiling = np.fmax.reduce(windows(np.fmax(history.high, history.value), 30), axis=-1)
    against_market = reference["span_30"] - market(reference["span_30"])
    apart = np.abs(moves.change - market(moves.change))
    centred = lag(log_span, 3) - mean(log_span, 7, least=7)  # on three days ago, so it reads nothing later
    season = np.nan_to_num(same_weekday(market(centred), 39, 3)) * (history.horizon.ahead == 1)
    # The variance of a GARCH(1,1) with typical parameters (0.1 and 0.85) about the last two years' level.
    variance = (mean(moves.change**2, 730, least=5) + 2 * fading_mean(moves.change**2, 0.85, 45)) / 3
    found = {
        GARCH_SCALE: np.log(np.sqrt(np.maximum(variance, SMALLEST_MOVE**2)) / moves.usual) + season,
        "span_against_market": against_market,
        "span_against_market_365": mean(against_market, 365),
        **{f"dispersion_{days}": market(mean(apart, days) / moves.usual) for days in (1, 7)},
        **{f"span_{days}": np.log(mean(moves.span, days) / moves.usual) for days in (14, 365)},
        **{f"log_span_{days}": mean(log_span, days) - reference["span_30"] for days in (7, 30, 90)},
        **{
            f"move_{days}": np.log((mean(np.abs(moves.change), days, least=5) + SMALLEST_MOVE) / moves.usual)
            for days in (7, 30, 90)
        },
        **{f"volume_{days}": _relative_volume(history, days) for days in (7, 30)},
        "close_in_day": position(history.value, history.low, history.high),
        "close_in_month": position(history.value, floor, ceiling),
        "below_high": np.clip(np.log(history.high / history.value) / moves.usual, 0, 4),
        "above_low": np.clip(np.log(history.value / history.low) / moves.usual, 0, 4),
        # How quiet weekends are changes over the years, so the weekly pattern is also measured as it stands.
        "weekday_span_year": same_weekday(centred, 52, 3),
        "market_weekday_span_year": same_weekday(market(centred), 52, 3),
        "weekday_span": same_weekday(above_week, 26, 6),
        "market_weekday_span": same_weekday(market(above_week), 26, 6),
        "market_weekday_span_recent": same_weekday(market(above_week), 8, 6),
        "market_weekday_span_today": same_weekday(market(above_week), 26, 7),
        "market_weekday_span_yesterday": same_weekday(market(above_week), 26, 8),
    }
    every = reference | found
    for name in ("span_1", "span_3", "span_7", "span_90", "return_1", "return_2", "return_7", "close_in_day"):
        found[f"market_{name}"] = every[f"market_{name}"] = market(every[name])
    for name in ("return_1", "return_3", "return_7", "market_return_1", "close_in_day", "close_in_month"):
        found[f"size_of_{name}"] = np.abs(every[name])
    return found


def _within_day_features(history: History, moves: Moves, reference: Features) -> Features:
    """A day's hours measure it with less noise than its high and low. All are missing without hourly candles."""
    if not history.hourly_spans.size:
        return {}
    hours = history.hourly_spans
    realised = np.where(np.isfinite(hours).sum(axis=-1) >= 20, known_mean(hours, -1), np.nan)
    usual = mean(realised, 30, least=15)
    present = np.where(np.isfinite(realised + usual), 0, np.nan)
    found = {f"hours_{days}": np.log(mean(realised, days) / usual) + present for days in (1, 3, 7)}
    found |= {
        f"last_hours_{count}": np.log(known_mean(hours[..., -count:], -1) / realised) + present for count in (3, 8)
    }
    found["hours_30"] = np.log(usual / moves.usual) + present
    # Where hours are known the daily spans should count for less, which these copies allow.
    found |= {f"{name}_beside_hours": reference[name] + present for name in ("span_1", "span_3", "span_7")}
    return found | {f"market_{name}": moves.market(found[name]) + present for name in ("hours_1", "last_hours_8")}


def _relative_volume(history: History, days: int) -> np.ndarray:
    venues = windows(history.venue, days)
    volumes = np.where(venues == history.venue[..., None], windows(np.log(history.volume), days), np.nan)
    usual = np.where(np.isfinite(volumes).sum(axis=-1) >= days / 2, known_mean(volumes, -1), np.nan)
    return np.clip(np.log(history.volume) - usual, -3, 3)


def _count_features(moves: Moves) -> Features:
    """Counts follow the week, and fall back after an unusual day."""
    level = np.where(np.isfinite(moves.change), np.nancumsum(moves.change, axis=0), np.nan)
    above_week = lag(level, 3) - mean(level, 7, least=7)  # centred on three days ago, so it reads nothing later
    season = same_weekday(above_week, 12, 4)
    adjusted = level - season
    found = {
        **{f"weekday_change_{weeks}": same_weekday(moves.change, weeks, 6) for weeks in (4, 12, 26)},
        **{f"above_mean_{days}": adjusted - mean(adjusted, days) for days in (2, 3, 7, 14, 28)},
        "season_change": same_weekday(above_week, 12, 3) - season,
    }
    found = {name: np.clip(grid / moves.usual, -3, 3) for name, grid in found.items()}
    # Much of a count's usual move is its weekly pattern, so the band also needs the size of what that leaves.
    expected = (found["season_change"] - found["above_mean_7"] / 2) * moves.usual
    missed = np.abs(moves.change - lag(expected, 1))
    return found | {
        **{
            f"missed_{days}": np.log((mean(missed, days, least=5) + SMALLEST_MOVE) / moves.usual)
            for days in (7, 30, 90)
        },
        **{f"size_of_above_mean_{days}": np.abs(found[f"above_mean_{days}"]) for days in (2, 7, 28)},
    }


def optional_features(history: History, wanted: Sequence[str] | None = None) -> Features:
    """Each optional input against its last 30 days, and scores, whose level means something, as they are too.

    With `wanted`, only the inputs behind those features are worked on.
    """
    found, horizon = {}, history.horizon
    month = 30 * horizon.rows_a_day
    # One candle says little about several, and most hours hold no document, so those horizons also read a longer mean.
    recent = 24 if horizon.hourly else horizon.ahead
    for name, grid in sorted(history.inputs.items()):
        if wanted is not None and not reads(wanted, [name]).any():
            continue
        if name.endswith("volume"):
            # A month of silence is no measure of a coin, but it is the background against which a burst stands out.
            heard, grid = np.where(total(grid, month + 1) > 0, 0, np.nan), np.log1p(grid)
        else:
            heard = np.zeros(1)
        found[f"{name}:z"] = zscore(grid, month) + heard
        if recent > 1:
            found[f"{name}:recent_z"] = zscore(mean(grid, recent), month) + heard
        if name.endswith("mean"):
            found[name] = grid
    return found
