"""The smaller parsers take any text: they read it, or refuse it with an error of their own.

Documents, prices and indicators in files are fuzzed in tests/files/test_fuzz.py, and services' replies in
tests/collect/test_damaged_replies.py.
"""

import random
from contextlib import suppress

import pytest

from apps.collectors import parsing
from apps.concepts.drafts import parse_terms
from apps.core import clock
from apps.core.errors import Invalid
from apps.core.outbound import Blocked, guard
from apps.forecasts import daily_file
from apps.lexicon import files
from apps.lexicon.changes import clean_term
from apps.sentiment.reading import listing
from apps.sentiment.reading.texts import TextScorer
from apps.tables.rows import FileError
from apps.teaching.labelled_files import read_labelled
from tests.files.test_fuzz import damaged
from tests.guards import odd

ROUNDS = 60 * odd.EFFORT
PROSE = (
    "Not “good”: $BTC.X isn’t a rug pull, +5% :-D &amp;#39; https://a.example/b @c 🚀🇺🇸 e\u0301 币安\nbut ETH soars!"
)


def texts(seed, rounds=ROUNDS):
    chance = random.Random(seed)
    return [*odd.STRINGS, *(damaged(chance, seed.encode()).decode(errors="replace") for _ in range(rounds))]


@pytest.mark.parametrize(
    ("parse", "seed"),
    [
        (lambda text: clock.parse_time(text, field="at"), "2024-03-05T10:00:00.5+01:00"),
        (lambda text: clock.parse_time(text, field="at"), "-30d"),
        (lambda text: listing.find_documents(q=text), 'etf "rug pull" $BTC'),
        (lambda text: listing.find_documents(cursor=text), "1709632800-12"),
        (clean_term, "rug pull 🚀"),
        (parse_terms, "hack, 1,000 coins; rug pull\nexploit"),
        (guard.check_url, "https://bücher.example:8443/a?b=c"),
        (parsing.summary, "<div><p>a &amp; <b>b</b><script>c</script><br></p><table><tr><td>d</div>"),
    ],
    ids=["time", "relative time", "search", "cursor", "term", "concept words", "address", "html"],
)
def test_text(db, parse, seed):
    parse(seed)
    for text in texts(seed):
        with suppress(Invalid, Blocked):
            parse(text)


@pytest.mark.parametrize(
    ("read", "seed"),
    [
        (lambda path: files.read_file(path, {}), "term,valence,coin,kind\nrug pull,-3,BTC,news\n'=a,remove,,\n"),
        (lambda path: files.read_file(path, {}), "good\t1.9\t0.9\t[2, 1]\n:)\t2.0\t1.1\t[2, 2]\n"),
        (lambda path: files.read_file(path, {}), '{"term": "a", "valence": 1, "coin": "BTC", "kind": null}\n'),
        (lambda path: read_labelled(path, mapping={}, meanings={}), 'text,label\n"a, b",-1\nc,bullish\n'),
        (daily_file.read, "4338.71;  5.5;  6.25;  1.0\n4403.74;  5.1;  6.5;  10\n"),
    ],
    ids=["lexicon", "vader", "lexicon as JSON", "labels", "four columns"],
)
def test_files(db, tmp_path, read, seed):
    path = tmp_path / "file"
    path.write_text(seed)
    read(path)
    for text in texts(seed):
        path.write_text(text)
        with suppress(Invalid, FileError):
            read(path)


@pytest.mark.parametrize("scorer", [None, "lexicon", "vader", "rntn"])
def test_prose(db, scorer):
    sent = texts(PROSE, ROUNDS // 3)
    for text, result in zip(sent, TextScorer(scorer).score(sent, explain=True), strict=True):
        assert -1 <= result["score"] <= 1
        assert all(0 <= term["start"] < term["end"] <= len(text) for term in result["terms"])
