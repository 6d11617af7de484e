import io
from datetime import date

import pytest
from django.core.management import CommandError, call_command

from apps.core import clock
from apps.core.clock import DAY, HOUR
from apps.markets import candles, indicators
from apps.markets.candles import Bar
from apps.markets.coins import get_coin
from apps.markets.models import Candle

T = 1686700800  # 2023-06-14
DAYS = range(T, T + 3 * DAY, DAY)


@pytest.fixture
def btc(db):
    return get_coin("BTC").pk


def run(*arguments):
    out, errors = io.StringIO(), io.StringIO()
    call_command(*map(str, arguments), stdout=out, stderr=errors)
    return out.getvalue(), errors.getvalue()


def keep(coin, close, venue, quote="USD"):
    bars = [Bar(T, None, None, None, close, None)]
    return candles.store(coin, bars, interval=DAY, venue=venue, quote=quote, volume_unit="")


def hours(numbers, above=0):
    rows = (f"{T + n * HOUR},{above + 10 + n},{above + 12 + n},{above + 9 + n},{above + 11 + n},2\n" for n in numbers)
    return "time,open,high,low,close,volume\n" + "".join(rows)


def test_imported_prices_are_served_and_a_repeat_changes_nothing(api, write):
    text = "date,close\n2023-06-14,5\noops,6\n2023-06-15,7\n"
    out, errors = run("import_prices", write(text), "--coin", "btc")
    assert "2 added, 0 corrected, 0 already known, 1 bad" in out
    assert "line 3: date: 'oops' is not a date" in errors
    stored = list(Candle.objects.values())
    assert "0 added, 0 corrected, 2 already known" in run("import_prices", write(text, "renamed"), "--coin", "BTC")[0]
    assert list(Candle.objects.values()) == stored
    assert [row["close"] for row in candles.price_rows(coins=["BTC"], starts=DAYS)] == [5, 7]


def test_a_refused_file_stores_nothing(btc, write):
    with pytest.raises(CommandError, match=r"--date-order.*Nothing was imported"):
        run("import_prices", write("date,close\n2023-06-14,5\n01/02/2023,6\n"), "--coin", "BTC")
    assert not Candle.objects.exists()


def test_only_whole_days_of_hours_give_a_day_even_across_files(btc, write):
    run("import_prices", write(hours(range(47))), "--coin", "BTC")
    [(start, [day])] = candles.candidates(btc, DAYS).items()
    assert (start, day[1:6]) == (T, (10, 35, 9, 34, 48))
    run("import_prices", write(hours([47])), "--coin", "BTC")
    assert candles.closes(btc, DAYS) == {T: 34, T + DAY: 58}
    assert candles.span(btc) == DAYS[:2]


def test_summed_hours_never_replace_a_true_day_or_share_its_volume_series(btc, write):
    keep(btc, 39, "file")
    run("import_prices", write(hours(range(24))), "--coin", "BTC")
    true, summed = candles.candidates(btc, DAYS)[T]
    assert (true.close, summed.close) == (39, 34)
    assert true.series != summed.series


def test_precedence_and_as_of(btc, travel):
    steps = [(1, "binance", "USDT"), (2, "yahoo"), (3, "file"), (4, "kraken"), (5, "bitstamp"), (6, "bitstamp")]
    served = {}
    for step in steps:
        keep(btc, *step)
        served[clock.now()] = step[0]
        travel(seconds=1)
    for step in [(7, "coinbaseexchange"), (8, "yahoo"), (9, "bitstamp", "EUR")]:
        keep(btc, *step)
    assert candles.closes(btc, DAYS) == {T: 6}
    assert {moment: candles.closes(btc, DAYS, as_of=moment)[T] for moment in served} == served
    assert [candle.close for candle in candles.candidates(btc, DAYS)[T]] == [6, 7, 4, 8, 3, 1]


def test_the_import_says_when_its_candles_are_not_the_ones_served(btc, write):
    keep(btc, 4, "bitstamp")
    assert "keeps to bitstamp" in run("import_prices", write("date,close\n2023-06-14,5\n"), "--coin", "BTC")[0]


def test_a_day_that_is_not_over_is_left_out(btc, write, travel):
    travel("2023-06-15T12:00Z")
    out, _ = run("import_prices", write("date,close\n2023-06-14,5\n2023-06-15,6\n"), "--coin", "BTC")
    assert "Left out 1" in out
    assert candles.closes(btc, DAYS) == {T: 5}


