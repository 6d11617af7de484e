import pytest
from hypothesis import given
from hypothesis import strategies as st

from apps.core import clock
from apps.core.clock import DAY, HOUR, WEEK
from apps.dashboard import charts, selection
from apps.markets import candles
from apps.markets.coins import coin_ids


@given(st.integers(1_200_000_000, 1_700_000_000), st.sampled_from([HOUR, DAY, WEEK]))
def test_a_key_names_the_bucket_that_holds_the_time(time, length):
    key = selection.key_of(time, length)
    chosen = selection.parse(key)
    assert (chosen.key, chosen.period.start, chosen.period.length) == (key, clock.bucket_start(time, length), length)


@pytest.mark.parametrize(
    ("key", "name"),
    [
        ("2022-11-08", "8 Nov 2022"),
        ("2022-11-08T13", "8 Nov 2022, 13:00 to 14:00"),
        ("2022-W45", "7 Nov to 13 Nov 2022"),
        ("7d", "the last 7 days"),
        ("hour", "1 Jan 2024, 10:00 to 11:00 so far"),
        ("2030-01-01", "1 Jan 2024 so far"),
    ],
)
def test_names(travel, key, name):
    travel("2024-01-01T10:30")
    assert selection.parse(key).name == name


def test_every_range_shows_the_end_of_every_period(week):
    for key in ("2021-05-19", "2024-03-02T23", "2024-03-07", "2024-W10", "24h", "hour"):
        period = selection.parse(key).period
        for name in charts.RANGES:
            starts = charts.buckets(coin_ids()["BTC"], name, period)
            assert period.end - 1 in range(starts.start, starts.stop), (key, name)
            assert starts.start == clock.bucket_start(starts.start, starts.step)


def test_a_days_price_is_the_close_in_its_chart(admin_client, week):
    last_hour = selection.parse("2024-03-05T23").period.start
    bar = candles.Bar(last_hour, None, None, None, 64_010, None)
    candles.store(coin_ids()["BTC"], [bar], interval=HOUR, venue="other", quote="USD", volume_unit="")
    for key, close in {"2024-03-05": 64_000, "2024-03-05T23": 64_010}.items():
        page = admin_client.get(f"/coins/BTC/?period={key}").context
        assert page["summary"].price.close == page["chart"]["close"][page["chart"]["periods"].index(key)] == close


def test_a_day_still_open_is_not_compared_with_a_whole_one(admin_user, client, travel, request):
    travel("2024-03-07T12:00")
    request.getfixturevalue("week")
    client.force_login(admin_user)
    assert "% vs. the day before" in client.get("/coins/BTC/?period=2024-03-06").text
    assert "% vs. the day before" not in client.get("/coins/BTC/?period=2024-03-07").text
