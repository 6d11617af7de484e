import pytest

from apps.sentiment.storage import neighbours
from apps.sentiment.writing import buckets, rescoring, rewriting, settling


@pytest.fixture
def by_lexicon(settings):
    """Made-up words are neutral until the lexicon has them, whatever the shipped weights make of them."""
    settings.SCORER = "lexicon"


@pytest.fixture
def small_steps(monkeypatch):
    """A few dozen documents make a busy day, an index of many pages and a rewrite of many steps."""
    monkeypatch.setattr(settling, "BUSY", 6)
    monkeypatch.setattr(neighbours, "_PAGE", 3)
    monkeypatch.setattr(neighbours, "_FULL_PAGE", 4)
    monkeypatch.setattr(buckets, "_AT_ONCE", 25)
    monkeypatch.setattr(rewriting, "_AT_ONCE", 15)
    monkeypatch.setattr(rescoring, "PART_SIZE", 20)
