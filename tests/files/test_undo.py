"""Taking back imports and sources, and what a `write` key cannot do to the operator's documents."""

import io

import pytest
from django.core.management import call_command
from hypothesis import given, settings
from hypothesis import strategies as st

from apps.core import clock
from apps.documents import erasure, imports, intake, search, withdrawals
from apps.documents.models import Document, Import, Source
from apps.imports import undoing
from apps.markets import candles, indicators
from apps.sentiment.writing import publishing
from tests.support.documents import publish, record

POSTS = "published_at,text\n2024-03-05 23:30,Bitcoin zorblat soars\n2024-03-06 10:00,Ethereum slumps\n"
REDDIT = "id,published_at,text\nt3_abc123,2024-03-05 23:30,Bitcoin zorblat soars\n"


def run(*arguments):
    out = io.StringIO()
    call_command(*map(str, arguments), stdout=out, stderr=io.StringIO())
    return out.getvalue()


def bring(*arguments):
    run(*arguments)
    return Import.objects.latest("pk").pk


def counted():
    return sorted((one.source.name, f"{one.published_at:%d %H:%M}", one.text) for one in Document.objects.all())


def closes(api, **query):
    return [row["close"] for row in api.results("prices", coins="SOL", from_="2023-06-01", to="2023-07-01", **query)]


def test_imports_are_listed_with_their_files_and_options(api, make_api, write):
    first = bring("import_documents", write(POSTS + "never,x\n", "a.csv"), "--timezone", "Asia/Tokyo")
    second = bring("import_prices", write("day,last\n2023-06-14,5\n", "b.csv"), "--coin", "SOL", "--map", "close=last")
    shown = [
        [row[name] for name in ("id", "file", "options", "added", "bad", "status")] for row in api.results("imports")
    ]
    assert shown == [
        [second, "b.csv", {"coin": "SOL", "map": {"close": "last"}}, 1, 0, "done"],
        [first, "a.csv", {"timezone": "Asia/Tokyo"}, 2, 1, "done"],
    ]
    assert [row["id"] for row in api.get(api.get("imports", limit=1)["next"])["results"]] == [first]
    assert api.graphql("{ imports { id } }")["imports"] == [{"id": second}, {"id": first}]
    assert "b.csv --coin SOL --map close=last" in run("imports")
    assert make_api("write").call("DELETE", f"imports/{first}").status_code == 403
    assert api.call("DELETE", f"imports/{second + 1}").status_code == 404


def test_undone_documents_are_gone_and_can_come_again(api, write):
    path = write(POSTS, "posts.csv")
    wrong = bring("import_documents", path, "--timezone", "Asia/Tokyo", "--source", "wrong")
    bring("import_documents", path)
    for _ in range(2):
        assert "2 removed" in run("undo_import", wrong)
    assert [row[:2] for row in counted()] == [("posts", "05 23:30"), ("posts", "06 10:00")]
    assert search.count(["zorblat"]) == 1
    assert "wrong" not in [row["name"] for row in api.results("sources")]
    assert "2 added" in run("import_documents", path, "--timezone", "Asia/Tokyo")


@pytest.mark.parametrize(
    "query",
    [{}, {"q": "zorblat"}, {"q": "zorblat", "limit": 2}, {"source": "wrong"}, {"source": "again", "q": "zorblat"}],
    ids=str,
)
def test_an_earlier_list_or_search_is_the_same_after_an_undo(api, write, travel, query):
    def file(days, name):
        return write("published_at,text\n" + "".join(f"2024-03-0{n},Bitcoin zorblat {n}\n" for n in days), name)

    def pages(**more):
        page = api.get("documents", **query, **more)
        rows = page["results"]
        while page["next"]:
            page = api.get(page["next"])
            rows += page["results"]
        return rows

    wrong = bring("import_documents", file([1, 3, 4, 6], "wrong.csv"))
    bring("import_documents", file([2, 3, 5], "again.csv"))
    before, moment = pages(), clock.now().isoformat()
    travel(seconds=1)
    run("undo_import", wrong)
    assert pages(as_of=moment) == before != pages()


def test_a_post_that_a_later_import_brought_too_stays_in_that_ones_form(db, write):
    wrong = bring("import_documents", write(REDDIT, "wrong.csv"), "--timezone", "Asia/Tokyo")
    right = bring("import_documents", write(REDDIT, "right.csv"))
    assert "0 removed, 1 kept" in run("undo_import", wrong)
    assert counted() == [("right", "05 23:30", "Bitcoin zorblat soars")]
    run("undo_import", right)
    assert (counted(), search.count(["zorblat"])) == ([], 0)


