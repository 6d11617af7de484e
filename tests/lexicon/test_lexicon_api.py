import pytest

from apps.core import clock
from apps.lexicon import versions
from apps.lexicon.changes import MAX_CHANGES
from apps.lexicon.models import LexiconVersion
from apps.markets.models import Coin
from apps.sentiment.writing import publishing
from tests.support.documents import filler, publish, record

DAY = {"coins": "BTC", "from_": "2024-03-05", "to": "2024-03-06"}


def edit(api, *changes, **rest):
    return api.post("lexicon/versions", {"changes": [{"term": t, "valence": v} for t, v in changes], **rest})


def overrides(api, **query):
    return {row["term"]: row["valence"] for row in api.results("lexicon", origin="override", **query)}


def test_a_term_without_spaces_is_kept_as_written_and_rescores_the_texts_that_hold_it(api):
    publish(record("比特币今天遇到紫色海象了"))
    before = api.results("documents")[0]["score"]
    edit(api, ("紫色海象", -4))
    publishing.catch_up()
    assert overrides(api) == {"紫色海象": -4}
    assert api.results("documents")[0]["score"] < min(before - 0.5, 0)


def test_an_edit_makes_a_version_that_rescores_only_what_it_touches(api, travel):
    publish(record(f"Bitcoin has a PURPLE WALRUS {filler(1)}"), record(f"Bitcoin {filler(2)}"))
    before, then = api.results("sentiment", **DAY), clock.now().isoformat()
    travel(minutes=1)

    made = edit(api, ("Purple  Walrus", -3), reason="New slang")
    assert (made["version"], made["created"], made["status"]) == (2, True, "waiting")
    assert (made["author"], made["reason"], made["summary"]) == ("key a admin key", "New slang", "purple walrus -3")
    assert api.get("lexicon")["results"][0] == {
        **{"term": "purple walrus", "valence": -3, "coin": None, "kind": None, "origin": "override", "base": None}
    }
    publishing.catch_up()
    done = api.get("lexicon/versions/2")
    assert (done["status"], done["rescored"], done["to_rescore"]) == ("done", 1, 1)
    assert api.results("sentiment", **DAY, as_of=done["visible_at"])[0]["mean"] < before[0]["mean"] - 0.1
    assert api.results("sentiment", **DAY, as_of=then) == before


def test_null_removes_an_override_and_repeating_changes_nothing(api):
    shipped = api.results("lexicon", q="BULLISH")[0]
    assert (shipped["term"], shipped["origin"]) == ("bullish", "crypto")
    edit(api, ("bullish", 0))
    assert api.results("lexicon", q="bullish")[0] == shipped | {"valence": 0, "origin": "override"}
    again = edit(api, ("bullish", 0))
    assert (again["version"], again["created"]) == (2, False)
    assert edit(api, ("bullish", None))["version"] == 3
    assert api.results("lexicon", q="bullish")[0] == shipped
    assert overrides(api, version=2) == {"bullish": 0}


def test_an_override_stays_removable_once_its_coin_is_retired(api):
    change = {"term": "halving", "valence": 2, "coin": "ltc"}
    api.post("lexicon/versions", {"changes": [change]})
    Coin.objects.filter(symbol="LTC").update(active=False)
    api.post("lexicon/versions", {"changes": [change | {"valence": None}]})
    assert overrides(api) == {}


def test_pages_hold_every_term_of_one_version_once(api):
    first = api.get("lexicon", limit=6000)
    edit(api, ("purple walrus", 1))
    second = api.get(first["next"])
    names = [row["term"] for row in first["results"] + second["results"]]
    assert len(set(names)) == len(names) == first["count"] > 7000
    assert (second["version"], second["next"]) == (1, None)


def test_versions_are_listed_compared_and_rolled_back(api):
    edit(api, ("alpha leak", 1), ("beta leak", 2))
    edit(api, ("alpha leak", -1), ("beta leak", None), ("gamma leak", 3))
    changes = api.results("lexicon/versions/3/changes")
    assert [(row["term"], row["before"], row["after"]) for row in changes] == [
        ("alpha leak", 1, -1),
        ("beta leak", 2, None),
        ("gamma leak", None, 3),
    ]
    assert [row["term"] for row in api.results("lexicon/versions/3/changes", since=1)] == ["alpha leak", "gamma leak"]
    assert len(api.post("lexicon/versions/2/rollback", {}, preview="true")["changes"]) == 3
    assert api.call("POST", "lexicon/versions/2/rollback", {"base_version": 2}).status_code == 409

    made = api.post("lexicon/versions/2/rollback", {"reason": "Oops", "base_version": 3})
    assert (made["version"], made["restores"], made["changed"]) == (4, 2, 3)
    assert overrides(api) == {"alpha leak": 1, "beta leak": 2}
    page = api.get("lexicon/versions", limit=3)
    assert [row["version"] for row in page["results"] + api.results(page["next"])] == [4, 3, 2, 1]


def test_versions_published_together_are_all_done(api):
    publish(record("Bitcoin alpha leak"))
    edit(api, ("alpha leak", 1))
    edit(api, ("alpha leak", 2))
    publishing.catch_up()
    third, second, first = api.results("lexicon/versions")
    assert third["status"] == second["status"] == "done"
    assert third["visible_at"] == second["visible_at"] > first["visible_at"]


def test_base_version_guards_only_the_terms_changed_since(api):
    edit(api, ("alpha leak", 1))
    assert edit(api, ("beta leak", 2), base_version=1)["version"] == 3
    body = {"changes": [{"term": "alpha leak", "valence": -1}], "base_version": 1}
    refused = api.call("POST", "lexicon/versions", body)
    assert (refused.status_code, "alpha leak +1" in refused.json()["detail"]) == (409, True)
    assert overrides(api) == {"alpha leak": 1, "beta leak": 2}


