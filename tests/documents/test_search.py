from importlib import import_module
from types import SimpleNamespace
from zlib import crc32

import pytest
from django.apps import apps
from django.db import connection
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from apps.core import sql
from apps.core.errors import Invalid
from apps.documents import erasure, search
from apps.documents.models import Document
from apps.documents.queries import parse_query
from apps.sentiment.reading.listing import find_documents
from tests.support.documents import publish, record

TEXTS = [
    "Bridge hack drains the pool",
    "Another bridge exploit, down -5%",
    "Hack the bridge game",
    "比特币今日暴跌",
    "特别的比赛有纪念币",
    "비트코인이 급락했다",
    "ビットコイン急落",
    "Caída de Bitcoin",
    "İşlemler YASAKLANDI",
    "Ещё один обвал",
]


def found(q):
    return sorted(TEXTS.index(row["text"] or row["title"]) for row in find_documents(q=q).rows)


def test_searches(db):
    publish(*map(record, TEXTS))
    expected = {
        "“bridge hack”": [0],
        "«hack the": [2],
        "hack OR exploit": [0, 1, 2],
        "hack AND bridge": [0, 2],
        "drains OR game OR exploit hack": [0, 2],
        '"bridge hack" OR 暴跌': [0, 3],
        "hack or exploit": [],
        "bridge -hack": [1],
        'bridge -"bridge hack" -exploit': [2],
        "bridge -5%": [1],
        "hack-bridge OR": [0, 2],
        "比特币": [3],
        "暴跌 比特币": [3],
        "비트코인 급락": [5],
        "「急落」": [6],
        "caida": [7],
        "işlemler yasaklandı": [8],
        "еще ОБВАЛ": [9],
    }
    assert {q: found(q) for q in expected} == expected


def test_a_search_needs_something_to_look_for():
    with pytest.raises(Invalid, match="besides"):
        parse_query("-scam")


@given(st.lists(st.sampled_from(['"', "“", "-", " ", "OR", " OR ", "a", "币", "5", "!"]), max_size=12).map("".join))
@settings(derandomize=True, max_examples=200, deadline=None)
def test_any_search_that_holds_a_word_parses_to_phrases_that_are_not_empty(q):
    assume("OR" not in q or "-" not in q)
    query = parse_query(f"word {q}")
    assert all(alternatives and all(alternatives) for alternatives in query.required)
    assert all(query.unwanted)


def test_an_index_of_the_first_release_is_made_anew(db):
    publish(*map(record, TEXTS))
    chinese, erased = (Document.objects.get(text=TEXTS[place]).pk for place in (3, 0))
    erasure.erase(Document.objects.filter(pk=erased))
    migration = import_module("apps.documents.migrations.0006_index_all_languages")
    sql.rows(migration.EMPTY[connection.vendor])
    whole_run = crc32(TEXTS[3].encode()) >> 1
    sql.insert("documents_words", ["rowid", "codes"], [(chinese, f"{{{whole_run}}}")])
    assert found("暴跌") == []

    migration.index_again(apps, SimpleNamespace(connection=connection, execute=sql.rows))
    assert (found("暴跌"), found("caida")) == ([3], [7])
    assert search.candidates(["drains"]) == []


@pytest.mark.parametrize("typed", ["-btc", "\u2212btc", "\u2013btc", "NOT btc", "AND NOT btc", "-$btc"])
def test_ways_to_leave_a_word_out(typed):
    query = parse_query(f"etf {typed}")
    assert [query.matches(text) for text in ("An ETF", "An ETF for $BTC", "Not BTC")] == [True, False, False]


@pytest.mark.parametrize("q", ["hack OR -bridge", "hack -(bridge OR game)"])
def test_or_beside_a_word_to_leave_out_is_refused(q):
    with pytest.raises(Invalid, match="cannot join"):
        parse_query(q)