def test_indicators_are_idempotent_and_kept_apart_by_coin(btc, write):
    path = write("date,count\n2023-06-14,5\n2023-06-15,7\n")
    assert "2 added" in run("import_indicator", path, "--name", "tx_count", "--coin", "BTC")[0]
    assert "2 already known" in run("import_indicator", path, "--name", "TX-count", "--coin", "btc")[0]
    assert indicators.series("tx_count", None) is None
    run("import_indicator", path, "--name", "fear_greed", "--credit", "Their index")
    assert indicators.available() == [("fear_greed", None), ("tx_count", btc)]
    market = indicators.series("fear_greed", None)
    assert (market.values.tolist(), market.credit, market.delay) == ([5, 7], "Their index", 0)


def test_a_value_is_usable_once_published_and_history_when_it_would_have_been(btc, travel):
    travel("2023-06-17T08:59:59.5Z")
    indicators.store("tx_count", btc, [(date(2023, 6, day), day) for day in (14, 16, 17)], provider="a")
    before = clock.now()
    travel(hours=1)
    assert indicators.store("tx_count", btc, [(date(2023, 6, 16), 99)], provider="a").changed == 1
    series = indicators.series("tx_count", btc)
    assert series.values.tolist() == [14, 99]
    assert series.usable_at.tolist() == [T + DAY + 6 * HOUR, pytest.approx(T + 3 * DAY + 9 * HOUR, abs=30)]
    assert indicators.series("tx_count", btc, as_of=before).values.tolist() == [14, 16]


def test_providers_are_never_spliced(btc):
    def give(provider, days):
        indicators.store("tx_count", btc, [(date(2023, 6, day), 1) for day in days], provider=provider)
        chosen = indicators.series("tx_count", btc)
        return chosen.provider, len(chosen.values)

    assert give("long", range(1, 11)) == ("long", 10)
    assert give("fresh", [11, 12]) == ("long", 10)
    assert give("fresh", [25]) == ("fresh", 3)


@pytest.mark.parametrize(("period", "delay"), [(HOUR, 0), (8 * HOUR, 0), (7 * DAY, 6 * HOUR)])
def test_a_value_waits_for_the_end_of_its_period(btc, travel, period, delay):
    travel(clock.from_epoch(T + 2 * period - 60))
    assert indicators.store("x", btc, [(T, 1), (T + period, 2)], provider="a", period=period).added == 1
    series = indicators.series("x", btc)
    assert (series.period, series.values.tolist(), series.delay) == (period, [1], delay)
    assert series.usable_at[0] >= T + period + delay


def test_first_values_know_nothing_of_corrections_or_of_venues_that_came_later(btc, travel):
    travel(clock.from_epoch(T + DAY + 60))
    for value, venue in [(1, "kraken"), (2, "kraken"), (3, "bitstamp")]:
        keep(btc, value, venue)
        indicators.store("x", btc, [(T, value)], provider="a")
        travel(hours=2)
    assert (candles.closes(btc, DAYS), candles.closes(btc, DAYS, first=True)) == ({T: 3}, {T: 1})
    assert [indicators.series("x", btc, first=first).values[0] for first in (False, True)] == [3, 1]


def test_prices_as_of_an_earlier_time(api, btc, travel):
    keep(btc, 1, "file")
    before = clock.now().isoformat()
    travel(seconds=1)
    keep(btc, 2, "file")
    asked = {"coins": "BTC", "from": "2023-06-14", "to": "2023-06-15"}
    assert [api.get("prices", **asked, **when)["results"][0]["close"] for when in ({}, {"as_of": before})] == [2, 1]


def test_four_hours_and_weeks_are_sums_that_lack_no_part(btc, write):
    monday = T - 2 * DAY
    run("import_prices", write(hours(range(-48, 122), above=100)), "--coin", "BTC")
    weeks, quarters = range(monday, monday + 14 * DAY, 7 * DAY), range(T + 116 * HOUR, T + 124 * HOUR, 4 * HOUR)
    for starts, expected in [(weeks, (62, 231, 61, 230, 336)), (quarters, (226, 231, 225, 230, 8))]:
        [row] = candles.price_rows(coins=["BTC"], starts=starts)
        assert tuple(row[name] for name in ("open", "high", "low", "close", "volume")) == expected
        assert candles.closes(btc, starts) == {starts[0]: 230}


def test_every_coins_candles_take_two_queries(btc, django_assert_num_queries):
    keep(btc, 1, "file")
    keep(get_coin("ETH").pk, 2, "file")
    with django_assert_num_queries(2):
        assert [row["close"] for row in candles.price_rows(coins=None, starts=DAYS)] == [1, 2]
