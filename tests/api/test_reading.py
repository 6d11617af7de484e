import csv
import gzip
import io
import re

import orjson
import pytest

from apps.api import paging
from apps.documents import search
from apps.documents.models import Source
from apps.sentiment.reading.series import SentimentRow
from apps.stories.documents import DocumentRow
from tests.support.documents import filler, publish, record

YEAR = {"coins": "btc", "from_": "2024-01-01", "to": "2025-01-01"}


def camel(name):
    return re.sub(r"_(\w)", lambda match: match[1].upper(), name)


@pytest.fixture
def history(db):
    publish(
        *(
            record(f"Bitcoin {('soars', 'falls')[n % 2]} {filler(n)}", f"2024-03-{1 + n % 28:02}T{n % 24:02}:00")
            for n in range(60)
        )
    )


@pytest.mark.parametrize(
    ("rest", "graphql"), [({}, ""), ({"vintage": "first", "kinds": "news"}, 'vintage: FIRST, kinds: ["news"]')]
)
def test_rest_and_graphql_agree_on_sentiment(api, history, rest, graphql):
    fields = " ".join(f"{name}: {camel(name)}" for name in SentimentRow.__annotations__)
    arguments = f'interval: DAY, from: "2024-01-01", to: "2025-01-01" {graphql}'
    query = f'{{ coin(symbol: "BTC") {{ sentiment({arguments}) {{ {fields} }} }} }}'
    rows = api.results("sentiment", **YEAR, **rest)
    assert (len(rows), sum(row["raw_volume"] or 0 for row in rows)) == (366, 60)
    assert api.graphql(query)["coin"]["sentiment"] == rows
    # __typename takes each row through the ordinary executor.
    slow = api.graphql(query.replace("coin: coin", "__typename coin: coin"))["coin"]["sentiment"]
    assert slow == [{"__typename": "Sentiment", **row} for row in rows]


def test_rest_and_graphql_agree_on_documents_and_scores(api, history):
    fields = " ".join(f"{name}: {camel(name)}" for name in DocumentRow.__annotations__).replace(
        "coins: coins", "coins { symbol score label weight engagement }"
    )
    assert api.graphql(f'{{ documents(q: "soars") {{ results {{ {fields} }} }} }}')["documents"][
        "results"
    ] == api.results("documents", q="soars")
    scored = api.post("score", {"texts": [" Bitcoin soars"], "explain": True})["results"][0]
    asked = api.graphql('{ score(texts: [" Bitcoin soars"], explain: true) { score terms { term start end weight } } }')
    assert asked["score"] == [{"score": scored["score"], "terms": scored["terms"]}]
    assert "soars" in [" Bitcoin soars"[term["start"] : term["end"]] for term in scored["terms"]]


@pytest.mark.parametrize(
    ("query", "field"),
    [
        ({"coin": "BTC"}, "coin"),
        ({"coins": "NOPE"}, "coins"),
        ({"coins": ","}, "coins"),
        ({"interval": "2m"}, "interval"),
        ({"from": "yesterday"}, "from"),
        ({"from": "0001-01-01"}, "from"),
        ({"from": "2024-02-01", "to": "2024-01-01"}, "from"),
        ({"to": ["2024-02-01", "2024-01-01"]}, "to"),
        ({"kinds": "telegraph"}, "kinds"),
        ({"format": "xml"}, "format"),
    ],
)
def test_a_bad_parameter_is_named(api, query, field):
    response = api.call("GET", "sentiment", **query)
    assert (response.status_code, response["Content-Type"]) == (400, "application/problem+json")
    assert response.json()["errors"][0]["field"] == field


def test_unknown_routes_and_methods_are_problems_too(api):
    assert [api.call(*request).json()["status"] for request in (("GET", "nothing"), ("PUT", "coins"))] == [404, 405]


def test_a_long_series_comes_in_pages(api, history, monkeypatch):
    whole = api.results("sentiment", **YEAR, interval="1d")
    monkeypatch.setattr(paging, "MAX_ROWS", 100)
    page = api.get("sentiment", **YEAR)
    rows = page["results"]
    while page["next"]:
        page = api.get(page["next"])
        rows += page["results"]
    assert (rows, len(page["results"])) == (whole, 66)


def test_csv_matches_json_and_holds_no_formula(api):
    publish(record("=HYPERLINK(1) Bitcoin crashes"))
    (document,) = csv.DictReader(io.StringIO(api.call("GET", "documents", format="csv").text))
    assert (document["text"][:3], document["published_at"]) == ("'=H", "2024-03-05T10:00:00Z")
    rows = list(csv.DictReader(io.StringIO(api.call("GET", "sentiment", **YEAR, format="csv").text)))
    assert float(rows[64]["mean"]) == api.results("sentiment", **YEAR)[64]["mean"] < 0


