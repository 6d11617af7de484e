from datetime import timedelta

import pytest

from apps.core import clock
from apps.documents import erasure
from apps.documents.models import Document, Source
from apps.lexicon import versions
from apps.lexicon.changes import Change, Key
from apps.lexicon_editor import sampled_scores, suggestions
from apps.lexicon_editor.occurrences import occurrences
from apps.lexicon_editor.preview import preview, preview_changes
from apps.lexicon_editor.trial import try_sentence
from apps.sentiment.models import Mention
from apps.sentiment.reading.series import sentiment_rows
from apps.sentiment.writing import publishing
from tests.support.documents import filler, publish, record

pytestmark = pytest.mark.django_db
START = clock.parse_time("2024-03-01T10:00", field="test")


def spread(texts, days=10, seed=0):
    # No two share a time, so that their ids, and with those any sample, are in the same order on every run.
    times = (START + timedelta(days=n % days, seconds=n) for n in range(len(texts)))
    return [record(f"{text} {filler(seed + n)}", at) for n, (text, at) in enumerate(zip(texts, times, strict=True))]


def stored():
    return {(one.document_id, one.coin): (one.score, one.label) for one in Mention.objects.all()}


def means(effect):
    low, high = (clock.epoch(at) for at in (effect["series"][0]["start"], effect["series"][-1]["end"]))
    return [row["mean"] for row in sentiment_rows(coins=[effect["coin"]], starts=range(low, high, clock.DAY))]


@pytest.mark.parametrize(
    "changes",
    [
        [Change("purple walrus", -3)],
        [Change("purple walrus", 2, coin="ETH")],
        [Change("purple walrus", 2, kind="reddit"), Change("soars", 0)],
    ],
)
def test_the_preview_is_what_publishing_then_does(changes):
    texts = ["Bitcoin soars on a purple walrus", "Ethereum is no purple walrus", "The walrus is purple, says Bitcoin"]
    texts += ["Bitcoin slumps while Ethereum has a PURPLE WALRUS", "Bitcoin soars", "Bitcoin", "A purple walrus"]
    publish(*spread(texts * 3))
    publish(*spread(texts, seed=100), *spread(texts[:1], seed=100)[:1], source="posts", kind="reddit")
    effect, old = preview_changes(changes), stored()
    assert [point["before"] for point in effect["series"]] == pytest.approx(means(effect), abs=2e-6)

    versions.publish_changes(changes, author="test")
    publishing.catch_up()
    new = stored()
    assert effect["documents_affected"] == len({key[0] for key in old if old[key] != new[key]}) > 0
    assert effect["labels_flipped"] == len({key[0] for key in old if old[key][1] != new[key][1]}) > 0
    assert [point["after"] for point in effect["series"]] == pytest.approx(means(effect), abs=2e-6)
    assert not effect["sampled"]
    assert preview({}, versions.state_of()) == effect


def test_a_preview_leaves_out_an_edit_that_is_still_being_rescored():
    publish(*spread(["Bitcoin has a purple walrus and a green otter"]))
    versions.publish_changes([Change("green otter", 3)], author="test")
    early = preview_changes([Change("purple walrus", -1)])
    publishing.catch_up()
    assert early == preview_changes([Change("purple walrus", -1)])


@pytest.mark.parametrize("limit", ["_MOST_CANDIDATES", "_MOST_LOOKUPS", None])
def test_a_sample_says_so_and_estimates_the_whole(monkeypatch, settings, limit):
    settings.SCORER = "lexicon"  # Its scores ignore the filler, so the error is the sample's alone.
    publish(*spread(["Bitcoin has a purple walrus", "Bitcoin's walrus is purple", "Bitcoin"] * 100))
    changes = [Change("purple walrus", -3)]
    exact = preview_changes(changes)
    monkeypatch.setattr(sampled_scores, "SECONDS", 0)
    monkeypatch.setattr(sampled_scores, "AT_ONCE", 40)
    if limit:
        monkeypatch.setattr(sampled_scores, limit, 0)
    guess = preview_changes(changes)
    assert (exact["documents_matched"], guess["sampled"], guess["documents_read"]) == (100, True, 40)
    assert guess["documents_affected"] == pytest.approx(exact["documents_affected"], rel=0.3)
    assert guess["series"][-1]["after"] == pytest.approx(exact["series"][-1]["after"], abs=0.1)
    assert guess["series"][-1]["after"] < guess["series"][-1]["before"] - 0.05


