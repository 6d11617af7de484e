"""Folders that every process must see: fine-tuned models and uploads. None changes once it is shared.

On SQLite all processes have one data folder, and files stay in it. On PostgreSQL they are kept in the database.
"""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

from django.conf import settings

from apps.core import sql
from apps.core.models import FilePart

MODELS, UPLOADS = "models/scorers", "uploads"
_PART_BYTES = 2**16


def share(folder: str) -> None:
    """Make a folder within the data folder readable on every machine."""
    if not sql.is_postgres() or FilePart.objects.filter(folder=folder).exists():
        return
    root = settings.HOME / folder
    rows = (
        (folder, path.relative_to(root).as_posix(), number, data)
        for path in filter(Path.is_file, root.rglob("*"))
        for number, data in enumerate(_parts(path))
    )
    sql.insert("core_filepart", ("folder", "name", "number", "data"), rows)


def _parts(path: Path) -> Iterator[bytes]:
    with path.open("rb") as file:
        yield file.read(_PART_BYTES)  # even if it is empty, so that an empty file exists
        yield from iter(partial(file.read, _PART_BYTES), b"")


def hand_over(folder: str) -> None:
    """Share a folder, and keep no copy that only this machine could remove."""
    share(folder)
    if sql.is_postgres():
        shutil.rmtree(settings.HOME / folder)


def share_all() -> None:
    """Those that an earlier release or a restore left in this machine's data folder."""
    for parent, move in ((MODELS, share), (UPLOADS, hand_over)):
        for path in filter(Path.is_dir, (settings.HOME / parent).glob("*")):
            move(f"{parent}/{path.name}")


def cached(folder: str) -> Path:
    """The folder in this machine's data folder, fetched on first use. For names that are never used twice."""
    path = settings.HOME / folder
    if not path.exists():
        with borrowed(folder) as fetched, suppress(OSError):  # another process was first, or there is no such folder
            path.parent.mkdir(parents=True, exist_ok=True)
            fetched.rename(path)
    return path


@contextmanager
def borrowed(folder: str) -> Iterator[Path]:
    """The folder on this machine for a while. No copy stays behind."""
    parts = FilePart.objects.filter(folder=folder).order_by("name", "number").values_list("name", "data")
    if not parts.exists():
        yield settings.HOME / folder
        return
    with tempfile.TemporaryDirectory(prefix="cryptosent-", dir=settings.HOME) as scratch:
        root = Path(scratch, "files")
        for name, data in parts.iterator(100):
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            with (root / name).open("ab") as file:
                file.write(data)
        yield root


def listed(parent: str) -> set[str]:
    """The folders under `parent`, shared or on this machine."""
    shared = FilePart.objects.filter(folder__startswith=f"{parent}/", number=0).values_list("folder", flat=True)
    return {*shared, *(f"{parent}/{path.name}" for path in (settings.HOME / parent).glob("*"))}


def remove(folder: str) -> None:
    if (parts := FilePart.objects.filter(folder=folder)).exists():
        parts.delete()
    shutil.rmtree(settings.HOME / folder, ignore_errors=True)
