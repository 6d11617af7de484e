"""A past for the demo: the forecasts and paper trades that a regression would have made on its simulated data."""

from datetime import date, timedelta

import numpy as np
from django.conf import settings
from django.db import transaction

from apps.core import clock
from apps.core.errors import Forbidden
from apps.forecasts import backtests, issuing, paper, versions
from apps.forecasts import history as histories
from apps.forecasts.models import Backtest, Forecast, Strategy
from apps.markets.coins import coin_ids
from ml.forecast.history import PRICE, TARGETS
from ml.forecast.serving import forecast, servable

KIND = "regression"  # it needs no TensorFlow, so the demo starts quickly


def replay(*, since: date) -> None:
    """Put a model in service as of `since`, and issue each day's forecasts from then on as if on time."""
    if not settings.DEMO:
        raise Forbidden("Only the demo may issue forecasts for the past.")
    for target in TARGETS:
        if not Forecast.objects.filter(target=target).exists():
            _replay(target, since)


def _replay(target: str, since: date) -> None:
    history, ids, latest = histories.load(target), coin_ids(), histories.latest(target)
    if history is None:
        return
    version = versions.train_on(history.before(since), kind=KIND)
    cells = servable(history)
    cells[: history.row_for(since)] = False
    record, issued = forecast(version.load(), history, cells), []
    for index, (symbol, day) in enumerate(zip(record.coin.tolist(), record.day.tolist(), strict=True)):
        last = latest[symbol]
        last = last._replace(usable_at=last.usable_at - last.start - clock.DAY + histories.start_of(day))
        one = issuing.new_forecast(
            record[np.array([index])],
            target=target,
            model=str(version),
            coin_id=ids[symbol],
            last=last,
            now=min(clock.from_epoch(last.usable_at) + timedelta(minutes=10), clock.now()),
            past=record[(record.coin == symbol) & (record.day < record.day[index])],
        )
        one.actual = None if np.isnan(record.actual[index]) else record.actual[index]
        issued.append(one)
    with transaction.atomic():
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
