"""Sending the webhooks that are due. Each receiver has a thread of its own, so a slow one holds up no other."""

import logging
import random
import threading
import time
from collections.abc import Collection
from datetime import timedelta
from http import HTTPStatus

from django.conf import settings
from django.db import transaction
from django.db.models import F, Min, QuerySet

from apps.accounts.models import live
from apps.alerts import signing, stories
from apps.alerts.models import Delivery, Rule
from apps.core import clock, outbound
from apps.core.dispatch import Dispatcher

logger = logging.getLogger(__name__)

TIMEOUT_S = 10.0
CLAIM = timedelta(minutes=1)
"""If a sender dies, its webhook is due again after this long."""
PAUSES_S = (5, 30, 120, 600, 1_800, 3_600, 7_200, 14_400, 28_800, 43_200)
LONGEST_ASKED_PAUSE_S = 3_600
ATTEMPTS_LOGGED = 30
TURN_S = 30  # a receiver with more to get then goes to the back of the queue

Receiver = tuple[int, str]  # a key's id and a URL


def due() -> QuerySet[Delivery]:
    pending = Delivery.objects.filter(live("rule__key__"), status=Delivery.Status.PENDING)
    return pending.filter(next_attempt_at__lte=clock.now())


def send_due() -> list[threading.Thread]:
    """The scheduled job. It starts the senders and returns. Receivers that have been answering go first."""
    waiting = due().values_list("rule__key", "rule__url").annotate(tried=Min("failures"), since=Min("next_attempt_at"))
    return _dispatcher.start([row[:2] for row in waiting.order_by("tried", "since")])


def _has_room(receiver: Receiver, running: Collection[Receiver]) -> bool:
    """One key's receivers get half of the threads at most."""
    return sum(key == receiver[0] for key, _ in running) < settings.THREADS // 2


def _serve(receiver: Receiver) -> None:
    (key, url), end = receiver, time.monotonic() + TURN_S
    while time.monotonic() < end:
        delivery = due().filter(rule__key=key, rule__url=url).select_related("rule").order_by("pk").first()
        if delivery is None or not attempt(delivery):
            return


_dispatcher = Dispatcher("webhook", _serve, _has_room)


def attempt(delivery: Delivery) -> bool:
    """Send it, unless another sender has claimed it. True if it arrived."""
    started, claim = clock.now(), clock.now() + CLAIM
    row = Delivery.objects.filter(pk=delivery.pk)
    if not row.filter(next_attempt_at=delivery.next_attempt_at).update(next_attempt_at=claim):
        return False
    stories.add_titles([delivery])
    code, error, asked_pause = _post(delivery)
    now, failures = clock.now(), delivery.failures + bool(error)
    status, next_attempt_at = Delivery.Status.FAILED if error else Delivery.Status.DELIVERED, None
    if error and code != HTTPStatus.GONE and failures <= len(PAUSES_S):
        pause = max(PAUSES_S[failures - 1] * random.uniform(1, 1.1), min(asked_pause, LONGEST_ASKED_PAUSE_S))
        status, next_attempt_at = Delivery.Status.PENDING, now + timedelta(seconds=pause)
    seconds = round((now - started).total_seconds(), 3)
    entry = {"at": clock.epoch(started), "status_code": code, "error": error, "seconds": seconds}
    attempts = [*delivery.attempts, entry][-ATTEMPTS_LOGGED:]
    with transaction.atomic():
        if code == HTTPStatus.GONE:
            gone = Rule.objects.filter(pk=delivery.rule_id, url=delivery.rule.url)
            gone.update(enabled=False, revision=F("revision") + 1)
        row.filter(next_attempt_at=claim).update(
            status=status, next_attempt_at=next_attempt_at, failures=failures, attempts=attempts
        )
    if status == Delivery.Status.FAILED:
        logger.warning("Gave up on webhook %s to %s: %s", delivery.message_id, delivery.rule.receiver, error)
    return not error


def _post(delivery: Delivery) -> tuple[int | None, str | None, int]:
    """The status, what went wrong, and the seconds that the receiver asks us to wait. Its body is never read."""
    headers = {"Content-Type": "application/json", **signing.headers(delivery)}
    try:
        reply = outbound.post(
            delivery.rule.url, content=delivery.body.encode(), headers=headers, deadline_s=TIMEOUT_S, read_body=False
        )
    except outbound.OutboundError as error:
        return None, str(error), 0
    code, wait = reply.status_code, reply.headers.get("Retry-After", "")[:9]
    if reply.is_success:
        return code, None, 0
    note = " Redirects are not followed." if reply.is_redirect else " The rule is paused." * (code == HTTPStatus.GONE)
    return code, f"The receiver answered {code}.{note}", int(wait) if wait.isdecimal() else 0
