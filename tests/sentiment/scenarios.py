"""Random things that happen to an installation, for the property tests."""

import random
from contextlib import contextmanager, suppress
from datetime import timedelta
from unittest import mock

from apps.accounts.models import ApiKey, Scope
from apps.core import clock, sql
from apps.documents import erasure, imports, intake
from apps.documents.models import Document, Import, Source
from apps.imports import undoing
from apps.lexicon.versions import Change, publish_changes
from apps.markets.models import Coin
from apps.sentiment.models import RescoreRequest
from apps.sentiment.writing import locking, publishing, rewriting, settling
from tests.support.documents import filler, record

START = clock.parse_time("2024-03-05T20:00", field="")
OPENINGS = [
    "Bitcoin soars",
    "Bitcoin and Ethereum crash",
    "Ethereum is zorblat",
    "Zorbcoin and Bitcoin zorblat",
    "News",
]


class Killed(BaseException):
    pass


class Scenario:
    def __init__(self, seed, travel):
        self.random, self.travel, self.by_key = random.Random(seed), travel, []
        travel(START)

    def records(self, count, hours_back):
        """Few texts and authors, so that copies and authors' limits bear on each other all the time."""
        chance, hour = self.random, clock.now().replace(second=0, microsecond=0)
        return [
            record(
                f"{chance.choice(OPENINGS)} {filler(chance.randrange(5))} {chance.choice(['', 'again', 'they say'])}",
                hour - timedelta(seconds=chance.randrange(int(hours_back * 3600))),
                author=chance.choice(["", "a", "b", "c"]),
                kind=chance.choice(["news", "reddit"]),
                likes=chance.randrange(50),
            )
            for _ in range(count)
        ]

    def post(self, hours_back=0.2, source=None):
        name = source or self.random.choice(["one", "two"])
        records = self.records(self.random.randint(1, 4), hours_back) + self.bring_what_a_key_posted()
        intake.store(Source.objects.get_or_create(name=name)[0], records)

    def post_by_key(self):
        """Posts with a network's ids, some of which the operator brings afterwards."""
        owner = ApiKey.objects.get_or_create(name="bot", scope=Scope.WRITE)[0]
        records = [one._replace(global_id=f"x:{self.random.getrandbits(60)}") for one in self.records(8, 3)]
        intake.store(Source.objects.get_or_create(name="bot", owner=owner)[0], records)
        self.by_key += records

    def bring_what_a_key_posted(self):
        self.random.shuffle(self.by_key)
        return [self.by_key.pop() for _ in self.by_key[:3]]

    def post_late(self):
        self.post(self.random.choice([12, 50]))

    def import_file(self, records=None):
        records = records or self.records(24, self.random.choice([10, 60])) + self.bring_what_a_key_posted()
        with imports.importing() as run:
            for half in (records[::2], records[1::2]):
                intake.store(Source.objects.get_or_create(name="files")[0], half, run=run)
        return run

    def undo(self):
        if runs := list(Import.objects.filter(undone_at=None).exclude(finished_at=None)):
            undoing.undo(self.random.choice(runs).pk)

    def withdraw(self):
        if Source.objects.filter(name="two").exists():
            undoing.withdraw_source("two")
            imports.withdraw_pending()

    def edit(self):
        publish_changes([Change("zorblat", self.random.choice([-4, -2, 2, 4]))], author="tests")

    def rescore(self):
        RescoreRequest.objects.create()

    def add_coin(self):
        Coin.objects.get_or_create(symbol="ZORB", name="Zorbcoin")

    def erase(self):
        ids = list(Document.objects.filter(mentions__coin=0).order_by("pk").values_list("pk", flat=True))
        erasure.erase(Document.objects.filter(pk__in=self.random.sample(ids, min(2, len(ids)))))

    @contextmanager
    def killed_at_some_query(self):
        real, left = sql.rows, [self.random.randrange(1, 120)]

        def dying(query, *arguments):
            left[0] -= "advisory" not in query
            if not left[0]:
                left[0] = -1
                raise Killed
            return real(query, *arguments)

        with mock.patch.object(sql, "rows", dying), suppress(Killed):
            yield

    @contextmanager
    def live_during_rewrites(self, look=lambda: None):
        """Documents are posted and published between a rewrite's steps, as another process would."""
        real, left = settling.settle, [3]

        def settle(batch, *arguments, **options):
            real(batch, *arguments, **options)
            if batch.kind != "live" and left[0] and not getattr(locking._thread, "has_it", False):
                left[0] -= 1
                self.post(self.random.choice([0.2, 12, 50]), source="one")
                publishing.score_and_publish()
                self.travel(seconds=1)
                look()
                if batch.kind == "rescoring" and self.random.random() < 0.1:
                    rewriting.abandon()

        with mock.patch.object(settling, "settle", settle):
            yield
