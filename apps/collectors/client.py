"""What a collector may use: paced requests, its credentials, the coins and the spending ledger."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from functools import cached_property
from time import sleep, time
from typing import Any, Protocol

import httpx

from apps.collectors.errors import CollectorError
from apps.collectors.parsing import moment
from apps.core import outbound
from apps.core.outbound.stream import Receive

MAX_SLEEP_S = 20.0  # a longer wait ends the poll, which frees its worker
MAX_HOLD_S = 24 * 3600.0
DEFAULT_HOLD_S = 60.0
REFUSALS = (402, 451)  # no credit, or a blocked region: asking again soon cannot help
REFUSED_S = 24 * 3600.0


class Wait(Exception):
    """A rate limit stops this poll."""

    def __init__(self, message: str, seconds: float) -> None:
        super().__init__(message)
        self.seconds = seconds


class Throttled(Wait):
    """The service itself said so."""


class TurnOver(Exception):
    """The source has had its time, and goes on from its last page in its next turn."""


class Ledger(Protocol):
    """Allowances that all workers share."""

    def reserve_turn(self, host: str, pace_s: float, within_s: float) -> float:
        """Seconds until the caller's turn. If that is more than `within_s`, no turn is taken."""

    def hold(self, host: str, seconds: float) -> None: ...

    def held_for(self, host: str) -> float: ...

    def reserve_items(self, service: str, *, least: int, most: int, ceiling: int) -> int:
        """Count up to `most` paid items against today's `ceiling`; 0 if `least` do not fit."""

    def return_items(self, count: int) -> None:
        """Give back part of the last reservation."""


class Client:
    def __init__(
        self,
        session: outbound.Session,
        ledger: Ledger,
        *,
        pace_s: float,
        coins: Callable[[], Mapping[str, Sequence[str]]],
        about_coins: Callable[[Sequence[str]], Sequence[bool]],
    ) -> None:
        self.session = session
        self.ledger = ledger
        self.pace_s = pace_s
        self._coins = coins
        self.about_coins = about_coins  # for each post of an open network, whether it would count for a coin
        self.turn_over = False

    @cached_property
    def coins(self) -> Mapping[str, Sequence[str]]:
        """The symbols of the active coins, largest first, each with the tickers that exchanges may know it by."""
        return self._coins()

    def request(
        self, method: str, url: str, *, accept: Collection[int] = (), pace_s: float = 0, **options: Any
    ) -> httpx.Response:
        """Return a 2xx reply or one whose status is in `accept`. Takes the options of `Session.request`."""
        host = self._take_turn(url, max(pace_s, self.pace_s))
        response = self.session.request(method, url, **options)
        status = response.status_code
        pause = seconds_to_wait(status, response.headers)
        if pause:
            self.ledger.hold(host, pause)
        if response.is_success or status in accept:
            return response
        message = f"{host} answered {status}{_reason(response)}"
        if status == 429:
            raise Throttled(message, pause)
        raise outbound.Rejected(message, status)

    def get(self, url: str, params: Mapping[str, Any] | None = None, **options: Any) -> httpx.Response:
        return self.request("GET", url, params=params, **options)

    def get_json(self, url: str, params: Mapping[str, Any] | None = None, **options: Any) -> Any:
        return json_of(self.get(url, params, **options))

    def is_gone(self, url: str, statuses: Collection[int] = (404, 410)) -> bool:
        """Erasure cannot be undone, so it takes the service's own word: a proxy's or firewall's page is not JSON."""
        response = self.get(url, accept=statuses)
        return response.status_code in statuses and "json" in response.headers.get("Content-Type", "")

    @contextmanager
    def websocket(self, url: str) -> Iterator[Receive]:
        self._take_turn(url, self.pace_s)
        with outbound.websocket(url) as receive:
            yield receive

    def _take_turn(self, url: str, pace_s: float) -> str:
        if self.turn_over:
            raise TurnOver
        host = outbound.check_url(url, ("http", "https", "ws", "wss")).netloc.decode()
        wait = self.ledger.reserve_turn(host, pace_s, MAX_SLEEP_S)
        if 0 < wait <= MAX_SLEEP_S:
            sleep(wait)
            wait = self.ledger.held_for(host)  # another worker may have been told to slow down meanwhile
        if wait:
            raise Wait(f"The rate limit of {host} allows the next request in {wait:.0f} s.", wait)
        return host


def json_of(response: httpx.Response) -> Any:
    try:
        return response.json()
    except (ValueError, RecursionError):
        raise CollectorError(f"{response.url.host} sent something other than JSON, perhaps a block page.") from None


def seconds_to_wait(status: int, headers: httpx.Headers) -> float:
    """How long the service wants no requests; 0 if it has no such wish."""
    remaining, reset = (
        next(
            (
                headers[name]
                for name in (f"x-ratelimit-{part}", f"x-rate-limit-{part}", f"ratelimit-{part}")
                if name in headers
            ),
            "",
        )
        for part in ("remaining", "reset")
    )
    if status in (429, 503) and "Retry-After" in headers:
        reset = headers["Retry-After"]
    elif status != 429 and remaining.partition(".")[0] != "0":
        return 0
    try:
        seconds = _seconds_until(reset)
    except (ValueError, OverflowError):
        seconds = DEFAULT_HOLD_S
    return min(max(1.0, seconds), MAX_HOLD_S)


def _seconds_until(reset: str) -> float:
    """Services give seconds to wait, epoch seconds or a written time."""
    if not reset.replace(".", "", 1).isdecimal():
        return (moment(reset) - datetime.now(UTC)).total_seconds()
    number = float(reset)
    return number - time() if number > 1e9 else number


def _reason(response: httpx.Response) -> str:
    """The service's own words, if it sent any as JSON."""
    try:
        body = json_of(response)
    except CollectorError:
        body = None
    if isinstance(body, dict) and isinstance(body.get("error"), dict):
        body = body["error"]
    fields = ("title", "detail", "error", "message", "msg") if isinstance(body, dict) else ()
    said = [body[name] for name in fields if isinstance(body.get(name), str)]
    return f": {'; '.join(said)}" if said else f" {response.reason_phrase}".rstrip() + "."
