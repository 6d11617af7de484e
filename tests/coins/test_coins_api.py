import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from apps.api import costs
from apps.api.graphql.schema import schema
from apps.documents.models import Document
from apps.imports.documents import import_documents
from apps.lexicon.changes import Change, clean_all
from apps.markets.coins import coin_ids
from tests.support.documents import filler, publish, record

DAY = {"from_": "2024-03-05", "to": "2024-03-06"}


def named(api, text, **options):
    return [coin["symbol"] for coin in api.post("score", {"texts": [text], **options})["results"][0]["coins"]]


def problem(api, method, path, body=None, **query):
    response = api.call(method, path, body, **query)
    (error,) = response.json()["errors"]
    return response.status_code, error["field"], error["message"]


def test_every_coin_unless_a_page_is_asked_for(api, all_coins):
    whole = api.get("coins")
    assert (len(whole["results"]) > 1000, whole["next"]) == (True, None)
    first = api.get("coins", sort="rank", limit=2)
    pages = first["results"] + api.results(first["next"])
    assert [(row["symbol"], row["rank"]) for row in pages] == [("BTC", 1), ("ETH", 2), ("USDT", 3), ("XRP", 4)]
    found = api.graphql("{ coins(sort: RANK, limit: 2, offset: 2) { symbol rank } }")["coins"]
    assert found == [{"symbol": "USDT", "rank": 3}, {"symbol": "XRP", "rank": 4}]
    symbols = [row["symbol"] for row in whole["results"]]
    assert [row["symbol"] for row in api.results("coins", coins=",".join(symbols))] == symbols


def test_an_added_coin_is_found_in_stored_documents(api):
    publish(record(f"Zorbex soars {filler(1)}"), record(f"Zorbex Airlines is late {filler(2)}"))
    coin = api.post("coins", {"symbol": "$zrb", "name": "Zorbex", "not_phrases": ["Zorbex Airlines"], "rank": 7})
    assert (coin["symbol"], coin["rank"], coin["active"]) == ("ZRB", 7, True)
    publish()
    assert [row["volume"] for row in api.results("sentiment", coins="ZRB", **DAY)] == [1]

    assert api.call("PATCH", "coins/zrb", {"not_phrases": []}).json()["not_phrases"] == []
    publish()
    assert [row["volume"] for row in api.results("sentiment", coins="ZRB", **DAY)] == [2]


def test_a_renamed_coin_keeps_its_series_and_symbol(api):
    publish(record(f"$XMR soars {filler(1)}"), record(f"$MNRO soars {filler(2)}"))
    api.call("PATCH", "coins/XMR", {"tickers": ["mnro"]})
    publish()
    assert [(row["coin"], row["volume"]) for row in api.results("sentiment", coins="mnro,XMR", **DAY)] == [("XMR", 2)]
    assert api.graphql('{ coin(symbol: "GRAM") { symbol tickers } }')["coin"] == {"symbol": "TON", "tickers": ["GRAM"]}
    assert list(coin_ids(["A", "gram"])) == ["EOS", "TON"]


def test_a_coin_is_switched_off_and_on_through_graphql(api):
    change = 'mutation ($on: Boolean) { changeCoin(symbol: "XMR", options: {active: $on}) { active aliases } }'
    assert api.graphql(change, on=False)["changeCoin"]["active"] is False
    assert named(api, "Monero soars") == []
    assert "门罗币" in api.graphql(change, on=True)["changeCoin"]["aliases"]
    api.graphql('mutation { addCoin(symbol: "ZRB", name: "Zorbex", options: {aliases: ["Zorbcash"]}) { symbol } }')
    assert named(api, "Monero and Zorbcash soar") == ["XMR", "ZRB"]


