"""Rescoring beside live documents, editions, and failures that stay one."""

import pytest
from django.core.management import call_command

from apps.core import clock
from apps.documents import intake
from apps.documents.models import Source
from apps.lexicon.versions import Change, publish_changes
from apps.markets.models import Coin
from apps.operations.metrics import Metrics
from apps.sentiment import editions
from apps.sentiment.models import Batch, Mention, RescoreRequest, Revision, ScoredParcel, ScoringFailure
from apps.sentiment.storage import batches, changes, mentions, neighbours
from apps.sentiment.writing import audit, extraction, merging, publishing, rewriting, scoring
from ml.text import copies
from tests.sentiment.test_series import day
from tests.support.documents import filler, publish, record

pytestmark = pytest.mark.usefixtures("small_steps", "by_lexicon")


@pytest.fixture
def use(settings):
    def use(name):
        settings.EXTRA_SCORERS, settings.SCORER = {"mine": f"tests.sentiment.plug_ins.{name}"}, "mine"

    return use


def history(count=45):
    publish(*(record(f"Bitcoin zorblat {filler(n)}", f"2024-03-0{1 + n % 5}") for n in range(count)))


def arrive(*records):
    """As the scheduled jobs do it."""
    intake.store(Source.objects.get_or_create(name="live")[0], records)
    publishing.score_and_publish()
    batches.wait_until_visible()


