"""Issuing each coin's next forecast, and recording what then happened."""

import math
from collections import defaultdict
from datetime import date, datetime, timedelta

import numpy as np

from apps.core import clock, locks
from apps.forecasts import history as histories
from apps.forecasts import paper, versions
from apps.forecasts.models import Forecast, ModelVersion
from apps.forecasts.scorecard import live_record
from apps.markets.coins import coin_ids
from ml.forecast.baselines import fit_baseline
from ml.forecast.history import TARGETS, History, TooLittleData
from ml.forecast.model import Model
from ml.forecast.record import Record
from ml.forecast.scorecard import score
from ml.forecast.serving import forecast, servable

# An input's 30-day z-score and the longest window fit well inside this.
INPUT_DAYS = timedelta(days=90)


def issue_due() -> list[Forecast]:
    """Record outcomes, forecast the day after each coin's newest value, and trade on paper. Safe to repeat."""
    with locks.held("issue-forecasts", wait=True):
        resolve()
        issued = [one for target in TARGETS for one in _issue(target)]
        paper.trade_today()
    return issued


def resolve() -> None:
    for one in Forecast.objects.filter(actual=None, start__lte=clock.now() - timedelta(days=1)):
        if actual := histories.value_at(one.target, one.coin_id, one.day, one.venue):
            Forecast.objects.filter(pk=one.pk).update(actual=actual)


def _issue(target: str) -> list[Forecast]:
    if not ModelVersion.objects.filter(target=target, status=ModelVersion.Status.SERVING).exists():
        return []
    ids, latest = coin_ids(), histories.latest(target)
    days = {symbol: histories.day_of(last.start + clock.DAY) for symbol, last in latest.items()}
    starts = {clock.from_epoch(histories.start_of(day)) for day in days.values()}
    done = {(one.coin_id, one.day) for one in Forecast.objects.filter(target=target, start__in=starts)}
    due = defaultdict(list)
    for symbol, day in days.items():
        if (ids[symbol], day) not in done and day <= clock.now().date():
            due[day].append(symbol)
    if not due or (history := histories.load(target, inputs_since=min(due) - INPUT_DAYS)) is None:
        return []
    issued = []
    for day, symbols in due.items():
        known = history.before(day)
        cells = servable(known) & np.isin(known.coins, symbols)
        cells[:-1] = False
        if cells.any():
            name, model = _model_for(known, day)
            record = forecast(model, known, cells)
            issued += [
                new_forecast(
                    record[record.coin == symbol],
                    target=target,
                    model=name,
                    coin_id=ids[symbol],
                    last=latest[symbol],
                    now=clock.now(),
                    past=live_record(target, [symbol]),
                )
                for symbol in record.coin.tolist()
            ]
    return Forecast.objects.bulk_create(issued)


def _model_for(known: History, day: date) -> tuple[str, Model]:
    """The model in service, unless it learnt from days after this one, as when one coin's prices ended long ago."""
    version = versions.serving(known.target)
    if version and version.cutoff <= day:
        return str(version), version.load()
    try:
        return "regression", fit_baseline("regression", known.without_sentiment())
    except TooLittleData:
        return "no_change", fit_baseline("no_change", known)


def new_forecast(
    one: Record, *, target: str, model: str, coin_id: int, last: histories.Latest, now: datetime, past: Record
) -> Forecast:
    """The unsaved row for a record of one. `past` is the coin's live record, which gives `skill`."""
    day, sentiment, skill = one.day.item(), one.sentiment.item(), score(past).skill
    return Forecast(
        coin_id=coin_id,
        target=target,
        start=clock.from_epoch(histories.start_of(day)),
        cutoff=min(clock.from_epoch(last.usable_at), now),
        issued_at=now,
        model=model,
        p_up=one.p_up.item(),
        last=one.last.item(),
        venue=last.venue,
        quantiles=one.quantiles[0].tolist(),
        baseline_p_up=one.baseline_p_up.item(),
        baseline_quantiles=one.baseline_quantiles[0].tolist(),
        sentiment=None if math.isnan(sentiment) else sentiment,
        uses_sentiment=one.uses_sentiment.item(),
        stale=day < now.date(),
        direction_skill=skill.direction,
        range_skill=skill.range,
    )
