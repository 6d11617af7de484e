"""When the tests run on PostgreSQL, the round trip goes from it to SQLite and back."""

import json
import threading
from datetime import timedelta
from io import BytesIO
from zipfile import ZipFile

import pytest
from django.conf import settings
from django.db import connection
from django.db.migrations.loader import MigrationLoader

from apps.core import clock
from apps.core.errors import Conflict
from apps.documents import intake
from apps.documents.erasure import erase
from apps.documents.models import Document, Source
from apps.forecasts import history, issuing, versions
from apps.lexicon.versions import Change, publish_changes
from apps.operations.backups import saving, tables
from apps.sentiment.writing import publishing
from tests.support import forecasts
from tests.support.api import Api
from tests.support.documents import filler, publish, record
from tests.support.installation import Installation

pytestmark = pytest.mark.slow

DAYS = "from=2024-03-01&to=2024-03-08"
WEIGHTS = "models/scorers/taught/weights.npz"


@pytest.fixture
def reads(transactional_db, travel):
    """Fills the database, and gives reads that depend on each part of it."""
    travel("2024-03-08")
    forecasts.store(forecasts.market(days=200, coins=1))
    versions.train_on(history.load("price"), kind="regression")
    assert issuing.issue_due()
    moments = []
    for day in (5, 6):
        texts = [f"Bitcoin zorblat 🚀 soars\t\\N {filler(day + n * 10)}" for n in range(210)]
        publish(*(record(text, f"2024-03-0{day}T10:00", author=text[-9:], upvote_ratio=0.1) for text in texts))
        moments.append(clock.now())
        publish_changes([Change("zorblat", -day / 2)], author="tests")
        travel(hours=2)
        publishing.catch_up()
    erase(Document.objects.filter(pk=Document.objects.first().pk))
    Source.objects.update(enabled=False, poll_every=timedelta(days=1, microseconds=7))
    (settings.HOME / WEIGHTS).parent.mkdir(parents=True, exist_ok=True)
    (settings.HOME / WEIGHTS).write_bytes(b"taught")
    yield [
        *(f"sentiment?coins=BTC&{DAYS}&as_of={moment:%Y-%m-%dT%H:%M:%S}" for moment in moments),
        *(f"sentiment?coins=BTC,MARKET&{DAYS}&{more}" for more in ("interval=1d", "interval=1h", "vintage=first")),
        *(f"documents?{DAYS}&q={word}&limit=500" for word in ("zorblat", "🚀", "harbor")),
        *("forecasts?coins=BTC", "prices?coins=BTC&from=2023-01-01&to=2023-03-01", "lexicon/versions", "alerts"),
    ]
    (settings.HOME / WEIGHTS).unlink()


def backed_up():
    saving.write(file := BytesIO())
    return file


def contents(backup):
    """Each table's rows. PostgreSQL respells JSON, so text that is JSON is compared by its value."""

    def plain(value):
        return json.loads(value) if isinstance(value, str) and value.startswith(("[", "{")) else value

    with ZipFile(backup) as archive:
        return {
            name: sorted(
                json.dumps(list(map(plain, row)), sort_keys=True)
                for line in archive.read(name).splitlines()[1:]
                for row in json.loads(line)
            )
            for name in archive.namelist()
            if name.startswith("tables/")
        }


def test_every_row_and_reply_survives_a_move_and_new_documents_follow(reads, tmp_path):
    api, first, second = Api.with_new_key("admin"), tmp_path / "first.zip", tmp_path / "second.zip"
    api.post("alerts", {"kind": "source_down", "url": "https://hooks.example.com/1"})
    expected = [api.get(path) for path in reads]
    assert all(reply["results"] for reply in expected)
    assert expected[0] != expected[1] != expected[2]
    saving.save(first)
    assert first.stat().st_mode & 0o077 == 0
    with pytest.raises(Conflict, match="exists already"):
        saving.save(first)

    with Installation(tmp_path / "embedded", hosted=False) as embedded, Installation(tmp_path / "new") as new:
        embedded.run("restore", first)
        with second.open("wb") as file:
            assert embedded.start("backup", "-", stdout=file).wait() == 0
        assert contents(second) == contents(first)
        with second.open("rb") as file:
            new.run("restore", "-", stdin=file)
        assert (new.home / WEIGHTS).read_bytes() == b"taught"

        new.serve(command="web")
        client = new.client(api.key)
        assert [client.get(path).json() for path in reads] == expected
        assert "in use" in new.run("restore", first, "--replace", check=False).stderr
        row = {"id": "1", "published_at": "2024-03-05T09:00:00Z", "title": "Bitcoin soars"}
        assert client.post("documents", json={"source": "mine", "documents": [row]}).json()["created"] == 1
        new.run("check_series")


