"""A past for the demo: the forecasts and paper trades that a regression would have made on its simulated data."""

from contextlib import suppress
from datetime import date, timedelta

import numpy as np
from django.conf import settings
from django.db import transaction

from apps.core import clock, locks
from apps.core.errors import Forbidden
from apps.forecasts import backtests, issuing, paper, versions
from apps.forecasts import history as histories
from apps.forecasts.models import Backtest, Forecast, Strategy
from apps.markets.coins import coin_ids
from ml.forecast.history import PRICE, TARGETS, TooLittleData
from ml.forecast.horizons import HORIZONS
from ml.forecast.scorecard import score
from ml.forecast.serving import forecast, servable

KIND = "regression"  # it needs no TensorFlow, so the demo starts quickly


def replay(*, since: date) -> None:
    """Put a model in service as of `since`, and issue each day's forecasts from then on as if on time."""
    if not settings.DEMO:
        raise Forbidden("Only the demo may issue forecasts for the past.")
    for target in TARGETS:
        if not Forecast.objects.filter(target=target).exists():
            _replay(target, since)
    # The other horizons begin as on a new installation, with a backtest for a record.
    for horizon in HORIZONS:
        if not versions.serving(PRICE, horizon):
            with suppress(TooLittleData):
                version = versions.train(target=PRICE, horizon=horizon, kind=KIND)
                if version and (backtest := backtests.first_backtest(version)):
                    backtest.with_sentiment = False
                    backtests.run(backtest)


def _replay(target: str, since: date) -> None:
    if (history := histories.load(target)) is None:
        return
    version = versions.train_on(history.before(since), kind=KIND)
    cells = servable(history)
    cells[: history.row_for(since)] = False
    record, issued = forecast(version.load(), history, cells), []
    newest = issuing.origins(target, record[record.start == record.start[-1]], coin_ids(history.coins))
    for start in np.unique(record.start):
        today, past = record[record.start == start], record[record.start < start]
        earlier = int((record.start[-1] - start).astype(int))
        origins = {symbol: one._replace(usable_at=one.usable_at - earlier) for symbol, one in newest.items()}
        usable_at = clock.from_epoch(max(one.usable_at for one in origins.values()))
        rows = issuing.new_forecasts(
            today,
            target=target,
            model=str(version),
            origins=origins,
            skills={symbol: score(past[past.coin == symbol]).skill for symbol in origins},
            now=min(usable_at + timedelta(minutes=10), clock.now()),
        )
        for one, actual in zip(rows, today.actual.tolist(), strict=True):
            one.actual = None if np.isnan(actual) else actual
        issued += rows
    with locks.held(issuing.LOCK, wait=True), transaction.atomic():
        Forecast.objects.bulk_create(issued)
        if target == PRICE:
            coin = issued[0].coin
            strategy = Strategy.objects.create(
                name=f"{coin} on a 51% chance", coin=coin, buy_above=0.51, sell_below=0.49
            )
            for one in issued:
                if one.coin_id == coin.pk:
                    paper.trade(strategy, one, one.last)
    if target == PRICE:
        backtests.run(Backtest(model=KIND, start=since - timedelta(days=180), end=since, with_sentiment=False))
