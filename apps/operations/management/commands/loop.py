import sys
import threading
from typing import Any

from apps.core import commands, jobs
from apps.operations.supervisor import stop_signal
from cryptosent.schedule import SCHEDULE

LONGEST_TICK_SECONDS = 30


class Command(commands.Command):
    help = "Run the schedule in this process, with no broker."

    def handle(self, **options: Any) -> None:
        stop = stop_signal()
        # Publishing gives up the GIL at each row it reads, and by default would wait 5 ms for a long job to return it.
        sys.setswitchinterval(0.0001)
        # One training at a time, as on the hosted trainer's queue.
        training = [job for job in SCHEDULE.values() if job.queue == "train"]
        for group in [[job] for job in SCHEDULE.values() if job not in training] + [training] * bool(training):
            # Daemon threads: every job is safe to cut off, so stopping need not wait for one.
            threading.Thread(target=_repeat, args=[group, stop], name=group[0].name, daemon=True).start()
        stop.wait()


def _repeat(group: list[jobs.Job], stop: threading.Event) -> None:
    tick = min(LONGEST_TICK_SECONDS, *(job.every.total_seconds() for job in group))
    while not stop.is_set():
        for job in group:
            jobs.run(job)
        stop.wait(tick)
