"""Documents' driving terms, remembered for a while, since finding them is nearly all that drivers cost."""

import threading
from collections.abc import Hashable, Sequence
from typing import NamedTuple

from cachetools import TTLCache

from apps.documents import reading
from apps.insights import key_words
from apps.sentiment.models import Batch
from apps.sentiment.reading.texts import Term


class Explained(NamedTuple):
    """A document's terms, and each name's share of a positive and of a negative contribution."""

    terms: list[Term]
    raising: dict[str, float]
    lowering: dict[str, float]


_known: TTLCache[Hashable, Explained] = TTLCache(5_000, ttl=600)
_lock = threading.Lock()


def explain(ids: Sequence[int], symbol: str, batch: int) -> dict[int, Explained]:
    """Of the documents whose text may be shown now, whatever is remembered."""
    edition = Batch.objects.filter(pk=batch).values_list("edition__digest", flat=True).first()
    keys = {pk: (bytes(identity), symbol, edition) for pk, identity in reading.fields(ids, '"key"', where="shown")}
    with _lock:
        found = {pk: one for pk, key in keys.items() if (one := _known.get(key))}
    missing = [pk for pk in keys if pk not in found]
    for pk, (text, terms) in key_words.explain(missing, symbol).items() if missing else ():
        found[pk] = Explained(terms, *(key_words.shares(text, terms, positive=side) for side in (True, False)))
        with _lock:
            _known[keys[pk]] = found[pk]
    return found
