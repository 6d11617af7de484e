"""The exchanges that a source may ask, and which of them are left alone after a failure."""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

from apps.collectors.client import REFUSALS, REFUSED_S, Client, Wait
from apps.collectors.errors import CollectorError
from apps.collectors.interface import Cursor
from apps.collectors.parsing import printable
from apps.core.outbound import OutboundError, Rejected
from apps.markets.exchanges import ExchangeError, UnknownPair, Venue

T = TypeVar("T")

REST_S = 120  # or every poll would wait out a dead exchange's timeout before it asked the others


class Failover:
    def __init__(self, names: Sequence[str], urls: Mapping[str, str], resting: Cursor, client: Client) -> None:
        self.venues = [Venue(name, client.request, urls.get(name)) for name in dict.fromkeys(names)]
        self.resting = {name: rest for name, rest in resting.items() if name in names and rest["until"] > time.time()}
        self._bad_pairs: dict[str, str] = {}

    def side_by_side(self, work: Callable[[Venue], T]) -> dict[str, T]:
        """What `work` gives on each exchange that answers. Each has its own limits, so none waits for another."""
        results: dict[str, T] = {}

        def attempt(venue: Venue) -> None:
            with self.trying(venue):
                results[venue.name] = work(venue)

        with ThreadPoolExecutor(len(self.venues)) as pool:
            list(pool.map(attempt, [venue for venue in self.venues if venue.name not in self.resting]))
        return {venue.name: results[venue.name] for venue in self.venues if venue.name in results}

    @contextmanager
    def trying(self, venue: Venue) -> Iterator[None]:
        """Note a failure and go on."""
        try:
            yield
        except (OutboundError, ExchangeError, Wait) as error:
            status = error.status if isinstance(error, Rejected) else None
            message = printable(f"{venue.name}: {error}"[:300])
            if isinstance(error, UnknownPair) or (status in (400, 404) and venue.is_loaded):  # such as a delisting
                self._bad_pairs[venue.name] = message
            else:
                rest = REFUSED_S if status in REFUSALS else REST_S
                self.resting[venue.name] = {"until": time.time() + rest, "error": message}

    @property
    def problems(self) -> str:
        found = self._bad_pairs | {name: rest["error"] for name, rest in self.resting.items()}
        return " ".join(found[venue.name] for venue in self.venues if venue.name in found)

    def require_one(self) -> None:
        if len(self.resting) == len(self.venues):
            raise CollectorError(f"No exchange could be read. {self.problems}")
