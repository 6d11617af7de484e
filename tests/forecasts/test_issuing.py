from datetime import date, timedelta

import numpy as np
import pytest

from apps.core.errors import Conflict
from apps.forecasts import history as histories
from apps.forecasts import issuing, jobs, versions
from apps.forecasts.models import Forecast, ModelVersion
from apps.forecasts.scorecard import scorecard_rows
from apps.forecasts.selectors import forecast_rows
from apps.markets import indicators
from apps.markets.coins import get_coin
from ml.train.forecast import promotion
from tests.support.documents import filler, publish, record
from tests.support.forecasts import START, market, store


def test_a_forecast_is_issued_once_and_only_gains_its_outcome(live):
    assert len(live(100)) == 2
    (first,) = forecast_rows(coins=["BTC"])
    assert issuing.issue_due() == []
    assert (first["day"], first["stale"], first["actual"]) == (date(2023, 4, 12), False, None)
    assert first["cutoff"].isoformat() == "2023-04-12T00:00:00+00:00"

    live(101)

    start = histories.start_of(first["day"])
    assert forecast_rows(coins=["BTC"], starts=range(start, start + 1, 86400)) == [
        first | {"actual": live.history.value[101, 0]}
    ]
    assert scorecard_rows(target="price")[0]["count"] == 2


def test_actual_comes_from_the_venue_of_last(live, travel):
    live(100)
    travel(days=1)
    store(live.history.since(date(2023, 4, 12)), venue="bitstamp", factor=2)
    issuing.issue_due()
    first = Forecast.objects.filter(coin__symbol="BTC").earliest("start")
    assert first.actual is None

    live(101)

    first.refresh_from_db()
    assert first.actual == live.history.value[101, 0]
    assert forecast_rows(coins=["BTC"])[0]["last"] == 2 * first.actual
    assert histories.load("price").change[101, 0] == pytest.approx(live.history.change[101, 0])


def test_old_prices_give_a_stale_forecast_that_stays_out_of_the_record(db):
    history = market(120)
    store(history.before(date(2023, 4, 12)))
    versions.train(target="price", kind="regression")
    assert [(one.day, one.stale) for one in issuing.issue_due()] == [(date(2023, 4, 12), True)] * 2

    store(history)
    issuing.issue_due()

    assert Forecast.objects.exclude(actual=None).count() == 2
    assert scorecard_rows(target="price")[0]["count"] == 0


def test_a_coin_that_ended_early_is_not_forecast_by_a_model_that_saw_later_days(db):
    history = market(200)
    store(history.only(("BTC",)))
    store(history.only(("ETH",)).before(date(2023, 4, 12)))
    version = versions.train(target="price", kind="base_rate")

    assert {one.coin.symbol: one.model for one in issuing.issue_due()} == {"BTC": str(version), "ETH": "regression"}


def test_sentiment_counts_only_as_it_stood_at_the_cutoff(live, travel):
    travel("2023-04-10T12:00")
    publish(record(f"Bitcoin is great {filler(1)}", "2023-04-10T11:00"))
    travel("2023-04-11T00:05")
    publish(
        record(f"Bitcoin is awful {filler(2)}", "2023-04-10T23:00"),
        record(f"Ethereum is great {filler(3)}", "2023-04-10T23:00"),
    )
    publish(record(f"Ethereum is great {filler(4)}", "2023-03-01T10:00"))
    live(99)

    inputs = histories.load("price").inputs

    assert inputs["sentiment:volume"][99, 0] == 1
    assert inputs["sentiment:news:mean"][99, 0] == Forecast.objects.get(coin__symbol="BTC").sentiment > 0
    assert np.isnan(inputs["sentiment:mean"][99, 1])
    assert inputs["sentiment:mean"][59, 1] > 0
    assert np.isnan(inputs["sentiment:volume"][70]).all()
    assert not histories.load("price", sentiment=False).inputs


def test_price_waits_for_a_count_to_be_published_and_the_count_forecast_does_not(live, travel):
    live(100, at="07:00")
    counts = [(START + timedelta(days=day), 1000 + day + 300 * (day % 7 < 5)) for day in range(101)]
    indicators.store("tx_count", get_coin("BTC").pk, counts, provider="file")

    seen = histories.load("price").inputs["indicator:tx_count:value"]
    assert seen[1:99, 0].tolist() == [count for _, count in counts[:98]]
    assert counts[100][1] not in seen[99:, 0]
    assert np.isnan(seen[:, 1]).all()

    versions.train(target="tx_count", kind="regression")
    (issued,) = issuing.issue_due()
    assert (issued.target, issued.day, issued.last, issued.stale) == (
        "tx_count",
        date(2023, 4, 12),
        counts[100][1],
        False,
    )
    assert issued.cutoff.hour == 7


def test_unchanged_data_is_not_trained_on_again(live):
    live(100)
    assert versions.train(target="price", kind="regression") is None
    assert versions.train(target="price", kind="regression", force=True).status == "rejected"
    live(101)
    assert versions.train(target="price", kind="regression") is not None


def test_training_that_dies_leaves_the_model_in_service(live, monkeypatch):
    live(100)
    champion = versions.serving("price")
    monkeypatch.setattr(promotion, "judge", lambda *_: promotion.Verdict(True, "", {}))
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(ModelVersion, "save", dying_on_update(ModelVersion.save))
        versions.train(target="price", kind="base_rate")
    assert list(ModelVersion.objects.filter(status="serving")) == list(ModelVersion.objects.all()) == [champion]

    challenger = versions.train(target="price", kind="base_rate")
    assert {one.model for one in live(101)} == {str(challenger)}
    assert versions.roll_back(challenger) == champion
    assert {one.model for one in live(102)} == {str(champion)}
    for version in (champion, challenger):
        with pytest.raises(Conflict):
            versions.roll_back(version)


def dying_on_update(save):
    def dying(self, **options):
        if options.get("update_fields"):
            raise KeyboardInterrupt
        save(self, **options)

    return dying


def test_the_schedule_trains_once_there_is_history_and_lets_candles_settle(live, travel, monkeypatch):
    commands = []
    monkeypatch.setattr(jobs, "run_command", lambda *arguments, timeout: commands.append(arguments))
    jobs.train_first()
    jobs.retrain()
    assert commands == []
    store(live.history.before(date(2023, 4, 12)))
    jobs.train_first()
    assert commands == [("train", "--forecasts-only", "--target", "price", "--horizon", "1d", "7d")]

    versions.train(target="price", kind="regression")
    travel("2023-04-12T00:03")
    jobs.forecast()
    assert not Forecast.objects.exists()
    travel(minutes=8)
    jobs.forecast()
    assert Forecast.objects.count() == 2
