"""Whatever happens, in whatever order: every reply is found again, and the series equal a recomputation."""

import os
from collections import Counter
from contextlib import nullcontext
from datetime import timedelta

import pytest
from django.db import transaction

from apps.core import clock
from apps.documents import imports
from apps.imports import undoing
from apps.sentiment import editions
from apps.sentiment.reading.listing import find_documents
from apps.sentiment.reading.series import sentiment_rows
from apps.sentiment.writing import audit, publishing, rewriting
from tests.sentiment.scenarios import START, Scenario

pytestmark = pytest.mark.usefixtures("small_steps")

SEEDS = range(int(os.environ.get("REPLAY_SEEDS", "2")))
COINS = ["BTC", "ETH", "MARKET"]
FIRST, LAST = START - timedelta(days=3), START + timedelta(days=3)
EVENTS = {"post": 6, "post_late": 3, "import_file": 3, "undo": 2, "edit": 2, "erase": 1}
EVENTS |= {"post_by_key": 4, "rescore": 1, "add_coin": 1, "withdraw": 0.5}


def rows(interval, *, coins=COINS, start=FIRST, end=LAST, **query):
    return sentiment_rows(coins=coins, starts=clock.bucket_starts(start, end, interval=interval), **query)


def differences(found, expected):
    return [
        f"{row['coin']} {row['start']:%d %H:%M} to {row['end']:%H:%M}, {name}: {row[name]}, not {other[name]}"
        for row, other in zip(found, expected, strict=True)
        for name in row
        if row[name] != other[name]
    ]


class Reader:
    def __init__(self, scenario):
        self.random, self.travel, self.seen = scenario.random, scenario.travel, []

    def look(self):
        self.travel(seconds=2)  # A batch whose writer was killed may be about to appear.
        query = {
            "interval": self.random.choice(list(clock.INTERVALS)),
            "kinds": self.random.choice([None, None, ["news"]]),
            "first": self.random.random() < 0.4,
        }
        if query["interval"] == "5m":
            query |= {"start": clock.now() - timedelta(hours=3), "end": clock.now()}
        self.seen.append((clock.now(), query, rows(**query)))

        listed = Counter(row["published_at"].date() for row in find_documents(coins=["BTC"], limit=500).rows)
        assert listed == Counter({row["start"].date(): row["raw_volume"] or 0 for row in rows("1d", coins=["BTC"])})

    def finds_all_again(self):
        for moment, query, reply in self.seen:
            assert differences(rows(**query, as_of=moment), reply) == [], query


def assert_first_vintages_are_what_was_first_seen(chance):
    for interval, width in clock.INTERVALS.items():
        kinds = chance.choice([None, ["reddit"]])
        live = [row for row in rows(interval, first=True, kinds=kinds) if row["status"] == "closed"]
        live = [row for row in live if not row["backfilled"]]
        busy = [row for row in live if row["raw_volume"]]
        for row in chance.sample(live, min(2, len(live))) + busy[-3:] + chance.sample(busy, min(4, len(busy))):
            same = {"coins": [row["coin"]], "start": row["start"], "end": row["start"] + timedelta(seconds=width)}
            assert differences(rows(interval, **same, kinds=kinds, as_of=row["available_at"]), [row]) == []


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize("seed", SEEDS)
def test_every_reply_is_found_again(seed, travel):
    scenario = Scenario(seed, travel)
    reader, chance, undone = Reader(scenario), scenario.random, False
    for event in chance.choices(list(EVENTS), list(EVENTS.values()), k=14):
        if event in ("undo", "withdraw") and not undone:
            # From here on, first vintages are as if some documents had never been.
            assert_first_vintages_are_what_was_first_seen(chance)
            undone = True
        travel(minutes=chance.choice([0.1, 3, 50, 300]))
        getattr(scenario, event)()
        with (
            scenario.live_during_rewrites(reader.look),
            scenario.killed_at_some_query() if chance.random() < 0.4 else nullcontext(),
        ):
            publishing.catch_up()
        reader.look()
    publishing.catch_up()
    reader.finds_all_again()
    assert not rewriting.is_due() and editions.published() == editions.wanted()
    assert audit.discrepancies() == []
    if not undone:
        assert_first_vintages_are_what_was_first_seen(chance)
    assert sum(row["raw_volume"] or 0 for row in rows("1w")) == sum(row["raw_volume"] or 0 for row in rows("5m")) > 0


@pytest.mark.django_db
@pytest.mark.parametrize("seed", SEEDS)
def test_after_an_undo_all_is_as_in_a_twin_that_never_had_the_import(seed, travel):
    def live(with_mistakes):
        scenario, wrong = Scenario(seed, travel), []
        for number, event in enumerate(
            ["post_late", "wrong", "post", "import_file", "edit", "post_late", "wrong", "post_late"]
        ):
            travel(START + timedelta(minutes=100 * number))
            if event != "wrong":
                getattr(scenario, event)()
            elif (records := scenario.records(20, 40)) and with_mistakes:
                wrong.append(scenario.import_file(records))
            publishing.catch_up()
        for run in wrong:
            undoing.undo(run.pk)
            imports.withdraw_pending()
            publishing.catch_up()
        travel(START + timedelta(days=2))
        return [
            without_times(row, first)
            for first in (False, True)
            for one in ("1h", "1d")
            for row in rows(one, first=first)
        ]

    def without_times(row, first):
        """A latest row does say that it changed with the undo. Backfill's time and a quiet row's edition may too."""
        kept = ["usable_at"] * first + ["available_at"] * (first and not row["backfilled"])
        blank = dict.fromkeys(
            ["available_at", "usable_at"] + ["lexicon_version"] * (len(kept) < 2 or not row["volume"])
        )
        return row | blank | {name: row[name] and f"{row[name]:%d %H:%M}" for name in kept}

    with transaction.atomic():
        twin = live(with_mistakes=False)
        transaction.set_rollback(True)
    assert differences(live(with_mistakes=True), twin) == []
