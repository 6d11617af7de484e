"""The job that proposes coins: those that exchanges list, and the cashtags of the last day's documents."""

import re
from collections import defaultdict
from datetime import timedelta

from apps.core import clock
from apps.documents.models import Document, Source
from apps.markets import proposals

FEWEST_AUTHORS = 5
MOST_PROPOSED = 50  # cashtags in a run
MOST_READ = 50_000  # documents of a source

_CASHTAG = re.compile(r"(?<![\w$])\$([A-Za-z][A-Za-z0-9]{1,9})(?!\w)")


def propose_coins() -> None:
    proposals.propose_listed()
    taken = proposals.taken_tickers()
    counts = [(count, ticker) for ticker, count in _authors_by_cashtag().items() if ticker not in taken]
    busiest = sorted(counts, reverse=True)[:MOST_PROPOSED]
    proposals.propose({ticker: {"cashtags": count} for count, ticker in busiest if count >= FEWEST_AUTHORS})


def _authors_by_cashtag() -> dict[str, int]:
    """A document without an author counts as one. What write keys sent is left out, since anyone may hold one."""
    authors, since = defaultdict(set), clock.now() - timedelta(days=1)
    for source in Source.objects.filter(owner=None).values_list("pk", flat=True):
        recent = Document.objects.filter(source=source, published_at__gte=since).order_by("-published_at")
        for pk, author, title, text in recent.values_list("pk", "author", "title", "text")[:MOST_READ].iterator():
            for ticker in _CASHTAG.findall(f"{title} {text}"):
                authors[ticker.upper()].add(author or pk)
    return {ticker: len(who) for ticker, who in authors.items()}
