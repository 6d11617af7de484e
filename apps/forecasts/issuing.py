"""Issuing each coin's next forecasts."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import NamedTuple

import numpy as np

from apps.core import clock, locks
from apps.core.clock import DAY, HOUR
from apps.forecasts import history as histories
from apps.forecasts import outcomes, paper, versions
from apps.forecasts.models import Forecast, ModelVersion
from apps.forecasts.records import live_record
from apps.forecasts.selectors import newest_forecasts
from apps.markets import candle_arrays
from apps.markets.coins import coin_ids
from ml.forecast.baselines import fit_baseline
from ml.forecast.history import TX_COUNT, History, TooLittleData
from ml.forecast.horizons import HORIZONS, Horizon
from ml.forecast.model import Model
from ml.forecast.record import Record
from ml.forecast.scorecard import Skill, score
from ml.forecast.serving import forecast, servable

LOCK = "issue-forecasts"
COINS_AT_ONCE = 200


class Origin(NamedTuple):
    """The value from which a coin is forecast."""

    coin_id: int
    venue: str
    usable_at: int


class Serving(NamedTuple):
    name: str
    model: Model
    rivals: list[Model] | None


def issue_due(steps: Sequence[int] = (HOUR, DAY)) -> list[Forecast]:
    """Record outcomes, forecast from each coin's newest candle of these lengths, and trade on paper. Safe to repeat."""
    with locks.held(LOCK, wait=True):
        outcomes.record()
        groups = defaultdict(list)
        for version in ModelVersion.objects.filter(status=ModelVersion.Status.SERVING).order_by("target", "horizon"):
            groups[HORIZONS[version.horizon].step, version.target].append(version)
        issued = [
            one
            for (step, target), serving in sorted(groups.items())
            if step in steps
            for one in _issue(target, step, serving)
        ]
        paper.trade_today()
    return issued


def _issue(target: str, step: int, serving: list[ModelVersion]) -> list[Forecast]:
    own, ids, now = histories.spans(target, step), coin_ids(), clock.epoch(clock.now())
    previous, due = dict[tuple[Horizon, int], Forecast](), defaultdict[int, dict[str, list[Horizon]]](dict)
    for version in serving:
        horizon = HORIZONS[version.horizon]
        newest = newest_forecasts([ids[symbol] for symbol in own], target=target, horizon=horizon.name)
        previous |= {
            (horizon, one.coin_id): one for one in newest.only("coin", "start", "direction_skill", "range_skill")
        }
        for symbol, span in own.items():
            last = previous.get((horizon, ids[symbol]))
            # Hours that ended before the model was trained are not worth a model of their own, as such days are.
            is_old = horizon.hourly and histories.day_of(span.stop) < version.cutoff
            if span.stop <= now and not is_old and (last is None or clock.epoch(last.start) < span.stop):
                due[span.stop].setdefault(symbol, []).append(horizon)
    models = {
        HORIZONS[version.horizon]: Serving(str(version), version.load(), versions.rivals(version))
        for version in (serving if due else ())
    }
    issued, pool = [], histories.pool_of(own, step)
    for start in sorted(due, reverse=True):
        symbols = [symbol for symbol in own if symbol in due[start]]
        for at in range(0, len(symbols), COINS_AT_ONCE):
            wanted = {symbol: due[start][symbol] for symbol in symbols[at : at + COINS_AT_ONCE]}
            issued += Forecast.objects.bulk_create(_forecasts(target, start, wanted, pool, models, previous))
    return issued


def _forecasts(
    target: str,
    start: int,
    wanted: dict[str, list[Horizon]],
    pool: Sequence[str],
    models: dict[Horizon, Serving],
    previous: Mapping[tuple[Horizon, int], Forecast],
) -> list[Forecast]:
    day, ids, found = histories.day_of(start), coin_ids(list(wanted)), []
    horizons = [horizon for horizon in models if any(horizon in own for own in wanted.values())]
    since = min(models[horizon].model.results_since(day) for horizon in horizons)
    for history in histories.load_recent(
        target, horizons, coins=list(wanted), pool=pool, start=start, results_since=since
    ):
        cells = servable(history) & [history.horizon in wanted.get(symbol, ()) for symbol in history.coins]
        cells[:-1] = False
        if cells.any():
            name, model, rivals = _usable(models[history.horizon], history)
            record = forecast(model, history, cells, rivals)
            found += new_forecasts(
                record,
                target=target,
                model=name,
                origins=origins(target, record, ids),
                skills=_skills(target, record, ids, previous),
                now=clock.now(),
            )
    return found


