"""Uploaded files on disk: taken in, and removed as soon as they have no use."""

import re
import shutil
from datetime import timedelta

from django.core.files.uploadedfile import UploadedFile

from apps.core import clock
from apps.tables.streams import check_packing, glance
from apps.uploads.models import HOLDING_A_FILE, State, Upload, uploads_folder

KEEP_FILE = timedelta(hours=1)
KEEP_RESULT = timedelta(days=90)


def receive(upload: Upload, file: UploadedFile) -> None:
    """Save the row and its file. If the file is damaged or unpacks to too much, raise FileError and keep neither."""
    name = re.sub(r"[^\w .()+-]", "_", file.name or "").lstrip(". ")
    upload.file_name = name.encode()[-120:].decode(errors="ignore") or "file"
    upload.size = file.size or 0
    upload.save()
    try:
        upload.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with upload.path.open("wb") as target:
            target.writelines(file.chunks())
        with glance():
            check_packing(upload.path)
    except Exception:
        discard(upload)
        raise


def remove_file(upload: Upload) -> None:
    shutil.rmtree(upload.path.parent, ignore_errors=True)


def discard(upload: Upload) -> None:
    remove_file(upload)
    upload.delete()


def tidy() -> None:
    """Remove files that no one went on to import, those that a crash left behind, and old results."""
    now = clock.now()
    unused = Upload.objects.filter(state=State.PREVIEW, changed_at__lt=now - KEEP_FILE)
    if unused.exists():
        unused.update(state=State.EXPIRED, result="The file was removed after an hour without being imported.")
    old = Upload.objects.filter(sent_at__lt=now - KEEP_RESULT).exclude(state__in=HOLDING_A_FILE)
    if old.exists():
        old.delete()
    # Listed before the rows are read: a folder is made only after its row.
    folders = list(uploads_folder().glob("*"))
    wanted = {str(pk) for pk in Upload.objects.filter(state__in=HOLDING_A_FILE).values_list("pk", flat=True)}
    for folder in folders:
        if folder.name not in wanted:
            shutil.rmtree(folder, ignore_errors=True)
