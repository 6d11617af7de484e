"""Child processes: started from this interpreter, and ended when their parent ends."""

import ctypes
import multiprocessing
import os
import signal
import subprocess
import sys
import threading
from datetime import timedelta
from multiprocessing.process import BaseProcess
from pathlib import Path
from typing import Any

_PR_SET_PDEATHSIG = 1
_M_ARENA_MAX = -8


def start(*arguments: str, **options: Any) -> subprocess.Popen:
    """Start `python ARGUMENTS`. On Linux it gets SIGTERM when the calling thread ends, even by SIGKILL."""
    if sys.platform == "linux":
        prctl = ctypes.CDLL(None).prctl
        options["preexec_fn"] = lambda: prctl(_PR_SET_PDEATHSIG, signal.SIGTERM)
    return subprocess.Popen([sys.executable, *arguments], stdin=subprocess.DEVNULL, **options)


def end_with_parent() -> None:
    """For a web worker. Orphaned by SIGKILL, it would go on sharing the port with the server that replaces it."""

    def watch(parent: BaseProcess) -> None:
        parent.join()
        os._exit(1)

    if parent := multiprocessing.parent_process():
        threading.Thread(target=watch, args=[parent], name="parent", daemon=True).start()


def tune_for_serving() -> None:
    # A quick request gives up the GIL at each query, and by default would wait 5 ms for a busy thread to return it.
    sys.setswitchinterval(0.001)
    if sys.platform == "linux":
        import resource

        most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
        resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
        # Threads take turns under the GIL, so a heap for each would only hold more memory.
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)


def start_command(*arguments: str, **options: Any) -> subprocess.Popen:
    """Start `cryptosent ARGUMENTS`."""
    # The package's folder, not the working one, decides what is imported: a checkout need not be installed.
    root = str(Path(__file__).parents[2])
    program = f"import sys; sys.path[0] = {root!r}; from cryptosent.cli import main; main()"
    return start("-c", program, *arguments, **options)


def run_command(*arguments: str, timeout: timedelta) -> None:
    """Run `cryptosent ARGUMENTS` in a fresh interpreter, as training must: TensorFlow never gives memory back."""
    with start_command(*arguments, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as child:
        try:
            errors = child.communicate(timeout=timeout.total_seconds())[1]
        finally:
            child.kill()
    if child.returncode:
        raise ChildProcessError(f"`{arguments[0]}` ended with status {child.returncode}: {errors[-500:].strip()}")
