"""Taking back an import, a source or a range of candles."""

from collections.abc import Callable
from datetime import datetime

from apps.core import clock
from apps.core.errors import Conflict, Invalid, NotFound
from apps.documents import imports, withdrawals
from apps.documents.models import Content, Import, Source, Withdrawal
from apps.markets import candles, indicators, revisions
from apps.markets.coins import get_coin
from apps.markets.models import Candle, IndicatorValue
from apps.sentiment.writing import publishing

_QUICK = 5_000
"""Documents that a web request takes back itself. More are left to the background job."""


def undo(import_id: int) -> Import:
    """Take an import back, or begin to; the series follow within seconds of its end. Asking again changes nothing."""
    with revisions.stamped_at_its_end():
        if (run := Import.objects.select_for_update().filter(pk=import_id).first()) is None:
            raise NotFound("There is no such import.", field="id")
        if run.finished_at is None:
            raise Conflict("This import has not finished. If it is stopped, it leaves nothing behind.", field="id")
        if not run.undone_at:
            _begin(run)
    if run.content == Content.DOCUMENTS and run.added + run.known <= _QUICK:
        imports.withdraw_pending()
    return run


def _begin(run: Import) -> None:
    if run.content == Content.DOCUMENTS:
        withdrawals.request(undone=run)
        return
    if run.content == Content.PRICES:
        kept = revisions.pass_on(Candle, run.pk)
        removed = candles.withdraw(Candle.objects.filter(brought_by=run.pk))
    else:
        kept = revisions.pass_on(IndicatorValue, run.pk)
        removed = indicators.undo(run.pk)
    run.undone_at = clock.now()
    run.save(update_fields=["undone_at"])
    heirs = [f"import {pk}" for pk in kept]
    Withdrawal.objects.create(
        undone=run, removed=removed, passed_on=kept.total(), heirs=heirs, finished_at=run.undone_at
    )


def withdraw_source(name: str) -> Withdrawal:
    """Begin to take back every document that a source has brought."""
    if (source := Source.objects.filter(name=name).first()) is None:
        raise NotFound("There is no such source.", field="source")
    if source.kind == "market":
        raise Invalid("This source brings market data. Its candles go with delete_candles.", field="source")
    return withdrawals.request(source=source)


def see_through(say: Callable[[str], None] = lambda _: None) -> None:
    """Return once everything that was asked back is out of the series."""
    with imports.turn(on_wait=lambda: say("Waiting for an import")):
        pass  # A turn begins with the withdrawals that are due.
    publishing.catch_up(say)
    withdrawals.unindex()


def delete_candles(
    *, coin: str, start: datetime, end: datetime, venue: str | None = None, interval: str | None = None
) -> int:
    """Take back a coin's candles that start in [start, end), and return how many. Earlier `as_of`s keep them."""
    if start >= end:
        raise Invalid("--from must be earlier than --to, which is not included.", field="from")
    found = Candle.objects.filter(coin=get_coin(coin), start__gte=start, start__lt=end)
    if venue:
        found = found.filter(venue=venue.strip().lower())
    if interval:
        found = found.filter(interval=candles.STORED_INTERVALS[interval])
    with revisions.stamped_at_its_end():
        return candles.withdraw(found)