def _usable(serving: Serving, known: History) -> Serving:
    """The model in service, unless it learnt from later days, as when one coin's prices ended long ago."""
    day = known.forecast_day(len(known) - 1)
    if serving.model.cutoff <= day:
        too_new = serving.rivals and serving.rivals[0].cutoff > day
        return serving._replace(rivals=None) if too_new else serving
    try:
        return Serving("regression", fit_baseline("regression", known.without_sentiment()), None)
    except TooLittleData:
        return Serving("no_change", fit_baseline("no_change", known), None)


def origins(target: str, record: Record, ids: dict[str, int]) -> dict[str, Origin]:
    """For a record of one start."""
    start, step = int(record.start[0].astype(int)), record.horizon.step
    if target == TX_COUNT:
        counts = {symbol: one for symbol, one in histories.counts().items() if symbol in ids}
        return {symbol: Origin(ids[symbol], one.provider, int(one.usable_at[-1])) for symbol, one in counts.items()}
    closes = candle_arrays.closes_at([(coin_id, start - step) for coin_id in ids.values()], step)
    # By its close, since a better venue's candle may have come while the forecast was being made.
    return {
        symbol: Origin(ids[symbol], venue, start)
        for symbol, last in zip(record.coin.tolist(), record.last, strict=True)
        for venue, close in closes.get((ids[symbol], start - step), {}).items()
        if close == last
    }


def _skills(
    target: str, record: Record, ids: dict[str, int], previous: Mapping[tuple[Horizon, int], Forecast]
) -> dict[str, Skill]:
    """The verdict of each coin's live record, which is worked out for its first forecast of the day."""
    found, anew, day = defaultdict(Skill), [], record.day[0].item()
    for symbol in record.coin.tolist():
        if (last := previous.get((record.horizon, ids[symbol]))) and last.day == day:
            found[symbol] = Skill(last.direction_skill, last.range_skill)
        elif last:
            anew.append(symbol)
    if anew:
        past = live_record(target, record.horizon, anew)
        order = np.argsort(past.coin, kind="stable")
        symbols, firsts = np.unique(past.coin[order], return_index=True)
        for symbol, own in zip(symbols.tolist(), np.split(order, firsts[1:]), strict=False):
            found[symbol] = score(past[own]).skill
    return found


def new_forecasts(
    record: Record,
    *,
    target: str,
    model: str,
    origins: Mapping[str, Origin],
    skills: Mapping[str, Skill],
    now: datetime,
) -> list[Forecast]:
    """The unsaved rows for a record. A coin whose candle has meanwhile been taken back has no origin, and gets none."""
    found = []
    for index, symbol in enumerate(record.coin.tolist()):
        if origin := origins.get(symbol):
            start, sentiment = int(record.start[index].astype(int)), record.sentiment[index].item()
            found.append(
                Forecast(
                    coin_id=origin.coin_id,
                    target=target,
                    horizon=record.horizon.name,
                    start=clock.from_epoch(start),
                    cutoff=min(clock.from_epoch(origin.usable_at), now),
                    issued_at=now,
                    model=model,
                    p_up=record.p_up[index].item(),
                    last=record.last[index].item(),
                    venue=origin.venue,
                    quantiles=_rounded(record.quantiles[index]),
                    baseline_p_up=record.baseline_p_up[index].item(),
                    baseline_quantiles=_rounded(record.baseline_quantiles[index]),
                    sentiment=None if math.isnan(sentiment) else sentiment,
                    uses_sentiment=record.uses_sentiment[index].item(),
                    stale=clock.epoch(now) >= start + record.horizon.step,
                    direction_skill=skills[symbol].direction,
                    range_skill=skills[symbol].range,
                )
            )
    return found


def _rounded(quantiles: np.ndarray) -> list[float]:
    """Eight digits resolve even a stablecoin's band, in half the space."""
    return [float(f"{quantile:.8g}") for quantile in quantiles.tolist()]
