"""The exchanges that a source may ask, and which of them are left alone after a failure."""

import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

from apps.collectors.client import REFUSALS, REFUSED_S, Client, Wait
from apps.collectors.errors import CollectorError
from apps.collectors.interface import Cursor
from apps.collectors.parsing import printable
from apps.core.outbound import OutboundError, Rejected
from apps.markets.exchanges import ExchangeError, Venue

REST_S = 120  # or every poll would wait out a dead exchange's timeout before it asked the others


class Failover:
    def __init__(self, names: Sequence[str], urls: Mapping[str, str], resting: Cursor, client: Client) -> None:
        self.venues = [Venue(name, client.request, urls.get(name)) for name in names]
        self.resting = {name: rest for name, rest in resting.items() if name in names and rest["until"] > time.time()}
        self._bad_pairs: dict[str, str] = {}

    @contextmanager
    def trying(self, venue: Venue) -> Iterator[None]:
        """Note a failure and go on."""
        try:
            yield
        except (OutboundError, ExchangeError, Wait) as error:
            status = error.status if isinstance(error, Rejected) else None
            message = printable(f"{venue.name}: {error}"[:300])
            if status in (400, 404) and venue.is_loaded:  # one pair's trouble, such as a delisting
                self._bad_pairs[venue.name] = message
            else:
                rest = REFUSED_S if status in REFUSALS else REST_S
                self.resting[venue.name] = {"until": time.time() + rest, "error": message}

    @property
    def problems(self) -> str:
        return " ".join([*(rest["error"] for rest in self.resting.values()), *self._bad_pairs.values()])

    def require_one(self) -> None:
        if len(self.resting) == len(self.venues):
            raise CollectorError(f"No exchange could be read. {self.problems}")