def test_erasure_reaches_other_versions_of_a_text_and_withdrawn_ones(db, write, travel):
    first = bring("import_documents", write(REDDIT, "a.csv"))
    bring("import_documents", write(REDDIT.replace("soars", "secret"), "b.csv"))
    erasure.erase(Document.objects.all())
    run("undo_import", first)
    assert counted() == [("b", "05 23:30", "")]
    run("undo_import", bring("import_documents", write(POSTS, "c.csv")))
    travel(days=91)
    run("run_job", "expire_old_text")
    assert ({one.text for one in Document.with_withdrawn.all()}, search.count(["zorblat"])) == ({""}, 0)


def test_an_undo_that_is_cut_off_is_carried_on(api, write, monkeypatch):
    undone = bring("import_documents", write(POSTS))
    real = withdrawals._take_back

    def dies_after_a_step(*arguments):
        real(*arguments)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(withdrawals, "_STEP", 1)
        patch.setattr(withdrawals, "_take_back", dies_after_a_step)
        undoing.undo(undone)
    assert api.results("imports")[0]["status"] == "undoing"
    imports.withdraw_pending()
    assert (counted(), api.results("imports")[0]["status"]) == ([], "undone")


def test_a_withdrawn_collector_stops_and_keeps_nothing_of_its_own(db, write):
    feed = Source.objects.create(name="spam", kind="news", collector="feed", cursor={"collect": 1})
    publish(
        record("Bitcoin zorblat soars", "2024-03-05T23:30", global_id="reddit:t3_abc123"), record("x"), source="spam"
    )
    bring("import_documents", write(REDDIT, "dump.csv"))
    assert "1 removed, 1 kept" in run("withdraw_source", "spam")
    feed.refresh_from_db()
    assert ([row[0] for row in counted()], feed.enabled, feed.cursor) == (["dump"], False, {})


_HOLDINGS = st.lists(st.dictionaries(st.integers(0, 3), st.integers(0, 1), min_size=1), min_size=2, max_size=4)


@settings(max_examples=15)
@given(_HOLDINGS, st.randoms(use_true_random=True))
def test_after_any_undos_each_post_is_as_the_first_remaining_import_had_it(db, files, random):
    name, runs = f"t3_{random.getrandbits(60):x}{Import.objects.count()}", {}
    for number, versions in enumerate(files):
        with imports.importing() as one:
            posts = [record(f"version {version}", id=str(n), global_id=f"{name}{n}") for n, version in versions.items()]
            intake.store(Source.objects.create(name=f"{name} {number}"), posts, run=one)
        runs[one.pk] = versions
    for undone in random.sample(list(runs), len(runs)):
        undoing.undo(undone)
        del runs[undone]
        expected = {str(n): (pk, f"version {v}") for pk in reversed(runs) for n, v in runs[pk].items()}
        assert {one.external_id: (one.brought_by_id, one.text) for one in Document.objects.all()} == expected


def test_undone_prices_leave_what_was_there_and_earlier_replies(api, write, travel):
    def file(*days):
        return write("date,close\n" + "".join(f"2023-06-{day},{close}\n" for day, close in days))

    bring("import_prices", file((14, 20)), "--coin", "SOL")
    wrong = bring("import_prices", file((14, 21), (15, 22), (16, 23)), "--coin", "SOL")
    later = bring("import_prices", file((16, 23)), "--coin", "SOL")
    before = clock.now().isoformat()
    travel(seconds=1)
    assert api.call("DELETE", f"imports/{wrong}").status_code == 204
    assert (closes(api), closes(api, as_of=before)) == ([20, 23], [21, 22, 23])
    api.graphql(f"mutation {{ undoImport(id: {later}) }}")
    assert closes(api) == [20]
    assert "1 added" in run("import_prices", file((15, 22)), "--coin", "SOL")


def test_as_of_a_time_during_an_import_or_undo_of_prices_gives_what_readers_saw(api, write, travel, monkeypatch):
    def slow(*arguments):
        real(*arguments)
        moments.append(clock.now().isoformat())
        travel(seconds=5)

    real, moments = candles._sum_days, []
    monkeypatch.setattr(candles, "_sum_days", slow)
    hours = "".join(f"{1686700800 + n * 3600},20\n" for n in range(24))
    run("undo_import", bring("import_prices", write(hours), "--coin", "SOL"))
    for interval, count in (("1h", 24), ("1d", 1)):
        assert [len(closes(api, interval=interval, as_of=moment)) for moment in moments] == [0, count]


def test_deleted_hours_take_their_summed_day_with_them(api, write):
    hours = "".join(f"{1686700800 + n * 3600},{20 + n / 100}\n" for n in range(48))
    bring("import_prices", write(hours), "--coin", "SOL")
    assert "2 removed" in run(
        "delete_candles", "--coin", "SOL", "--from", "2023-06-15T03:00", "--to", "2023-06-15T05:00"
    )
    assert (closes(api), len(closes(api, interval="1h"))) == ([20.23], 46)


