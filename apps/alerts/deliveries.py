"""The delivery log: queueing webhooks, and reading what became of them."""

import secrets
from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Any, Literal, TypedDict

import orjson
from django.conf import settings

from apps.accounts.models import live
from apps.alerts import stories
from apps.alerts.events import Event
from apps.alerts.models import Delivery, Rule
from apps.core import clock, counters, jobs
from apps.core.errors import Conflict, Invalid, NotFound, TooFrequent

KEPT = timedelta(days=30)
PAGE_SIZE, MAX_PAGE_SIZE = 50, 500
MAX_REQUESTED_A_MINUTE = 20
TEST = "test"


class AlertAttemptRow(TypedDict):
    at: datetime
    status_code: int | None
    error: str | None
    seconds: float


class AlertDeliveryRow(TypedDict):
    """One webhook. `id` is its `webhook-id`."""

    id: str
    type: str
    status: Literal["pending", "delivered", "failed"]
    created_at: datetime
    next_attempt_at: datetime | None
    attempts: list[AlertAttemptRow]
    payload: dict[str, Any]


class AlertDeliveryPage(TypedDict):
    """Pass `cursor` back for the next page."""

    results: list[AlertDeliveryRow]
    cursor: str | None


def queue(rule: Rule, type: str, events: Sequence[Event]) -> list[Delivery]:
    """An event that this rule has had before is left out."""
    now = clock.now()
    about = {"id": rule.pk, "name": rule.name}
    mark = {"simulated": True} if settings.DEMO else {}
    rows = [
        Delivery(
            rule=rule,
            message_id=f"msg_{secrets.token_hex(16)}",
            event=event.name,
            type=type,
            body=orjson.dumps(
                {"type": type, "timestamp": now, **mark, "rule": about, "text": event.summary, "data": event.data},
                option=orjson.OPT_UTC_Z | orjson.OPT_OMIT_MICROSECONDS,
            ).decode(),
            next_attempt_at=now,
        )
        for event in events
    ]
    if rows:
        Delivery.objects.bulk_create(rows, ignore_conflicts=True)
        jobs.nudge("webhooks")
    return rows


def send_test(rule: Rule) -> AlertDeliveryRow:
    """Queue a webhook that goes the way of any other, even if the rule is paused."""
    _count_request(rule)
    return _row(queue(rule, TEST, [Event(f"test {secrets.token_hex(16)}", "A test from cryptosent.", {})])[0])


def send_again(rule: Rule, message_id: str) -> AlertDeliveryRow:
    """Queue a finished delivery once more, with the same id and body."""
    delivery = rule.deliveries.filter(message_id=message_id).first()
    if delivery is None:
        raise NotFound("This rule has no such delivery.", field="delivery")
    _count_request(rule)
    finished = Delivery.objects.filter(pk=delivery.pk).exclude(status=Delivery.Status.PENDING)
    if not finished.update(status=Delivery.Status.PENDING, failures=0, next_attempt_at=clock.now()):
        raise Conflict("This delivery is still being tried.", field="delivery")
    jobs.nudge("webhooks")
    delivery.refresh_from_db()
    stories.add_titles([delivery])
    return _row(delivery)


def log(
    rule: Rule, *, status: str | None = None, limit: int = PAGE_SIZE, cursor: str | None = None
) -> AlertDeliveryPage:
    """Newest first."""
    if not 1 <= limit <= MAX_PAGE_SIZE:
        raise Invalid(f"Give a number from 1 to {MAX_PAGE_SIZE}.", field="limit")
    if status not in (None, *Delivery.Status.values):
        raise Invalid(f"Choose one of {', '.join(Delivery.Status.values)}.", field="status")
    found = rule.deliveries.filter(status=status) if status else rule.deliveries.all()
    if cursor is not None:
        if not (last := rule.deliveries.filter(message_id=cursor).first()):
            raise Invalid("This cursor is not from this rule's log.", field="cursor")
        found = found.filter(pk__lt=last.pk)
    page = list(found.order_by("-pk")[: limit + 1])
    stories.add_titles(page)
    return {"results": list(map(_row, page[:limit])), "cursor": page[limit - 1].message_id if page[limit:] else None}


def prune() -> None:
    """The scheduled job. What is still being tried stays."""
    old = Delivery.objects.filter(created_at__lt=clock.now() - KEPT)
    old.exclude(status=Delivery.Status.PENDING).delete()


def give_up_for_dead_keys() -> None:
    """A revoked or expired key's webhooks will never be sent, so they must not read as pending."""
    waiting = Delivery.objects.filter(status=Delivery.Status.PENDING).exclude(live("rule__key__"))
    if ids := list(waiting.values_list("pk", flat=True)):
        Delivery.objects.filter(pk__in=ids).update(status=Delivery.Status.FAILED, next_attempt_at=None)


def _count_request(rule: Rule) -> None:
    used, reset = counters.count(f"webhooks:{rule.key_id}", window=60)
    if used > MAX_REQUESTED_A_MINUTE:
        raise TooFrequent(f"A key may ask for {MAX_REQUESTED_A_MINUTE} test or repeated webhooks a minute.", wait=reset)


def _row(delivery: Delivery) -> AlertDeliveryRow:
    return AlertDeliveryRow(
        id=delivery.message_id,
        type=delivery.type,
        status=str(delivery.status),  # type: ignore[typeddict-item]
        created_at=delivery.created_at.replace(microsecond=0),
        next_attempt_at=delivery.next_attempt_at and delivery.next_attempt_at.replace(microsecond=0),
        attempts=[attempt | {"at": clock.from_epoch(attempt["at"])} for attempt in delivery.attempts],
        payload=orjson.loads(delivery.body),
    )
