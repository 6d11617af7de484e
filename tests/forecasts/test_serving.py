import io
import json
import re
import zipfile
from datetime import date

import pytest
from django.contrib.auth.models import Permission

from apps.demo import track_record
from apps.forecasts import backtests, versions
from apps.forecasts.models import Backtest, Forecast, ModelVersion, Strategy
from apps.forecasts.selectors import forecast_rows, issued_after, newest_id
from apps.markets.coins import get_coin
from tests.support.forecasts import market, store

FORECAST = "coin target day pUp last quantiles model usesSentiment stale skill { direction range } actual"
MODELS = "/admin/forecasts/modelversion/"


@pytest.fixture
def strategy(live):
    strategy = Strategy.objects.create(name="<b>bold</b>", coin=get_coin("BTC"), buy_above=0.4, sell_below=0.4)
    for row in (100, 101, 102):
        live(row)
    backtests.run(Backtest(model="regression", start=date(2023, 3, 15), end=date(2023, 4, 5)))
    return strategy


def assert_agree(graphql, rest):
    if isinstance(graphql, dict):
        for name, value in graphql.items():
            assert_agree(value, rest[re.sub("[A-Z]", lambda letter: f"_{letter[0].lower()}", name)])
    elif isinstance(graphql, list):
        for pair in zip(graphql, rest, strict=True):
            assert_agree(*pair)
    else:
        assert graphql == rest


def test_rest_and_graphql_agree(api, strategy):
    trading = "{ trades firstDay strategy { equity sharpe } buyAndHold { maxDrawdown } curve { day equity drawdown } }"
    found = api.graphql(f"""{{
        coin(symbol: "btc") {{ forecast {{ {FORECAST} }} }}
        coins(symbols: ["MARKET", "SOL"]) {{ forecast {{ pUp }} }}
        forecasts(from: "2023-04-12", to: "2023-04-14") {{ {FORECAST} }}
        scorecard(coins: ["BTC"], horizon: DAY) {{
            record count accuracyLow brier pinballRatio coverage breakEvenFeeBps calibration {{ pUp }}
        }}
        strategy(id: {strategy.pk}) {{ name paper {trading} backtest {trading} }}
        strategies {{ name paper {{ trades }} }}
    }}""")

    (latest,) = api.results("forecasts", coins="btc")
    assert latest["day"] == "2023-04-14"
    assert list(latest["quantiles"]) == ["0.05", "0.1", "0.25", "0.5", "0.75", "0.9", "0.95"]
    assert_agree(found["coin"]["forecast"], latest)
    assert found["coins"] == [{"forecast": None}] * 2
    assert len(found["forecasts"]) == 4
    assert_agree(found["forecasts"], api.results("forecasts", from_="2023-04-12", to="2023-04-14"))
    assert [(row["record"], row["count"]) for row in found["scorecard"]] == [("live", 2), ("backtest", 21), ("live", 0)]
    assert_agree(found["scorecard"], api.results("forecasts/scorecard", coins="BTC", horizon="1d"))
    assert_agree(found["strategy"], api.get(f"strategies/{strategy.pk}"))
    assert_agree(found["strategies"], api.results("strategies"))

    header, _ = api.call("GET", "forecasts", coins="BTC", format="csv").text.splitlines()
    assert ",quantiles.0.05," in header
    assert api.call("GET", "forecasts", coins="DOGE", format="csv").text.splitlines() == [header]
    assert api.call("GET", "forecasts", target="volume").status_code == 400
    assert api.call("GET", "strategies/999").status_code == 404


def test_latest_forecasts_take_no_query_per_coin(live, django_assert_num_queries):
    live(100)
    with django_assert_num_queries(2):
        assert len(forecast_rows()) == 2


