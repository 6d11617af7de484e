"""Each key's allowance of work, which REST and GraphQL both draw on before they do it."""

import threading
from dataclasses import dataclass, field
from typing import Any

from apps.core import counters
from apps.core.errors import TooFrequent, TooLarge

WINDOW_SECONDS = 60
PER_REQUEST = 25_000
"""A key may spend this for each request of its rate limit, and never less than `SMALLEST` a minute."""
SMALLEST = 2_000_000
HEAVY = 25_000


class Heavy(BaseException):
    """Has the server run the request again on the threads for heavy work. No view or resolver may catch it."""


class Abandoned(BaseException):
    """The client has left, so the server drops the request."""


@dataclass
class Visit:
    """What is known of a request across its runs. A view finds it as `request.visit`."""

    may_be_heavy: bool = True
    counted: bool = False
    """Whether the rate limit has counted it."""
    cost: int = 0
    left: int | None = None
    abandoned: threading.Event = field(default_factory=threading.Event)

    def check_wanted(self) -> None:
        """Long work calls this between its steps."""
        if self.abandoned.is_set():
            raise Abandoned


def charge(request: Any, cost: int) -> None:
    """Call it once for a request, before anything is changed."""
    visit, limit = request.visit, request.caller.rate_limit
    if limit is not None and not visit.cost:
        allowed, name = max(limit * PER_REQUEST, SMALLEST), f"work:{request.caller.id}"
        if cost > allowed:
            raise TooLarge(f"This costs {cost:,}, and this key may spend {allowed:,} a minute. Ask for less at once.")
        spent, reset = counters.count(name, window=WINDOW_SECONDS, amount=cost)
        if spent > allowed:
            counters.count(name, window=WINDOW_SECONDS, amount=-cost)
            raise TooFrequent(f"This costs {cost:,}, more than is left of this key's {allowed:,} a minute.", wait=reset)
        visit.left = allowed - spent
    visit.cost = cost
    if cost >= HEAVY and not visit.may_be_heavy:
        raise Heavy