def stop_before_the_end(monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(merging, "take_in_live_batches", lambda _: (_ for _ in ()).throw(KeyboardInterrupt))
        rewriting.rewrite()


def set_aside():
    (family,) = [one for one in Metrics().collect() if one.name == "cryptosent_set_aside"]
    return {sample.labels["what"]: sample.value for sample in family.samples}


def test_live_documents_pass_a_rescoring_which_then_appears_whole(api, monkeypatch):
    history()
    before, listed = day(api, "2024-03-01"), api.results("documents")
    publish_changes([Change("zorblat", -4)], author="tests")
    stop_before_the_end(monkeypatch)
    assert (day(api, "2024-03-01"), api.results("documents")) == (before, listed)
    arrive(record("Bitcoin is zorblat"))
    assert (day(api)["volume"], day(api)["negative"], day(api)["lexicon_version"]) == (10, 0, 1)
    publishing.publish()
    assert (day(api)["negative"], day(api)["lexicon_version"], audit.discrepancies()) == (10, 2, [])


def test_an_edit_that_touches_a_little_of_each_day_loads_few_days_at_once_and_keeps_their_indexes(api, monkeypatch):
    history()
    publish(*(record(f"Bitcoin quuxing {filler(100 + n)}", f"2024-03-0{1 + n}") for n in range(5)))
    days = neighbours.indexed_days(2**40)
    builders = neighbours.builders(days, 2**62)
    real, loaded = mentions.latest_of_days, []
    monkeypatch.setattr(mentions, "latest_of_days", lambda days, *rest: loaded.append(len(days)) or real(days, *rest))
    publish_changes([Change("quuxing", -4)], author="tests")
    publishing.publish()
    assert loaded == [1] * 5
    assert len(builders) == 5 and neighbours.builders(days, 2**62) == builders
    arrive(record(f"Bitcoin quuxing {filler(100)}", "2024-03-01T12:00"))
    found = day(api, "2024-03-01")
    assert (found["raw_volume"], found["volume"], found["negative"], audit.discrepancies()) == (11, 10, 1, [])


def test_a_rescoring_goes_on_where_it_was_killed(db, monkeypatch):
    history()
    real, read = extraction.score_or_set_aside, []

    def dies_once(ids, *arguments, **options):
        read.append(len(ids))
        if len(read) == 2:
            raise KeyboardInterrupt
        return real(ids, *arguments, **options)

    monkeypatch.setattr(extraction, "score_or_set_aside", dies_once)
    with pytest.raises(KeyboardInterrupt):
        call_command("rescore")
    call_command("rescore", "--resume")
    assert (read, Batch.objects.last().rescored) == ([20, 20, 20, 5], 45)


def test_an_abandoned_rescoring_leaves_nothing_and_does_not_come_back(api, admin_client, monkeypatch):
    history()
    stored = [set(model.objects.values_list()) for model in (Mention, Revision)]
    publish_changes([Change("zorblat", -4)], author="tests")
    stop_before_the_end(monkeypatch)
    chosen = {"action": "abandon", "_selected_action": batches.rewrite().pk}
    assert b"Abandoned" in admin_client.post("/admin/sentiment/batch/", chosen, follow=True).content
    publishing.catch_up()
    assert [set(model.objects.values_list()) for model in (Mention, Revision)] == stored
    assert not rewriting.is_due()
    call_command("rescore")
    assert day(api)["negative"] == 9


def test_a_text_that_makes_the_scorer_raise_is_set_aside(api, admin_client, use, settings):
    use("Touchy")
    publish(record("Bitcoin soars"), record("Bitcoin kaboom secret"), record("Bitcoin crashes"))
    assert (day(api)["raw_volume"], set_aside()["documents"], audit.discrepancies()) == (2, 1, [])
    page = admin_client.get("/admin/sentiment/scoringfailure/").content.decode()
    assert "RuntimeError in plug_ins.py" in page and "secret" not in page

    settings.EXTRA_SCORERS, settings.SCORER = {}, ""
    arrive(record("Bitcoin goes on without its scorer", "2024-03-06"))
    assert day(api, "2024-03-06")["raw_volume"] == 1
    publishing.publish()
    assert (day(api)["raw_volume"], day(api, vintage="first")["raw_volume"], set_aside()["documents"]) == (3, 3, 0)


def test_such_a_text_keeps_its_score_through_a_rescoring(api, use, settings):
    settings.SCORER = "vader"
    publish(record("Bitcoin is great, kaboom"), record("Bitcoin crashes"))
    before = api.results("documents", q="kaboom")
    use("Touchy")
    publishing.publish()
    assert api.results("documents", q="kaboom") == before != []
    assert (day(api)["scorer"], day(api)["volume"], ScoringFailure.objects.count()) == ("mine", 2, 1)


def test_a_scorer_that_never_works_sets_nothing_aside_and_stops_nothing(api, use):
    publish(record("Bitcoin soars"))
    use("Broken")
    with pytest.raises(RuntimeError, match="No weights"):
        rewriting.rewrite()
    arrive(record("Bitcoin crashes"))
    assert (day(api)["volume"], ScoringFailure.objects.count()) == (2, 0)


@pytest.mark.django_db(transaction=True)
def test_a_damaged_parcel_holds_up_no_other(api, admin_client):
    for text in ("Bitcoin soars", "Bitcoin crashes", "Bitcoin is flat"):
        intake.store(Source.objects.get_or_create(name="live")[0], [record(text)])
    scoring.score_pending()
    ScoredParcel.objects.filter(pk=ScoredParcel.objects.first().pk).update(mentions=b"damaged")
    publishing.publish()
    assert (day(api)["volume"], set_aside()["parcels"]) == (2, 1)
    assert b"ValueError" in admin_client.get("/admin/sentiment/scoredparcel/").content


def test_the_edition_follows_shipped_files_and_a_plug_ins_class(db, use, monkeypatch, tmp_path):
    def digest():
        editions.fingerprint.cache_clear()
        return editions.describe().digest

    monkeypatch.setattr(editions.scorers, "__file__", str(tmp_path / "scorers.py"))
    (tmp_path / "scorers.py").touch()
    seen = [digest()]
    for weights in (b"old", b"new"):
        (tmp_path / "weights.npz").write_bytes(weights)
        seen.append(digest())
    for name in ("Touchy", "Broken"):
        use(name)
        seen.append(digest())
    assert len(set(seen)) == 5 and digest() == seen[-1]
    editions.fingerprint.cache_clear()


def test_a_rescoring_renews_copy_signatures(api, monkeypatch):
    with monkeypatch.context() as patch:
        real = copies.signatures
        patch.setattr(copies, "signatures", lambda texts: real(texts)[[0] * len(texts)])
        publish(record(f"Bitcoin {filler(1)}"), record(f"Bitcoin {filler(2)}"))
    assert day(api)["volume"] == 1
    RescoreRequest.objects.create()
    publishing.publish()
    assert day(api)["volume"] == 2


def test_a_new_coin_is_pending_and_only_its_documents_are_read(api):
    history()
    publish(record("Zorbcoin soars to a record"))
    Coin.objects.create(symbol="ZORB", name="Zorbcoin")
    pending, moment = day(api, coins="ZORB"), clock.now().isoformat()
    assert (pending["status"], pending["volume"]) == ("pending", None)
    publishing.publish()
    assert (day(api, coins="ZORB")["volume"], day(api, "2024-03-01", coins="ZORB")["volume"]) == (1, 0)
    assert (day(api, coins="ZORB", as_of=moment), Batch.objects.last().rescored) == (pending, 1)
    assert [day(api, coins=coin, vintage="first")["dominance"] for coin in ("BTC", "ZORB")] == [0.9, 0.1]


def test_a_general_sources_posts_count_only_if_they_are_about_crypto(api):
    texts = [
        "DOGE just fired another 2,000 federal workers",
        "Bitcoin and Dogecoin rally as crypto traders buy the dip",
    ]
    publish(*map(record, texts))
    assert day(api, coins="MARKET")["raw_volume"] == 2
    Source.objects.filter(name="tests").update(context="general")
    publish(record("Lovely weather in the park today"))
    assert [row["text"] for row in api.results("documents")] == texts[1:]
    assert (day(api, coins="MARKET")["raw_volume"], day(api, coins="DOGE")["raw_volume"]) == (1, 1)
    assert audit.discrepancies() == []


def test_a_batch_stamped_by_a_fast_clock_does_not_freeze_the_series(api, travel):
    travel("2024-03-05T13:00")
    publish(record("Bitcoin soars"))
    travel("2024-03-05T12:00")
    arrive(record("Bitcoin crashes"))
    publishing.keep_publishing()
    travel(seconds=1)
    assert day(api)["volume"] == 2


def test_a_slow_clock_does_not_flatten_history(db, travel):
    for moment in ("2024-03-05T13:00", "2024-03-06T13:00"):
        travel(moment)
        publish(record("Bitcoin soars", moment))
    travel("2020-01-01")
    with pytest.raises(RuntimeError, match="clock"):
        publishing.keep_publishing()


def test_the_log_tells_live_documents_from_backfill_and_revisions(db, travel):
    travel("2024-03-05T11:00")
    publish(record("Bitcoin is zorblat"), record("Ethereum soars", "2023-01-01"))
    first = batches.visible_batch()
    publish_changes([Change("zorblat", -4)], author="tests")
    publishing.publish()

    def since(after):
        return [
            one.documents["what"].tolist()
            for one in changes.between(after, batches.visible_batch())
            if len(one.documents)
        ]

    assert since(0) == [[changes.BACKFILLED, changes.ARRIVED], [changes.REVISED]]
    assert since(first) == [[changes.REVISED]]
    changes.prune(first)
    assert (changes.reaches_back_to(0), changes.reaches_back_to(first), since(first)) == (
        False,
        True,
        [[changes.REVISED]],
    )