@pytest.mark.parametrize(
    ("change", "field", "hint"),
    [
        ({"term": "moon", "valence": 4.1}, "valence", "4"),
        ({"term": "moon", "valence": "nan"}, "valence", ""),
        ({"term": "moon", "valence": True}, "valence", "number"),
        ({"term": "moon"}, "valence", "required"),
        ({"term": "?!", "valence": 1}, "term", "no word"),
        ({"term": "x" * 101, "valence": 1}, "term", "100"),
        ({"term": "a b c d e f g h i", "valence": 1}, "term", "8 words"),
        ({"term": "https://scam.example/a", "valence": -4}, "term", "link"),
        ({"term": "-50%", "valence": -3}, "term", "'50'"),
        ({"term": "pump. dump", "valence": -3}, "term", "sentence"),
        ({"term": "FINE", "valence": 2}, "term", "another valence"),
        ({"term": "moon", "valence": 1, "coin": "NOPE"}, "coin", "Unknown coin"),
        ({"term": "moon", "valence": 1, "kind": "tv"}, "kind", "reddit"),
        ({"term": "moon", "valence": 1, "coins": "BTC"}, "coins", "Unknown"),
    ],
)
def test_a_bad_change_is_named_and_nothing_is_stored(api, change, field, hint):
    response = api.call("POST", "lexicon/versions", {"changes": [{"term": "fine", "valence": 1}, change]})
    (error,) = response.json()["errors"]
    assert (response.status_code, error["field"]) == (400, f"changes[1].{field}")
    assert hint in error["message"]
    assert LexiconVersion.objects.count() == 1


def test_limits_and_missing_versions(api, monkeypatch):
    for changes in ([], [{}] * (MAX_CHANGES + 1)):
        assert api.call("POST", "lexicon/versions", {"changes": changes}).json()["errors"][0]["field"] == "changes"
    monkeypatch.setattr(versions, "MAX_OVERRIDES", 1)
    edit(api, ("alpha leak", 1))
    assert api.call("POST", "lexicon/versions", {"changes": [{"term": "more", "valence": 1}]}).status_code == 400
    for number in (0, 3, 10**30):
        assert api.call("GET", f"lexicon/versions/{number}").status_code == 404
        assert api.call("GET", f"lexicon/versions/{number}/changes").status_code == 404
        assert api.call("POST", f"lexicon/versions/{number}/rollback", {}).status_code == 404


def test_only_admin_keys_write_or_preview(make_api):
    writer, body = make_api("write"), {"changes": [{"term": "moon", "valence": 1}]}
    assert writer.call("POST", "lexicon/versions", body).status_code == 403
    assert writer.call("POST", "lexicon/versions", body, preview="true").status_code == 403
    assert writer.call("POST", "lexicon/versions/1/rollback", {}).status_code == 403
    for query in (
        'mutation { publishLexicon(changes: [{term: "moon", valence: 1}]) { version } }',
        "mutation { rollBackLexicon(version: 1) { version } }",
        '{ previewLexicon(changes: [{term: "moon", valence: 1}]) { sampled } }',
        "{ previewLexiconRollback(version: 1) { sampled } }",
    ):
        assert "admin" in writer.call("POST", "/graphql", {"query": query}).content.decode()
    assert make_api("read").get("lexicon")["version"] == 1


def test_graphql_refuses_a_change_that_leaves_out_its_valence(api):
    edit(api, ("moon", 1))
    query = 'mutation { publishLexicon(changes: [{term: "moon"}]) { version } }'
    assert "valence" in api.call("POST", "/graphql", {"query": query}).json()["errors"][0]["message"]
    assert overrides(api) == {"moon": 1}


def test_graphql_agrees_with_rest(api):
    publish(record(f"Bitcoin has a purple walrus {filler(1)}"))
    changes = [{"term": "purple walrus", "valence": -3, "coin": "BTC"}]
    rest = api.post("lexicon/versions", {"changes": changes}, preview="true")
    shown = api.graphql(
        """query($changes: [LexiconChange!]!) { previewLexicon(changes: $changes) {
        changes { term coin kind before after base } documents_matched: documentsMatched
        documents_affected: documentsAffected labels_flipped: labelsFlipped sampled documents_read: documentsRead
        flips { before after documents } coins { coin documents } coin series { start end before after }
        examples { id published_at: publishedAt source excerpt { text start end } coin score_before: scoreBefore
          score_after: scoreAfter label_before: labelBefore label_after: labelAfter } } }""",
        changes=changes,
    )
    assert shown["previewLexicon"] == rest
    assert (rest["documents_affected"], LexiconVersion.objects.count()) == (1, 1)

    api.graphql("mutation($c: [LexiconChange!]!) { publishLexicon(changes: $c) { version } }", c=changes)
    data = api.graphql(
        """{ lexicon(q: "purple") { version count results { term valence coin kind origin base } }
        lexiconVersions { version author reason created_at: createdAt changed summary restores status rescored
          to_rescore: toRescore visible_at: visibleAt }
        lexiconVersion(version: 2) { summary } lexiconChanges(version: 2) { term coin kind before after base } }"""
    )
    assert data["lexicon"] | {"next": None} == api.get("lexicon", q="purple")
    assert data["lexiconVersions"] == api.results("lexicon/versions")
    assert data["lexiconVersion"] == {"summary": "purple walrus (BTC) -3"}
    assert data["lexiconChanges"] == api.results("lexicon/versions/2/changes") == rest["changes"]
    undone = api.graphql("mutation { rollBackLexicon(version: 1) { version restores created } }")
    assert undone["rollBackLexicon"] == {"version": 3, "restores": 1, "created": True}
