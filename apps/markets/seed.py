"""Adds the shipped coins: all of them on a first start, and what is new in the list after an upgrade."""

from apps.core import clock
from apps.markets import data_version
from apps.markets.models import Alias, Coin
from ml.text.coins import CoinSpec, default_coins, list_version

version = list_version


def seed() -> None:
    """An admin's coins, aliases and switches stay as they are, and keep their meaning."""
    stored = {coin.symbol: coin for coin in Coin.objects.prefetch_related("aliases")}
    by_ticker = {
        alias.text: coin for coin in stored.values() for alias in coin.aliases.all() if alias.kind == Alias.Kind.TICKER
    } | stored
    taken = {term.lower() for coin in stored.values() for term in _added_by_admins(coin)}
    added_at = clock.now() if stored else None
    new, changed, aliases = [], [], []
    for rank, spec in enumerate(default_coins(), 1):
        coin = next((by_ticker[ticker] for ticker in (spec.symbol, *spec.tickers) if ticker in by_ticker), None)
        if coin is None:
            # Switched on, it would take the texts that an admin's alias gives to another coin.
            active = taken.isdisjoint((spec.symbol.lower(), spec.name.lower()))
            coin = Coin(symbol=spec.symbol, name=spec.name, active=active, rank=rank, added_at=added_at, shipped=[])
            new.append(coin)
        elif coin.shipped is not None and coin.symbol == spec.symbol:
            coin.rank = rank if coin.market_cap is None else coin.rank
            changed.append(coin)
        else:
            if coin.rank is None and coin.name.lower() == spec.name.lower():
                Coin.objects.filter(pk=coin.pk).update(rank=rank)
            continue
        before = coin.shipped or []
        offered = {text: kind for text, kind in _aliases(spec).items() if text not in before}
        coin.shipped = [*before, *offered]
        aliases += [
            Alias(coin=coin, text=text, kind=kind)
            for text, kind in offered.items()
            if text.lower() not in taken and text not in by_ticker
        ]
    Coin.objects.bulk_create(new)
    Coin.objects.bulk_create(changed, update_conflicts=True, unique_fields=["id"], update_fields=["rank", "shipped"])
    Alias.objects.bulk_create(aliases, ignore_conflicts=True)
    data_version.bump()


def _added_by_admins(coin: Coin) -> list[str]:
    aliases = [alias.text for alias in coin.aliases.all()]
    if coin.shipped is None:
        return [coin.symbol, coin.name, *aliases]
    return [text for text in aliases if text not in coin.shipped]


def _aliases(spec: CoinSpec) -> dict[str, str]:
    return (
        dict.fromkeys(spec.aliases, Alias.Kind.NAME)
        | dict.fromkeys(spec.tickers, Alias.Kind.TICKER)
        | dict.fromkeys(spec.not_phrases, Alias.Kind.NOT)
    )
