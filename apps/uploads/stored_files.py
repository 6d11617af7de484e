"""Uploaded files: taken in, and removed as soon as they have no use."""

import re
from datetime import timedelta

from django.conf import settings
from django.core.files.uploadedfile import UploadedFile

from apps.core import clock, shared_files
from apps.tables.streams import check_packing, glance
from apps.uploads.models import HOLDING_A_FILE, State, Upload

KEEP_FILE = timedelta(hours=1)
KEEP_RESULT = timedelta(days=90)


def receive(upload: Upload, file: UploadedFile) -> None:
    """Save the row and its file. If the file is damaged or unpacks to too much, raise FileError and keep neither."""
    name = re.sub(r"[^\w .()+-]", "_", file.name or "").lstrip(". ")
    upload.file_name = name.encode()[-120:].decode(errors="ignore") or "file"
    upload.size = file.size or 0
    upload.save()
    path = settings.HOME / upload.folder / upload.file_name
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with path.open("wb") as target:
            target.writelines(file.chunks())
        with glance():
            check_packing(path)
        shared_files.hand_over(upload.folder)
    except Exception:
        discard(upload)
        raise


def remove_file(upload: Upload) -> None:
    shared_files.remove(upload.folder)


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
    folders = shared_files.listed(shared_files.UPLOADS)
    for folder in folders - {upload.folder for upload in Upload.objects.filter(state__in=HOLDING_A_FILE).only("pk")}:
        shared_files.remove(folder)
