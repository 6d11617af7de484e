from datetime import date, timedelta

import pytest

from apps.core import clock
from apps.core.clock import HOUR
from apps.forecasts import backtests, issuing, jobs, outcomes, versions
from apps.forecasts.history import start_of
from apps.forecasts.models import Backtest, Forecast
from apps.forecasts.outlook import outlooks
from apps.forecasts.selectors import forecast_rows
from apps.markets import candles
from apps.markets.coins import get_coin
from tests.support.forecasts import START, market, store

DAY = START + timedelta(70)
HISTORY = market(72, 3, horizon="1h")


@pytest.fixture
def hours(db, travel):
    """`hours(n)` moves to just after hour n of the day after training has closed, and stores its candles."""
    travel(f"{DAY}T00:00:20")
    store(HISTORY.before(DAY))
    for horizon in ("1h", "4h"):
        versions.train(target="price", horizon=horizon, kind="regression")
    issuing.issue_due()

    def advance(hour, coins=HISTORY.coins):
        travel(f"{DAY}T{hour + 1:02}:00:20")
        for symbol in coins:
            at = 70 * 24 + hour, HISTORY.coins.index(symbol)
            values = (float(grid[at]) for grid in (HISTORY.high, HISTORY.low, HISTORY.value, HISTORY.volume))
            bar = candles.Bar(start_of(DAY) + hour * HOUR, None, *values)
            candles.store(get_coin(symbol).pk, [bar], interval=HOUR, venue="file", quote="USD", volume_unit="USD")

    return advance


def test_each_hour_brings_forecasts_and_outcomes_and_a_backtest_gives_the_same(hours, api):
    for hour in range(5):
        hours(hour)
        assert len(issuing.issue_due()) == 6

    live = api.results("forecasts", coins="ETH", horizon="4h", from_=str(DAY))
    assert [row["actual"] for row in live] == [*HISTORY.value[70 * 24 + 3 : 70 * 24 + 5, 1], None, None, None, None]
    assert [live[1][name] for name in ("start", "end", "stale")] == [f"{DAY}T01:00:00Z", f"{DAY}T05:00:00Z", False]
    assert api.results("forecasts") == []
    counts = {row["horizon"]: row["count"] for row in api.results("forecasts/scorecard", target="price")}
    assert counts == {"1d": 0, "1h": 15, "4h": 6, "7d": 0}

    backtest = Backtest(model="regression", horizon="4h", start=DAY, end=date(2030, 1, 1))
    backtests.run(backtest)

    assert backtest.end == DAY + timedelta(1)
    tested = api.results("forecasts", coins="ETH", horizon="4h", record="backtest", from_=str(DAY))
    assert [(row["record"], row["start"]) for row in tested] == [("backtest", row["start"]) for row in live[:2]]
    for name in ("p_up", "quantiles", "last", "actual"):
        assert tested[1][name] == pytest.approx(live[1][name], rel=1e-6)
    assert api.results("forecasts", coins="ETH", backtest=backtest.pk) == tested[1:]
    assert api.call("GET", "forecasts", backtest=999).status_code == 404
    found = api.graphql(f"""{{
        coin(symbol: "ETH") {{ forecast(horizon: FOUR_HOURS) {{ pUp }} }}
        forecasts(coins: ["ETH"], backtest: {backtest.pk}, from: "{DAY}") {{ pUp }}
    }}""")
    assert found == {
        "coin": {"forecast": {"pUp": live[-1]["p_up"]}},
        "forecasts": [{"pUp": one["p_up"]} for one in tested],
    }
    assert [(one.horizon, one.record["record"]) for one in outlooks("ETH")] == [("1h", "live"), ("4h", "backtest")]


def test_the_schedule_waits_briefly_for_the_pool_and_then_serves_coins_as_they_come(
    hours, travel, django_assert_num_queries
):
    def served():
        jobs.forecast()
        return [row["coin"] for row in forecast_rows(horizon="1h") if row["start"].hour == clock.now().hour]

    hours(0, ["BTC", "SOL"])
    assert served() == []
    travel(seconds=35)
    assert served() == ["BTC", "SOL"]
    with django_assert_num_queries(2):
        jobs.forecast()
    hours(0, ["ETH"])
    assert served() == ["BTC", "ETH", "SOL"]
    hours(1)
    assert served() == ["BTC", "ETH", "SOL"]


def test_a_coin_outside_the_pool_is_served_without_queries_of_its_own(
    hours, monkeypatch, django_assert_max_num_queries
):
    monkeypatch.setitem(issuing.histories.POOL_SIZES, HOUR, 1)
    hours(0, ["BTC", "ETH"])
    with django_assert_max_num_queries(100) as queries:
        assert len(issuing.issue_due()) == 4
    hours(1)
    with django_assert_max_num_queries(len(queries)):
        assert len(issuing.issue_due()) == 6


def test_old_hourly_forecasts_go_but_for_the_largest_coins_and_the_newest(hours, travel, monkeypatch):
    monkeypatch.setattr(outcomes, "LONG_KEPT_COINS", 1)
    hours(0)
    issuing.issue_due()
    travel(days=6)
    outcomes.prune()
    assert Forecast.objects.count() == 12

    travel(days=2)
    outcomes.prune()

    kept = Forecast.objects.filter(horizon="1h").order_by("coin", "start")
    assert [(one.coin.symbol, one.start.hour) for one in kept] == [("BTC", 0), ("BTC", 1), ("ETH", 1), ("SOL", 1)]
    assert issuing.issue_due() == []