def test_an_undone_indicator_takes_its_delay_with_it(db, write):
    path = write("date,value\n2023-06-14,5\n")
    run("undo_import", bring("import_indicator", path, "--name", "x", "--delay", "100"))
    assert (indicators.available(), indicators.series("x", None)) == ([], None)
    bring("import_indicator", path, "--name", "x")
    for undone in [bring("import_indicator", path, "--name", "x", "--delay", hours) for hours in (0, 1)]:
        run("undo_import", undone)
    assert indicators.series("x", None).delay == 6 * 3600


def test_as_of_gives_an_indicator_s_delay_and_credit_of_that_time(api, write, travel):
    def look():
        travel(seconds=1)
        seen.append((clock.now().isoformat(), api.results("indicators/x")))
        travel(seconds=1)
        return seen[-1][1][0]["usable_at"], seen[-1][1][0]["credit"]

    file, seen = ("import_indicator", write("date,value\n2023-06-14,5\n"), "--name", "x"), []
    bring(*file)
    assert look() == ("2023-06-15T06:00:00Z", "")
    wrong = bring(*file, "--delay", "1", "--credit", "Someone")
    assert look() == ("2023-06-15T01:00:00Z", "Someone")
    bring(*file, "--delay", "1")
    run("undo_import", wrong)
    assert look() == ("2023-06-15T01:00:00Z", "")
    assert [(moment, api.results("indicators/x", as_of=moment)) for moment, _ in seen] == seen


def test_an_undo_names_the_import_that_keeps_its_rows(db, write):
    prices, values = write("date,close\n2023-06-14,5\n", "p.csv"), write("date,value\n2023-06-14,5\n", "v.csv")
    for file in (
        ("import_documents", write(REDDIT)),
        ("import_prices", prices, "--coin", "SOL"),
        ("import_indicator", values, "--name", "x"),
    ):
        first, second = bring(*file), bring(*file)
        assert f"0 removed, 1 kept since import {second} brought them too." in run("undo_import", first)
        assert "1 removed." in run("undo_import", second)


def test_an_undo_warns_that_erased_documents_can_come_back(db, write):
    undone = bring("import_documents", write(POSTS))
    erasure.erase(Document.objects.filter(text__contains="zorblat"))
    assert "2 removed. 1 of those removed had been erased" in run("undo_import", undone)


def test_the_buttons_in_admin(admin_client, write):
    address = f"/admin/documents/import/{bring('import_documents', write(POSTS))}/change/"
    assert b"Undo this import" in admin_client.get(address).content
    assert b"2 removed" in admin_client.post(address, {"undo": "1"}, follow=True).content
    publish(record("Bitcoin falls"))
    admin_client.post("/admin/documents/import/withdraw/", {"source": Source.objects.get(name="tests").pk})
    imports.withdraw_pending()
    assert counted() == []


def post(key, source, text):
    row = {"id": "t3_abc123", "published_at": "2024-03-05T23:30Z", "text": text}
    return key.post("documents", {"source": source, "documents": [row]})


@pytest.mark.parametrize("text", ["Bitcoin zorblat soars", "Bitcoin is a scam"])
def test_a_key_that_posts_an_id_first_neither_blocks_nor_owns_the_real_post(make_api, write, text):
    key = make_api("write")
    post(key, "mine", text)
    publishing.catch_up()
    dump = bring("import_documents", write(REDDIT, "dump.csv"))
    real = Document.objects.get(source__name="dump")
    assert real.text == "Bitcoin zorblat soars"
    assert len(key.results("documents")) == len({text, real.text})
    assert key.call("DELETE", f"documents/{real.pk}").status_code == 403
    assert post(key, "mine", text)["created"] == 0
    run("undo_import", dump)
    assert (counted(), post(key, "mine", text)["created"]) == ([("mine", "05 23:30", text)], 0)


def test_a_key_cannot_take_a_post_from_an_import_that_is_running(make_api):
    with imports.importing() as one:
        intake.store(Source.objects.create(name="dump"), [record("Real", global_id="reddit:t3_abc123")], run=one)
        post(make_api("write"), "mine", "Fake")
    assert [(source, text) for source, _, text in counted()] == [("dump", "Real")]


def test_a_key_does_not_receive_the_import_that_its_source_is_named_after(make_api, write):
    key = make_api("write")
    post(key, "dump", "First")
    assert "which is now" in run("import_documents", write(POSTS, "dump.csv"))
    for imported in Document.objects.exclude(brought_by=None):
        assert (imported.source.name, key.call("DELETE", f"documents/{imported.pk}").status_code) == ("dump", 403)
    key.post("documents", {"source": "dump", "documents": [{"published_at": "2024-03-07", "text": "Second"}]})
    assert [text for source, _, text in counted() if source != "dump"] == ["First", "Second"]
