"""The two kinds of record as columns: live forecasts that have met their outcome, and stored backtests."""

from collections.abc import Collection, Sequence

import numpy as np
import orjson
from django.db import connection

from apps.core import sql
from apps.forecasts.models import Backtest
from apps.markets.coins import coin_ids
from ml.forecast.horizons import Horizon
from ml.forecast.model import LEVELS
from ml.forecast.record import Record

_NUMBERS = ("last", "actual", "p_up", "baseline_p_up", "sentiment")
_ROWS_AT_ONCE = 20_000


def live_record(target: str, horizon: Horizon, symbols: Sequence[str] | None) -> Record:
    """Forecasts that were issued on time and whose outcome is known, by coin and start."""
    symbol_of = {coin_id: symbol for symbol, coin_id in coin_ids(symbols).items()}
    with connection.cursor() as cursor:
        cursor.execute(
            "SELECT coin_id, start, uses_sentiment, CAST(quantiles AS TEXT), CAST(baseline_quantiles AS TEXT),"
            f" {', '.join(_NUMBERS)} FROM forecasts_forecast WHERE {sql.among('coin_id')} AND target = %s"
            " AND horizon = %s AND NOT stale AND actual IS NOT NULL ORDER BY coin_id, start",
            [sql.integers(symbol_of), target, horizon.name],
        )
        parts = [_record(horizon, symbol_of, [])]
        while rows := cursor.fetchmany(_ROWS_AT_ONCE):
            parts.append(_record(horizon, symbol_of, rows))
    return Record.join(parts)


def _record(horizon: Horizon, symbol_of: dict[int, str], rows: list[tuple]) -> Record:
    coin, start, uses_sentiment, quantiles, baseline, *numbers = list(zip(*rows, strict=True)) or [()] * 10
    distinct, which = np.unique(np.array(coin, int), return_inverse=True)
    return Record(
        horizon=horizon,
        coin=np.array([symbol_of[coin_id] for coin_id in distinct.tolist()], str)[which],
        start=np.array(start, np.int64).astype("datetime64[s]"),
        uses_sentiment=np.array(uses_sentiment, bool),
        quantiles=_quantiles(quantiles),
        baseline_quantiles=_quantiles(baseline),
        **{name: np.array(column, float) for name, column in zip(_NUMBERS, numbers, strict=True)},
    )


def _quantiles(lists: Sequence[str]) -> np.ndarray:
    """Parsed as one flat list, which is several times as quick as row by row."""
    flat = orjson.loads(f"[{','.join(one[1:-1] for one in lists)}]")
    return np.array(flat, float).reshape(-1, len(LEVELS))


def newest_backtests(target: str, horizon: str, symbols: Collection[str]) -> list[Backtest]:
    """Each model's newest backtest of any of these coins, newest first. Their records load on first use."""
    finished = Backtest.objects.filter(target=target, horizon=horizon, error="").exclude(finished_at=None)
    newest: dict[tuple[str, bool], Backtest] = {}
    for one in finished.defer("record", "record_without_sentiment", "input_gains").order_by("-pk"):
        if not set(one.coins).isdisjoint(symbols):
            newest.setdefault((one.model, one.with_sentiment), one)
    return list(newest.values())