def rewritten(backup, path, change):
    with ZipFile(backup) as old, ZipFile(path, "w") as new:
        for name in old.namelist():
            new.writestr(name, change(name, old.read(name)))
    return path


def test_restore_erases_nothing_unless_told_to_and_able_to_finish(transactional_db, installation, tmp_path):
    publish(record("Bitcoin soars"))
    good = rewritten(backed_up(), tmp_path / "good.zip", lambda _, content: content)
    (damaged := tmp_path / "damaged.zip").write_bytes(good.read_bytes().replace(b"Bitcoin soars", b"Bitcoin sinks"))
    later = rewritten(good, tmp_path / "later.zip", lambda _, content: content.replace(b"0002_word_index", b"0099"))
    installation.run("create_key", "mine")
    pepper = (installation.home / "key_pepper").read_text()

    for arguments, reason in [([good], "--replace"), ([damaged, "--replace"], "damaged"), ([later], "later release")]:
        refusal = installation.run("restore", *arguments, check=False)
        assert refusal.returncode == 1
        assert reason in refusal.stderr and "Traceback" not in refusal.stderr
    count = "from apps.accounts.models import ApiKey as K; from apps.documents.models import Document as D;"
    count += "print(K.objects.count(), D.objects.count())"
    assert installation.run("shell", "-v0", "-c", count).stdout == "1 0\n"

    installation.run("restore", good, "--replace")
    assert installation.run("shell", "-v0", "-c", count).stdout == "0 1\n"
    assert [path.read_text() for path in installation.home.glob("key_pepper.until-*")] == [pepper]


def test_an_empty_folder_is_not_backed_up(installation, tmp_path):
    assert "nothing to back up" in installation.run("backup", tmp_path / "empty.zip", check=False).stderr


def test_a_backup_is_of_one_moment_and_holds_up_no_writer(transactional_db, monkeypatch):
    source, dump = Source.objects.create(name="mine"), tables.dump
    before = contents(backed_up())

    def write(text):
        intake.store(source, [record(text)])
        connection.close()

    def dump_after_a_write(model):
        if model._meta.app_label == "documents":
            writer = threading.Thread(target=write, args=[f"Bitcoin and {model.__name__}"])
            writer.start()
            writer.join(20)
            assert not writer.is_alive()
        return dump(model)

    monkeypatch.setattr(tables, "dump", dump_after_a_write)
    assert contents(backed_up()) == before
    assert Document.objects.count() > 1


def test_no_table_is_left_out(db):
    saved = tables.models_after(list(MigrationLoader(connection).applied_migrations))
    others = set(connection.introspection.table_names()) - saved.keys()
    assert {name for name in others if not name.startswith(("documents_words", "staged_"))} == {"django_migrations"}


def test_nul_that_sqlite_stored_is_dropped_from_json_and_text(db):
    Source.objects.all().delete()
    Source.objects.create(name="aNULb", config={"text": "aNULb", "spelt": "\\u0000"})
    header, rows = tables.dump(Source)
    Source.objects.all().delete()
    tables.load(Source, [header, rows.replace(b'"aNULb"', b'"a\\u0000b"').replace(b"NUL", b"\\\\u0000")])
    assert Source.objects.values_list("name", "config").get() == ("ab", {"text": "ab", "spelt": "\\u0000"})
