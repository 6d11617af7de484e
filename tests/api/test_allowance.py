import pytest

from apps.api import allowance
from apps.core import counters
from apps.sentiment.reading.texts import score_texts

LONG = {"texts": ["Bitcoin soars. " * 10_000] * 2, "explain": True}
SCORE = "query ($texts: [String!]!) { score(texts: $texts, explain: true) { score } }"


@pytest.fixture
def no_scoring(monkeypatch):
    for interface in ("rest", "graphql"):
        monkeypatch.setattr(f"apps.api.{interface}.sentiment.score_texts", lambda **_: [])


def test_rest_and_graphql_draw_on_one_allowance(make_api, no_scoring):
    api = make_api(rate_limit=80)
    graphql = {"query": SCORE, "variables": {"texts": LONG["texts"]}}
    rest, other = api.call("POST", "score", LONG), api.call("POST", "/graphql", graphql)
    assert int(other["Work-Cost"]) == pytest.approx(int(rest["Work-Cost"]), rel=0.01)
    assert int(other["Work-Remaining"]) == 2_000_000 - int(rest["Work-Cost"]) - int(other["Work-Cost"])
    for refused in (api.call("POST", "score", LONG), api.call("POST", "/graphql", graphql)):
        assert refused.status_code == 429
        assert 0 < int(refused["Retry-After"]) <= 60
    assert api.call("GET", "sentiment", coins="BTC").status_code == 200
    assert make_api(rate_limit=80).call("POST", "score", LONG).status_code == 200
    counters.forget()  # As the end of the minute does
    assert api.call("POST", "score", LONG).status_code == 200


def test_work_past_the_whole_allowance_is_refused_with_its_cost(make_api, no_scoring):
    reply = make_api(rate_limit=80).call("POST", "score", LONG | {"scorer": "rntn"})
    assert (reply.status_code, "2,000,000 a minute" in reply.json()["detail"]) == (413, True)
    assert make_api().call("POST", "score", LONG | {"scorer": "rntn"}).status_code == 200


def test_a_series_costs_by_its_rows(make_api):
    api = make_api(rate_limit=80)
    month, year = (api.call("GET", "sentiment", coins="BTC", from_=start) for start in ("-30d", "-365d"))
    assert int(year["Work-Cost"]) - 2_000 == pytest.approx(12 * (int(month["Work-Cost"]) - 2_000), rel=0.05)


def test_scoring_stops_when_its_client_has_left(db):
    visit, parts = allowance.Visit(), []

    def between():
        parts.append(1)
        visit.abandoned.set()
        visit.check_wanted()

    with pytest.raises(allowance.Abandoned):
        score_texts(["Bitcoin soars. " * 4_000] * 10, between=between)
    assert parts == [1]
