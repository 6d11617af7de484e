import re

import pytest
from graphql import get_introspection_query, parse

from apps.api import costs
from apps.api.graphql import pricing
from apps.api.graphql.schema import schema

RESOLVER = costs.READ


def price(query, **variables):
    document = parse(query)
    return pricing.Pricer(schema._schema, document).operation(document.definitions[0], variables)


def error(api, query, **variables):
    reply = api.post("/graphql", {"query": query, "variables": variables})
    assert reply["data"] is None
    return reply["errors"][0]["message"]


def test_cost_follows_ranges_fragments_variables_and_defaults(db):
    query = """query ($to: String) { coins(symbols: ["BTC", "ETH"]) { ...series } }
        fragment series on Coin { sentiment(from: "2024-01-01", to: $to) { ... on Sentiment { mean volume } } }"""
    assert price(query, to="2024-01-11").cost == 2 * RESOLVER + 2 * (costs.BATCHED + 10 * 2)
    assert price("{ documents { results { title } } }").cost == RESOLVER + 50


def test_cost_just_under_and_over(api, monkeypatch):
    query = '{ coin(symbol: "BTC") { sentiment(from: "2024-01-01", to: "2024-01-%d") { mean } } }'
    monkeypatch.setattr(pricing, "MAX_COST", 2 * RESOLVER + costs.BATCHED + 10)
    assert len(api.graphql(query % 11)["coin"]["sentiment"]) == 10
    assert error(api, query % 12) == "The query's cost is 4,021; the limit is 4,020."


def test_aliases_just_under_and_over(api):
    def query(count):
        return '{ coin(symbol: "BTC") { ' + " ".join(f"a{n}: name" for n in range(count)) + " } }"

    assert len(api.graphql(query(pricing.MAX_ALIASES))["coin"]) == pricing.MAX_ALIASES
    assert "aliases" in error(api, query(pricing.MAX_ALIASES + 1))


def test_depth_just_under_and_over(api):
    def query(depth):
        return '{ __type(name: "Coin") { ' + "ofType { " * (depth - 2) + "name" + " }" * depth

    assert api.graphql(query(20))["__type"] == {"ofType": None}
    assert "depth" in error(api, query(21))
    assert "depth is 9" in error(api, "{ a " * 9 + "}" * 9)


@pytest.mark.parametrize(
    "query",
    [
        "{ " + "usage { day } " * 300 + "}",
        "{ ...f0 } "
        + " ".join(f"fragment f{n} on Query {{ ...f{n + 1} ...f{n + 1} }}" for n in range(60))
        + " fragment f60 on Query { __typename }",
        "{ ...f } fragment f on Query { ...f }",
        "{ a " * 1500 + "}" * 1500,
        '{ coins { sentiment(interval: HOUR, from: "2010-01-01") { mean } } }',
    ],
    ids=["repeats", "fragments", "cycle", "nesting", "range"],
)
def test_oversized_queries_are_refused(api, query):
    assert re.search("limit|itself|too deeply", error(api, query))


def test_tools_can_read_the_schema(api):
    assert api.graphql(get_introspection_query())["__schema"]["queryType"]["name"] == "Query"


def test_a_refusal_names_its_field(api):
    (shown,) = api.post("/graphql", {"query": '{ coin(symbol: "NOPE") { name } }'})["errors"]
    assert shown["extensions"] == {"status": 400, "field": "symbol"}


def test_get_cannot_change_anything(api):
    assert api.call("GET", "/graphql", query="mutation { deleteDocument(id: 1) }").status_code == 400
    assert api.get("/graphql", query="{ __typename }") == {"data": {"__typename": "Query"}}


def test_one_keys_usage_is_not_cached_for_another(make_api):
    first, second = make_api(), make_api()
    first.get("coins")
    assert [api.graphql("{ usage { requests } }")["usage"][0]["requests"] for api in (first, second)] == [2, 1]
