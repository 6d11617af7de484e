"""Which coins the exchanges trade, known to us or not."""

from collections.abc import Mapping
from datetime import datetime
from itertools import groupby
from typing import NamedTuple

from django.db import transaction

from apps.markets.models import Listing


class Listed(NamedTuple):
    symbol: str
    name: str
    """Empty unless an exchange gives one."""
    venues: tuple[str, ...]
    first_seen: datetime


@transaction.atomic
def store(venue: str, names: Mapping[str, str]) -> None:
    """Replace an exchange's list by these tickers, with their names."""
    stored = dict(Listing.objects.filter(venue=venue).values_list("symbol", "pk"))
    Listing.objects.filter(pk__in=[pk for symbol, pk in stored.items() if symbol not in names]).delete()
    new = [
        Listing(venue=venue, symbol=symbol, name=name[:100]) for symbol, name in names.items() if symbol not in stored
    ]
    Listing.objects.bulk_create(new, ignore_conflicts=True)


def listed() -> list[Listed]:
    found = []
    for symbol, group in groupby(Listing.objects.order_by("symbol", "venue"), lambda listing: listing.symbol):
        rows = list(group)
        name = next((row.name for row in rows if row.name), "")
        found.append(Listed(symbol, name, tuple(row.venue for row in rows), min(row.first_seen for row in rows)))
    return found
