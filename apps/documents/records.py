"""What every way in (collector, file, API) turns its input into."""

from datetime import UTC, datetime
from typing import NamedTuple

# A kind's position here is stored with its mentions and buckets: append only.
KINDS = ("news", "reddit", "twitter", "bluesky", "mastodon", "forum", "other")
COUNTS = ("likes", "reposts", "comments", "comment_likes")
METRICS = (*COUNTS, "upvote_ratio")
EARLIEST = datetime(2005, 1, 1, tzinfo=UTC)
MAX_TEXT_LENGTH = 200_000
MAX_FIELD_LENGTH = 2_000
MAX_PUBLISHER_LENGTH = 100
MAX_COUNT = 2**31 - 1


class Record(NamedTuple):
    published_at: datetime
    title: str = ""
    text: str = ""
    id: str = ""
    """The id as the source gives it."""
    global_id: str = ""
    """Set only where the id names one post everywhere: "reddit:t3_abc", "x:1234", an at:// or status URI."""
    kind: str = ""
    """Empty for the source's own kind."""
    author: str = ""
    url: str = ""
    coin: str = ""
    """The symbol to use if the text names no coin."""
    exported_as: str = ""
    """Title and text as a file had them, if cleaning has changed them. A row is known by these, in every release."""
    publisher: str = ""
    """The outlet, where a source carries the news of many."""
    likes: int | None = None
    reposts: int | None = None
    comments: int | None = None
    comment_likes: int | None = None
    upvote_ratio: float | None = None


class Span(NamedTuple):
    """Time for which a collector was responsible, and whether it saw all that was published in it."""

    start: datetime
    end: datetime
    covered: bool = True


def full_text(title: str, text: str) -> str:
    """A document as scorers and the search index read it."""
    return f"{title}\n{text}" if title and text else title or text
