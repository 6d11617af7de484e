import io

import pytest
from django.core.management import call_command

from apps.api import paging
from apps.core import clock
from apps.documents.models import Import
from apps.sentiment.models import Edition
from apps.stories import grouping
from tests.feed.test_stories import HACK, OTHER_HACK
from tests.support.events import type_by_words

HOUR = {"interval": "1h", "from_": "2024-03-05T12:00", "to": "2024-03-05T13:00"}


@pytest.fixture(autouse=True)
def _types(monkeypatch):
    type_by_words(monkeypatch, zorvex="hack", quillmark="hack", delist="delisting")


def counts(api, coins="MARKET", events="hack", **query):
    rows = api.results("events/series", coins=coins, events=events, **HOUR | query)
    return [(row["documents"], row["stories"]) for row in rows]


def test_documents_and_new_stories_by_coin_and_type(api, news):
    news(*HACK, OTHER_HACK[0], "Kraken will delist Solana pairs", "How to store Solana safely")
    news(HACK[0] + "!", source="copycat")
    assert counts(api, "SOL,ETH,MARKET", "hack,delisting") == [(3, 1), (1, 1), (1, 1), (0, 0), (4, 2), (1, 1)]
    assert counts(api, from_="2024-03-04", interval="1d") == [(None, None), (4, 2)]
    assert counts(api, interval="1w") == [(4, 2)]
    assert counts(api, kinds="reddit") == [(0, 0)]

    rows = api.results("events/series", coins="SOL", **HOUR)
    field = 'events(interval: HOUR, from: "2024-03-05T12:00", to: "2024-03-05T13:00") { event documents stories }'
    found = api.graphql(f'{{ coin(symbol: "SOL") {{ {field} }} }}')["coin"]["events"]
    assert len(found) == 16
    assert found == [{name: row[name] for name in ("event", "documents", "stories")} for row in rows]
    assert "Choose from: hack," in api.call("GET", "events/series", events="none").text


def test_a_page_allows_for_the_types(api, monkeypatch):
    monkeypatch.setattr(paging, "MAX_ROWS", 40)
    page = api.get("events/series", coins="BTC", from_="2024-03-01", to="2024-03-04")
    assert (len(page["results"]), len(api.get(page["next"])["results"])) == (32, 16)


def test_it_replays_and_a_first_vintage_has_no_late_report(api, news, travel):
    news(HACK[0], "Ethereum is quiet today")
    then, seen = clock.now(), api.results("events/series", coins="SOL,ETH", events="hack", **HOUR)
    travel(hours=1)
    news(HACK[1], OTHER_HACK[0], at="2024-03-05T12:40")
    assert counts(api, "SOL,ETH") == [(2, 1), (1, 1)]
    assert api.results("events/series", coins="SOL,ETH", events="hack", as_of=then.isoformat(), **HOUR) == seen
    first = api.results("events/series", coins="SOL,ETH", events="hack", vintage="first", **HOUR)
    assert [(row["documents"], row["stories"], row["usable_at"]) for row in first] == [
        (1, 1, "2024-03-05T13:00:00Z"),
        (0, 0, "2024-03-05T13:00:00Z"),
    ]
    assert api.results("events/series", coins="SOL,ETH", events="hack", as_of="2024-03-05T13:00", **HOUR) == first


def test_backfill_counts_until_it_is_undone(api, travel, tmp_path):
    (path := tmp_path / "news.csv").write_text(f"published_at,title\n2024-03-05T12:10Z,{HACK[0]}\n")
    quiet = {"stdout": io.StringIO(), "stderr": io.StringIO()}
    call_command("import_documents", str(path), "--kind", "news", **quiet)
    grouping.catch_up()
    assert counts(api) == counts(api, vintage="first") == [(1, 1)]
    call_command("undo_import", str(Import.objects.get().pk), **quiet)
    assert counts(api) == counts(api, vintage="first") == [(None, None)]


def test_documents_from_before_there_were_types_are_not_counted_as_none(api, news, travel):
    news("Ethereum is quiet today")
    travel(hours=1)
    Edition.objects.update(fingerprint="")
    rows = [api.results("events/series", coins="ETH", vintage=vintage, **HOUR)[0] for vintage in ("latest", "first")]
    assert [(row["status"], row["documents"]) for row in rows] == [("pending", None), ("gap", None)]
