"""The scheduled job."""

from datetime import timedelta

from apps.core import clock, jobs, processes
from apps.sentiment import editions
from apps.teaching import labels
from apps.teaching.lessons import Lessons
from cryptosent.schedule import SCHEDULE


def teach() -> None:
    """Fine-tune the series' scorer, in a process of its own, if the labels have changed."""
    labels.drop_erased()
    if not Lessons.current().obstacle(editions.default_scorer()):
        processes.run_command("teach", timeout=timedelta(minutes=30))


def outlook() -> str:
    """When the next fine-tuning will be, or why there will be none."""
    due = jobs.next_run(SCHEDULE["teach"])
    when = "is due now, and takes a few minutes" if due <= clock.now() else f"starts at {due:%H:%M} UTC"
    return Lessons.current().obstacle(editions.default_scorer()) or f"There are new labels. Fine-tuning {when}."
