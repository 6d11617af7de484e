"""Loading stored prices and counts as the grids that models read."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date, timedelta
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from apps.core.clock import DAY, HOUR
from apps.forecasts import inputs, price_grids
from apps.markets import candle_arrays, indicators
from apps.markets.coins import coin_ids, ranked_ids
from ml.forecast.history import PRICE, TX_COUNT, History
from ml.forecast.horizons import DAILY, HORIZONS, Horizon
from ml.forecast.model import HOURLY_TRAINING_DAYS
from ml.train.forecast.promotion import TRIAL_DAYS

POOL_SIZES = {DAY: 40, HOUR: 14}
# An input's 30-day z-score and the published networks' longest window fit inside these.
_INPUT_DAYS = {DAY: 90, HOUR: 37}
_HOURS_FOR_DAYS = 1460  # the days of hourly candles that daily models learn from
_EPOCH = date(1970, 1, 1)


class Reach(NamedTuple):
    """What is read of one coin."""

    starts: range
    hours_since: int

    @property
    def hours(self) -> range:
        return range(max(self.hours_since, self.starts.start), self.starts.stop, HOUR)


def day_of(start: int) -> date:
    return _EPOCH + timedelta(seconds=int(start))


def start_of(day: date) -> int:
    return (day - _EPOCH).days * DAY


def horizons_of(target: str) -> list[Horizon]:
    return list(HORIZONS.values()) if target == PRICE else [DAILY]


def spans(target: str, step: int = DAY) -> dict[str, range]:
    """The starts from each coin's first value to its last, for the active coins that have any, largest first."""
    if target == TX_COUNT:
        return {symbol: range(one.starts[0], one.starts[-1] + DAY, DAY) for symbol, one in counts().items()}
    found = candle_arrays.spans(step)
    return {symbol: found[coin_id] for symbol, coin_id in ranked_ids().items() if coin_id in found}


def pool_of(own: dict[str, range], step: int) -> tuple[str, ...]:
    """The largest of the coins in these spans."""
    return tuple(own)[: POOL_SIZES[step]]


def counts(*, first: bool = False) -> dict[str, indicators.Series]:
    counted = {coin_id for name, coin_id in indicators.available() if name == TX_COUNT}
    ids = {symbol: coin_id for symbol, coin_id in ranked_ids().items() if coin_id in counted} if counted else {}
    found = {symbol: indicators.series(TX_COUNT, coin_id, first=first) for symbol, coin_id in ids.items()}
    return {symbol: series for symbol, series in found.items() if series and series.period == DAY}


def load(
    target: str,
    horizon: Horizon = DAILY,
    *,
    coins: Sequence[str] = (),
    tested: range | None = None,
    sentiment: bool = True,
) -> History | None:
    """The history of the pool and `coins` to train on, in whole days, or None if there is none.

    With the `tested` starts of a backtest, it is what that needs, and each value is the first that was stored.
    """
    step, own = horizon.step, spans(target, horizon.step)
    pool = pool_of(own, step)
    if not (loaded := [symbol for symbol in own if symbol in pool or symbol in coins]):
        return None
    first, stop = min(own[symbol].start for symbol in loaded), max(own[symbol].stop for symbol in loaded)
    stop = min(stop, tested.stop + horizon.seconds) if tested else stop // DAY * DAY
    trained_at = min(tested.start, stop) if tested else stop - TRIAL_DAYS * DAY
    if horizon.hourly:
        first = max(first, trained_at - HOURLY_TRAINING_DAYS * DAY) // DAY * DAY
    if first >= stop:
        return None
    starts = range(first, stop, step)
    reach = Reach(starts, hours_since=trained_at - _HOURS_FOR_DAYS * DAY)
    return _load(target, [horizon], dict.fromkeys(loaded, reach), pool, starts, sentiment, first=bool(tested))[0]


def load_recent(
    target: str,
    horizons: Sequence[Horizon],
    *,
    coins: Sequence[str],
    pool: Sequence[str],
    start: int,
    results_since: date,
) -> list[History]:
    """For horizons of one step, just what forecasts of `coins` from `start` read. The last row is their cutoff's."""
    step, today = horizons[0].step, start // DAY * DAY

    def reach(day: int) -> Reach:
        return Reach(range(day - horizons[0].lookback_days * DAY, start, step), hours_since=day - 31 * DAY)

    reaches = dict.fromkeys(coins, reach(today)) | dict.fromkeys(pool, reach(min(start_of(results_since), today)))
    return _load(
        target, horizons, reaches, pool, range(today - _INPUT_DAYS[step] * DAY, start, step), True, first=False
    )


def _load(
    target: str,
    horizons: Sequence[Horizon],
    reaches: dict[str, Reach],
    pool: Sequence[str],
    input_starts: range,
    sentiment: bool,
    *,
    first: bool,
) -> list[History]:
    ids = dict(sorted(coin_ids(list(reaches)).items(), key=itemgetter(1)))
    starts = max((reach.starts for reach in reaches.values()), key=len)
    if target == PRICE:
        wanted = {ids[symbol]: reach.starts for symbol, reach in reaches.items()}
        hours = {ids[symbol]: reach.hours for symbol, reach in reaches.items() if starts.step == DAY}
        grids = price_grids.load(wanted, hours, horizons, first=first)
    else:
        grids = {DAILY: {"value": _count_grid(ids, starts, first)}}
    padding = np.full((len(starts) - len(input_starts), len(ids)), np.nan)
    found = inputs.load(ids, input_starts, target=target, sentiment=sentiment, first=first)
    optional = {name: np.vstack([padding, grid]) for name, grid in found.items()}
    plain = (History.of(target, day_of(starts.start), tuple(ids), horizon=one, **grids[one]) for one in horizons)
    return [replace(history, pool=tuple(pool), inputs=optional) for history in plain]


def _count_grid(ids: dict[str, int], starts: range, first: bool) -> np.ndarray:
    grid, found = np.full((len(starts), len(ids)), np.nan), counts(first=first)
    for column, symbol in enumerate(ids):
        inside = (found[symbol].starts >= starts.start) & (found[symbol].starts < starts.stop)
        grid[(found[symbol].starts[inside] - starts.start) // DAY, column] = found[symbol].values[inside]
    return grid
