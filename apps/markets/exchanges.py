"""Exchanges through ccxt, which builds the requests and reads the replies but opens no connection of its own."""

import math
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from copy import copy
from datetime import UTC, datetime
from typing import Any, NamedTuple

import httpx
from cachetools import TTLCache
from django.conf import settings

from apps.core.outbound import Blocked

# In order of preference, with the most candles that each gives in one call.
VENUES = {"bitstamp": 1000, "coinbaseexchange": 300, "kraken": 720}
OTHER_PAGE_SIZE = 300
SMALLEST_PAGE_SIZE = 100
STEPS = {"1h": 3600, "1d": 86400}
# Since September 2026 Kraken's market list gives no fees, and ccxt falls back on an outdated 0.26%.
KRAKEN_TAKER_FEE = 0.008
MAX_BYTES = 40_000_000  # market lists are large

_markets: TTLCache[tuple[str, str | None], Any] = TTLCache(maxsize=32, ttl=6 * 3600)
_markets_lock = threading.Lock()


class ExchangeError(Exception):
    pass


class UnknownPair(ExchangeError):
    pass


class Pair(NamedTuple):
    """A coin's market at one exchange, which may know the coin by another ticker."""

    coin: str
    quote: str
    symbol: str


class Bar(NamedTuple):
    """A closed candle. Its volume is in the coin."""

    venue: str
    coin: str
    quote: str
    interval: str
    start: datetime
    open: float
    high: float
    low: float
    close: float
    volume: float | None


class Ticker(NamedTuple):
    venue: str
    coin: str
    quote: str
    bid: float
    ask: float
    taker_fee: float
    quoted_at: datetime


def is_exchange(name: str) -> bool:
    if name in VENUES:
        return True
    import ccxt

    return name in ccxt.exchanges


def _are_prices(*values: float | None) -> bool:
    return all(0 < (value or 0) < math.inf for value in values)


def _is_real(candle: Sequence[Any]) -> bool:
    """Bitstamp and Kraken fill a period without trades with a flat candle at the last price."""
    _, first, high, low, last, volume = candle[:6]
    is_padding = volume == 0 and high == low
    return _are_prices(first, high, low, last) and 0 <= (volume or 0) < math.inf and not is_padding


