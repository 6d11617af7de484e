"""The job that puts news documents into stories: live ones at once, and history in the time left."""

import time
from collections import defaultdict
from collections.abc import Iterator, Sequence

from django.db import transaction
from django.db.models import Max

from apps.core import clock, locks, sql
from apps.documents import reading
from apps.markets.coins import MARKET_ID
from apps.markets.models import Coin
from apps.sentiment.storage import batches, mentions
from apps.stories import queueing
from apps.stories.models import Report, Round, Waiting
from apps.stories.outlets import outlet_of
from ml.stories import grouping
from ml.stories.terms import MOST_CHARACTERS, terms_of

_AT_ONCE, _SECONDS_A_RUN = 1_000, 1.0
_MOST_HELD = 30_000
"""Reports that a new one is compared with: the nearest in time, where its days have more."""
_SLACK = 6 * clock.HOUR
_COLUMNS = ("document", "story", "published_at", "coins", "outlet", "notable", "live")


class Window:
    """The stories around a stretch of time, kept between runs so that a report costs the same on a busy day."""

    def __init__(self) -> None:
        self._clear(0, 0)

    def _clear(self, start: int, end: int) -> None:
        self.stories, self._start, self._end = grouping.Stories(), start, end
        self._held, self._state = 0, (0, 0, 0)

    def cover(self, start: int, end: int) -> None:
        last, stamp, withdrawals = self._state
        # It starts again if what it holds was taken back, or if the database is another one, as after a restore.
        is_sound = (
            withdrawals == len(batches.withdrawals()) and Round.objects.filter(pk=last, visible_at=stamp).exists()
        )
        if not (is_sound and self._start <= start and end <= self._end and self._held < 2 * _MOST_HELD):
            self._clear(start - _SLACK, end + _SLACK)
            last = 0
        near = Report.objects.filter(pk__gt=last) if last else Report.objects.all()
        near = near.filter(published_at__range=(self._start - grouping.LONGEST, self._end + grouping.QUIET))
        story_of = dict(near.order_by("-published_at").values_list("document", "story")[:_MOST_HELD])
        for pk, report, _ in _read(list(story_of)):
            self.add(report, story_of[pk])
        # Until `saved`, it holds reports that the database may never get.
        self._state = (0, 0, 0)

    def add(self, report: grouping.Report, story: int) -> None:
        self.stories.add(report, story)
        self._held += 1

    def saved(self) -> None:
        if newest := Round.objects.last():
            self._state = (newest.pk, newest.visible_at, len(batches.withdrawals()))


_windows = {True: Window(), False: Window()}


def group_waiting() -> None:
    """The scheduled job."""
    with locks.held("stories") as free:
        if free:
            batches.wait_until_visible()
            deadline = time.monotonic() + _SECONDS_A_RUN
            while _step() and time.monotonic() < deadline:
                pass


def catch_up() -> None:
    """Return once every document in the series has its story."""
    with locks.held("stories", wait=True):
        while _step():
            pass
    if newest := Round.objects.last():
        clock.wait_until(clock.from_milliseconds(newest.visible_at))


def _step() -> bool:
    queueing.queue_new()
    for live in (True, False):
        if not live and _awaits_events():
            break
        waiting = Waiting.objects.filter(live=live).order_by("published_at", "document")
        if found := list(waiting.values_list("document", "published_at")[:_AT_ONCE]):
            _group([pk for pk, _ in found], found[0][1], found[-1][1], live)
            return True
    return False


def _awaits_events() -> bool:
    """Release 0.1.0 read no events or languages, so its documents are grouped once they have been scored again."""
    return batches.is_before_upgrade(batches.visible_batch() - 1)


def _group(ids: list[int], start: int, end: int, live: bool) -> None:
    window, rows = _windows[live], []
    window.cover(start, end)
    grouped = set(Report.objects.filter(document__in=ids).values_list("document", flat=True))
    outlets = {pk: outlet_of(publisher, url) for pk, publisher, url in reading.fields(ids, "publisher", "url")}
    for pk, report, coins in _read([pk for pk in ids if pk not in grouped]):
        story = window.stories.match(report) or pk
        window.add(report, story)
        notable = story != pk or report.event != grouping.NO_EVENT
        rows.append((pk, story, report.time, " ".join(map(str, coins)), outlets.get(pk), notable, live))
    with transaction.atomic():
        Waiting.objects.filter(pk__in=ids).delete()
        if rows:
            sql.insert("stories_report", _COLUMNS, rows)
            _stamp()
    window.saved()


def _stamp() -> None:
    """As with batches, the time is just ahead, so that no reader can have seen it without these reports."""
    moment = clock.milliseconds(clock.now() + batches.COMMIT_TIME)
    # Stamps from a clock that was fast would otherwise hide all later rounds' reports, or show them out of order.
    Round.objects.filter(visible_at__gt=moment).update(visible_at=moment)
    Round.objects.create(last_report=Report.objects.aggregate(last=Max("pk"))["last"], visible_at=moment)


def _read(ids: Sequence[int]) -> Iterator[tuple[int, grouping.Report, list[int]]]:
    """Each document's id, report and coins, in time order. Spam, erased text and unread languages are left out."""
    if not ids:
        return
    found = mentions.of_documents(ids)
    coins: defaultdict[int, list[int]] = defaultdict(list)
    for pk, coin in found[found["coin"] != MARKET_ID][["document_id", "coin"]].tolist():
        coins[pk].append(coin)
    symbols = dict(Coin.objects.filter(pk__in=set(found["coin"].tolist())).values_list("pk", "symbol"))
    own = found[(found["coin"] == MARKET_ID) & found["known"] & ~found["spam"]]
    texts = dict(reading.texts(own["document_id"], shown=False, characters=MOST_CHARACTERS))
    for published, pk, event, language in sorted(own[["published_at", "document_id", "event", "language"]].tolist()):
        if pk in texts:
            terms = terms_of(texts[pk].partition("\n")[0], [symbols[coin] for coin in coins[pk]])
            yield pk, grouping.Report(published, terms, max(event, grouping.NO_EVENT), language or None), coins[pk]
