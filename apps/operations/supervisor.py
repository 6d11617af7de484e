"""Keeping the service's processes running."""

import logging
import signal
import subprocess
import threading
from collections.abc import Sequence

from apps.core.processes import start_command

logger = logging.getLogger(__name__)
GRACE_SECONDS = 8


def stop_signal() -> threading.Event:
    """An event that SIGTERM and Ctrl-C set."""
    stop = threading.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: stop.set())
    return stop


def supervise(commands: Sequence[Sequence[str]]) -> None:
    """Run each command, start it again if it ends, and stop them all on a signal."""
    stop = stop_signal()
    children = [start_command(*command) for command in commands]
    while not stop.wait(1):
        for index, command in enumerate(commands):
            if (status := children[index].poll()) is not None and not stop.is_set():
                logger.error("`%s` ended with status %s; starting it again", command[0], status)
                children[index] = start_command(*command)
    for child in children:
        child.terminate()
    for child in children:
        try:
            child.wait(GRACE_SECONDS)
        except subprocess.TimeoutExpired:
            child.kill()