class Venue:
    """One exchange. `send(method, url, ...)` makes its requests, and raises on an error status."""

    def __init__(self, name: str, send: Callable[..., httpx.Response], url: str | None = None) -> None:
        self.name = name
        self.send = send
        self.url = url
        self._loaded: Any = None

    @property
    def is_loaded(self) -> bool:
        return self._loaded is not None

    @property
    def page_size(self) -> int:
        return VENUES.get(self.name, OTHER_PAGE_SIZE)

    def load(self, *, fresh: bool = False) -> None:
        """Get its list of markets, which a process otherwise keeps for some hours."""
        if settings.OFFLINE and not self.url:  # the guard would refuse too, but only after a slow import
            raise Blocked("Offline mode allows loopback only.")
        with _markets_lock:
            loaded = None if fresh else _markets.get((self.name, self.url))
        # A copy shares the markets, and takes far less time to make than a new one.
        api = copy(loaded) if loaded else self._new_api()
        api.fetch = lambda url, method="GET", headers=None, body=None: self._fetch(api, url, method, headers, body)
        if not loaded:
            with self._reading():
                api.load_markets()
            with _markets_lock:
                _markets[self.name, self.url] = api
        self._loaded = api

    def pair(self, coin: str, tickers: Sequence[str], quote: str, *, perpetual: bool = False) -> Pair | None:
        """The market of the first of the coin's tickers that is traded here."""
        for ticker in tickers:
            symbol = f"{ticker}/{quote}:{quote}" if perpetual else f"{ticker}/{quote}"
            if (market := self._api.markets.get(symbol)) and market["active"] is not False:
                return Pair(coin, quote, symbol)
        return None

    def traded(self) -> dict[str, str]:
        """The tickers that have a spot market, each with its name if the exchange gives one."""
        markets, currencies = self._api.markets.values(), self._api.currencies
        tickers = {market["base"] for market in markets if market["spot"] and market["active"] is not False}
        names = {ticker: str(currencies.get(ticker, {}).get("name") or "") for ticker in sorted(tickers)}
        # Kraken gives its own ticker as the name.
        return {ticker: "" if name.isupper() else name for ticker, name in names.items()}

    def bars(self, pair: Pair, interval: str, since: int, until: int) -> tuple[list[Bar], bool]:
        """One page of the candles from `since` that closed by `until`, and whether the page may have been cut short."""
        step = STEPS[interval]
        with self._reading():
            rows = self._api.fetch_ohlcv(pair.symbol, interval, since * 1000, self.page_size)
            bars = [
                Bar(self.name, pair.coin, pair.quote, interval, datetime.fromtimestamp(row[0] / 1000, UTC), *row[1:6])
                for row in rows
                if since * 1000 <= row[0] <= (until - step) * 1000 and row[0] % (step * 1000) == 0 and _is_real(row)
            ]
            return bars, len(rows) >= SMALLEST_PAGE_SIZE and rows[-1][0] < (until - step) * 1000

    def funding_rates(self, pair: Pair, since: int, limit: int | None) -> dict[int, float]:
        """Rates by the epoch second of their settlement, from `since` on."""
        with self._reading():
            rows = self._api.fetch_funding_rate_history(pair.symbol, since * 1000, limit)
            # Binance stamps a settlement some milliseconds after its hour.
            rates = {round(row["timestamp"] / 60_000) * 60: row["fundingRate"] for row in rows if row["timestamp"]}
            return {time: rate for time, rate in rates.items() if rate is not None and abs(rate) < 1}

    def tickers(self, coins: Mapping[str, Sequence[str]], quote: str, taker_fee: float | None) -> list[Ticker]:
        """`taker_fee` overrides the exchange's default, which only its lowest tier pays."""
        pairs = {pair.symbol: coin for coin, tickers in coins.items() if (pair := self.pair(coin, tickers, quote))}
        # Coinbase's call for all pairs has no bids or asks. Its time is that of the last trade, not of the quote.
        is_coinbase = self.name == "coinbaseexchange"
        together = self._api.has.get("fetchTickers") and not is_coinbase
        tickers = []
        for group in [list(pairs)] if together and pairs else [[symbol] for symbol in pairs]:
            with self._reading():
                found = self._api.fetch_tickers(group).values() if together else [self._api.fetch_ticker(group[0])]
                now = datetime.now(UTC)
                for row in found:
                    fee = self._taker_fee(row["symbol"]) if taker_fee is None else taker_fee
                    if fee is not None and _are_prices(row["bid"], row["ask"]) and row["bid"] <= row["ask"]:
                        stamp = None if is_coinbase else row["timestamp"]
                        time = min(now, datetime.fromtimestamp(stamp / 1000, UTC)) if stamp else now
                        tickers.append(
                            Ticker(self.name, pairs[row["symbol"]], quote, row["bid"], row["ask"], fee, time)
                        )
        return tickers

    def _taker_fee(self, symbol: str) -> float | None:
        market = self._api.markets[symbol]
        return KRAKEN_TAKER_FEE if self.name == "kraken" and not market["info"].get("fees") else market["taker"]

    @property
    def _api(self) -> Any:
        if not self.is_loaded:
            self.load()
        return self._loaded

    def _new_api(self) -> Any:
        import ccxt

        options: dict[str, Any] = {"enableRateLimit": False}  # its pacing is per object; ours holds across workers
        if self.url:
            options["urls"] = {"api": {"public": self.url, "rest": self.url, "fapiPublic": self.url}}
        if self.name in ("binance", "binanceus", "okx"):  # or their futures and options are loaded too
            options["options"] = {"fetchMarkets": {"types": ["spot"]}}
        api = getattr(ccxt, self.name)(options)
        api.session = None
        return api

    def _fetch(self, api: Any, url: str, method: str, headers: dict[str, str] | None, body: str | None) -> Any:
        content = body.encode() if body else None
        reply = self.send(
            method, url, headers=headers, content=content, pace_s=api.rateLimit / 1000, max_bytes=MAX_BYTES
        )
        parsed = api.parse_json(reply.text.strip())
        if parsed is None:
            raise ExchangeError(f"{self.name} sent something other than JSON, perhaps a block page.")
        # Kraken reports errors with status 200.
        api.handle_errors(reply.status_code, "", url, method, reply.headers, reply.text, parsed, headers, body)
        return parsed

    @contextmanager
    def _reading(self) -> Iterator[None]:
        import ccxt

        try:
            yield
        except ccxt.BaseError as error:
            is_unknown = isinstance(error, ccxt.BadSymbol) or "Unknown asset pair" in str(error)  # Kraken's words
            kind = UnknownPair if is_unknown else ExchangeError
            raise kind(f"{type(error).__name__}: {error}"[:300]) from None
        except (LookupError, TypeError, ValueError, AttributeError, OverflowError) as error:
            raise ExchangeError(f"{self.name} sent a reply of an unexpected shape.") from error
