"""Runs a collector with no database, keeping what a source would."""

import json
from collections import Counter
from itertools import islice

from apps.collectors.client import Client
from apps.collectors.registry import COLLECTORS
from apps.core.outbound import Session


class Tally:
    """A ledger that never makes anyone wait, but adds up how long the real one would."""

    def __init__(self):
        self.paced = Counter()
        self.holds = []
        self.items = Counter()

    def reserve_turn(self, host, pace_s, within_s):
        self.paced[host] += pace_s
        return 0

    def hold(self, host, seconds):
        self.holds.append(seconds)

    def reserve_items(self, service, *, least, most, ceiling):
        taken = min(most, ceiling - self.items[service])
        taken = taken if taken >= least else 0
        self.items[service] += taken
        self.last = service
        return taken

    def return_items(self, count):
        self.items[self.last] -= count


class Driver:
    def __init__(self, name, known=("BTC", "ETH"), **settings):
        self.collector = COLLECTORS[name]
        self.config = self.collector.settings.load(settings)
        self.coins = known if isinstance(known, dict) else {coin: (coin,) for coin in known}
        self.ledger = Tally()
        self.cursor = {}
        self.pages = []

    def client(self, session):
        def about_coins(texts):
            return ["bitcoin" in text.lower() or "ethereum" in text.lower() for text in texts]

        pace_s = self.collector.pace_s
        return Client(session, self.ledger, pace_s=pace_s, coins=lambda: self.coins, about_coins=about_coins)

    def poll(self, pages=None):
        """Returns the records of this poll, which is stopped after `pages` pages."""
        first = len(self.pages)
        with Session() as session:
            for page in islice(self.collector.collect(self.config, self.cursor, self.client(session)), pages):
                self.pages.append(page)
                self.cursor = json.loads(json.dumps(page.cursor))
                if page.live:
                    break
        return [record for page in self.pages[first:] for record in page.records]

    def look_up(self, ids):
        with Session() as session:
            return self.collector.refresh.look_up(self.config, ids, self.client(session))

    def all(self, name):
        return [item for page in self.pages for item in getattr(page, name)]

    @property
    def records(self):
        return {record.id: record for record in self.all("records")}

    def covers(self, time):
        return any(page.covered and page.covered.start <= time < page.covered.end for page in self.pages)