def test_etags_and_compression(api, history):
    plain = api.call("GET", "sentiment", **YEAR)
    packed = api.call("GET", "sentiment", headers={"Accept-Encoding": "br, gzip"}, **YEAR)
    assert orjson.loads(gzip.decompress(packed.content)) == plain.json()
    for accepted, encoding in (("GZIP;q=0.5, br", "gzip"), ("gzip; q=0.0", None), ("br", None)):
        reply = api.call("GET", "sentiment", headers={"Accept-Encoding": accepted}, **YEAR)
        assert reply.get("Content-Encoding") == encoding
    again = {"If-None-Match": plain["ETag"]}
    assert api.call("GET", "sentiment", headers=again, **YEAR).status_code == 304
    publish(record("Bitcoin is doomed"))
    assert api.call("GET", "sentiment", headers=again, **YEAR).status_code == 200


def test_cors_is_off_until_an_origin_is_allowed(api, settings):
    origin = {"Origin": "https://app.test"}
    assert "Access-Control-Allow-Origin" not in api.call("GET", "coins", headers=origin)
    settings.CORS_ALLOWED_ORIGINS = ["https://app.test"]
    assert api.call("GET", "coins", headers=origin)["Access-Control-Allow-Origin"] == "https://app.test"


@pytest.mark.parametrize("few", [2000, 5, 1])
@pytest.mark.parametrize(
    "filters", [{}, {"q": "BITCOIN"}, {"q": "bitcoin", "source": "tests"}, {"coins": "BTC,ETH"}, {"source": "tests"}]
)
def test_documents_page_newest_first_without_loss(api, history, monkeypatch, filters, few):
    monkeypatch.setattr(search, "_FEW", few)
    page = api.get("documents", limit=25, **filters)
    rows = page["results"]
    while page["next"]:
        page = api.get(page["next"])
        rows += page["results"]
    places = [(row["published_at"], row["id"]) for row in rows]
    assert places == sorted(set(places), reverse=True)
    assert len(places) == 60


@pytest.mark.parametrize(
    ("q", "found"), [("pull rug", 2), ('"rug pull"', 1), ("🚀", 1), ("rug OR 🚀", 3), ("'; --", 0), ('"', 0)]
)
def test_search_takes_words_phrases_and_emoji_as_text(api, q, found):
    publish(record("Another rug pull"), record("Pull the rug"), record("To the moon 🚀"))
    assert len(api.results("documents", q=q)) == found


def test_withheld_text_is_neither_shown_nor_searchable(api):
    publish(record("Bitcoin soars"))
    Source.objects.update(share_text=False)
    assert [(row["text"], row["label"]) for row in api.results("documents")] == [(None, "positive")]
    assert api.results("documents", q="soars") == []


@pytest.mark.parametrize(
    "path", ["sentiment?coins=BTC&from=2024-01-01&to=2025-01-01", "documents?coins=BTC", "sources"]
)
def test_query_counts_do_not_grow_with_rows(api, path, django_assert_num_queries, django_assert_max_num_queries):
    publish(record("Bitcoin soars"))
    with django_assert_max_num_queries(13) as one:
        api.get(path)
    count, read = len(one), " ".join(query["sql"] for query in one)
    assert not path.startswith("sentiment") or not re.search("documents_document|sentiment_mention", read)
    publish(*(record(f"Bitcoin {filler(n)}", f"2024-04-{n:02}") for n in range(1, 30)), source="more")
    with django_assert_num_queries(count):
        api.get(path)


def test_graphql_gives_the_series_fields_named_in_fragments_and_aliases(api):
    publish(record("Bitcoin soars", "2024-03-05T09:00"))
    day = 'sentiment(from: "2024-03-05", to: "2024-03-06")'
    query = f"""{{ coin(symbol: "BTC") {{ a: {day} {{ ...Counts }} b: {day} {{ ... on Sentiment {{ who: scorer }} }}
        b: {day} {{ lexiconVersion }} }} }} fragment Counts on Sentiment {{ rawVolume __typename }}"""
    (row,) = api.results("sentiment", coins="BTC", from_="2024-03-05", to="2024-03-06")
    assert api.graphql(query)["coin"] == {
        "a": [{"rawVolume": 1, "__typename": "Sentiment"}],
        "b": [{"who": row["scorer"], "lexiconVersion": row["lexicon_version"]}],
    }
