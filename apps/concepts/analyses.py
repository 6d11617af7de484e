"""NMF and Granger tests run in a child process: scikit-learn and statsmodels would double the web process's memory."""

import threading
from typing import Any

import orjson
from cachetools import TTLCache, cached
from xxhash import xxh3_128_digest

from apps.core.errors import Refusal
from ml.concepts import worker

IDLE_SECONDS, LONGEST_SECONDS = 120, 60
# One runs and one waits. More would take every thread of the web process.
_places = threading.BoundedSemaphore(2)


class Busy(Refusal):
    status = 503


def call(function: str, *arguments: Any) -> Any:
    """The result of a function named in `worker.FUNCTIONS`."""
    return orjson.loads(_result(function, arguments))


def _digest(*request: Any) -> bytes:
    return xxh3_128_digest(orjson.dumps(request, option=orjson.OPT_SERIALIZE_NUMPY))


@cached(TTLCache(4_000_000, ttl=3600, getsizeof=len), key=_digest, lock=threading.Lock())
def _result(function: str, arguments: tuple[Any, ...]) -> bytes:
    if not _places.acquire(blocking=False):
        raise Busy("Other topics or causality tests are being worked out. Try again in a few seconds.")
    try:
        return _in_child(function, arguments)
    finally:
        _places.release()


def _in_child(function: str, arguments: tuple[Any, ...]) -> bytes:
    from loky import get_reusable_executor

    pool = get_reusable_executor(max_workers=1, timeout=IDLE_SECONDS)
    try:
        return pool.submit(worker.run, function, arguments).result(LONGEST_SECONDS)
    except Exception as error:
        pool.shutdown(kill_workers=True)
        raise Busy(
            f"The analysis failed or took over {LONGEST_SECONDS} seconds. Try again, or ask for less."
        ) from error
