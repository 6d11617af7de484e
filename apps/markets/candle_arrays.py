"""Many coins' candles at once, for models."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from apps.core import sql
from apps.markets.candles import _IN_DOLLARS, _WORST_FIRST, _worst_first

_VENUE = "venue || '/' || quote"
_SERVED = f'"interval" = %s AND withdrawn_at IS NULL AND {_IN_DOLLARS}'
_COINS_AT_ONCE = 10  # rows as Python objects take ten times the memory of arrays


class Candles(NamedTuple):
    """Every venue's candles in order of coin and start, with the one that is served last. A missing number is NaN."""

    coin: np.ndarray
    start: np.ndarray
    high: np.ndarray
    low: np.ndarray
    close: np.ndarray
    volume: np.ndarray
    venue: np.ndarray  # equal where the venue and quote currency are
    series: np.ndarray  # equal where volumes can be compared too


def read(coins: Iterable[int], starts: range, *, first: bool = False) -> Candles:
    """For `first`, see `candles.candidates`."""
    ids, parts = sorted(coins), [np.empty((len(Candles._fields), 0))]
    venues, series = dict[str, int](), dict[str, int]()
    unit = "CASE WHEN summed AND volume_unit = '' THEN '*' ELSE volume_unit END"
    for at in range(0, len(ids), _COINS_AT_ONCE):
        columns = f"coin_id, start, high, low, close, volume, {_VENUE} || ' ' || {unit}"
        if rows := _worst_first(columns, ids[at : at + _COINS_AT_ONCE], starts, None, first):
            *numbers, names = zip(*rows, strict=True)
            codes = {
                name: (venues.setdefault(name.rpartition(" ")[0], len(venues)), series.setdefault(name, len(series)))
                for name in dict.fromkeys(names)
            }
            which = np.fromiter(map({name: n for n, name in enumerate(codes)}.__getitem__, names), int, len(names))
            parts.append(np.vstack([np.array(numbers, float), np.array(list(codes.values()))[which].T]))
    coin, start, high, low, close, volume, venue, same = np.hstack(parts)
    return Candles(coin.astype(int), start.astype(int), high, low, close, volume, venue.astype(int), same.astype(int))


def spans(interval: int) -> dict[int, range]:
    """By coin, for those with any candles, the starts from its first to its last."""
    end = f"SELECT start FROM markets_candle WHERE coin_id = markets_coin.id AND {_SERVED} ORDER BY start"
    found = sql.rows(f"SELECT id, ({end} LIMIT 1), ({end} DESC LIMIT 1) FROM markets_coin", [interval] * 2)
    return {coin: range(first, last + interval, interval) for coin, first, last in found if first is not None}


def closes_at(wanted: Sequence[tuple[int, int]], interval: int) -> dict[tuple[int, int], dict[str, float]]:
    """For each pair of coin and start, the close by "venue/quote", with the one that is served last."""
    keys = "unnest(%s::bigint[]) AS wanted(value)" if sql.is_postgres() else "json_each(%s) AS wanted"
    # A cross join makes SQLite look each pair up, where it might otherwise scan the candles.
    rows = sql.rows(
        f"SELECT coin_id, start, {_VENUE}, close FROM (SELECT value FROM {keys}) pairs CROSS JOIN markets_candle"
        f" WHERE coin_id = (value >> 32) AND start = (value & 4294967295) AND {_SERVED} ORDER BY {_WORST_FIRST}",
        [sql.integers([coin << 32 | start for coin, start in set(wanted)]), interval],
    )
    found: dict[tuple[int, int], dict[str, float]] = {}
    for coin, start, venue, close in rows:
        closes = found.setdefault((coin, start), {})
        closes.pop(venue, None)
        closes[venue] = close
    return found
