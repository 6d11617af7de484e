"""Exchanges and daily indicators."""

import math
import random
import re
from datetime import datetime, timedelta

from tests.mocks.server import Mock, Reply, now

DAY = 86400


def price(coin, time):
    """The same made-up path on every exchange."""
    return round(100 * math.exp(0.3 * math.sin(time / (40 * DAY)) + random.Random(f"{coin}{time}").gauss(0, 0.01)), 2)


def candle(coin, start, step):
    first, last = price(coin, start), price(coin, start + step)
    return start, first, round(max(first, last) * 1.01, 2), round(min(first, last) * 0.99, 2), last, 7.0


class Exchange(Mock):
    GEO_BLOCKED = Reply({"code": 0, "msg": "Service unavailable from a restricted location"}, 451)
    listed_days = 500
    bid, ask = 109.0, 111.0
    ticker_age_s = 0
    currency = "USD"
    pads = True  # a period without trades gets a flat candle, rather than none

    def __init__(self, coins=("BTC", "ETH")):
        super().__init__()
        self.coins = coins
        self.quiet = set()  # the starts of periods without trades

    def candles(self, coin, step, start, end):
        """From `start` to `end`, both included, and with the candle that is still open."""
        present = int(now().timestamp())
        first = math.ceil(max(start, present - self.listed_days * DAY) / step) * step
        rows = [candle(coin, time, step) for time in range(first, int(min(end, present)) + 1, step)]
        if self.pads:
            return [(row[0], *[row[1]] * 4, 0.0) if row[0] in self.quiet else row for row in rows]
        return [row for row in rows if row[0] not in self.quiet]


class Bitstamp(Exchange):
    @property
    def api(self):
        return f"{self.url}/api"

    def answer(self, request):
        query = request.query
        if request.path == "/api/v2/markets/":
            fixed = {"counter_currency": "USD", "base_decimals": 8, "counter_decimals": 2, "minimum_order_value": "10"}
            fixed |= {"trading": "Enabled", "market_type": "SPOT", "description": "A / B"}
            return [
                {"name": f"{coin}/USD", "market_symbol": f"{coin.lower()}usd", "base_currency": coin, **fixed}
                for coin in self.coins
            ]
        if request.path == "/api/v2/ticker/":
            time = str(int(now().timestamp()) - self.ticker_age_s)
            return [
                {"pair": f"{coin}/USD", "timestamp": time, "bid": str(self.bid), "ask": str(self.ask)}
                for coin in self.coins
            ]
        coin = request.path.split("/")[4].removesuffix("usd").upper()
        rows = self.candles(coin, int(query["step"]), int(query["start"]), int(query["end"]))[-int(query["limit"]) :]
        names = ("timestamp", "open", "high", "low", "close", "volume")
        return {"data": {"ohlc": [dict(zip(names, map(str, row), strict=True)) for row in rows]}}


class Coinbase(Exchange):
    pads = False

    @property
    def api(self):
        return self.url

    def answer(self, request):
        query = request.query
        if request.path == "/currencies":
            return [
                {"id": coin, "name": f"{coin.title()} Coin", "status": "online", "details": {}} for coin in self.coins
            ]
        if request.path == "/products":
            fixed = {"quote_increment": "0.01", "base_increment": "0.0001", "status": "online"}
            fixed["quote_currency"] = self.currency
            return [{"id": f"{coin}-{self.currency}", "base_currency": coin, **fixed} for coin in self.coins]
        if request.path.endswith("/ticker"):
            last_trade = now() - timedelta(seconds=self.ticker_age_s)
            return {"price": "110", "bid": str(self.bid), "ask": str(self.ask), "time": last_trade.isoformat()}
        step = int(query["granularity"])
        start, end = (datetime.fromisoformat(query[name]).timestamp() for name in ("start", "end"))
        if end - start > 300 * step:
            return Reply({"message": "granularity too small for the requested time range"}, 400)
        rows = self.candles(request.path.split("/")[2].partition("-")[0], step, start, end)
        return [[time, low, high, first, last, volume] for time, first, high, low, last, volume in reversed(rows)]


