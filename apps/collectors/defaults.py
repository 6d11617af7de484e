"""The sources of a new installation. Those that are off need a key, or have terms that the operator must weigh."""

from collections.abc import Iterator
from typing import Any, NamedTuple


class Default(NamedTuple):
    name: str
    collector: str
    config: dict[str, Any]
    coin: str | None = None
    enabled: bool = True


FEEDS = {
    "Decrypt": "https://decrypt.co/feed",
    "The Block": "https://www.theblock.co/rss.xml",
    "Bitcoin Magazine": "https://bitcoinmagazine.com/feed",
    "The Defiant": "https://thedefiant.io/feed",
    "Unchained": "https://unchainedcrypto.com/feed/",
}
NON_COMMERCIAL_FEEDS = {
    "CoinDesk": "https://www.coindesk.com/arc/outboundfeeds/rss/",
    "Cointelegraph": "https://cointelegraph.com/rss",
}
# Their API gives new articles too, so their feeds would only bring each a second time.
WORDPRESS_SITES = {
    "CryptoSlate": "https://cryptoslate.com",
    "CryptoPotato": "https://cryptopotato.com",
    "NewsBTC": "https://www.newsbtc.com",
}
SUBREDDITS = {"Bitcoin": "BTC", "CryptoCurrency": None, "ethereum": "ETH", "solana": "SOL"}
HASHTAGS = ("bitcoin", "ethereum", "cryptocurrency")
SEARCHES = ("bitcoin", "ethereum")
X_QUERY = "($BTC OR $ETH OR $SOL OR bitcoin) lang:en -is:retweet"


def default_sources() -> Iterator[Default]:
    for name, url in FEEDS.items():
        yield Default(name, "feed", {"url": url})
    for name, url in WORDPRESS_SITES.items():
        yield Default(name, "wordpress", {"url": url})
    for subreddit, coin in SUBREDDITS.items():
        for listing in ("posts", "comments"):
            yield Default(
                f"r/{subreddit} {listing}", "arctic_shift", {"subreddit": subreddit, "listing": listing}, coin
            )
    yield Default("Bluesky", "jetstream", {})
    for tag in HASHTAGS:
        yield Default(f"Mastodon #{tag}", "mastodon", {"tag": tag})
    for query in SEARCHES:
        yield Default(f"Hacker News: {query}", "hacker_news", {"query": query})
    yield Default("Candles", "candles", {})
    yield Default("Bids and asks", "quotes", {})
    yield Default("Bitcoin transactions", "blockchain", {})
    yield Default("Fear & Greed", "fear_greed", {})
    yield Default("Wikipedia page views", "wikipedia", {})

    for name, url in NON_COMMERCIAL_FEEDS.items():
        yield Default(f"{name} (non-commercial)", "feed", {"url": url}, enabled=False)
    yield Default("Reddit API: r/Bitcoin", "reddit", {"subreddit": "Bitcoin"}, "BTC", enabled=False)
    yield Default("X search", "x", {"query": X_QUERY}, enabled=False)
    yield Default("Bitcointalk recent posts", "bitcointalk", {}, enabled=False)
    yield Default("Solana forum", "discourse", {"url": "https://forum.solana.com"}, "SOL", enabled=False)
    yield Default("Coin Metrics (non-commercial)", "coin_metrics", {}, enabled=False)
