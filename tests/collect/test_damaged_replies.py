"""A service's damaged reply gives records that can be stored, or an error that the poll reports. It never hangs."""

import json
import math
import random
from contextlib import suppress
from dataclasses import replace

import pytest

from apps.collectors.parsing import WRONG_SHAPE
from apps.collectors.running import EXPECTED
from apps.collectors.storing import store_page
from apps.core import clock
from apps.documents.models import Document, Source
from apps.markets import exchanges
from apps.markets.models import Candle, IndicatorValue
from apps.spreads.models import Quote
from tests.collect.driver import Driver
from tests.collect.test_every_collector import CASES, collector_of
from tests.files.test_fuzz import VALUES, damaged
from tests.guards.odd import EFFORT
from tests.mocks.derivatives import Derivatives
from tests.mocks.markets import Bitstamp, Coinbase, Indicators, Kraken


def spoiled(chance, value):
    """A JSON value with about one part in thirty replaced."""
    if chance.random() < 1 / 30:
        return chance.choice([*VALUES, "NaN", "Infinity", "-5", "1e999"])
    if isinstance(value, dict):
        return {name: spoiled(chance, inner) for name, inner in value.items()}
    return [spoiled(chance, inner) for inner in value] if isinstance(value, list) else value


def damage_replies(mock, chance):
    answer = mock.answer

    def damage(request):
        reply = answer(request)
        body = getattr(reply, "body", reply)
        if request.method != "GET" or getattr(reply, "status", 200) != 200:
            return reply
        if isinstance(body, bytes | str):
            body = damaged(chance, body.encode() if isinstance(body, str) else body)
        else:
            body = json.dumps(spoiled(chance, body)).encode()
        return replace(reply, body=body) if hasattr(reply, "body") else body

    mock.answer = damage


def first_polls(name, **settings):
    """Reading may fail, but each page that was read must be stored."""
    source = Source.objects.create(name=f"damaged {name}", collector=name)
    for _ in range(5 * EFFORT):
        driver = Driver(name, **settings)
        with suppress(*EXPECTED, *WRONG_SHAPE):
            driver.poll(pages=2)
        for page in driver.pages:
            store_page(source, page)


@pytest.mark.parametrize("name", CASES)
def test_damaged_posts(name, start, db, monkeypatch):
    kind, settings, _ = CASES[name]
    mock, chance = start(kind()), random.Random(name)
    mock.add(4)
    damage_replies(mock, chance)
    if name == "jetstream":
        monkeypatch.setattr("apps.collectors.services.jetstream.SILENCE_S", 0.2)
        mock.delete(mock.add()[0])
        mock.close_account("someone")
        mock.encode = lambda event: json.dumps(spoiled(chance, event))
    first_polls(collector_of(name), **settings(mock))
    assert Document.objects.exists()


@pytest.mark.parametrize("name", ["blockchain", "coin_metrics", "wikipedia", "fear_greed"])
def test_damaged_indicators(name, start, db):
    mock = start(Indicators())
    mock.days = 120
    damage_replies(mock, random.Random(name))
    first_polls(name, url=mock.url)
    rows = IndicatorValue.objects.values_list("start", "value")
    most = 100 if name == "fear_greed" else 2**53
    assert rows and all(start.year > 2000 and 0 <= value <= most for start, value in rows)


def test_damaged_funding_and_volatility(start, db):
    mock = start(Derivatives())
    mock.days, funding = 3, {"urls": {"krakenfutures": f"{mock.url}/"}}
    Driver("funding", **funding).poll()  # the list of markets is read once, and is whole
    damage_replies(mock, random.Random(1))
    first_polls("funding", **funding)
    first_polls("dvol", url=mock.url, history_days=3)
    rates, levels = (
        IndicatorValue.objects.filter(indicator__name=name).values_list("value", flat=True)
        for name in ("funding_rate", "dvol")
    )
    assert rates and all(abs(rate) < 1 for rate in rates)
    assert levels and all(0 < level < 1000 for level in levels)


@pytest.mark.parametrize(
    ("venue", "kind"), [("bitstamp", Bitstamp), ("coinbaseexchange", Coinbase), ("kraken", Kraken)]
)
def test_damaged_candles_and_quotes(venue, kind, start, db):
    exchanges._markets.clear()
    mock = start(kind())
    settings = {"exchanges": [venue], "urls": {venue: mock.api}}
    Driver("quotes", **settings).poll()  # the list of markets is read once, and is whole
    damage_replies(mock, random.Random(venue))
    first_polls("candles", daily_history_days=10, hourly_history_days=0, **settings)
    first_polls("quotes", **settings)
    prices = [*Candle.objects.values_list("open", "high", "low", "close"), *Quote.objects.values_list("bid", "ask")]
    assert Candle.objects.exists() and Quote.objects.exists()
    assert all(0 < price < math.inf for row in prices for price in row)
    assert all(0 <= (volume or 0) < math.inf for volume in Candle.objects.values_list("volume", flat=True))
    assert all(start % 86400 == 0 for start in map(clock.epoch, Candle.objects.values_list("start", flat=True)))
