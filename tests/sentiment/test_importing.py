"""An import counts whole or not at all."""

import gzip

import orjson
import pytest
from django.core.management import CommandError, call_command

from apps.documents import imports, intake, search
from apps.documents.models import Document, Import, Parcel, Source
from apps.imports import documents as importing
from apps.lexicon.versions import Change, publish_changes
from apps.sentiment.models import Batch
from apps.sentiment.writing import audit, buckets, publishing
from tests.support.documents import filler, publish, record


@pytest.fixture
def file(tmp_path):
    rows = [
        {"id": n, "published_at": f"2024-03-0{1 + n % 5}T10:00Z", "text": f"Bitcoin zorblat {filler(n)}"}
        for n in range(12)
    ]
    path = tmp_path / "posts.jsonl.gz"
    path.write_bytes(gzip.compress(b"\n".join(map(orjson.dumps, rows))))
    return path


@pytest.fixture(autouse=True)
def _small_parcels(monkeypatch):
    monkeypatch.setattr(importing, "PARCEL_SIZE", 5)


def total(api):
    return sum(
        row["raw_volume"] or 0 for row in api.results("sentiment", coins="BTC", from_="2024-03-01", to="2024-04-01")
    )


def test_a_renamed_file_adds_nothing(api, file, capsys):
    call_command("import_documents", file)
    sources = api.results("sources")
    call_command("import_documents", file.rename(file.with_name("again.jsonl.gz")))
    assert capsys.readouterr().out.splitlines() == [
        f"`cryptosent undo_import {Import.objects.first().pk}` takes it back.",
        "12 added, 0 already known, 0 bad",
        "0 added, 12 already known, 0 bad",
    ]
    assert (total(api), Batch.objects.count(), len(api.results("sources"))) == (12, 1, len(sources))


def test_bad_rows_are_named_by_line_and_row_numbers_merge_nothing(api, tmp_path, file, capsys):
    other = tmp_path / "other.csv"
    other.write_text("id,published_at,text\n1,2024-03-09,Bitcoin falls\n2,never,Bitcoin rises\n3,2024-03-09,It falls\n")
    call_command("import_documents", file, other, "--source", "same", "--coin", "btc")
    assert total(api) == 14
    assert "other.csv, line 3" in capsys.readouterr().err


def test_a_file_that_fails_imports_nothing(api, tmp_path, file):
    broken = tmp_path / "broken.csv"
    broken.write_text("colour,size\nred,1\n")
    with pytest.raises(CommandError, match=r"broken\.csv"):
        call_command("import_documents", file, broken)
    publishing.catch_up()
    assert total(api) == 0
    call_command("import_documents", file)
    assert total(api) == 12


def test_other_work_publishes_around_an_open_import(api):
    source = Source.objects.create(name="file")
    with imports.importing() as run:
        intake.store(source, [record("Bitcoin zorblat")], run=run)
        publish(record("Bitcoin falls", "2024-03-06"))
        publish_changes([Change("zorblat", 4)], author="tests")
        publishing.catch_up()
        assert (total(api), len(api.results("documents"))) == (1, 1)
    publishing.catch_up()
    assert [row["label"] for row in api.results("documents")] == ["negative", "positive"]
    assert audit.discrepancies() == []


@pytest.mark.parametrize("finishes", [False, True])
def test_a_document_also_brought_by_a_collector_outlives_a_dead_import(api, finishes):
    shared = record("Bitcoin soars", global_id="reddit:t3_abc")
    with pytest.raises(KeyboardInterrupt), imports.importing() as run:
        intake.store(Source.objects.create(name="file"), [shared, record("Bitcoin zorblat")], run=run)
        assert publish(shared) == 1
        if finishes:
            run.finished_at = run.started_at
            run.save()
        raise KeyboardInterrupt
    imports.discard_abandoned()
    publishing.catch_up()
    assert total(api) == Document.objects.count() == len(search.candidates(["bitcoin"])) == 1 + finishes
    assert (audit.discrepancies(), Parcel.objects.count()) == ([], 0)


def test_a_batch_cut_off_shows_nothing_and_the_next_writer_finishes_it(api, file, monkeypatch):
    real, calls = buckets.amend, []

    def dies_on_the_second(*arguments, **options):
        calls.extend([1] * bool(len(arguments[2])))
        if len(calls) == 2:
            raise KeyboardInterrupt
        real(*arguments, **options)

    monkeypatch.setattr("apps.sentiment.writing.rewriting._AT_ONCE", 8)
    monkeypatch.setattr(buckets, "amend", dies_on_the_second)
    with pytest.raises(KeyboardInterrupt):
        call_command("import_documents", file)
    assert total(api) == 0
    publishing.publish()
    assert (total(api), audit.discrepancies()) == (12, [])


def test_the_audit_notices_damage(db, file):
    from apps.sentiment.models import Mention

    call_command("import_documents", file)
    Mention.objects.filter(coin=0, document=Document.objects.first()).update(score=1234)
    assert len(audit.discrepancies()) == 2


def test_score_command_keeps_lines_beside_their_inputs(db, tmp_path, capfdbinary):
    path = tmp_path / "texts.jsonl"
    path.write_text('\ufeff{"text": "Bitcoin soars"}\n\nnope\n{"text": "Ethereum crashes"}\n')
    with pytest.raises(CommandError):
        call_command("score", str(path))
    lines = [orjson.loads(line) for line in capfdbinary.readouterr().out.splitlines()]
    assert [line.get("label") or line["line"] for line in lines] == ["positive", 3, "negative"]
    assert not Document.objects.exists()
