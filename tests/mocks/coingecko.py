"""CoinGecko's list of coins by market cap."""

from tests.mocks.server import Mock, Reply


class CoinGecko(Mock):
    """`coins` holds tickers and names, largest first."""

    coins = (("btc", "Bitcoin"), ("eth", "Ethereum"))

    def answer(self, request):
        if request.path != "/api/v3/coins/markets" or request.query.get("vs_currency") != "usd":
            return Reply({"error": "Incorrect path"}, 404)
        size, page = min(int(request.query["per_page"]), 250), int(request.query["page"])
        rows = [
            {"id": name.lower(), "symbol": ticker, "name": name, "market_cap": 1e12 / rank, "market_cap_rank": rank}
            for rank, (ticker, name) in enumerate(self.coins, 1)
        ]
        return rows[(page - 1) * size : page * size]
