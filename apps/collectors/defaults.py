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
CHINESE_FEED = {
    "url": "https://api.theblockbeats.news/v2/rss/newsflash",
    "time_zone": "Asia/Shanghai",
    "headers": {"language": "cn"},
}
OTHER_LANGUAGES = {
    "CoinPost (Japanese)": ("https://coinpost.jp/rss", "Asia/Tokyo"),
    "Blockmedia (Korean)": ("https://www.blockmedia.co.kr/feed/", "Asia/Seoul"),
    "CriptoNoticias (Spanish)": ("https://www.criptonoticias.com/feed/", "UTC"),
    "Livecoins (Portuguese)": ("https://livecoins.com.br/feed/", "America/Sao_Paulo"),
    "ForkLog (Russian)": ("https://forklog.com/feed/", "Europe/Moscow"),
    "Uzmancoin (Turkish)": ("https://uzmancoin.com/feed/", "Europe/Istanbul"),
}
TELEGRAM_CHANNELS = ("WatcherGuru", "wublockchainenglish", "binance_announcements")


def default_sources() -> Iterator[Default]:
    for sources in BY_RELEASE.values():
        yield from sources()


def _first_sources() -> Iterator[Default]:
    """A first start polls them in this order, so the long backfills come last."""
    yield Default("Candles", "candles", {})
    yield Default("Bluesky", "jetstream", {})
    for name, url in FEEDS.items():
        yield Default(name, "feed", {"url": url})
    for tag in HASHTAGS:
        yield Default(f"Mastodon #{tag}", "mastodon", {"tag": tag})
    for query in SEARCHES:
        yield Default(f"Hacker News: {query}", "hacker_news", {"query": query})
    yield Default("Bids and asks", "quotes", {})
    yield Default("Bitcoin transactions", "blockchain", {})
    yield Default("Fear & Greed", "fear_greed", {})
    yield Default("Wikipedia page views", "wikipedia", {})
    for name, url in WORDPRESS_SITES.items():
        yield Default(name, "wordpress", {"url": url})
    for subreddit, coin in SUBREDDITS.items():
        for listing in ("posts", "comments"):
            yield Default(
                f"r/{subreddit} {listing}", "arctic_shift", {"subreddit": subreddit, "listing": listing}, coin
            )

    for name, url in NON_COMMERCIAL_FEEDS.items():
        yield Default(f"{name} (non-commercial)", "feed", {"url": url}, enabled=False)
    yield Default("Reddit API: r/Bitcoin", "reddit", {"subreddit": "Bitcoin"}, "BTC", enabled=False)
    yield Default("X search", "x", {"query": X_QUERY}, enabled=False)
    yield Default("Bitcointalk recent posts", "bitcointalk", {}, enabled=False)
    yield Default("Solana forum", "discourse", {"url": "https://forum.solana.com"}, "SOL", enabled=False)
    yield Default("Coin Metrics (non-commercial)", "coin_metrics", {}, enabled=False)


def _second_sources() -> Iterator[Default]:
    for name in ("OKX", "KuCoin", "Bybit"):
        yield Default(f"{name} announcements", "announcements", {"exchange": name.lower()})
    yield Default("Kraken blog", "feed", {"url": "https://blog.kraken.com/feed"})
    yield Default("Listings and delistings", "listings", {})
    yield Default("Ranks and market caps", "coingecko", {})
    yield Default("Funding rates", "funding", {})
    yield Default("DVOL", "dvol", {})
    yield Default("BlockBeats (Chinese)", "feed", CHINESE_FEED)
    for name, (url, zone) in OTHER_LANGUAGES.items():
        yield Default(name, "feed", {"url": url, "time_zone": zone})
    for channel in TELEGRAM_CHANNELS:
        yield Default(f"Telegram: {channel}", "telegram", {"channel": channel}, enabled=False)


# An installation gets each group once, so that a source that an admin deleted stays deleted. A new group needs a
# migration that has the seed run again.
BY_RELEASE = {"0.1": _first_sources, "0.2": _second_sources}