class Kraken(Coinbase):
    THROTTLED = Reply({"error": ["EGeneral:Too many requests"]})
    listed_days = 3000
    pads = True
    fees = ()  # until September 2026, tiers such as [[0, 0.4]]

    def answer(self, request):
        return {"error": [], "result": self._result(request.path.rpartition("/")[2], request.query)}

    def _result(self, name, query):
        ids = {coin: "XBT" if coin == "BTC" else coin for coin in self.coins}
        pairs = {f"X{id}ZUSD": coin for coin, id in ids.items()}
        if name == "Assets":
            assets = {f"X{id}": id for id in ids.values()} | {"ZUSD": "USD"}
            return {key: {"altname": id, "decimals": 8, "status": "enabled"} for key, id in assets.items()}
        if name == "AssetPairs":
            fixed = {"quote": "ZUSD", "pair_decimals": 1, "lot_decimals": 8, "status": "online"}
            fixed |= {"fees": self.fees, "fees_maker": self.fees}
            return {
                f"X{id}ZUSD": {"altname": f"{id}USD", "wsname": f"{id}/USD", "base": f"X{id}", **fixed}
                for id in ids.values()
            }
        if name == "Ticker":
            row = {"a": [str(self.ask), "1", "1"], "b": [str(self.bid), "1", "1"], "c": ["110", "1"], "v": ["1", "5"]}
            return dict.fromkeys(query["pair"].split(","), row)
        step, present = int(query["interval"]) * 60, now().timestamp()
        since = max(int(query["since"]), present // step * step - 720 * step)  # silently
        rows = self.candles(pairs[query["pair"]], step, since, present)
        return {query["pair"]: [[row[0], *map(str, row[1:5]), "1", str(row[5]), 3] for row in rows], "last": 0}


class Indicators(Mock):
    """blockchain.com, Alternative.me, Wikimedia and Coin Metrics. Each also sends today's unfinished value."""

    days = 400
    page_size = 150

    def midnights(self, count=None):
        today = int(now().timestamp()) // DAY * DAY
        return range(today - (min(count or self.days, self.days) - 1) * DAY, today + 1, DAY)

    @staticmethod
    def value(time):
        return 400_000 + time // DAY % 7 * 20_000 + random.Random(time).randrange(30_000)

    def answer(self, request):
        query = request.query
        if request.path == "/charts/n-transactions":
            times = self.midnights({"all": None, "30days": 30}[query["timespan"]])
            times = times if query.get("sampled") == "false" else times[::3]
            return {"period": "day", "values": [{"x": time, "y": float(self.value(time))} for time in times]}
        if request.path == "/fng/":
            rows = [
                {"value": str(time // DAY % 100), "timestamp": str(time)}
                for time in self.midnights(int(query["limit"]))
            ]
            return {"data": rows[::-1], "metadata": {"error": None}}
        days = {f"{datetime.fromtimestamp(time, now().tzinfo):%Y-%m-%d}": self.value(time) for time in self.midnights()}
        if "/per-article/" in request.path:
            recent = [one for one in self.requests if "/per-article/" in one.path and one.time > request.time - 60]
            if len(recent) > 10 and not re.search("@|://", request.headers["User-Agent"]):
                return Reply({"title": "Too many requests. Give a contact in your User-Agent."}, 429)
            article, _, start, end = request.path.split("/")[-4:]
            if article not in ("Bitcoin", "Ethereum"):
                return Reply({"title": "Not found."}, 404)
            stamps = {day.replace("-", ""): value for day, value in days.items()}
            return {
                "items": [
                    {"timestamp": f"{day}00", "views": value} for day, value in stamps.items() if start <= day <= end
                ]
            }
        if request.path != "/v4/timeseries/asset-metrics":
            return super().answer(request)
        rows = [
            {"asset": "eth", "time": f"{day}T00:00:00.000000000Z", "TxCnt": None if index == 0 else str(value)}
            for index, (day, value) in enumerate(days.items())
            if day >= query["start_time"] and query["assets"] == "eth"
        ]
        offset = int(query.get("next_page_token", 0))
        end = offset + self.page_size
        link = f"{self.url}{request.path}?assets=eth&start_time={query['start_time']}&next_page_token={end}"
        return {"data": rows[offset:end]} | ({"next_page_url": link} if end < len(rows) else {})
