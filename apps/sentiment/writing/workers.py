"""Where a rewrite's work is done, so that it leaves the live jobs their turn."""

from datetime import timedelta

from django.conf import settings

from apps.core import processes
from apps.documents import reading
from apps.sentiment import editions
from apps.sentiment.writing import extraction, publishing, rewriting, scoring

_SMALL = 20_000
"""Documents in an installation below which a rewrite is over before another process could start."""
_HELPING_SECONDS = 4


def rewrite_when_due() -> None:
    """The scheduled job."""
    if settings.HOSTED:
        scoring.score_bulk(seconds=_HELPING_SECONDS)
    if not (scoring.finished_but_unscored() or rewriting.is_due()) or publishing.someone_is_catching_up():
        return
    if settings.HOSTED:
        rewriting.rewrite()
    elif len(reading.id_range()) < _SMALL:
        scoring.score_bulk()
        rewriting.rewrite()
    else:
        # The embedded jobs are threads of one interpreter, in which this would slow every other to a crawl.
        extraction.check(editions.reader_for(editions.wanted()))
        processes.run_command("rescore", "--resume", timeout=timedelta(weeks=1))
