"""Ranks and market caps, from a list in which many coins share a ticker."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from django.db import transaction

from apps.markets import data_version, proposals
from apps.markets.models import Alias, Coin

PROPOSED_UP_TO_RANK = 200

_WORD = re.compile(r"[^\W_]+")
_FILLERS = frozenset(("the", "coin", "token", "network", "protocol", "finance", "dao", "chain", "labs", "ai", "new"))


class Ranked(NamedTuple):
    rank: int
    ticker: str
    name: str
    market_cap: float


def is_named(name: str, *known: str) -> bool:
    """Whether it is one of the known names, or either starts with the other's words: "POL (ex-MATIC)" for POL."""
    asked = _words(name)
    return any(
        "".join(asked) == "".join(words) or asked[: len(words)] == words[: len(asked)]
        for words in map(_words, known)
        if words and asked
    )


def _words(name: str) -> list[str]:
    words = _WORD.findall(name.lower())
    return [word for word in words if word not in _FILLERS] or words


@transaction.atomic
def store(listed: Sequence[Ranked]) -> None:
    """Each coin takes the largest entry with its ticker and name. One that has left the list loses its rank."""
    coins = list(Coin.objects.prefetch_related("aliases"))
    by_ticker = {coin.symbol: coin for coin in coins}
    by_ticker |= {alias.text: coin for coin in coins for alias in coin.aliases.all() if alias.kind == Alias.Kind.TICKER}
    found: dict[int, Ranked] = {}
    unknown: dict[str, Ranked] = {}
    for entry in sorted(listed):
        if (coin := by_ticker.get(entry.ticker)) is None:
            unknown.setdefault(entry.ticker, entry)
        elif is_named(entry.name, coin.symbol, coin.name, *(alias.text for alias in coin.aliases.all())):
            found.setdefault(coin.pk, entry)

    ranked = [coin for coin in coins if coin.pk in found or coin.market_cap is not None]
    for coin in ranked:
        own = found.get(coin.pk)
        coin.rank, coin.market_cap = (own.rank, own.market_cap) if own else (None, None)
    Coin.objects.bulk_create(ranked, update_conflicts=True, unique_fields=["id"], update_fields=["rank", "market_cap"])
    data_version.bump()

    proposals.propose({ticker: {} for ticker, entry in unknown.items() if entry.rank <= PROPOSED_UP_TO_RANK})
    facts = {
        ticker: {"name": one.name, "rank": one.rank, "market_cap": one.market_cap} for ticker, one in unknown.items()
    }
    proposals.propose(facts, only_known=True)
