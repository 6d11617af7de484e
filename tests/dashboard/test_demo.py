import pytest
from django.core.management import call_command

from apps.core import clock
from apps.core.errors import Forbidden
from apps.demo import market, simulation, stories, texts
from apps.documents.models import Document
from apps.forecasts.models import Forecast
from apps.markets.models import Candle
from apps.sentiment.writing import audit


def test_simulated_data_is_refused_outside_the_demo(db):
    with pytest.raises(Forbidden, match="up --demo"):
        call_command("simulate")
    assert not Document.objects.exists()


def test_a_later_run_tells_the_same_past():
    first_run = 1_700_000_000
    runs = [(market.Market(first_run, now), now) for now in (first_run, first_run + 3 * clock.DAY)]
    early, late = (list(texts.records(one, first_run, first_run - clock.DAY, now)) for one, now in runs)
    assert early and early == [one for one in late if clock.epoch(one[1].published_at) < first_run]
    early, late = (one.bars("BTC", 0, clock.DAY) for one, _ in runs)
    assert early == late[:-3]


@pytest.mark.slow
def test_the_demo_shows_everything_and_a_second_run_doubles_nothing(api, admin_client, settings, monkeypatch, travel):
    settings.DEMO = True
    monkeypatch.setattr(stories, "DAYS_BEFORE", 6)
    monkeypatch.setattr(simulation, "FORECAST_DAYS", 5)
    monkeypatch.setattr(market, "DAYS_BEFORE", 400)
    monkeypatch.setattr(simulation, "_HOURLY_CANDLES", 2 * clock.DAY)
    travel("2025-06-10T12:30")
    simulation.simulate()

    assert api.get("trending")["coins"][0]["coin"] == "SOL"
    assert len(api.results("forecasts")) == len(market.PRICES)
    assert api.results("forecasts/scorecard", coins="BTC")[0]["days"] == 5
    assert any(row["matches"] for row in api.results("concepts/security/series", coins="SOL"))
    assert api.results("spreads")
    page = admin_client.get("/coins/SOL/")
    assert list(page.context["chart"]["kinds"]) == ["news", "reddit", "bluesky"]
    assert len(page.context["chart"]["bands"]) == 6
    assert all(words in page.text for words in ("Simulated data", "this is a backtest", "Security", "90% range"))
    hack = admin_client.get("/").context["stories"][0]
    assert ("hacked" in hack["title"], hack["sources"] >= 6, hack in page.context["markers"]) == (True, True, True)
    assert admin_client.get(f"/stories/{hack['id']}/").context["price_change"] < -0.03

    counts = [model.objects.count() for model in (Document, Candle, Forecast)]
    travel("2025-06-10T12:30")
    simulation.simulate()
    assert [model.objects.count() for model in (Document, Candle, Forecast)] == counts
    travel(days=1)
    simulation.simulate()
    assert {row["day"] for row in api.results("forecasts")} == {"2025-06-11"}
    assert not list(audit.discrepancies())
