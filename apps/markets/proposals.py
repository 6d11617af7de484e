"""Coins that are not in the list yet, and an admin's answer to them."""

from collections.abc import Iterable, Mapping
from itertools import chain
from typing import Any

from django.db import transaction

from apps.core import clock
from apps.core.errors import Refusal
from apps.markets import listings
from apps.markets.editing import Entry, editing, is_ticker
from apps.markets.models import Alias, Coin, Proposal

# Exchanges trade these against each other, and posts write them as cashtags.
CURRENCIES = frozenset(("USD", "EUR", "GBP", "JPY", "CHF", "CAD", "AUD", "KRW", "TRY", "BRL", "SGD", "CNY", "MXN"))
_FACTS = ["name", "rank", "market_cap", "exchanges", "cashtags"]


def taken_tickers() -> set[str]:
    """Those of every coin, active or not. Names count too: $XBT and $bitcoin are BTC."""
    aliases = Alias.objects.exclude(kind=Alias.Kind.NOT).values_list("text", flat=True)
    names = chain(aliases, *Coin.objects.values_list("symbol", "name"), CURRENCIES)
    return {name.upper().replace(" ", "") for name in names}


@transaction.atomic
def propose(found: Mapping[str, Mapping[str, Any]], *, only_known: bool = False) -> None:
    """Note facts, such as `exchanges`, by ticker. With `only_known`, no new proposal is made for them."""
    taken, stored = taken_tickers(), Proposal.objects.in_bulk(field_name="symbol")
    Proposal.objects.filter(symbol__in=taken & stored.keys()).delete()
    changed = []
    for ticker, facts in found.items():
        if is_ticker(ticker) and ticker not in taken and (ticker in stored or not only_known):
            proposal = stored.get(ticker) or Proposal(symbol=ticker, name=ticker, first_seen=clock.now())
            # A name once known stays, as an admin may have corrected it.
            name = facts.get("name") if proposal.name == ticker else None
            kept = {"name": name or proposal.name, "cashtags": max(proposal.cashtags, facts.get("cashtags", 0))}
            vars(proposal).update({**facts, **kept, "id": None})
            changed.append(proposal)
    Proposal.objects.bulk_create(changed, update_conflicts=True, unique_fields=["symbol"], update_fields=_FACTS)


def propose_listed() -> None:
    propose({one.symbol: {"name": one.name, "exchanges": list(one.venues)} for one in listings.listed()})


def accept(proposals: Iterable[Proposal]) -> tuple[int, list[str]]:
    """Make them coins. Gives how many were added, and why any was not."""
    added, problems = [], []
    with editing() as coins:
        for proposal in proposals:
            try:
                added.append(coins.add(Entry(proposal.symbol, proposal.name, proposal.rank)).symbol)
            except Refusal as error:
                problems.append(f"{proposal.symbol}: {error}")
        Proposal.objects.filter(symbol__in=added).delete()
    return len(added), problems
