"""Funding rates and implied volatility."""

from datetime import UTC, datetime

from tests.mocks.server import Mock, Reply, now

HOUR, DAY = 3600, 86400


class Derivatives(Mock):
    """Kraken Futures, which settles hourly; Binance's futures, every 8 hours; and Deribit."""

    days = 400
    coins = ("BTC", "ETH")
    dvol_page_size = 1000
    late_s = 0

    def times(self, step):
        present = int(now().timestamp()) - self.late_s
        return range((present - self.days * DAY) // step * step + step, present + 1, step)

    @staticmethod
    def rate(time):
        return (time // HOUR % 7 - 2) / 100_000

    @staticmethod
    def volatility(time):
        return 40 + time // HOUR % 24

    def answer(self, request):
        query, name = request.query, request.path.rpartition("/")[2]
        if name == "instruments":
            fixed = {"type": "flexible_futures", "tradeable": True, "tickSize": 1, "contractValueTradePrecision": 4}
            ids = [coin.replace("BTC", "XBT") for coin in self.coins]
            return {"result": "success", "instruments": [{"symbol": f"PF_{id}USD", **fixed} for id in ids]}
        if name in ("historicalfundingrates", "historical-funding-rates"):
            rates = [
                {
                    "timestamp": f"{datetime.fromtimestamp(time, UTC):%Y-%m-%dT%H:%M:%S}.000Z",
                    "relativeFundingRate": self.rate(time),
                }
                for time in self.times(HOUR)
            ]
            return {"result": "success", "rates": [row | {"fundingRate": 0.5} for row in rates]}
        if name == "exchangeInfo":
            fixed = {"contractType": "PERPETUAL", "status": "TRADING", "quoteAsset": "USDT", "marginAsset": "USDT"}
            return {"symbols": [{"symbol": f"{coin}USDT", "baseAsset": coin, **fixed} for coin in self.coins]}
        if name == "fundingRate":
            times = [time for time in self.times(8 * HOUR) if time * 1000 >= int(query["startTime"])]
            return [
                {"symbol": query["symbol"], "fundingTime": time * 1000 + 7, "fundingRate": f"{self.rate(time):.8f}"}
                for time in times[: min(int(query["limit"]), 1000)]
            ]
        if name != "get_volatility_index_data" or query["currency"] not in ("BTC", "ETH"):
            return Reply({"error": {"message": "Invalid params", "code": -32602}}, 400)
        start, end = int(query["start_timestamp"]), int(query["end_timestamp"])
        times = [time for time in self.times(int(query["resolution"])) if start <= time * 1000 <= end]
        older, page = times[: -self.dvol_page_size], times[-self.dvol_page_size :]
        rows = [[time * 1000, 50, 70, 30, self.volatility(time)] for time in page]  # the last is still open
        return {"jsonrpc": "2.0", "result": {"data": rows, "continuation": older[-1] * 1000 if older else None}}
