from datetime import timedelta

from apps.collectors import polling
from apps.core import clock
from apps.documents.models import Source
from apps.forecasts.models import Forecast
from apps.markets.coins import get_coin
from ml.forecast.model import LEVELS
from tests.mocks.server import Mock, Reply

FEED = '<rss version="2.0"><channel><title>News</title></channel></rss>'


def issue(symbol, days_ago=0, target="price"):
    now, band = clock.now(), [100.0] * len(LEVELS)
    Forecast.objects.create(
        **{"coin": get_coin(symbol), "target": target, "stale": days_ago > 0},
        start=now.replace(hour=0, minute=0, second=0) - timedelta(days_ago),
        **{"cutoff": now, "issued_at": now, "p_up": 0.6, "last": 100, "quantiles": band, "uses_sentiment": False},
        **{"baseline_p_up": 0.5, "baseline_quantiles": band, "direction_skill": "none", "range_skill": "none"},
    )


def test_each_new_forecast_is_sent_once(api, add_rule, fired, travel):
    issue("BTC")
    add_rule("forecast", coins=["BTC", "SOL"])
    assert fired() == []
    travel(days=1)
    issue("BTC"), issue("ETH"), issue("BTC", target="tx_count"), issue("SOL", days_ago=400)
    (alert,) = fired()
    served = api.results("forecasts", coins="BTC")[0]
    assert alert["data"] == served | {name: f"{served[name][:19]}Z" for name in ("cutoff", "issued_at")}
    assert fired() == []


def test_a_source_that_stays_down_is_reported_once_an_outage(add_rule, fired, travel, monkeypatch):
    monkeypatch.setattr("apps.collectors.client.sleep", lambda seconds: None)
    Source.objects.all().delete()
    with Mock(lambda request: Reply(FEED)) as site:
        source = Source.objects.create(name="news", kind="news", collector="feed", config={"url": site.url})
        add_rule("source_down", minutes=10)

        def after(minutes, *, down):
            travel(minutes=minutes)
            site.down = Reply(status=500) if down else None
            polling.poll(source.pk)
            return [(alert["data"]["source"], "500" in alert["data"]["error"]) for alert in fired()]

        assert after(6, down=False) == after(6, down=True) == after(6, down=False) == []
        for _ in range(2):
            assert after(6, down=True) == after(6, down=True) == []
            assert after(6, down=True) == [("news", True)]
            assert after(6, down=True) == after(6, down=False) == []

        Source.objects.update(enabled=False)
        assert after(60, down=True) == after(60, down=True) == []


def test_a_named_source_is_down_when_it_is_sent_nothing(api, add_rule, fired, travel):
    def post(id):
        api.post("documents", {"source": "mine", "documents": [{"id": id, "published_at": "2024-03-05", "text": "Hi"}]})

    post("1")
    add_rule("source_down", sources=["mine"], minutes=60)
    for id in "23":
        travel(minutes=59)
        assert fired() == []
        travel(minutes=2)
        assert [alert["text"] for alert in fired()] == ["The source mine is down."]
        assert fired() == []
        post(id)
