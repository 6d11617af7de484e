import csv
import io
from datetime import date

import pytest
from django.core.management import CommandError, call_command

from apps.core.errors import Invalid
from apps.forecasts import daily_file, hindsight, jobs
from apps.forecasts.history import load
from apps.forecasts.models import Backtest, Strategy
from apps.forecasts.scorecard import backtest_entry, scorecard_rows
from apps.forecasts.strategies import strategy_rows
from apps.markets.coins import get_coin
from ml.forecast.baselines import fit_baseline
from ml.train.forecast import walk
from tests.support.documents import filler, publish, record
from tests.support.forecasts import market, store


def run(*arguments):
    output = io.StringIO()
    call_command(*map(str, arguments), stdout=output, stderr=io.StringIO())
    return output.getvalue()


def backtest(*more):
    return run("backtest", "--from", "2023-06-01", "--to", "2023-06-11", "--model", "regression", *more)


def test_backtest_writes_each_forecast_and_stays_apart_from_the_live_record(db, tmp_path):
    history = market()
    store(history)

    assert "10 forecasts" in backtest("--coins", "eth", "--output", tmp_path / "out.csv")

    header, *rows = csv.reader((tmp_path / "out.csv").read_text().splitlines())
    assert ",".join(header) == "coin,day,p_up,q05,q10,q25,q50,q75,q90,q95,actual,start,horizon,last"
    assert [row[:2] for row in rows] == [["ETH", f"2023-06-{day:02}"] for day in range(1, 11)]
    assert rows[0][-4:] == [str(history.value[151, 1]), "2023-06-01T00:00:00Z", "1d", str(history.value[150, 1])]
    assert [(row["record"], row["count"]) for row in scorecard_rows(target="price", horizon="1d")] == [
        ("live", 0),
        ("backtest", 10),
    ]
    assert len(scorecard_rows(coins=["BTC"], target="price", horizon="1d")) == 1


def test_sentiment_scored_after_the_fact_is_hindsight(db):
    history = market()
    store(history)
    moods = ("great", "awful", "fine")
    publish(*(record(f"Bitcoin is {moods[n % 3]} {filler(n)}", f"{history.forecast_day(n)}T10:00") for n in range(170)))

    assert "scorer or lexicon was made after" in (report := backtest())
    assert "embeddings" not in report  # the regression reads no concept
    assert "concept:security:mean" in load("price").inputs
    forecasts = backtest_entry(Backtest.objects.get()).record
    assert hindsight.notes(forecasts, ["concept:security:mean:z"])[1].endswith("trained on later text: security.")
    assert "hindsight" not in backtest("--no-sentiment")

    _, plain, informed = scorecard_rows(target="price", horizon="1d")
    assert (informed["hindsight"], informed["uses_sentiment"], plain["hindsight"]) == (True, True, False)
    assert informed["sentiment_gain"]["brier"]["value"] == pytest.approx(plain["brier"] - informed["brier"])

    # GARCH reads no sentiment, but a strategy's threshold does, and needs a backtest that kept it.
    assert "hindsight" not in backtest("--model", "garch")
    backtest("--model", "no_change", "--no-sentiment")
    for name, floor in (("any mood", None), ("good mood", 0.1)):
        Strategy.objects.create(name=name, coin=get_coin("BTC"), min_sentiment=floor)
    replays = [row["backtest"] for row in strategy_rows()]
    assert [(one["model"], one["hindsight"]) for one in replays] == [("no_change", False), ("garch", True)]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("--coins", "SOL"), "no price history for SOL"),
        (("--coins", "NOPE"), "Unknown coin"),
        (("--target", "tx_count"), "no tx_count history"),
        (("--from", "2023-01-05"), "Too little history before 2023-01-05"),
        (("--from", "2024-01-01"), "must be earlier"),
        (("--from", "2025-01-01", "--to", "2025-02-01"), "no price history to test"),
        (("--output", "/no/such/folder.csv"), "existing folder"),
    ],
)
def test_backtest_says_what_is_wrong(db, arguments, message):
    store(market())
    with pytest.raises((Invalid, CommandError), match=message):
        backtest(*arguments)
    assert not Backtest.objects.exists()


def test_a_queued_backtest_runs_or_shows_its_error(db, monkeypatch):
    def in_this_process(*arguments, timeout):
        try:
            run(*arguments)
        except Invalid as error:
            raise ChildProcessError(f"status 1: Error: {error}") from None

    monkeypatch.setattr(jobs, "run_command", in_this_process)
    store(market())
    for coin in ("SOL", "BTC"):
        Backtest.objects.create(model="no_change", start=date(2023, 6, 1), end=date(2023, 6, 3), coins=[coin])
        jobs.run_queued_backtests()

    failed, done = Backtest.objects.order_by("pk")
    assert failed.error == "There is no price history for SOL."
    assert done.record and done.finished_at and not done.error


def test_without_history_train_says_so_and_forecast_fails(db):
    assert "not trained" in run("train", "--forecasts-only")
    with pytest.raises(CommandError, match="run `train`"):
        run("forecast")


def test_export_daily_scales_sentiment_and_names_gaps(api):
    store(market(10))
    for kind in daily_file.KINDS:
        days = (2, 3, 4) if kind != "reddit" else (2, 4)
        texts = (
            record(
                f"{'Ethereum' if (kind, day) == ('news', 4) else 'Bitcoin'} is great {filler(f'{kind}{day}')}",
                f"2023-01-0{day}T10:00",
            )
            for day in days
        )
        publish(*texts, source=kind, kind=kind)

    (line,) = run("export_daily", "--from", "2023-01-02", "--to", "2023-01-03").splitlines()

    (news,) = api.results("sentiment", coins="BTC", kinds="news", from_="2023-01-02", to="2023-01-03")
    assert [float(cell) for cell in line.split(";  ")[:2]] == pytest.approx(
        [news["close"], 5.5 + 4.5 * news["mean"]], abs=1e-3
    )
    with pytest.raises(
        Invalid,
        match=r"(?s)no news source: 2023-01-05 to 2023-01-06.*documents.*2023-01-04.*reddit source: 2023-01-03, ",
    ):
        run("export_daily", "--from", "2023-01-02", "--to", "2023-01-07")
    assert ";  5.50000;" in run("export_daily", "--from", "2023-01-04", "--to", "2023-01-05", "--fill-quiet")


def test_backtest_of_a_file_tests_its_last_fifth_beside_no_change(tmp_path):
    (tmp_path / "days.txt").write_text("".join(f"{100 + 2 * day};5;6;7\n" for day in range(100)))
    report = run("backtest", "--file", tmp_path / "days.txt", "--model", "base_rate").splitlines()
    assert report[0] == "Trained on the first 80 rows, tested on the last 20."
    assert report[-1].split()[:5] == ["tomorrow", "equals", "today", "2", "2"]


def test_the_grid_reports_each_cell(db, monkeypatch):
    shapes = []
    monkeypatch.setattr(
        walk, "fit", lambda kind, past, **shape: shapes.append(shape) or fit_baseline("base_rate", past)
    )
    store(market(100))

    report = run("mlp_grid", "--windows", "3,5", "--layers", "2", "--split", "both")

    header, *rows = (line.split() for line in report.splitlines())
    assert [dict(zip(header, row, strict=True))["days"] for row in rows] == ["10", "10", "49", "49"]
    assert [(shape["window"], shape["depth"]) for shape in shapes] == [(3, 2), (5, 2)] * 2
