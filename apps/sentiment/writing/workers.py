"""Where a rewrite's work is done, so that it leaves the live jobs their turn."""

from datetime import timedelta

from django.conf import settings

from apps.core import locks, processes
from apps.documents import reading
from apps.sentiment import editions
from apps.sentiment.writing import extraction, rewriting, scoring

_SMALL = 20_000
"""Documents in an installation below which a rewrite is over before another process could start."""
_HELPING_SECONDS = 4


def rewrite_when_due() -> None:
    """The scheduled job."""
    # An import scores its own parcels, unless it was cut off once it had stored them.
    with locks.held("import") as no_import:
        pass
    if settings.HOSTED or no_import:
        scoring.score_bulk(seconds=_HELPING_SECONDS if settings.HOSTED else 0.1)
    with locks.held("rewrite") as free:
        if not (free and rewriting.is_due()):
            return
    if settings.HOSTED or len(reading.id_range()) < _SMALL:
        rewriting.rewrite()
    else:
        # The embedded jobs are threads of one interpreter, in which this would slow every other to a crawl.
        extraction.check(editions.reader_for(editions.wanted()))
        processes.run_command("rescore", "--resume", timeout=timedelta(weeks=1))
