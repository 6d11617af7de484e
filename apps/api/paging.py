from collections.abc import Mapping, Sequence
from typing import Any

from apps.markets.coins import coin_ids

MAX_ROWS = 60_000  # The default 48 hours of every shipped coin are one page.


def first_page(starts: range, coins: Sequence[str] | None, *, each: int = 1) -> tuple[range, int | None]:
    """As many buckets as fit one reply with `each` row for these coins, and the start of the next if there are more."""
    size = max(1, MAX_ROWS // max(1, each * len(coins or coin_ids())))
    return starts[:size], starts[size] if len(starts) > size else None


def row_count(arguments: Mapping[str, Any]) -> int:
    """The most rows that a request with these arguments can get."""
    if starts := arguments.get("starts"):
        return min(
            MAX_ROWS, len(starts) * len(arguments.get("coins") or coin_ids()) * len(arguments.get("events") or [1])
        )
    return arguments.get("limit") or 0
