"""Writing a backup, while the service runs."""

import json
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO
from zipfile import ZIP_DEFLATED, ZipFile

from django.conf import settings
from django.db import connection
from django.db.migrations.loader import MigrationLoader

from apps.core import clock, setup, sql
from apps.core.errors import Conflict, NotFound
from apps.core.models import Secret
from apps.operations.backups import FOLDERS, FORMAT, MANIFEST, tables


def save(path: Path) -> None:
    """The file appears whole or not at all, and only its owner may read it."""
    if path.exists():
        raise Conflict(f"{path} exists already. Choose another name.")
    with tempfile.NamedTemporaryFile(dir=path.parent, prefix=f".{path.name}.") as draft:
        write(draft)
        draft.flush()
        os.fsync(draft.fileno())
        os.link(draft.name, path)


def write(output: IO[bytes]) -> None:
    loader = MigrationLoader(connection)
    if not (applied := sorted(loader.applied_migrations)):
        raise NotFound("There is nothing to back up here. Check CRYPTOSENT_HOME and DATABASE_URL.")
    if unknown := [name for name in applied if name not in loader.graph.nodes]:
        raise Conflict(f"This database is from a later release: it has the migration {'.'.join(unknown[0])}.")
    # A database of the first release holds the pepper's fingerprint elsewhere, and has no secrets.
    if Secret._meta.db_table in connection.introspection.table_names():
        setup.take_secrets()
        setup.check_pepper()
    with _snapshot(), ZipFile(output, "w", ZIP_DEFLATED, compresslevel=1, strict_timestamps=False) as archive:
        # Straight after the snapshot: a file is there before any row names it, but an upload goes once it is imported.
        for folder in FOLDERS:
            for parent, _, names in os.walk(settings.HOME / folder):
                for path in (Path(parent, name) for name in names):
                    with suppress(FileNotFoundError):
                        archive.write(path, f"files/{path.relative_to(settings.HOME)}")
        for table, model in tables.models_after(applied).items():
            with archive.open(f"tables/{table}.jsonl", "w", force_zip64=True) as member:
                member.writelines(tables.dump(model))
        # Last, so that an archive closed by an error is not taken for a backup.
        manifest = {"format": FORMAT, "made_at": clock.now().isoformat(), "migrations": applied}
        archive.writestr(MANIFEST, json.dumps({**manifest, "key_pepper": settings.KEY_PEPPER}))


@contextmanager
def _snapshot() -> Iterator[None]:
    """One view of every table, which holds up no writer. On SQLite, `atomic` would take the write lock."""
    sql.rows("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY" if sql.is_postgres() else "BEGIN DEFERRED")
    try:
        sql.rows("SELECT count(*) FROM django_migrations")
        yield
    finally:
        sql.rows("ROLLBACK")
