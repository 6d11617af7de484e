import json

import pytest
from django.core.management import call_command

from apps.core import clock
from apps.documents import erasure
from apps.documents.models import Document
from apps.stories import grouping
from apps.stories.models import Progress, Report
from tests.support.documents import publish, record

HACK = [
    "Zorvex Finance loses $47 million in Solana bridge exploit",
    "Hackers drain $47M from Solana bridge Zorvex Finance",
    "Solana bridge Zorvex Finance exploited for $47 million, attacker moves funds",
]
OTHER_HACK = [
    "Ethereum lender Quillmark hacked for $3.1 million",
    "Quillmark hacked: $3.1M stolen from Ethereum lender",
]


def stories(api, **query):
    return [(row["title"], row["documents"]) for row in api.results("stories", **query)]


def test_reports_of_one_happening_are_one_story(api, news):
    news(HACK[0], OTHER_HACK[0], "How to store your coins safely")
    news(HACK[1], OTHER_HACK[1], source="other")
    news(HACK[2])
    assert stories(api, sort="widest") == [(HACK[0], 3), (OTHER_HACK[0], 2)]
    (story,) = api.results("stories", coins="SOL")
    assert (story["sources"], [coin["symbol"] for coin in story["coins"]]) == (2, ["SOL"])
    assert story["coins"][0]["score"] < 0
    assert story["first_seen"] == "2024-03-05T12:30:00Z" < story["last_seen"]
    assert api.get(f"stories/{story['id']}") == story
    reports = api.results("documents", story=story["id"])
    assert [(row["title"], row["story"]) for row in reports] == [(title, story["id"]) for title in HACK[::-1]]
    found = api.graphql('{ stories(coins: ["SOL"]) { results { id title documents } } }')["stories"]["results"]
    assert found == [{name: story[name] for name in ("id", "title", "documents")}]


@pytest.mark.parametrize(
    ("fields", "count"),
    [
        ([{"channel": "CoinDesk"}, {"channel": "Decrypt"}, {"channel": "U.Today"}], 3),
        ([{"source": {"name": "The Daily Hodl"}}, {"url": "https://www.dailyhodl.com/a"}, {"source": "news"}], 2),
        ([{"url": "https://a.co.uk/1"}, {"url": "https://b.co.uk/1"}, {"url": "https://es.b.com/1"}], 2),
        ([{"channel": 7}, {"url": "nowhere"}, {}], 1),
    ],
)
def test_a_files_publishers_are_a_storys_sources_even_once_erased(api, news, tmp_path, fields, count):
    rows = [
        {"title": title, "published_at": "2024-03-05T09:00Z"} | own for title, own in zip(HACK, fields, strict=True)
    ]
    (path := tmp_path / "news.jsonl").write_text("\n".join(map(json.dumps, rows)))
    call_command("import_documents", str(path), "--kind", "news")
    news()
    assert [(row["documents"], row["sources"]) for row in api.results("stories")] == [(3, count)]
    erasure.erase(Document.objects.all())
    assert [row["sources"] for row in api.results("stories")] == [count]
    assert [row["publisher"] for row in api.results("documents")] == [None] * 3


def test_graphql_posts_news_under_one_kind(api, news):
    document = f'{{published_at: "2024-03-05T12:00Z", title: "{HACK[0]}"}}'
    api.graphql(f'mutation {{ postDocuments(source: "mine", kind: "news", documents: [{document}]) {{ created }} }}')
    news()
    assert stories(api) == [(HACK[0], 1)]


def test_only_news_keeps_its_publisher(api, news):
    publish(record(HACK[0], publisher="Decrypt"), record(HACK[1], kind="twitter", publisher="Twitter for iPhone"))
    assert {row["kind"]: row["publisher"] for row in api.results("documents")} == {"news": "Decrypt", "twitter": None}


def test_a_story_replays_and_keeps_its_id_when_an_earlier_report_comes_late(api, news):
    news(*HACK[1:])
    then, seen = clock.now().isoformat(), api.results("stories")
    news(HACK[0], at="2024-03-05T09:00")
    (story,) = api.results("stories")
    assert (story["id"], story["documents"], story["first_seen"]) == (seen[0]["id"], 3, "2024-03-05T09:00:00Z")
    assert api.results("stories", as_of=then) == seen
    assert api.results("stories", as_of="2024-03-05T12:00") == []


def test_the_same_words_days_later_are_another_story(api, news):
    news(*HACK[:2], at="2024-02-01T10:00")
    news(*HACK[1:], source="other")
    assert [count for _, count in stories(api)] == [2, 2]
    assert len(stories(api, to="2024-02-02")) == len(stories(api, from_="2024-02-02", coins="SOL")) == 1


def test_pages_give_each_story_once(api, news):
    news(*HACK)
    news(*OTHER_HACK)
    first = api.get("stories", limit=1)
    second = api.get(first["next"])
    assert first["results"] + second["results"] == api.results("stories")
    assert not second["next"] or api.results(second["next"]) == []


def test_an_erased_title_gives_way_to_the_next(api, news):
    for title in HACK[:2]:
        news(title)
    erasure.erase(Document.objects.filter(title=HACK[0]))
    assert stories(api) == [(HACK[1], 2)]
    erasure.erase(Document.objects.all())
    assert stories(api) == [(None, 2)]


def test_another_process_carries_on_and_nothing_is_grouped_twice(api, news, monkeypatch):
    news(HACK[0])
    monkeypatch.setattr(grouping, "_windows", {True: grouping.Window(), False: grouping.Window()})
    Progress.objects.all().delete()
    news(HACK[1])
    assert (stories(api), Report.objects.count()) == ([(HACK[0], 2)], 2)


@pytest.mark.parametrize("query", [{"events": "robbery"}, {"sort": "best"}])
def test_a_wrong_choice_lists_the_right_ones(api, query):
    assert "Choose from: " in api.call("GET", "stories", **query).json()["detail"]
