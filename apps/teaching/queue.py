"""What is worth labelling: the texts of a fresh sample that the scorer is least sure of.

Nothing is stored or scanned, so the cost is the same however many documents there are.
"""

import random
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from django.db.models import Exists, OuterRef

from apps.documents.models import Document
from apps.documents.reading import may_be_shown
from apps.documents.records import full_text
from apps.markets.coins import MARKET_ID
from apps.sentiment import editions
from apps.sentiment.models import CURRENT, Mention
from apps.teaching.labels import key_of
from apps.teaching.models import LONGEST_PHRASE, Label
from ml.text.tokens import MARKS, URL, USER, spans, tokens, words

PAGE = 20
_NEWEST, _RANDOM = 200, 600
_MOST_PHRASES = 300
_MOST_SCORED = 400
_NOT_AN_EDGE = frozenset(
    words(
        "a an and are as at be been but by can could did do does for from had has have he her his how i if in into is "
        "it its just me my of on or our she so than that the their them then there these they this those to was we "
        "were what when which who why will with would you your i'm i've you're about after all also amid among any more"
    )
)


class Item(NamedTuple):
    document_id: int
    kind: str
    start: int
    end: int
    text: str


def sample_documents() -> list[Item]:
    """The openings of the newest documents and of others drawn at random, less spam, copies and other languages."""
    ids = Document.objects.values_list("pk", flat=True)
    first, last = ids.first(), ids.last()
    if first is None or last is None:
        return []
    # Ids have gaps, as where an import was discarded. Runs that start at random points skip over them.
    chosen = set(ids.order_by("-pk")[:_NEWEST])
    chosen.update(random.sample(range(first, last + 1), min(_RANDOM, last - first + 1)))
    for _ in range(10):
        chosen.update(ids.filter(pk__gte=random.randint(first, last)).order_by("pk")[:20])
    counted = Mention.objects.filter(
        document=OuterRef("pk"), coin=MARKET_ID, spam=False, known=True, copy=False, until=CURRENT
    )
    found = Document.objects.filter(Exists(counted), may_be_shown(), pk__in=chosen)
    items = []
    for pk, kind, title, text in found.values_list("pk", "kind", "title", "text").iterator(100):
        opening = _opening(full_text(title, text))
        if set(words(opening)) - {URL, USER}:
            items.append(Item(pk, kind, 0, len(opening), opening))
    return items


def uncertain(*, phrases: bool) -> list[Item]:
    """A page of unlabelled documents or phrases, the most doubtful first."""
    items = sample_documents()
    by_key = {key_of(item.text): item for item in (_common_phrases(items) if phrases else items)}
    for key in Label.objects.readable().filter(key__in=list(by_key)).values_list("key", flat=True):
        del by_key[key]
    items = random.sample(list(by_key.values()), min(len(by_key), _MOST_SCORED))
    if not items:
        return []
    chances = editions.reader_for(editions.describe()).read([item.text for item in items]).probabilities
    _, second, best = np.sort(chances).T
    return [items[row] for row in np.argsort(best - second, kind="stable")[:PAGE]]


def _opening(text: str) -> str:
    if len(text) <= LONGEST_PHRASE:
        return text
    cut = text.rfind(" ", LONGEST_PHRASE // 2, LONGEST_PHRASE)
    return text[: cut if cut > 0 else LONGEST_PHRASE]


def _common_phrases(items: list[Item]) -> Iterator[Item]:
    """Runs of two to four words, those in the most documents first."""
    counts: Counter[tuple[str, ...]] = Counter()
    places: dict[tuple[str, ...], tuple[Item, int]] = {}
    for item in items:
        runs = dict(_runs(tokens(item.text)))
        counts.update(runs.keys())
        places.update((run, (item, at)) for run, at in runs.items())
    for run, _ in counts.most_common(_MOST_PHRASES):
        item, at = places[run]
        where = spans(item.text)
        start, end = where[at][0], where[at + len(run) - 1][1]
        if words(item.text[start:end]):
            yield item._replace(start=start, end=end, text=item.text[start:end])


def _runs(found: list[str]) -> Iterator[tuple[tuple[str, ...], int]]:
    for at, first in enumerate(found):
        if first not in _NOT_AN_EDGE:
            for end, last in enumerate(found[at : at + 4], at + 1):
                if last in MARKS or last in (URL, USER) or last[:1].isdigit():
                    break
                if end - at > 1 and last not in _NOT_AN_EDGE:
                    yield tuple(found[at:end]), at
