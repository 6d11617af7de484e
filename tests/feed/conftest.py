import pytest

from apps.core import clock
from apps.documents.records import Record
from apps.stories import grouping
from tests.support.documents import publish


@pytest.fixture
def news(db, travel):
    """`news("a headline", ...)` publishes and groups headlines, by default of this minute on a set day."""
    travel("2024-03-05T12:30")

    def report(*titles, at=None, source="wire"):
        moment = clock.parse_time(at, field="at") if at else clock.now()
        publish(*(Record(moment, title=title) for title in titles), source=source)
        grouping.catch_up()
        travel(seconds=2)

    return report
