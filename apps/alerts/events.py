"""What checking a rule finds."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from apps.alerts.models import Rule


class Event(NamedTuple):
    name: str
    """The same for the same happening, however often it is noticed."""
    summary: str
    data: dict[str, Any]


class Check:
    """A rule that has seen its log up to the place `after`, its next state, and what it has to report."""

    def __init__(self, rule: Rule, after: int = 0) -> None:
        self.rule, self.state = rule, dict(rule.state)
        # A new rule has a place of its own until it is first checked.
        self.after: int = self.state.pop("since", after)
        self.events: list[Event] = []
        self.failure: Exception | None = None

    @contextmanager
    def guarded(self) -> Iterator[None]:
        """One rule's failure stops no other."""
        try:
            yield
        except Exception as error:
            self.failure = error
