"""Daily and hourly candles for every coin, from the first exchange that lists it and has them.

A poll works in short rounds. Each lists what is missing, most urgent first, and asks all exchanges at once.
"""

import time
from collections.abc import Callable, Iterator, Sequence
from copy import deepcopy
from datetime import datetime, timedelta
from functools import partial
from itertools import chain
from typing import NamedTuple

from django import forms

from apps.collectors import fields
from apps.collectors.client import Client
from apps.collectors.failover import Failover
from apps.collectors.interface import MARKET, Collector, Config, Cursor, Page, Settings
from apps.core.clock import DAY, HOUR, epoch, from_epoch
from apps.markets.exchanges import STEPS, Bar, Pair, Venue

# A candle is read this long after it closes. An hourly one is read early, so it comes again with the next.
SETTLE_S = {"1h": 10, "1d": 60}
# A missing day, or a large coin's missing hour, is more likely late than without trades, so it is asked for once more.
SECOND_TRY_S = {"1h": 70, "1d": 900}
STANDBY_S = 3 * DAY  # a fallback stays in use, since a forecast is judged on the venue that it started from
ROUND_S = 3.0
TIER = 40  # history is read for this many coins at a time, days before hours
NEW, HISTORY = 0, 1
DOLLAR_TOKENS = ("USDT", "USDC")  # for a coin that has no market in dollars
NAMED_IN_WARNING = 10


class CandleSettings(Settings):
    exchanges = fields.EXCHANGES
    quote = fields.Text("USD")
    daily_history_days = fields.history_days(3650, low=1)
    hourly_history_days = fields.number(30, 0, 3650, "For every coin. 0 turns hourly candles off.", forms.IntegerField)
    largest_coins = fields.number(30, 0, 10_000, "How many get a longer hourly history.", forms.IntegerField)
    their_hourly_history_days = fields.number(730, 0, 3650, "Hourly forecasts are trained on it.", forms.IntegerField)
    urls = fields.MIRRORS


class _Task(NamedTuple):
    urgency: tuple[int, ...]  # lowest first
    venue: Venue
    pages: Callable[[], Iterator[list[Bar]]]  # each takes one request


def collect(config: Config, cursor: Cursor, client: Client) -> Iterator[Page]:
    poll = _Poll(config, cursor, client)
    while tasks := sorted(poll.missing(), key=lambda task: task.urgency):
        if any(task.urgency[:2] == (HISTORY, 0) for task in tasks):  # smaller coins' history would only slow it
            tasks = [task for task in tasks if task.urgency[:2] <= (HISTORY, 0)]
        bars = poll.failover.side_by_side(partial(poll.work, tasks, time.monotonic() + ROUND_S))
        yield Page(poll.cursor(), bars=list(chain(*bars.values())))
    yield Page(poll.cursor(), warning=f"{poll.failover.problems} {poll.unlisted()}".strip(), due_at=poll.due_at())
    poll.failover.require_one()


