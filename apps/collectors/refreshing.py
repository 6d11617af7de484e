"""Asking again for stored posts as they reach set ages, to follow their counts and their deletion."""

from collections.abc import Iterator

from django.db.models import Q

from apps.collectors.running import Run
from apps.collectors.storing import moving_cursor
from apps.core import clock
from apps.documents import intake
from apps.documents.erasure import erase
from apps.documents.models import Document, Source


def refresh(source: Source, run: Run) -> Iterator[None]:
    """Yields after each batch. For each age, the cursor holds the time and id of the last post asked for."""
    plan = run.collector.refresh
    if plan is None:
        return
    now = clock.now()
    limits = {str(int(age.total_seconds())): now - age for age in plan.ages}
    # Posts that were older than an age when the source began came with counts at least that old.
    marks = {age: [clock.epoch(limit), 0] for age, limit in limits.items()} | source.cursor.get("refresh", {})
    if marks != source.cursor.get("refresh"):
        with moving_cursor(source, "refresh", marks):
            pass
    live = Document.objects.filter(source=source, erased_at=None)
    for age, limit in limits.items():
        while True:
            time, last = clock.from_epoch(marks[age][0]), marks[age][1]
            ripe = live.filter(Q(published_at__gt=time) | Q(pk__gt=last), published_at__range=(time, limit))
            batch = list(ripe.order_by("published_at", "pk").only("published_at", "external_id")[: plan.batch])
            if not batch:
                break
            pks = {document.external_id: document.pk for document in batch}
            found = plan.look_up(run.config, list(pks), run.client)
            marks = marks | {age: [clock.epoch(batch[-1].published_at), batch[-1].pk]}
            with moving_cursor(source, "refresh", marks):
                intake.update_engagement(source, found.records)
                erase(live.filter(pk__in=[pks[id] for id in found.deleted if id in pks]))
            yield
