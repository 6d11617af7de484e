"""Days in the life of an installation, driven through the schedule's jobs and admin."""

import io
from datetime import timedelta

import numpy as np
import pytest
from django.core.management import call_command

from apps.core import clock
from apps.core.models import JobState
from apps.forecasts import jobs, versions
from apps.forecasts.models import Backtest, Forecast, ModelVersion, Strategy
from apps.forecasts.outlook import outlooks
from apps.markets.coins import get_coin
from ml.forecast.baselines import fit_baseline
from ml.train.forecast import promotion, walk
from tests.support.forecasts import store

MODELS = "/admin/forecasts/modelversion/"


@pytest.fixture
def commands(monkeypatch):
    """The jobs' commands run in this process, and train a regression where they would train a network."""

    def run(*arguments, timeout):
        call_command(*arguments, stdout=io.StringIO(), stderr=io.StringIO())

    monkeypatch.setattr(jobs, "run_command", run)
    for module in (promotion, walk):
        monkeypatch.setattr(module, "fit", lambda kind, past: fit_baseline("regression", past))


def test_a_first_training_brings_a_backtest_that_stands_in_for_the_record(live, commands, travel):
    travel("2023-05-21T00:10")
    store(live.history)
    jobs.train_first()
    for _ in range(2):
        jobs.run_queued_backtests()
    jobs.forecast()
    jobs.retrain()

    assert [(one.horizon, one.error, one.end - one.start) for one in Backtest.objects.order_by("pk")] == [
        ("1d", "", timedelta(70)),
        ("7d", "", timedelta(64)),
    ]
    assert [(one.horizon, one.record["record"], one.record["coins"]) for one in outlooks("ETH")] == [
        ("1d", "backtest", ["ETH"]),
        ("7d", "backtest", ["ETH"]),
    ]


def test_the_daily_training_after_a_rollback(live, commands, admin_client, monkeypatch):
    live(100)
    first = versions.serving("price")
    live(101)
    versions.promote(second := versions.train(target="price"))
    admin_client.post(MODELS, {"action": "roll_back", "_selected_action": second.pk})
    daily = ModelVersion.objects.filter(horizon="1d")

    jobs.retrain()
    assert (daily.count(), versions.serving("price")) == (2, first)
    assert {one.model for one in live(102) if one.horizon == "1d"} == {str(first)}

    judged, judge = [], promotion.judge
    monkeypatch.setattr(promotion, "judge", lambda *given: judged.append(given[1]) or judge(*given))
    jobs.retrain()

    third = daily.latest("pk")
    assert judged[0].manifest == first.trial_manifest
    assert versions.serving("price") == (first if "higher" in third.reason else third)
    assert third.replaced in (None, first)
    assert daily.get(pk=second.pk).status == "retired"


def test_a_live_scorecard_and_a_paper_account_over_a_week(live, api):
    strategy = Strategy.objects.create(name="even", coin=get_coin("BTC"), buy_above=0.5, sell_below=0.5)
    for row in range(100, 108):
        live(row)
    closes = live.history.value[100:108, 0]
    p_up = np.array(Forecast.objects.filter(coin=strategy.coin).order_by("start").values_list("p_up", flat=True))
    cash, units = 10_000, 0
    for chance, price in zip(p_up, closes, strict=True):
        if chance >= 0.5 and cash:
            cash, units = 0, cash / price / 1.001 / 1.0005
        elif chance < 0.5 and units:
            cash, units = units * price * 0.999 * 0.9995, 0

    (record,) = api.results("forecasts/scorecard", coins="BTC", target="price", horizon="1d")
    paper = api.get(f"strategies/{strategy.pk}")["paper"]

    assert (record["count"], record["skill"]["direction"]) == (7, "too_early")
    assert record["brier"] == pytest.approx(np.mean((p_up[:-1] - (np.diff(closes) > 0)) ** 2))
    assert (len(paper["curve"]), paper["trades"] > 0) == (8, True)
    assert paper["strategy"]["equity"] == pytest.approx(cash + units * closes[-1])


def test_admin_says_when_training_is_next_and_starts_one(live, commands, admin_client, monkeypatch):
    assert "first training starts" in admin_client.get(MODELS).text
    live(100)
    JobState.objects.create(name="train", finished_at=clock.now())
    assert "starts at 2023-04-13 00:10 UTC" in admin_client.get(MODELS).text
    assert admin_client.get(f"{MODELS}train/").status_code == 405

    for _ in range(2):
        assert "queued or running" in admin_client.post(f"{MODELS}train/", follow=True).text
    for _ in range(2):
        jobs.train_on_request()
    assert ModelVersion.objects.filter(horizon="1d").count() == 2

    def fail(*arguments, timeout):
        raise ChildProcessError("status 1: Error: The disk is full.")

    monkeypatch.setattr(jobs, "run_command", fail)
    admin_client.post(f"{MODELS}train/")
    jobs.train_on_request()
    page = admin_client.get(MODELS).text
    assert "failed: The disk is full." in page
    assert "Train now" in page
