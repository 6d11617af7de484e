"""The series lock. A live batch holds it throughout, and a rewrite for one short step at a time."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from django.db import transaction

from apps.core import locks

_thread = threading.local()


@contextmanager
def series_lock() -> Iterator[None]:
    """Wait for it, unless this thread has it already."""
    if getattr(_thread, "has_it", False):
        yield
        return
    with locks.held("series", wait=True):
        _thread.has_it = True
        try:
            yield
        finally:
            _thread.has_it = False


@contextmanager
def step() -> Iterator[None]:
    with series_lock(), transaction.atomic(savepoint=False):
        yield
