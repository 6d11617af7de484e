"""Rate limits and spending, kept in the database so that they hold across workers and restarts."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from django.db import transaction
from xxhash import xxh3_64_hexdigest

from apps.core import clock
from apps.core.models import Marker


class DatabaseLedger:
    """Times are epoch milliseconds."""

    def reserve_turn(self, host: str, pace_s: float, within_s: float) -> float:
        with _locked(_name("next turn", host)) as turn:
            now = time.time()
            wait = max(0.0, turn.value / 1000 - now)
            if wait <= within_s:
                turn.value = int((now + wait + pace_s) * 1000)
        return wait

    def hold(self, host: str, seconds: float) -> None:
        for what in ("next turn", "held until"):
            with _locked(_name(what, host)) as marker:
                marker.value = max(marker.value, int((time.time() + seconds) * 1000))

    def held_for(self, host: str) -> float:
        return max(0.0, _read(_name("held until", host)) / 1000 - time.time())

    def reserve_items(self, service: str, *, least: int, most: int, ceiling: int) -> int:
        # Remembered, so that what is returned just after midnight goes back to the day that it came from.
        self._account = _account(service)
        with _locked(self._account) as spent:
            taken = min(most, ceiling - spent.value)
            taken = taken if taken >= least else 0
            spent.value += taken
        return taken

    def return_items(self, count: int) -> None:
        with _locked(self._account) as spent:
            spent.value -= count


def items_today(service: str) -> int:
    return _read(_account(service))


def _account(service: str) -> str:
    return f"{service} items on {clock.now().date()}"


def _name(what: str, host: str) -> str:
    return f"{what}: {host if len(host) < 80 else xxh3_64_hexdigest(host.encode())}"


def _read(name: str) -> int:
    return Marker.objects.filter(name=name).values_list("value", flat=True).first() or 0


@contextmanager
def _locked(name: str) -> Iterator[Marker]:
    with transaction.atomic():
        marker = Marker.objects.select_for_update().get_or_create(name=name, defaults={"value": 0})[0]
        yield marker
        marker.save(update_fields=["value"])