def test_withheld_text_is_counted_but_never_shown_and_erased_text_is_gone(settings):
    settings.SCORER = "lexicon"
    publish(*spread(["Terrible awful scam by a snarfy walrus"] * 8), source="private")
    publish(*spread(["Terrible awful scam by a glorked walrus"] * 8, seed=50), source="erased")
    publish(*spread(["A public walrus"], seed=70), *spread(["Bitcoin"] * 60, seed=80))
    assert {"snarfy", "glorked"} <= {word for one in suggestions.suggest({}).found for word in one.term.split()}
    Source.objects.filter(name="private").update(share_text=False)
    erasure.erase(Document.objects.filter(source__name="erased"))

    effect = preview_changes([Change("walrus", 4)])
    usage, phrase = (occurrences(term, examples=20, checked=100) for term in ("walrus", "snarfy walrus"))
    assert (effect["documents_matched"], usage.documents, phrase.documents) == (9, 9, 8)
    assert (len(effect["examples"]), len(usage.examples), phrase.examples) == (1, 1, [])
    shown = str([effect, usage, suggestions.suggest({})])
    assert ("public" in shown, "snarfy" in shown, "glorked" in shown) == (True, False, False)


def test_a_phrase_is_counted_only_where_its_words_are_in_order():
    publish(*spread(["A purple walrus", "The walrus is purple", "It is purple. Walrus is not"] * 10))
    assert occurrences("purple walrus", examples=1, checked=30)[:2] == (10, "")
    assert occurrences("purple walrus", examples=1, checked=20).qualifier == "about"
    assert occurrences("walrus purple", examples=1, checked=15)[:2] == (6, "under")
    assert occurrences("green otter", examples=1, checked=15) == (0, "", [])


def test_an_excerpt_marks_the_term_as_written():
    publish(record("Filler words here. " * 20 + "It’s a #Purple  WALRUS 🚀 &amp; more. " + "And on it goes. " * 20))
    ((_, excerpt),) = occurrences("purple walrus", examples=1, checked=10).examples
    assert excerpt["text"][excerpt["start"] : excerpt["end"]] == "#Purple  WALRUS"
    assert len(excerpt["text"]) < 220


def test_new_slang_is_suggested_with_the_tone_of_its_documents(settings):
    settings.SCORER = "lexicon"
    texts = ["terrible awful crash, we got zorped", "wonderful great rally, so glimby", "the plonk is here"]
    texts += ["terrible awful fraud at the firm of Vexcorp"]
    publish(*spread(texts * 20))
    found = {one.term: one for one in suggestions.suggest({}).found}
    assert found["zorped"].valence < -1 < 1 < found["glimby"].valence
    assert found["zorped"].documents == 20
    assert not {"plonk", "vexcorp", "terrible"} & found.keys()

    suggestions.dismiss("glimby")
    assert not {"zorped", "glimby"} & {one.term for one in suggestions.suggest({Key("zorped"): -2}).found}
    assert suggestions.suggest({}, kind="reddit") == ([], 0)


def test_a_sentence_is_read_where_a_limited_override_applies():
    state, text = {Key("walrus", "ETH", "reddit"): -3.0}, "Look, a Walrus today"
    here = try_sentence(text, state, coin="ETH", kind="reddit")
    assert here.result["label"] == "negative"
    assert "".join(piece.text for piece in here.pieces) == text
    assert min(here.pieces, key=lambda piece: piece.weight).text == "Walrus"
    for elsewhere in ({"coin": "BTC", "kind": "reddit"}, {"coin": "ETH", "kind": "news"}):
        assert try_sentence(text, state, **elsewhere) == try_sentence(text, {}, **elsewhere)
