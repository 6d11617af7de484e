"""The Celery app. A message carries only a job's name: the work itself is always a row in the database."""

import logging
import os
from contextlib import suppress
from datetime import timedelta

from celery import Celery
from celery.signals import setup_logging
from django.conf import settings
from kombu.exceptions import KombuError
from redis import RedisError

from apps.core import jobs
from cryptosent.schedule import SCHEDULE

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "cryptosent.settings")

app = Celery("cryptosent", broker=settings.REDIS_URL)
# With a listener here, Celery leaves logging as the settings made it.
setup_logging.connect(lambda **_: logging.captureWarnings(True), weak=False)


@app.task(name="run_job")
def run_job(name: str, *, early: bool = False) -> None:
    jobs.run(SCHEDULE[name], early=early)


def send_job(name: str) -> None:
    with suppress(KombuError, RedisError, OSError):
        run_job.apply_async([name], {"early": True}, queue=SCHEDULE[name].queue, expires=60)


def _tick(job: jobs.Job) -> float:
    """Beat only offers a job; the job's own row says whether it is due."""
    return min(max(job.every, timedelta(seconds=5)), timedelta(minutes=1)).total_seconds()


app.conf.update(
    # Or Celery connects to the database anew for every tick. A job drops a connection that has failed.
    CELERY_DB_REUSE_MAX=10_000,
    task_ignore_result=True,
    task_publish_retry=False,
    worker_prefetch_multiplier=1,
    broker_connection_retry_on_startup=True,
    broker_connection_max_retries=None,
    broker_transport_options={"socket_connect_timeout": 1, "socket_timeout": 5, "max_retries": 0},
    beat_scheduler="celery.beat:Scheduler",
    beat_schedule={
        job.name: {
            "task": "run_job",
            "args": [job.name],
            "schedule": _tick(job),
            "options": {"queue": job.queue, "expires": _tick(job)},
        }
        for job in SCHEDULE.values()
    },
)