def test_admin_pages_show_plots_and_escape_names(admin_client, strategy):
    pages = {
        "scorecard/": "Share below each quantile",
        "scorecard/?coins=NOPE": "Unknown coin",
        "forecast/": "90% band",
        f"forecast/{Forecast.objects.first().pk}/change/": "GARCH quantiles",
        f"modelversion/{versions.serving('price').pk}/change/": "baseline brier",
        f"backtest/{Backtest.objects.get().pk}/change/": "<polyline",
        "strategy/": "&lt;b&gt;bold",
        f"strategy/{strategy.pk}/change/": "Buy-and-hold",
    }
    for path, expected in pages.items():
        page = admin_client.get(f"/admin/forecasts/{path}").text
        assert expected in page, path
        assert "<b>bold" not in page


def test_admins_queue_backtests(admin_client):
    form = {"start": "2024-01-01", "end": "2024-02-01", "model": "ensemble", "target": "price", "refit_days": 30}
    form["horizon"] = "1d"
    assert "up to today" in admin_client.post("/admin/forecasts/backtest/add/", form | {"end": "2090-01-01"}).text
    assert "Unknown coin" in admin_client.post("/admin/forecasts/backtest/add/", form | {"symbols": "nope"}).text
    admin_client.post("/admin/forecasts/backtest/add/", form | {"symbols": "btc, eth"})
    queued = Backtest.objects.get()
    assert (queued.coins, queued.finished_at) == (["BTC", "ETH"], None)
    assert "Queued" in admin_client.get(f"/admin/forecasts/backtest/{queued.pk}/change/").text


def test_rollback_needs_the_right_to_change_models(live, admin_client, client, django_user_model):
    live(100)
    first, second = versions.serving("price"), versions.train(target="price", kind="base_rate")
    versions.promote(second)
    viewer = django_user_model.objects.create(username="viewer", is_staff=True)
    viewer.user_permissions.add(
        Permission.objects.get(codename="view_modelversion", content_type__app_label="forecasts")
    )
    client.force_login(viewer)
    chosen = {"_selected_action": second.pk}

    client.post(MODELS, {"action": "roll_back", **chosen})
    assert versions.serving("price") == second
    assert client.get("/admin/forecasts/scorecard/").status_code == 403
    admin_client.post(MODELS, {"action": "roll_back", **chosen})
    assert versions.serving("price") == first

    archive = zipfile.ZipFile(io.BytesIO(client.post(MODELS, {"action": "download", **chosen}).content))
    assert archive.namelist() == ["manifest.json"]
    assert json.loads(archive.read("manifest.json"))["name"] == str(second)


def test_the_demo_gets_a_record_and_a_paper_account(api, settings, travel):
    settings.DEMO = True
    travel("2024-02-05T08:00")
    store(market(400))
    for _ in range(2):
        track_record.replay(since=date(2024, 1, 26))

    assert [row["count"] for row in api.results("forecasts/scorecard", target="price")] == [20, 360, 0, 0, 0, 388]
    assert api.results("strategies")[0]["paper"]["last_day"] == "2024-02-05"


def test_forecasts_can_be_followed_by_id(live):
    assert (newest_id(), issued_after(0)) == (0, [])
    live(100)
    seen = newest_id()
    live(101)

    assert [row for _, row in issued_after(seen)] == forecast_rows()
    assert [pk for pk, _ in issued_after(seen, limit=1)] == [newest_id() - 1]


@pytest.mark.browser
def test_the_pages_fit_a_phone(page, strategy):
    gain = {"value": 0.001, "low": -0.001, "high": 0.003}
    inputs = [{"name": "concept:a-long-name:mean", "accuracy": gain, "brier": gain, "pinball": gain}]
    ModelVersion.objects.update(input_gains=inputs)
    page.set_viewport_size({"width": 390, "height": 800})
    backtest = Backtest.objects.get().pk
    for path in ("scorecard/", f"strategy/{strategy.pk}/change/", f"backtest/{backtest}/change/", "modelversion/"):
        page.goto(f"/admin/forecasts/{path}")
        for summary in page.locator("#content details:not([open]) > summary").all():
            summary.click()
        assert page.evaluate("document.documentElement.scrollWidth") == 390, path
