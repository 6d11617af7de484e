"""Searching the database's own files for an erased text."""

import struct
import subprocess
from contextlib import closing, suppress
from pathlib import Path

import pytest
from django.db import connection

from apps.core import sql
from apps.documents import erasure, search
from apps.documents.models import Document
from apps.operations import scrubbing
from tests.support.documents import filler, publish, record

pytestmark = pytest.mark.django_db(transaction=True)

WORD = "aaquillowbrandt"
CODE = search._code(WORD)
PATIENCE = 300
"""Tests that run beside these write to other databases of the server, and a scrub waits for them."""


def traces():
    """Which of the word and its code in the index are in the files."""
    if sql.is_postgres():
        sql.rows("CHECKPOINT")
        files = sql.rows(
            "SELECT pg_read_binary_file(folder || '/' || name, 0, 100000000, true) FROM"
            " (SELECT 'base/' || oid AS folder FROM pg_database WHERE datname = current_database()) d,"
            " pg_ls_dir(folder) name"
        )
        stored, code = b"".join(data for (data,) in files if data), struct.pack("=i", int(CODE))
    else:
        path = Path(connection.settings_dict["NAME"])
        # Another process reads them: closing the file here would drop this one's locks on it.
        stored = subprocess.run(["cat", path, f"{path}-wal"], capture_output=True).stdout
        code = CODE[2:].encode()  # FTS5 leaves out what a code shares with the one before
    return [name for name, needle in (("word", WORD.encode()), ("code", code)) if needle in stored]


@pytest.fixture
def document(settings, monkeypatch):
    monkeypatch.setattr(scrubbing, "PATIENCE_SECONDS", PATIENCE)
    settings.SCORER = "vader"
    publish(*(record(f"Bitcoin {filler(number)}") for number in range(20)), record(f"{WORD} sold all of it"))
    sql.rows("ANALYZE")
    assert traces() == ["word", "code"]
    return Document.objects.filter(text__startswith=WORD)


def test_within_a_day_nothing_of_an_erased_text_is_in_the_files(document, travel, monkeypatch):
    erasure.erase(document)
    scrubbing.scrub()
    assert traces()
    travel(hours=21)
    scrubbing.scrub()
    assert traces() == []
    assert len(search.candidates(["bitcoin"])) == 20
    monkeypatch.setattr(sql, "is_postgres", lambda: pytest.fail("scrubbed twice"))
    scrubbing.scrub()
    monkeypatch.undo()


def test_a_running_backup_only_puts_it_off(document, travel, monkeypatch):
    monkeypatch.setattr(scrubbing, "PATIENCE_SECONDS", 0)
    backup = connection.copy()
    with backup.cursor() as cursor:
        cursor.execute("BEGIN ISOLATION LEVEL REPEATABLE READ" if sql.is_postgres() else "BEGIN DEFERRED")
        cursor.execute("SELECT count(*) FROM django_migrations")
    erasure.erase(document)
    travel(hours=21)
    with pytest.raises(scrubbing.InTheWay):
        scrubbing.scrub()
    backup.close()
    monkeypatch.setattr(scrubbing, "PATIENCE_SECONDS", PATIENCE)
    scrubbing.scrub()
    assert traces() == []


@pytest.mark.skipif(not sql.is_postgres(), reason="SQLite has no other databases")
def test_a_writer_in_another_database_only_puts_it_off(document, travel, monkeypatch):
    writer = connection.copy()
    writer.settings_dict["NAME"] = "postgres"
    with closing(writer), writer.cursor() as cursor, monkeypatch.context() as patch:
        patch.setattr(scrubbing, "PATIENCE_SECONDS", 0)
        cursor.execute("BEGIN")
        cursor.execute("SELECT pg_current_xact_id()")
        erasure.erase(document)
        travel(hours=21)
        with suppress(scrubbing.InTheWay):
            scrubbing.scrub()
    scrubbing.scrub()
    assert traces() == []
