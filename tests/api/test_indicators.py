from datetime import date

import numpy as np
import pytest

from apps.core.clock import DAY, HOUR
from apps.markets import indicator_rows, indicators
from apps.markets.coins import get_coin

NEW_YEAR = 1_704_067_200


@pytest.fixture(autouse=True)
def _stored(db, travel):
    travel("2024-02-01")
    for coin in ("BTC", "ETH"):
        rates = [(NEW_YEAR + n * 8 * HOUR, n) for n in range(4)]
        indicators.store("funding_rate", get_coin(coin).pk, rates, provider="venue", period=8 * HOUR)
    indicators.store("views", None, [(date(2024, 1, 1), 5)], provider="file", credit="Someone")
    travel(days=1)
    indicators.store("views", None, [(date(2024, 1, 1), 6)], provider="file")


def test_the_list_says_what_is_stored(api):
    listed = api.results("indicators")

    assert [(row["name"], row["coin"], row["period"], row["count"]) for row in listed] == [
        ("funding_rate", "BTC", "8h", 4),
        ("funding_rate", "ETH", "8h", 4),
        ("views", "MARKET", "1d", 1),
    ]
    assert api.results("indicators", coins="eth") == listed[1:2]
    assert api.graphql("{ indicators { name } }")["indicators"] == [{"name": row["name"]} for row in listed]


def test_values_come_with_the_time_they_became_usable_and_as_they_stood(api):
    (row,) = api.results("indicators/views")

    assert (row["value"], row["usable_at"], row["credit"]) == (6, "2024-01-02T06:00:00Z", "Someone")
    assert api.results("indicators/views", vintage="first") == [row | {"value": 5}]
    assert api.results("indicators/views", as_of="2024-02-01T12:00") == [row | {"value": 5}]
    found = api.graphql('{ indicator(name: "funding_rate", coins: ["ETH"], from: "2024-01-01T16:00") { value } }')
    assert found["indicator"] == [{"value": 2}, {"value": 3}]
    assert api.call("GET", "indicators/nothing").status_code == 404
    assert api.call("GET", "indicators/views", from_="2024-02-01", to="2024-01-01").status_code == 400


def test_pages_split_between_periods_and_lose_nothing(api, monkeypatch):
    monkeypatch.setattr("apps.api.rest.indicators.MAX_ROWS", 5)
    first = api.get("indicators/funding_rate")

    assert [row["value"] for row in first["results"]] == [0, 1, 0, 1]
    assert "from=2024-01-01T16" in first["next"]
    assert [row["value"] for row in api.results("indicators/funding_rate", from_="2024-01-01T16:00")] == [2, 3, 2, 3]


def test_daily_means_average_a_days_periods():
    found = indicator_rows.daily_means("funding_rate", get_coin("BTC").pk, range(NEW_YEAR, NEW_YEAR + 3 * DAY, DAY))
    np.testing.assert_array_equal(found, [1, 3, np.nan])