class _Poll:
    """The cursor's parts are by series, such as "kraken BTC/USD 1h", and hold epoch seconds."""

    def __init__(self, config: Config, cursor: Cursor, client: Client) -> None:
        self.config, self.now, cursor = config, int(time.time()), deepcopy(cursor)
        self.history_days = {"1d": config.daily_history_days}
        self.history_days |= {"1h": config.hourly_history_days} if config.hourly_history_days else {}
        self.next = cursor.get("next", {})  # the first candle not yet stored
        self.lacked = cursor.get("lacked", {})  # when it was asked, and had no candle
        self.standby = {key: end for key, end in cursor.get("standby", {}).items() if end > self.now}
        self.earliest = cursor.get("earliest", {})  # by coin: how far back its long hourly history has come
        self.spent = cursor.get("spent", {})  # by coin: the exchanges that have nothing earlier
        self.failover = Failover(config.exchanges, config.urls, cursor.get("resting", {}), client)
        self.failover.side_by_side(Venue.load)
        self.markets = {coin: self._markets(coin, tickers) for coin, tickers in client.coins.items()}

    def cursor(self) -> Cursor:
        parts = {name: getattr(self, name) for name in ("next", "lacked", "standby", "earliest", "spent")}
        return deepcopy(parts | {"resting": self.failover.resting})

    def last_close(self, interval: str) -> int:
        return (self.now - SETTLE_S[interval]) // STEPS[interval] * STEPS[interval]

    def due_at(self) -> datetime:
        times = [self.last_close(one) + STEPS[one] + SETTLE_S[one] for one in self.history_days]
        times += [self.last_close(one) + SECOND_TRY_S[one] for one in self.history_days if self.lacked]
        return from_epoch(min(time for time in times if time > self.now))

    def unlisted(self) -> str:
        coins = [coin for coin, markets in self.markets.items() if not markets]
        named = ", ".join(coins[:NAMED_IN_WARNING])
        more = f" and {len(coins) - NAMED_IN_WARNING} smaller coins" if len(coins) > NAMED_IN_WARNING else ""
        return f"No candles for {named}{more}: add an exchange that lists them." if coins else ""

    def _markets(self, coin: str, tickers: Sequence[str]) -> list[tuple[Venue, Pair]]:
        """In order of preference. An exchange whose list could not be read may have any coin."""
        for quote in (self.config.quote, *(DOLLAR_TOKENS if self.config.quote == "USD" else ())):
            found = [
                (venue, venue.pair(coin, tickers, quote) if venue.is_loaded else Pair(coin, quote, ""))
                for venue in self.failover.venues
            ]
            if markets := [(venue, pair) for venue, pair in found if pair]:
                return markets
        return []

    def missing(self) -> Iterator[_Task]:
        """New hours come first, then new days, then history; within each, the largest coins."""
        self.now = int(time.time())
        for rank, coin in enumerate(self.markets):
            for interval in self.history_days:
                yield from self._newer(rank, coin, interval)
            if rank < self.config.largest_coins and "1h" in self.history_days:
                yield from self._older(rank, coin)

    def _newer(self, rank: int, coin: str, interval: str) -> Iterator[_Task]:
        step, close = STEPS[interval], self.last_close(interval)
        latest_try = close + SETTLE_S[interval]
        if (interval == "1d" or rank < self.config.largest_coins) and self.now >= close + SECOND_TRY_S[interval]:
            latest_try = close + SECOND_TRY_S[interval]
        served = missed = False
        for venue, pair in self.markets[coin]:
            key = f"{venue.name} {coin}/{pair.quote} {interval}"
            if served and key not in self.standby:
                continue
            since = self.next.get(key, (self.now - self.history_days[interval] * DAY) // step * step)
            if since < close and (venue.name in self.failover.resting or self.lacked.get(key, 0) >= latest_try):
                missed = True
                continue
            if since < close:
                if key in self.next and close - since < venue.page_size * step:
                    is_spare = served or (missed and rank >= self.config.largest_coins)
                    urgency = (NEW, step, is_spare, rank)
                else:
                    urgency = (HISTORY, rank // TIER, -step, rank)
                pages = partial(self._read_on, venue, pair, interval, key, since, standing_in=missed and not served)
                yield _Task(urgency, venue, pages)
            served = True

    def _read_on(
        self, venue: Venue, pair: Pair, interval: str, key: str, since: int, *, standing_in: bool
    ) -> Iterator[list[Bar]]:
        step, close = STEPS[interval], self.last_close(interval)
        start = since - step if interval == "1h" and key in self.next else since
        while True:
            if (page := self._ask(venue, pair, interval, start, close)) is None:
                if venue.name not in self.failover.resting:
                    self.lacked[key] = self.now
                return
            bars, cut_short = page
            window_end = start + venue.page_size * step
            if bars and epoch(bars[-1].start) >= since:
                since = epoch(bars[-1].start) + step
                if standing_in:
                    self.standby[key] = self.now + STANDBY_S
            elif window_end < close:
                since = window_end  # before the listing, or no trades
            else:
                cut_short = False
            self.next[key] = start = since
            more = since < close and (cut_short or window_end < close)
            self.lacked.pop(key, None)
            if since < close and not more:
                self.lacked[key] = self.now
            yield bars
            if not more:
                return

    def _older(self, rank: int, coin: str) -> Iterator[_Task]:
        if self.earliest.get(coin, self.now) > self.now - self.config.their_hourly_history_days * DAY:
            for venue, pair in self.markets[coin]:
                if venue.name not in self.failover.resting and venue.name not in self.spent.get(coin, ()):
                    yield _Task((HISTORY, rank // TIER, 0, rank), venue, partial(self._read_back, venue, pair))
                    return

    def _read_back(self, venue: Venue, pair: Pair) -> Iterator[list[Bar]]:
        """Newest first, so that the history has no hole at any time."""
        coin, first = pair.coin, (self.now - self.config.their_hourly_history_days * DAY) // HOUR * HOUR
        while (until := self.earliest.get(coin, self.last_close("1h"))) > first:
            bars, _ = self._ask(venue, pair, "1h", max(first, until - venue.page_size * HOUR), until) or ([], False)
            if not bars:
                if venue.name not in self.failover.resting:
                    self.spent.setdefault(coin, []).append(venue.name)
                return
            self.earliest[coin] = epoch(bars[0].start)
            yield bars

    def _ask(self, venue: Venue, pair: Pair, interval: str, since: int, until: int) -> tuple[list[Bar], bool] | None:
        """None if it failed. Then either the exchange is resting, or it refused this one pair."""
        with self.failover.trying(venue):
            return venue.bars(pair, interval, since, until)
        return None

    def work(self, tasks: list[_Task], end: float, venue: Venue) -> list[Bar]:
        """One exchange's share of a round."""
        bars: list[Bar] = []
        for task in tasks:
            if task.venue is venue and venue.name not in self.failover.resting:
                for page in task.pages():
                    bars += page
                    if time.monotonic() > end:
                        return bars
        return bars


COLLECTOR = Collector(
    "Exchange candles", MARKET, CandleSettings, collect, every=timedelta(minutes=5), pace_s=0.125, urgent=True
)
