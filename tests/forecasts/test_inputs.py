from datetime import date, timedelta

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from apps.core.clock import HOUR
from apps.forecasts import backtests
from apps.forecasts import history as histories
from apps.forecasts.models import Backtest
from apps.forecasts.scorecard import backtest_entry, scorecard_rows
from apps.markets import indicators
from apps.markets.coins import get_coin
from apps.stories import grouping
from ml.forecast.features import core_features, optional_features
from ml.forecast.horizons import HORIZONS
from ml.forecast.moves import Moves
from tests.support.documents import filler, publish, record
from tests.support.forecasts import START, market, store


def features(history):
    return core_features(history, Moves.of(history)) | optional_features(history)


@pytest.mark.parametrize("horizon", HORIZONS.values(), ids=str)
def test_training_and_serving_get_the_same_inputs_for_a_long_quiet_coin(db, horizon):
    days = 130
    store(market(days, horizon="1h"))
    end = START + timedelta(days)
    news = [record(f"Bitcoin is fine {filler(n)}", f"{START + timedelta(n)}T23:10") for n in range(days)]
    quiet = record(f"Ethereum is great {filler('early')}", f"{START}T10:00")
    burst = [record(f"Ethereum is awful {filler(-n)}", f"{end - timedelta(1)}T23:30") for n in range(1, 4)]
    publish(*news, quiet, *burst)
    grouping.catch_up()
    funding = [(histories.start_of(START) + n * 8 * HOUR, np.sin(n)) for n in range(days * 3)]
    indicators.store("funding_rate", get_coin("ETH").pk, funding, provider="file", period=8 * HOUR)

    trained = features(histories.load("price", horizon))
    (recent,) = histories.load_recent(
        "price", [horizon], coins=["ETH"], pool=["BTC", "ETH"], start=histories.start_of(end), results_since=end
    )
    served = features(recent)

    assert served["sentiment:volume:z"][-1, 1] == served["story:new:volume:z"][-1, 1] == 4
    assert np.isfinite(served["indicator:funding_rate:value:z"][-1]).tolist() == [False, True]
    assert served.keys() == trained.keys()
    for name, grid in trained.items():
        assert_allclose(served[name][-1], grid[-1], atol=1e-6, err_msg=name)


def test_a_document_that_came_late_is_not_foretold(db, travel):
    day = START + timedelta(3)
    travel(f"{day}T23:30")
    publish(record(f"Bitcoin is great {filler(1)}", f"{day}T23:10"))
    grouping.catch_up()
    travel(minutes=31)
    store(market(4, horizon="1h"))
    then = histories.load("price", HORIZONS["1h"]).inputs
    publish(*(record(f"{coin} is hacked {filler(coin)}", f"{day}T23:50") for coin in ("Bitcoin", "Ethereum")))
    grouping.catch_up()

    later = histories.load("price", HORIZONS["1h"]).inputs

    assert then["sentiment:volume"][-1].tolist() == then["story:new:volume"][-1].tolist() == [1, 0]
    assert later.keys() == then.keys()
    for name, grid in then.items():
        assert_array_equal(later[name][-1], grid[-1], name)


def test_a_backtest_reads_values_as_they_first_stood(db, travel):
    def tested():
        backtest = Backtest(model="regression", start=date(2023, 6, 1), end=date(2023, 6, 11))
        backtests.run(backtest)
        loaded = histories.load("price", tested=range(0, 2 * 10**9))
        return backtest_entry(backtest).record.quantiles, loaded.inputs["indicator:views:value"]

    travel("2024-01-01")
    history = market()
    store(history)
    indicators.store("views", None, [(START + timedelta(n), n) for n in range(200)], provider="file")
    before = tested()
    travel(days=1)
    store(history.since(date(2023, 5, 20)), factor=1.5)
    indicators.store("views", None, [(date(2023, 6, 2), -5)], provider="file")

    for first, again in zip(before, tested(), strict=True):
        assert_array_equal(again, first)
    assert histories.load("price").value[-1, 0] == pytest.approx(1.5 * history.value[-1, 0])


@pytest.mark.slow
def test_the_scorecard_names_a_planted_indicator(db, admin_client):
    history = market(420, 1, signal=2)
    store(history)
    planted, noise = history.inputs["sentiment:mean"][:, 0], np.random.default_rng(5).normal(size=420)
    for name, values in (("planted", planted), ("noise", noise)):
        indicators.store(
            name, None, [(START + timedelta(n), one) for n, one in enumerate(values)], provider="file", delay=0
        )

    backtests.run(Backtest(start=START + timedelta(300), end=START + timedelta(420), with_sentiment=False))

    row = scorecard_rows(horizon="1d", target="price")[1]
    best, other = row["inputs"]
    assert row["accuracy"] > 0.75
    assert (best["name"], other["name"]) == ("indicator:planted", "indicator:noise")
    assert best["accuracy"]["low"] > 0.1 > abs(other["accuracy"]["value"])
    assert "indicator:planted" in admin_client.get("/admin/forecasts/scorecard/").text
