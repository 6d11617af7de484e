"""A mock for every default source, with something to collect from each."""

import json
from contextlib import ExitStack
from datetime import timedelta

from tests.mocks.bluesky import Bluesky
from tests.mocks.coingecko import CoinGecko
from tests.mocks.derivatives import Derivatives
from tests.mocks.forums import HackerNews, Mastodon
from tests.mocks.markets import Bitstamp, Coinbase, Indicators, Kraken
from tests.mocks.news import Announcements, Feed, WordPress
from tests.mocks.reddit import ArcticShift

HOUR = timedelta(hours=1)


class World:
    """`settings(collector)` redirects a default source to its mock; `adopt(installation)` does so for all."""

    def __init__(self):
        self.posts = {
            "feed": Feed(),
            "wordpress": WordPress(),
            "arctic_shift": ArcticShift(),
            "jetstream": Bluesky(),
            "mastodon": Mastodon(),
            "hacker_news": HackerNews(),
            "announcements": Announcements(),
        }
        self.exchanges = {"bitstamp": Bitstamp(), "coinbaseexchange": Coinbase(), "kraken": Kraken()}
        self.indicators = Indicators()
        self.derivatives = Derivatives()
        self.coingecko = CoinGecko()

    def __enter__(self):
        self._stack = ExitStack()
        for mock in (*self.posts.values(), *self.exchanges.values(), self.indicators, self.derivatives, self.coingecko):
            self._stack.enter_context(mock)
        return self

    def __exit__(self, *exception):
        self._stack.close()

    def fill(self):
        """A year of headlines, and a few fresh posts everywhere."""
        self.posts["wordpress"].add(365, every=24 * HOUR, ago=HOUR)
        self.posts["mastodon"].add(ago=100 * HOUR)
        for mock in self.posts.values():
            mock.add(6)
        return self

    def list_coins(self, largest_first):
        """Lists of about the real sizes: Bitstamp 110 coins, Coinbase 330 and Kraken 520, of which 190 only it has."""
        coinbase = [*largest_first[:110], *largest_first[110:550:2]]
        self.exchanges["bitstamp"].coins = largest_first[:110]
        self.exchanges["coinbaseexchange"].coins = coinbase
        self.exchanges["kraken"].coins = [*coinbase, *largest_first[111:491:2]]

    def settings(self, collector):
        if collector == "funding":
            return {"urls": {"krakenfutures": f"{self.derivatives.url}/"}}
        if collector == "coingecko":
            return {"url": self.coingecko.url}
        if collector == "dvol":
            return {"url": self.derivatives.url}
        if collector in ("candles", "quotes", "listings"):
            return {"urls": {name: mock.api for name, mock in self.exchanges.items()}}
        mock = self.posts.get(collector, self.indicators)
        if collector == "jetstream":
            return {"url": mock.stream_url, "counts_url": mock.url}
        return {"url": f"{mock.url}/feed" if collector == "feed" else mock.url}

    def adopt(self, installation, by_name=None):
        """Change nothing in a tests.support.installation.Installation but the addresses of its sources."""
        names = [
            *self.posts,
            "candles",
            "quotes",
            "listings",
            "funding",
            "dvol",
            "coingecko",
            "blockchain",
            "fear_greed",
            "wikipedia",
        ]
        script = (
            "from apps.core.setup import ensure_set_up; ensure_set_up()\n"
            "from apps.documents.models import Source\n"
            f"addresses = {json.dumps({name: self.settings(name) for name in names})}\n"
            f"by_name = {json.dumps(by_name or {})}\n"
            "for source in Source.objects.filter(enabled=True).exclude(collector=''):\n"
            "    source.config |= by_name.get(source.name, addresses[source.collector])\n"
            "    source.save()"
        )
        installation.run("shell", "--no-imports", "-c", script)
