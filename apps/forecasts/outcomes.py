"""Recording what happened, and forgetting old hourly forecasts."""

from collections import defaultdict
from datetime import timedelta

from django.db import connection, transaction

from apps.core import clock, sql
from apps.core.clock import DAY, HOUR
from apps.forecasts import history as histories
from apps.forecasts.models import Forecast
from apps.forecasts.selectors import newest_forecasts
from apps.markets import candle_arrays, indicators
from apps.markets.coins import all_ids, coin_ids
from ml.forecast.history import PRICE
from ml.forecast.horizons import HORIZONS

# Of hourly forecasts: the largest coins keep enough for a verdict, and the rest a week.
LONG_KEPT_COINS, LONG_KEPT, SHORT_KEPT = 30, timedelta(days=400), timedelta(days=7)


def record() -> None:
    """Give each forecast whose period is over the value at its end, from the venue or provider of its `last`."""
    now, waiting = clock.epoch(clock.now()), defaultdict(list)
    for pk, coin_id, target, name, start, venue in sql.rows(
        "SELECT id, coin_id, target, horizon, start, venue FROM forecasts_forecast"
        " WHERE actual IS NULL AND start <= %s",
        [now - HOUR],
    ):
        horizon = HORIZONS[name]
        if start + horizon.seconds <= now:
            waiting[target, horizon.step].append((pk, (coin_id, start + horizon.seconds - horizon.step), venue))
    known = []
    for (target, step), forecasts in waiting.items():
        wanted = [last_candle for _, last_candle, _ in forecasts]
        values = candle_arrays.closes_at(wanted, step) if target == PRICE else _counts_at(target, wanted)
        known += [(value, pk) for pk, key, venue in forecasts if (value := values.get(key, {}).get(venue, 0)) > 0]
    if known:
        with transaction.atomic(), connection.cursor() as cursor:
            cursor.executemany("UPDATE forecasts_forecast SET actual = %s WHERE id = %s", known)


def _counts_at(name: str, wanted: list[tuple[int, int]]) -> dict[tuple[int, int], dict[str, float]]:
    providers = {coin_id: indicators.providers(name, coin_id) for coin_id in {coin_id for coin_id, _ in wanted}}
    return {
        (coin_id, start): {
            one.provider: float(count)
            for one in providers[coin_id]
            if one.period == DAY
            for count in one.values[one.starts == start]
        }
        for coin_id, start in wanted
    }


def prune() -> None:
    """Each coin keeps its newest forecast, or it would be issued again."""
    largest = list(histories.spans(PRICE, HOUR))[:LONG_KEPT_COINS]
    long_kept = set(coin_ids(largest).values()) if largest else set()
    for name in (name for name, horizon in HORIZONS.items() if horizon.hourly):
        for coin_id, newest in list(newest_forecasts(all_ids(), target=PRICE, horizon=name).values_list("coin", "pk")):
            oldest = clock.now() - (LONG_KEPT if coin_id in long_kept else SHORT_KEPT)
            own = Forecast.objects.filter(coin=coin_id, target=PRICE, horizon=name)
            own.filter(start__lt=oldest).exclude(pk=newest).delete()
