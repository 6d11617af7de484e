"""Concept series under `as_of` and `vintage=first`."""

import io
import random
from datetime import timedelta

import pytest
from django.core.management import call_command

from apps.concepts import pruning, series, updating
from apps.concepts.models import Match
from apps.core import clock
from apps.core.errors import Invalid
from apps.documents import erasure
from apps.documents.models import Document, Import
from apps.sentiment.reading.series import sentiment_rows
from apps.sentiment.writing import publishing
from tests.support.documents import filler, publish, record

START = clock.epoch(clock.parse_time("2024-03-05", field="start"))
HOURS = range(START - 3 * clock.HOUR, START + 12 * clock.HOUR, clock.HOUR)
DAYS = range(START - 3 * clock.DAY, START + 2 * clock.DAY, clock.DAY)


@pytest.fixture(autouse=True)
def _plain_scorer(settings, travel, db, _installed):
    settings.SCORER = "lexicon"
    travel("2024-03-05T00:10")


def rows(starts=HOURS, **more):
    return series.series_rows("mine", coins=["BTC", "MARKET"], starts=starts, **more)


def post(*words, at=None):
    publish(*(record(f"Bitcoin {word} {filler(word + str(n))}", at or clock.now()) for n, word in enumerate(words)))
    updating.keep_up()


def command(*arguments):
    call_command(*map(str, arguments), stdout=io.StringIO(), stderr=io.StringIO())


def import_file(path, texts):
    path.write_text("published_at,text\n" + "".join(f"{at:%Y-%m-%dT%H:%M:%SZ},{text}\n" for at, text in texts))
    command("import_documents", path)
    return Import.objects.latest("pk").pk


def first_hour():
    row = rows(first=True)[3]
    return row["version"], row["volume"], row["matches"]


@pytest.mark.parametrize("seed", range(3))
def test_every_reply_is_given_again(api, make_concept, travel, tmp_path, seed):
    chance, imports, seen = random.Random(seed), [], []

    def texts(longest_ago):
        return [
            (
                clock.now() - timedelta(minutes=chance.randrange(longest_ago)),
                f"{chance.choice(['Bitcoin', 'Solana'])} {chance.choice(['zorble', 'blick', 'calm'])}"
                f" {filler(chance.randrange(6))}",
            )
            for _ in range(chance.randint(1, 4))
        ]

    make_concept("zorble")
    for number in range(14):
        step = chance.choice(["post"] * 4 + ["late", "import", "import", "undo", "undo", "version", "edit", "erase"])
        if step in ("post", "late"):
            publish(*(record(text, at, author="a") for at, text in texts(40 if step == "post" else 3000)))
        elif step == "import":
            imports.append(import_file(tmp_path / f"{number}.csv", texts(chance.choice([90, 4000]))))
        elif step == "undo" and imports:
            command("undo_import", imports.pop(chance.randrange(len(imports))))
        elif step == "version":
            make_concept("blick", f"word{number}")
        elif step == "edit":
            api.post("lexicon/versions", {"changes": [{"term": "zorble", "valence": number % 4 + 0.5}]})
            publishing.catch_up()
        elif step == "erase":
            erasure.erase(Document.objects.filter(pk__in=Document.objects.order_by("-pk").values("pk")[:1]))
        if chance.random() < 0.6:
            updating.keep_up()
        travel(seconds=1)
        asked = {"starts": chance.choice([HOURS, DAYS]), "first": chance.random() < 0.4}
        seen.append((asked | {"as_of": clock.now()}, rows(**asked)))
        travel(minutes=chance.randrange(50))
    updating.keep_up()
    for asked, reply in seen:
        assert rows(**asked) == reply

    # What was kept up by differences equals what a version built at once has, first vintages of backfill included.
    kept_up = [rows(DAYS), rows(), [row for row in rows(DAYS, first=True) if row["backfilled"]]]
    make_concept("unused")
    built = [rows(DAYS), rows(), [row for row in rows(DAYS, first=True) if row["backfilled"]]]
    for one, other in zip(kept_up, built, strict=True):
        assert [(row["volume"], row["matches"], row["mean"]) for row in one] == [
            (row["volume"], row["matches"], row["mean"]) for row in other
        ]
    for first in (False, True):
        sentiment = sentiment_rows(coins=["BTC", "MARKET"], starts=HOURS, first=first)
        assert [row["volume"] for row in rows(first=first)] == [row["volume"] for row in sentiment]


