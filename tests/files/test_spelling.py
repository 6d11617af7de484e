from datetime import UTC, datetime, timedelta, timezone

import pytest
from hypothesis import given
from hypothesis import strategies as st

from apps.tables.dates import Dates, joined_time
from apps.tables.numbers import Numbers, read_count
from apps.tables.rows import FileError, RowError

MOMENT = datetime(2024, 3, 25, 14, 30, tzinfo=UTC)


@pytest.mark.parametrize(
    "value",
    [
        "2024-03-25T14:30:00.000000000Z",
        " 2024-03-25 14:30 UTC ",
        "2024-03-25 20:00:00 +0530",
        "2024/3/25 2:30 pm",
        "25.03.2024, 15:30 CET",
        "3/25/24 10:30 AM EDT",
        "25-Mar-2024 14:30",
        "March 25th, 2024 at 2:30 PM",
        "Mar 25, 2024 · 2:30 PM UTC",
        "Mon, 25 Mar 2024 14:30:00 GMT",
        "Mon Mar 25 14:30:00 +0000 2024",
        "Mon Mar 25 2024 15:30:00 GMT+0100 (Central European Standard Time)",
        "20240325143000",
        "20240325T143000Z",
        1711377000,
        "1711377000.0",
        "1,711,377,000",
        1711377000000,
        "1711377000000000",
        1711377000000000000,
        "45376.6041666667",
    ],
)
def test_spellings_of_one_time(value):
    assert Dates().read(value, "at") == MOMENT


@pytest.mark.parametrize(
    "value",
    ["", None, True, [], "soon", "March 2024", "25 March", "2024-02-30", "31/31/2024", "12:30", "7", 0, "1.71138E+12"],
)
def test_what_is_not_a_whole_date_is_never_completed(value):
    with pytest.raises(RowError):
        Dates().read(value, "at")


def test_day_and_month_are_settled_by_an_option_or_by_other_dates_and_never_guessed():
    def month(*others, **options):
        return Dates(others=lambda: others, **options).read("01/02/2024", "at").month

    assert (month("13/02/2024"), month("02/13/2024"), month(order="dmy"), month(order="mdy")) == (2, 1, 2, 1)
    for others in [("03/04/2024",), ("13/02/2024", "02/13/2024")]:
        with pytest.raises(FileError, match=r"'01/02/2024'.*--date-order"):
            month(*others)


def test_a_zone_option_applies_only_to_times_that_state_none():
    dates = Dates(zone="America/Chicago")
    assert {dates.read(value, "at") for value in ["2024-03-25 09:30", "2024-03-25T14:30Z", 1711377000]} == {MOMENT}
    assert dates.read("2024-03-25 09:30 CST", "at") == MOMENT
    with pytest.raises(FileError, match="--timezone"):
        Dates().read("2024-03-25 09:30 CST", "at")
    with pytest.raises(FileError, match="--timezone"):
        Dates(zone="Mars/Olympus")


@pytest.mark.parametrize(
    "parts",
    [
        ("2024-03-25", "18:30:00", "+0400"),
        ("45376", "14:30"),
        (20240325, "2:30 PM"),
        ("2024-03-25 00:00:00", "14:30"),
        ("2024-03-25", 1711377000),
        ("2024-03-25 14:30", ""),
    ],
)
def test_a_time_split_over_columns(parts):
    assert Dates().read(joined_time(*parts), "at") == MOMENT


@given(
    st.datetimes(datetime(2005, 1, 1), datetime(2060, 1, 1)),  # noqa: DTZ001
    st.integers(-24, 28),
    st.sampled_from(["%d/%m/%Y %H:%M:%S%z", "%d %B %Y %I:%M:%S %p %z", "%a %b %d %H:%M:%S %z %Y", "%b %d, %y %X %z"]),
)
def test_any_time_survives_being_spelled(naive, half_hours, pattern):
    moment = naive.replace(microsecond=0, tzinfo=timezone(timedelta(minutes=30 * half_hours)))
    assert Dates(order="dmy").read(moment.strftime(pattern), "at") == moment
    assert Dates().read(str(int(moment.timestamp()) * 1000), "at") == moment


@pytest.mark.parametrize(
    ("value", "number"),
    [
        ("1,234.5", 1234.5),
        ("1.234,5", 1234.5),
        ("1\xa0234,5", 1234.5),
        ("1'234.5", 1234.5),
        ("$1,234.50", 1234.5),
        ("1234.5 USD", 1234.5),
        ("１２３４.５", 1234.5),
        ("1,23,456", 123456),
        ("105.31K", 105310),
        ("2,5M", 2_500_000),
        ("2.5e+10", 2.5e10),
        ("0,125", 0.125),
        ("(3)", -3),
        ("−3", -3),
        ("3-", -3),
        ("n/a", None),
        (float("nan"), None),
    ],
)
def test_spellings_of_numbers(value, number):
    assert Numbers().read(value, "x") == number


@pytest.mark.parametrize("value", ["inf", "1e999", "#DIV/0!", "about 3", "1,2,3", "1.2.3,4.5", "(3", True, 10**400])
def test_what_is_not_a_number(value):
    with pytest.raises(RowError):
        Numbers().read(value, "x")


def test_a_lone_mark_before_three_digits_is_settled_or_refused():
    def read(*others, **options):
        return Numbers(others=lambda: others, **options).read("1.234", "x")

    assert (read(), read("2,5"), read("2.5", separator=";"), read(decimal="comma")) == (1.234, 1234, 1.234, 1234)
    assert read_count("1.234", "x") == read_count("1,234", "x") == 1234
    with pytest.raises(FileError, match="--decimal"):
        read("5.678", separator=";")


@given(st.integers(-(10**13), 10**13), st.integers(0, 5), st.sampled_from([",.", ".,", " ,", "'."]))
def test_any_number_survives_being_spelled(digits, places, marks):
    text = f"{digits / 10**places:,.{places}f}"
    spelled = text.translate(str.maketrans(",.", marks))
    numbers = Numbers(decimal="point" if marks[1] == "." else "comma")
    assert numbers.read(spelled, "x") == float(text.replace(",", ""))
