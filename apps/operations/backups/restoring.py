"""Restoring a backup. The database changes in one transaction, so a failure leaves it as it was."""

import json
import os
import tempfile
import zlib
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import IO, Any
from zipfile import BadZipFile, ZipFile

from django.apps import apps
from django.conf import settings
from django.core.management import call_command
from django.core.management.color import no_style
from django.db import OperationalError, connection, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader

from apps.core import clock, shared_files, sql
from apps.core.errors import Conflict, Invalid
from apps.core.models import Secret
from apps.documents import search
from apps.operations.backups import FOLDERS, FORMAT, MANIFEST, tables

_IN_USE = "The database is in use. Stop the service first."


def restore(file: IO[bytes], *, replace: bool, say: Callable[[str], None] = lambda _: None) -> str:
    """Returns the time at which the backup was made."""
    try:
        with ZipFile(file) as archive, tempfile.TemporaryDirectory(dir=settings.HOME, prefix=".restore-") as staging:
            manifest = _manifest(archive)
            migrations = [(app, name) for app, name in manifest["migrations"]]
            in_the_way = _tables_in_the_way(migrations)
            if in_the_way and not replace:
                raise Conflict(
                    f"There is an installation in {connection.settings_dict['NAME']} already. "
                    "Restore to a new one, or add --replace to erase it."
                )
            _require_sole_use()
            archive.extractall(staging, [name for name in archive.namelist() if name.startswith("files/")])
            with connection.constraint_checks_disabled(), transaction.atomic():
                for table in in_the_way:
                    sql.rows(connection.SchemaEditorClass.sql_delete_table % {"table": f'"{table}"'})
                _load(archive, migrations, say)
                if sql.is_postgres() and not os.environ.get("CRYPTOSENT_KEY_PEPPER", "").strip():
                    Secret.objects.update_or_create(name="KEY_PEPPER", defaults={"value": manifest["key_pepper"]})
            _adopt_pepper(manifest["key_pepper"], Path(staging))
            _adopt_files(Path(staging, "files"))
            shared_files.share_all()
    except (BadZipFile, zlib.error, EOFError) as error:
        raise Invalid(f"The backup is damaged, or is no backup ({error}). Nothing was changed.") from None
    return manifest["made_at"]


def _manifest(archive: ZipFile) -> dict[str, Any]:
    if MANIFEST not in archive.namelist():
        raise BadZipFile("it has no manifest")
    try:
        manifest = json.loads(archive.read(MANIFEST))
        is_later = manifest["format"] > FORMAT
        is_later |= not MigrationLoader(None).graph.nodes.keys() >= set(map(tuple, manifest["migrations"]))
    except (ValueError, KeyError, TypeError):
        raise BadZipFile("its manifest is not ours") from None
    if is_later:
        raise Conflict("This backup is from a later release. Upgrade first.")
    if os.environ.get("CRYPTOSENT_KEY_PEPPER", "").strip() not in ("", manifest["key_pepper"]):
        raise Conflict("The backup was made with another key pepper. Unset CRYPTOSENT_KEY_PEPPER to use its own.")
    return manifest


def _tables_in_the_way(migrations: Sequence[tables.Migration]) -> list[str]:
    """Only ours: a PostgreSQL database may hold others."""
    ours = {model._meta.db_table for model in apps.get_models(include_auto_created=True)}
    ours |= {*tables.models_after(migrations), "django_migrations", "documents_words"}
    return sorted(ours.intersection(connection.introspection.table_names()))


def _require_sole_use() -> None:
    if sql.is_postgres():
        if sql.rows(
            "SELECT 1 FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()"
            " AND application_name = current_setting('application_name')"
        ):
            raise Conflict(_IN_USE)
        return
    # SQLite leaves WAL mode only for its sole connection. The next connection returns to it.
    try:
        sql.rows("PRAGMA busy_timeout=0")
        sql.rows("PRAGMA journal_mode=DELETE")
    except OperationalError:
        raise Conflict(_IN_USE) from None


def _load(archive: ZipFile, migrations: Sequence[tables.Migration], say: Callable[[str], None]) -> None:
    executor = MigrationExecutor(connection)
    graph = executor.loader.graph
    executor.migrate([one for one in migrations if not graph.node_map[one].children & set(migrations)])
    models = tables.models_after(migrations)
    if sql.is_postgres():
        # Tables load in any order, and a migration may have asked for foreign keys to be checked at once.
        sql.rows("SET CONSTRAINTS ALL DEFERRED")
    for table, model in models.items():
        if f"tables/{table}.jsonl" not in archive.namelist():
            raise BadZipFile(f"it lacks {table}")
        # A migration may have added rows, which the backup holds too.
        sql.rows(f'DELETE FROM "{table}"')
        with archive.open(f"tables/{table}.jsonl") as member:
            tables.load(model, member)
    for statement in connection.ops.sequence_reset_sql(no_style(), list(models.values())):
        sql.rows(statement)
    connection.check_constraints()
    if set(graph.nodes) - set(migrations):
        say("Migrating to this release")
        call_command("migrate", verbosity=0, skip_checks=True)
    say("Rebuilding the word index")
    search.rebuild()
    if sql.is_postgres():
        sql.rows("ANALYZE")


def _adopt_pepper(pepper: str, staging: Path) -> None:
    if pepper != settings.KEY_PEPPER:
        path, draft = settings.HOME / "key_pepper", staging / "key_pepper"
        # The old one is kept: another database may have been made with it.
        os.link(path, path.with_name(f"key_pepper.until-{clock.now():%Y%m%dT%H%M%S%f}"))
        draft.touch(mode=0o600)
        draft.write_text(pepper)
        draft.replace(path)


def _adopt_files(files: Path) -> None:
    for folder in FOLDERS:
        for path in [path for path in (files / folder).rglob("*") if path.is_file()]:
            place = settings.HOME / path.relative_to(files)
            place.parent.mkdir(parents=True, exist_ok=True)
            path.replace(place)
