"""Rate limits and spending, kept in the database so that they hold across workers and restarts."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from django.db import connections, transaction

from apps.collectors.models import HostLimit, Spending
from apps.core import clock

Row = TypeVar("Row", HostLimit, Spending)


class DatabaseLedger:
    """The threads of one poll may share a ledger, as long as the poll itself waits for them."""

    def __init__(self) -> None:
        self._connection, self._lock = connections["default"], threading.Lock()

    @contextmanager
    def _connected(self) -> Iterator[None]:
        """Lend the poll's database connection, or each thread would open one more."""
        with self._lock:
            connections["default"] = self._connection
            self._connection.inc_thread_sharing()
            try:
                yield
            finally:
                self._connection.dec_thread_sharing()

    def reserve_turn(self, host: str, pace_s: float, within_s: float) -> float:
        with self._connected(), _locked(HostLimit, host=host) as limit:
            now = time.time()
            wait = max(0.0, limit.next_turn - now)
            if wait <= within_s:
                limit.next_turn = now + wait + pace_s
        return wait

    def hold(self, host: str, seconds: float) -> None:
        until = time.time() + seconds
        with self._connected(), _locked(HostLimit, host=host) as limit:
            limit.next_turn, limit.held_until = max(limit.next_turn, until), max(limit.held_until, until)

    def held_for(self, host: str) -> float:
        with self._connected():
            limit = HostLimit.objects.filter(host=host).first()
        return max(0.0, limit.held_until - time.time()) if limit else 0.0

    def reserve_items(self, service: str, *, least: int, most: int, ceiling: int) -> int:
        # Remembered, so that what is returned just after midnight goes back to the day that it came from.
        self._account = {"service": service, "day": clock.now().date()}
        with _locked(Spending, **self._account) as spent:
            taken = min(most, ceiling - spent.items)
            taken = taken if taken >= least else 0
            spent.items += taken
        return taken

    def return_items(self, count: int) -> None:
        with _locked(Spending, **self._account) as spent:
            spent.items -= count


def items_today(service: str) -> int:
    spent = Spending.objects.filter(service=service, day=clock.now().date()).first()
    return spent.items if spent else 0


@contextmanager
def _locked(model: type[Row], **key: Any) -> Iterator[Row]:
    with transaction.atomic():
        row = model.objects.select_for_update().get_or_create(**key)[0]
        yield row
        row.save()
