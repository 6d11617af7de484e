"""Running a scheduled job. Celery workers and the embedded loop both come through `run`."""

import logging
from contextlib import nullcontext
from dataclasses import dataclass
from datetime import datetime, timedelta

from django.conf import settings
from django.db import Error, close_old_connections, transaction
from django.utils.module_loading import import_string

from apps.core import clock, locks
from apps.core.redaction import redact

logger = logging.getLogger(__name__)

# Quicker jobs run on every tick, and their success is written down only this often.
RECORD_EVERY = timedelta(minutes=1)
RETRY_AFTER = timedelta(minutes=15)


@dataclass(frozen=True)
class Job:
    name: str
    function: str
    """Dotted path of a function with no arguments that finds its own work and is safe to repeat."""
    every: timedelta
    queue: str = "default"
    exclusive: bool = True
    """False for a job that takes its own locks, so that several workers can share it."""


def run(job: Job, *, early: bool = False) -> None:
    """Run the job if it is due (or `early`) and not running elsewhere. A failure is logged and recorded, not raised."""
    close_old_connections()
    try:
        with locks.held(f"job-{job.name}") if job.exclusive else nullcontext(True) as free:
            if free:
                _run_if_due(job, early)
    except (Error, OSError) as error:
        logger.error("Job %s could not use the database: %s", job.name, error, extra={"job": job.name})


def _run_if_due(job: Job, early: bool) -> None:
    from apps.core.models import JobState

    state = JobState.objects.filter(name=job.name).first() or JobState(name=job.name)
    age = clock.now() - state.finished_at if state.finished_at else timedelta.max
    if not early and job.every > RECORD_EVERY and age < _pause(job, state.error):
        return
    error = ""
    try:
        import_string(job.function)()
    except Exception as failure:
        error = redact(f"{type(failure).__name__}: {failure}")[:2000]
        if error != state.error or age >= RECORD_EVERY:
            logger.exception("Job %s failed", job.name, extra={"job": job.name})
    if error != state.error or age >= RECORD_EVERY:
        state.error, state.finished_at = error, clock.now()
        if not error:
            state.succeeded_at = state.finished_at
        state.save()


def next_run(job: Job) -> datetime:
    """When it is next due, which may have passed."""
    from apps.core.models import JobState

    state = JobState.objects.filter(name=job.name).first()
    return state.finished_at + _pause(job, state.error) if state and state.finished_at else clock.now()


def _pause(job: Job, error: str) -> timedelta:
    return min(job.every, RETRY_AFTER) if error else job.every


def make_due(name: str) -> None:
    from apps.core.models import JobState

    JobState.objects.filter(name=name).update(finished_at=None)
    nudge(name)


def nudge(name: str) -> None:
    """Ask a worker to run a job once this transaction commits. If the message is lost, the next tick does the work."""
    if settings.HOSTED:
        transaction.on_commit(lambda: import_string(settings.JOB_SENDER)(name))