def test_a_first_vintage_is_what_as_of_its_time_gives_however_the_job_lagged(make_concept, travel):
    make_concept("zorble")
    for hour, lags in enumerate((False, True, True, False)):
        travel(f"2024-03-05T0{hour}:59:58")
        publish(record(f"Bitcoin zorble {filler(hour)}", clock.now()))
        if not lags:
            updating.keep_up()
        travel(seconds=5)
        post("zorble late", "calm", at=clock.now() - timedelta(minutes=5 + hour))
    first = [row for row in rows(first=True) if row["coin"] == "BTC" and row["volume"]]
    assert [(row["volume"], row["matches"]) for row in first] == [(1, 1)] * 4
    assert [row["available_at"] > row["end"] for row in first] == [False, True, True, False]
    assert all(row in rows(as_of=row["available_at"]) for row in first)


def test_an_hour_that_closed_without_a_match_had_none(make_concept, travel):
    make_concept("zorble")
    post("calm")
    travel(hours=1)
    post("zorble", at="2024-03-05T00:30")
    assert (first_hour(), rows()[3]["matches"]) == ((1, 1, 0), 1)


def test_a_first_vintage_keeps_its_version_through_pruning_and_loses_what_is_undone(make_concept, travel, tmp_path):
    make_concept("zorble")
    post("zorble", "blick")
    wrong = import_file(tmp_path / "wrong.csv", [(clock.now(), f"Bitcoin zorble {filler(7)}")])
    post("zorble old", at="2024-01-01")
    travel(hours=1)
    before = clock.now()
    make_concept("blick")
    assert (first_hour(), rows()[3]["matches"]) == ((1, 3, 2), 1 + 2)

    travel(days=91)
    pruning.prune()
    assert Match.objects.filter(version__number=1).count() == 2
    assert first_hour() == (1, 3, 2)
    with pytest.raises(Invalid, match="can be replayed from 2024-03-05T01:1"):
        rows(as_of=before)
    command("undo_import", wrong)
    updating.keep_up()
    assert first_hour() == (1, 2, 1)


def test_buckets_from_before_a_concept_are_marked_as_backfilled(make_concept, travel):
    post("zorble")
    travel(hours=2)
    post("zorble late", at="2024-03-05T00:30")
    make_concept("zorble")
    row = rows(first=True)[3]
    assert (row["matches"], row["backfilled"], row["usable_at"]) == (1, True, row["end"])
    assert row["available_at"] > row["end"]


def test_a_fast_clock_does_not_freeze_the_series(make_concept, travel):
    make_concept("zorble")
    publish(record(f"Bitcoin zorble {filler(1)}", clock.now()))
    travel(hours=1)
    updating.keep_up()
    travel(minutes=-59)
    post("zorble")
    assert (rows()[3]["status"], rows()[3]["matches"]) == ("open", 2)


def test_rest_and_graphql_take_as_of_and_vintage(api, make_concept, travel):
    make_concept("zorble")
    post("zorble")
    travel("2024-03-05T01:30")
    post("zorble late", at="2024-03-05T00:30")
    asked = {"coins": "BTC", "interval": "1h", "from_": "2024-03-05", "to": "2024-03-05T01:00"}
    choices = [({}, "", 2), ({"vintage": "first"}, "vintage: FIRST", 1), ({"as_of": "-1h"}, 'asOf: "-1h"', 1)]
    for query, arguments, matches in choices:
        assert api.results("concepts/mine/series", **asked, **query)[0]["matches"] == matches
        field = f'concept(slug: "mine", interval: HOUR, from: "2024-03-05", {arguments}) {{ matches }}'
        assert api.graphql(f'{{ coin(symbol: "BTC") {{ {field} }} }}')["coin"]["concept"][0] == {"matches": matches}
    assert api.call("GET", "concepts/mine/series", as_of="2020-01-01").status_code == 404
