"""Prometheus metrics. They are read from the database at each scrape, so any web process speaks for them all."""

import shutil
from collections.abc import Iterator, Mapping
from datetime import datetime

from django.conf import settings
from django.db.models import Max, Min, Sum
from prometheus_client.core import GaugeMetricFamily

from apps.accounts.models import Usage
from apps.alerts.models import Delivery
from apps.collectors.health import DOWN, health
from apps.collectors.polling import collecting
from apps.core import clock, counters
from apps.core.models import JobState
from apps.documents.models import Parcel
from apps.forecasts.models import Backtest, Forecast
from apps.sentiment.models import ScoredParcel, ScoringFailure
from apps.sentiment.storage import batches
from apps.uploads.models import State, Upload
from cryptosent.schedule import SCHEDULE

Gauges = Iterator[GaugeMetricFamily]


class Metrics:
    def collect(self) -> Gauges:
        for group in (_lag, _queues, _sources, _jobs, _host):
            yield from group()


def _lag() -> Gauges:
    # Imports and withdrawals are not late: they wait for the rest of the file, and for a rescoring.
    waiting = Parcel.objects.filter(brought_by=None, withdrawal=None)
    oldest = waiting.aggregate(at=Min("created_at"))["at"]
    yield _gauge("series_lag_seconds", "Age of the oldest live document not yet in the series.", _age(oldest) or 0)
    issued = Forecast.objects.values_list("target").annotate(Max("issued_at"))
    ages = {target: _age(at) for target, at in issued}
    yield _gauges("forecast_age_seconds", "Time since the newest forecast was issued.", "target", ages)


def _queues() -> Gauges:
    rescoring = batches.rewrite()
    pending = {
        "parcels_to_score": Parcel.objects.filter(scored=None).count(),
        "parcels_to_publish": Parcel.objects.exclude(scored=None).count(),
        "documents_to_rescore": rescoring.to_rescore - rescoring.rescored if rescoring else 0,
        "uploads": Upload.objects.filter(state__in=[State.QUEUED, State.RUNNING]).count(),
        "webhooks": Delivery.objects.filter(status=Delivery.Status.PENDING).count(),
        "backtests": Backtest.objects.filter(finished_at=None).count(),
    }
    yield _gauges("pending", "Work that waits in the database.", "work", pending)
    aside = {
        "documents": ScoringFailure.objects.filter(document__withdrawn_at=None).count(),
        "parcels": ScoredParcel.objects.exclude(failed_at=None).count(),
    }
    yield _gauges(
        "set_aside", "Texts that made the scorer fail, and parcels that could not be published.", "what", aside
    )
    if settings.REDIS_URL:
        from redis import RedisError

        try:
            lengths = {queue: counters.redis_client().llen(queue) for queue in {job.queue for job in SCHEDULE.values()}}
        except RedisError:
            lengths = {}
        yield _gauge("redis_up", "Whether Redis answers.", bool(lengths))
        yield _gauges("queue_messages", "Celery messages that no worker has taken.", "queue", lengths)


def _sources() -> Gauges:
    sources = list(collecting().defer("config", "cursor"))
    up = {source.name: health(source).label not in DOWN for source in sources}
    yield _gauges("source_up", "0 if the last poll failed or the next is overdue.", "source", up)
    lags = {source.name: _age(source.last_success_at) for source in sources}
    yield _gauges("source_lag_seconds", "Time since the last poll that succeeded.", "source", lags)
    yield _gauges("source_failures", "Failed polls in a row.", "source", {one.name: one.failures for one in sources})


def _jobs() -> Gauges:
    states = list(JobState.objects.filter(name__in=SCHEDULE))
    # Prometheus keeps the label `job` for itself.
    yield _gauges("job_failing", "1 if the last run failed.", "name", {one.name: bool(one.error) for one in states})
    ages = {state.name: _age(state.succeeded_at) for state in states}
    yield _gauges("job_success_age_seconds", "Time since the last recorded success.", "name", ages)


def _host() -> Gauges:
    today = Usage.objects.filter(day=clock.now().date()).aggregate(all=Sum("requests"), refused=Sum("refused"))
    yield _gauge("requests_today", "API requests since 00:00 UTC.", today["all"] or 0)
    yield _gauge("requests_refused_today", "Of those, the ones over a rate limit.", today["refused"] or 0)
    yield _gauge("disk_free_bytes", "Room left for the data folder.", shutil.disk_usage(settings.HOME).free)


def _age(moment: datetime | None) -> float | None:
    return None if moment is None else round((clock.now() - moment).total_seconds())


def _gauge(name: str, meaning: str, value: float) -> GaugeMetricFamily:
    return GaugeMetricFamily(f"cryptosent_{name}", meaning, value)


def _gauges(name: str, meaning: str, label: str, values: Mapping[str, float | None]) -> GaugeMetricFamily:
    family = GaugeMetricFamily(f"cryptosent_{name}", meaning, labels=[label])
    for key, value in sorted(values.items()):
        if value is not None:
            family.add_metric([key], value)
    return family
