"""The message for coins that were asked for and are not in the list."""

from collections.abc import Iterable, Sequence
from difflib import get_close_matches

from ml.text.coins import QUOTES, CoinSpec

_MOST_NAMED = 100
_MOST_SUGGESTED = 10  # A search for a near spelling takes a few milliseconds.


def describe_unknown(unknown: Sequence[str], coins: Iterable[CoinSpec]) -> str:
    """`unknown` is in upper case."""
    symbols: dict[str, str] = {}
    for coin in coins:
        for name in (coin.symbol, coin.name, *coin.aliases):
            symbols.setdefault(_plain(name), coin.symbol)
    named = []
    for number, asked in enumerate(unknown[:_MOST_NAMED]):
        nearest = _nearest(_plain(asked[:40]), symbols, by_spelling=number < _MOST_SUGGESTED)
        named.append(f"{asked[:40]!r} (did you mean {nearest}?)" if nearest else repr(asked[:40]))
    more = f" and {len(unknown) - len(named)} more" if len(unknown) > len(named) else ""
    return f"Unknown coin{'s' * (len(unknown) > 1)} {', '.join(named)}{more}. Admins can add coins."


def _nearest(asked: str, symbols: dict[str, str], *, by_spelling: bool) -> str | None:
    for name in (asked, *(asked.removesuffix(quote) for quote in QUOTES)):
        if name in symbols:
            return symbols[name]
    close = get_close_matches(asked, symbols, n=1, cutoff=0.75) if by_spelling else []
    return symbols[close[0]] if close else None


def _plain(name: str) -> str:
    return "".join(filter(str.isalnum, name.lower()))
