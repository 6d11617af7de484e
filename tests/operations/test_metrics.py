import pytest
from prometheus_client.parser import text_string_to_metric_families

from apps.core import clock, counters
from apps.core.models import JobState
from apps.documents import intake
from apps.documents.models import Source
from apps.sentiment.writing import publishing
from tests.support.api import Api
from tests.support.documents import record


def scrape(api):
    response = api.call("GET", "/metrics")
    assert response.status_code == 200
    return {
        (sample.name.removeprefix("cryptosent_"), *sample.labels.values()): sample.value
        for family in text_string_to_metric_families(response.content.decode())
        for sample in family.samples
    }


def test_only_the_token_or_an_admin_key_may_scrape(make_api, settings):
    def status(api):
        return api.call("GET", "/metrics").status_code

    assert [status(api) for api in (Api(""), Api("é"), make_api("write"), make_api("admin"))] == [401, 401, 403, 200]
    settings.METRICS_TOKEN = "t" * 32
    assert [status(Api(token)) for token in ("", "t" * 31, "t" * 32)] == [401, 401, 200]
    assert Api("t" * 32).call("GET", "coins").status_code == 401


def test_lag_and_queues_rise_until_the_work_is_done(api, travel):
    intake.store(Source.objects.create(name="mine"), [record("Bitcoin soars")])
    travel(minutes=10)
    waiting = scrape(api)
    assert waiting["series_lag_seconds",] == pytest.approx(600, abs=30)
    assert waiting["pending", "parcels_to_score"] == 1
    publishing.catch_up()
    done = scrape(api)
    assert done["series_lag_seconds",] == done["pending", "parcels_to_score"] == 0


def test_failing_sources_and_jobs_show(api, travel):
    name = 'a "feed"\nof mine'
    Source.objects.create(name=name, collector="feed", failures=3, last_success_at=clock.now())
    JobState.objects.create(name="prune", error="It broke")
    travel(hours=1)
    found = scrape(api)
    assert (found["source_up", name], found["source_failures", name], found["source_up", "Decrypt"]) == (0, 3, 1)
    assert found["source_lag_seconds", name] == pytest.approx(3600, abs=30)
    assert found["job_failing", "prune"] == 1


@pytest.mark.hosted
def test_messages_in_redis_are_counted(api):
    counters.redis_client().delete("train")
    counters.redis_client().lpush("train", "one", "two")
    found = scrape(api)
    counters.redis_client().delete("train")
    assert (found["redis_up",], found["queue_messages", "train"]) == (1, 2)