@pytest.mark.parametrize(
    ("method", "path", "body", "expected"),
    [
        ("POST", "coins", {"symbol": "btc", "name": "Other"}, (409, "symbol", "already Bitcoin")),
        ("POST", "coins", {"symbol": "GRAM", "name": "Gram"}, (409, "symbol", "already Toncoin (TON)")),
        ("POST", "coins", {"symbol": "market", "name": "All"}, (400, "symbol", "market-wide")),
        ("POST", "coins", {"symbol": "A B", "name": "Two"}, (400, "symbol", "letters and digits")),
        ("POST", "coins", {"symbol": "ZRB", "name": "?!"}, (400, "name", "could be found")),
        ("PATCH", "coins/BTC", {"name": "Other", "tickers": ["ETH"]}, (409, "tickers", "already Ethereum")),
        ("PATCH", "coins/BTC", {"not_phrases": ["bitcoin"]}, (400, "not_phrases", "own names")),
        ("PATCH", "coins/BTC", {"symbol": "XBT"}, (400, "symbol", "Unknown")),
        ("PATCH", "coins/bitcoin", {}, (404, "symbol", "did you mean BTC")),
    ],
)
def test_a_bad_change_is_refused_whole(api, method, path, body, expected):
    before = api.results("coins")
    status, field, message = problem(api, method, path, body)
    assert (status, field, expected[2] in message) == (*expected[:2], True), message
    assert api.results("coins") == before


def test_the_error_lists_every_unknown_coin_with_the_nearest(api):
    assert problem(api, "GET", "sentiment", coins="bitcoin,ETH,etherum,SOL-USD,qqqqq") == (
        400,
        "coins",
        "Unknown coins 'BITCOIN' (did you mean BTC?), 'ETHERUM' (did you mean ETH?), 'SOL-USD' (did you mean SOL?), "
        "'QQQQQ'. Admins can add coins.",
    )


def test_context_decides_whether_a_post_needs_to_be_about_crypto(api):
    text = "Tron is back"
    assert (named(api, text), named(api, text, context="general")) == (["TRX"], [])
    found = api.graphql('{ score(texts: ["Tron is back", "bitcoin is back"], context: GENERAL) { coins { symbol } } }')
    assert found["score"] == [{"coins": []}, {"coins": [{"symbol": "BTC"}]}]


def test_the_default_ranges_of_every_coin_are_one_reply(api, all_coins):
    assert api.get("prices", interval="1h")["next"] is None
    assert len(api.graphql("{ coins { symbol forecast { pUp } } }")["coins"]) > 1000


def batched_fields():
    for name, field in schema._schema.get_type("Coin").fields.items():
        if (field.extensions["strawberry-definition"].metadata or {}).get("cost") == costs.READ:
            yield f'{name}(slug: "security")' if "slug" in field.args else name


@pytest.mark.parametrize("field", list(batched_fields()))
def test_a_field_priced_once_for_all_coins_is_read_once(api, field):
    publish(record(f"Bitcoin and Solana hack {filler(1)}"))

    def queries(limit):
        with CaptureQueriesContext(connection) as captured:
            api.graphql(f"{{ coins(limit: {limit}) {{ {field} {{ __typename }} }} }}")
        return len(captured)

    queries(1)
    assert queries(30) <= queries(2) + 2  # A key's usage is saved now and then.


def test_a_posted_document_and_a_lexicon_change_take_a_coins_other_ticker(api):
    row = {"published_at": "2024-03-05T10:00:00Z", "text": "Going well", "coin": "gram"}
    assert api.post("documents", {"source": "notes", "documents": [row]})["errors"] == []
    assert Document.objects.get().implied_coin == "TON"
    assert [change.coin for change in clean_all([Change("zorbing", 2, "$gram", None)])] == ["TON"]


def test_a_files_column_of_coins_takes_tickers_and_names(db, tmp_path):
    rows = "".join(f"2024-03-05,Going well {n},{coin}\n" for n, coin in enumerate(["GRAM", "Bitcoin", "Zorbex", ""]))
    (path := tmp_path / "posts.csv").write_text(f"date,text,coin\n{rows}")
    report = import_documents([path], coin="A")
    assert [one.implied_coin for one in Document.objects.order_by("text")] == ["TON", "BTC", "ZORBEX", "EOS"]
    assert "such as 'ZORBEX'" in report.notes[0]
