"""Importing uploaded files in the background."""

import logging
from collections.abc import Callable

from django.db import Error, OperationalError

from apps.core import clock, jobs
from apps.core.errors import Refusal
from apps.documents.models import Content
from apps.imports.documents import import_documents
from apps.imports.series import import_series
from apps.tables.rows import BadRow, FileError
from apps.tables.streams import check_packing
from apps.uploads import stored_files
from apps.uploads.models import State, Upload

logger = logging.getLogger(__name__)
MAX_ATTEMPTS = 3
PROBLEMS_KEPT = 200


def queue(upload: Upload) -> None:
    Upload.objects.filter(pk=upload.pk, state=State.PREVIEW).update(
        state=State.QUEUED, attempts=0, percent=0, result=""
    )
    jobs.nudge("uploads")


def import_waiting() -> None:
    """This job runs in one place at a time, so an upload found running was cut off. Importing it again is safe."""
    while upload := Upload.objects.filter(state__in=[State.QUEUED, State.RUNNING]).order_by("id").first():
        if upload.attempts >= MAX_ATTEMPTS:
            upload.state, upload.result = State.FAILED, f"The import was cut off {MAX_ATTEMPTS} times. See the log."
        else:
            Upload.objects.filter(pk=upload.pk).update(state=State.RUNNING, attempts=upload.attempts + 1)
            with upload.at_hand():
                _attempt(upload)
        upload.save(update_fields=["state", "result", "bad", "problems", "imported", "changed_at"])
        if upload.state != State.PREVIEW:
            stored_files.remove_file(upload)
    stored_files.tidy()


def _attempt(upload: Upload) -> None:
    def progress(done: int) -> None:
        if (percent := 100 * done // max(upload.size, 1)) >= upload.percent + 5:
            upload.percent = percent
            Upload.objects.filter(pk=upload.pk).update(percent=percent, changed_at=clock.now())

    try:
        check_packing(upload.path)
        problems = _import(upload, progress)
        upload.state, upload.problems = State.DONE, problems[:PROBLEMS_KEPT]
    except (FileError, Refusal) as error:
        # An option may settle it, so the file stays for its hour.
        upload.state, upload.result = State.PREVIEW, f"{error} Nothing was imported."
    except OperationalError:
        # A full disk or a restarting database is not the file's doing, so this attempt does not count.
        Upload.objects.filter(pk=upload.pk).update(attempts=upload.attempts)
        raise
    except Error:
        raise  # the next attempt may pass
    except Exception:
        logger.exception("Upload %s failed", upload.pk)
        upload.state, upload.result = State.FAILED, "The import failed. See the log."


def _import(upload: Upload, progress: Callable[[int], None]) -> list[BadRow]:
    """Put the result in `upload`, and return the first of the bad rows."""
    if upload.content != Content.DOCUMENTS:
        options = upload.series_options
        outcome = import_series(upload.content, upload.path, spelling=upload.spelling, progress=progress, **options)
        upload.result = " ".join([f"{outcome.summary}.", *outcome.notes])
        upload.bad, upload.imported_id = outcome.bad, outcome.id or None
        return outcome.problems
    report = import_documents(
        [upload.path],
        source=upload.options.get("source"),
        kind=upload.options.get("kind"),
        coin=upload.coin.symbol if upload.coin else None,
        progress=progress,
        **upload.document_spelling,
    )
    summary = f"{report.added:,} added, {report.known:,} already known, {report.bad:,} bad."
    upload.result, upload.bad, upload.imported_id = " ".join([summary, *report.notes]), report.bad, report.id
    return [row for _, row in report.problems]
