"""Walk-forward tests: refit on the past, forecast the days up to the next refit, and repeat."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date, timedelta

import numpy as np

from ml.forecast import gains
from ml.forecast.ensemble import inherit_results
from ml.forecast.history import History, TooLittleData
from ml.forecast.model import DEFAULT_MODEL, REFIT_DAYS
from ml.forecast.record import Record
from ml.forecast.serving import predict, predictor, record_of, servable
from ml.train.forecast.fitting import fit


@dataclass(frozen=True)
class Walk:
    record: Record
    without_sentiment: Record | None  # the same forecasts from the other inputs alone, if sentiment fed any
    features: frozenset[str]  # what any of its models read
    savings: gains.Savings  # by each optional input


def walk_forward(
    kind: str,
    history: History,
    *,
    start: date,
    end: date,
    coins: Sequence[str] = (),
    refit_days: int = REFIT_DAYS,
    compare: bool = True,
    progress: Callable[[date], None] | None = None,
    **options: int,
) -> Walk:
    """Forecast `coins` for the periods that begin in [start, end) and whose outcome is known."""
    rows = np.arange(len(history))[:, None]
    wanted = servable(history) & np.isfinite(history.actual) & np.isin(history.coins, coins or history.coins)
    wanted &= (rows >= history.row_for(start)) & (rows < history.row_for(end))
    if not wanted.any():
        raise TooLittleData(f"There is no {history.target} history to test between {start} and {end}.")
    parts, plain_parts, savings, features, earlier = [], [], [], set(), None
    while wanted.any():
        cutoff = history.forecast_day(np.nonzero(wanted)[0].min())
        cells = wanted & (rows < history.row_for(cutoff + timedelta(days=refit_days)))
        wanted &= ~cells
        if progress:
            progress(cutoff)
        try:
            model = fit(kind, history.before(cutoff), **options)
        except TooLittleData as error:
            raise TooLittleData(f"Too little history before {cutoff}: start later. {error}") from error
        earlier = model = inherit_results(model, earlier, history) if earlier else model
        features.update(model.manifest.get("features", ()))
        without = predictor(model, history, cells)
        part = plain_part = record_of(without(()), history, cells)
        if compare and part.uses_sentiment.any():
            if kind == DEFAULT_MODEL:  # with sentiment masked, the ensemble already is its own twin
                plain_part = part.with_prediction(without(history.text_inputs))
            else:
                plain = history.without_sentiment()
                plain_part = part.with_prediction(predict(fit(kind, plain.before(cutoff), **options), plain, cells))
        parts.append(part)
        plain_parts.append(plain_part)
        savings.append(gains.input_savings(model, history, without, part) if compare else gains.savings(part, {}))
    record = Record.join(parts)
    twin = Record.join(plain_parts) if compare and record.uses_sentiment.any() else None
    return Walk(record, twin, frozenset(features), gains.join(savings))


def final_share(kind: str, history: History, share: float, **options: int) -> Walk:
    """Fit once, and forecast the last `share` of the days."""
    days = len(history)
    start, end = history.forecast_day(int(days * (1 - share)) - 1), history.forecast_day(days)
    return walk_forward(
        kind, history, start=start, end=end, coins=(), refit_days=days, compare=False, progress=None, **options
    )
