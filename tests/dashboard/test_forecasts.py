"""What the pages say of forecasts."""

from datetime import timedelta

import pytest
from selectolax.lexbor import LexborHTMLParser

from apps.core import clock
from apps.dashboard import forecasts
from apps.forecasts.models import Forecast
from apps.markets import candles
from apps.markets.coins import coin_ids
from ml.forecast.model import LEVELS

RECORD = {"record": "live", "horizon": "1d", "coins": ["BTC"], "accuracy": 0.6, "coverage": 0.9, "days": 200}
RECORD |= {"skill": {"direction": "proven", "range": "proven"}, "break_even_fee_bps": 0.5, "notes": []}


@pytest.fixture
def words(admin_user, client, travel, request):
    """`words(path, selector)` is that part's text, on 20 March: 13 days after the last document."""
    travel("2024-03-20T10:30")
    request.getfixturevalue("week")
    client.force_login(admin_user)
    return lambda path, selector: " ".join(LexborHTMLParser(client.get(path).text).css_first(selector).text().split())


def issue(start, last, horizon="1d", *, stale=False, actual=None):
    start = clock.parse_time(start, field="start")
    quantiles = [last * (0.9 + level / 5) for level in LEVELS]
    Forecast.objects.create(
        coin_id=coin_ids()["BTC"],
        target="price",
        horizon=horizon,
        start=start,
        cutoff=start,
        issued_at=start + timedelta(minutes=1),
        last=last,
        p_up=0.52,
        quantiles=quantiles,
        baseline_p_up=0.5,
        baseline_quantiles=quantiles,
        model="regression-1",
        uses_sentiment=False,
        direction_skill="too_early",
        range_skill="too_early",
        stale=stale,
        actual=actual,
    )


def store_close(start, close, interval):
    bar = candles.Bar(clock.epoch(clock.parse_time(start, field="start")), None, None, None, close, None)
    candles.store(coin_ids()["BTC"], [bar], interval=interval, venue="test", quote="USD", volume_unit="")


def test_old_documents_hide_neither_the_current_price_nor_the_current_forecast(words):
    issue("2024-03-05", 63_000, actual=64_000)
    issue("2024-03-20", 70_000)
    store_close("2024-03-19", 70_000, clock.DAY)
    assert "The newest are from 7 Mar 2024" in words("/", ".notice")
    assert "$70,000" in words("/coins/BTC/", ".tile:nth-child(3)")
    assert "52% to end above $70,000 20 Mar 2024" in words("/", "td.forecast")
    past, current = words("/coins/BTC/?period=2024-03-05", "#forecast").split("Current forecasts")
    assert all(part in past for part in ("for 5 Mar 2024", "above $63,000", "ended at $64,000"))
    assert "1 day 20 Mar 2024 52% to end above $70,000" in current


def test_each_horizon_names_its_period_and_reference_price(words):
    issue("2024-03-20", 70_000)
    issue("2024-03-20", 70_000, "7d")
    issue("2024-03-20T10:00", 63_700, "4h")
    store_close("2024-03-20T09:00", 63_700, clock.HOUR)
    card = words("/coins/BTC/", "#forecast")
    assert "4 hours 20 Mar 2024, 10:00 to 14:00 52% to end above $63,700, the price at its start." in card
    assert "7 days 20 Mar to 26 Mar 2024 52% to end above $70,000, the price at its start (since then −9.0%)" in card
    for path, selector in (("/coins/BTC/", "a.tile[href='#forecast']"), ("/", "td.forecast")):
        assert all(part in words(path, selector) for part in ("above $70,000", "−9.0%", "20 Mar 2024"))


def test_a_late_forecast_is_not_said_to_await_its_score(words):
    issue("2024-03-08", 66_000, stale=True, actual=67_000)
    card = words("/coins/BTC/", "#forecast")
    assert all(part in card for part in ("Expired", "ended at $67,000", "never scored", "Only those issued on time"))
    assert "Last forecast" in words("/coins/BTC/", "#tiles")


@pytest.mark.parametrize(
    ("verdict", "days", "said"),
    [("proven", 200, "more than luck"), ("none", 200, "no skill"), ("too_early", 12, "too few days")],
)
def test_a_track_record_claims_only_what_the_scorecard_does(verdict, days, said):
    record = RECORD | {"days": days, "skill": {"direction": verdict, "range": verdict}}
    text = " ".join(forecasts.describe(record, "BTC"))
    assert [claim for claim in ("more than luck", "no skill", "too few days") if claim in text] == [said]
    assert "not profit: a fee of 0.5 basis points" in text and "backtest" not in text


def test_a_backtest_says_that_it_is_one_and_of_which_coins():
    record = RECORD | {"record": "backtest", "first_day": "2023-01-01", "last_day": "2023-12-31"}
    assert "this is a backtest, from 2023-01-01" in forecasts.describe(record, "BTC")[0]
    assert "this is a backtest on BTC, from" in forecasts.describe(record, "ZEC")[0]
