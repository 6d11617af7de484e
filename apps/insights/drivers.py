"""The documents and terms behind a period's mean."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from datetime import datetime
from math import fsum
from typing import TypedDict

import numpy as np
from numpy.typing import NDArray

from apps.core import clock
from apps.core.errors import Invalid
from apps.insights.explained import Explained, explain
from apps.insights.periods import Period, totals
from apps.insights.sampling import Sample
from apps.markets.coins import coin_ids
from apps.sentiment.reading import listing
from apps.sentiment.reading.series import kind_mask
from apps.sentiment.reading.texts import Term
from apps.sentiment.storage import batches
from apps.sentiment.storage.mentions import SCORE_UNIT

LIMIT, MAX_LIMIT = 10, 100
MOST_WEIGHED = 2_500
"""Documents out of which the largest are chosen."""
MOST_EXPLAINED = 100
"""Documents searched for terms."""
_DECIMALS = 9
_GOLDEN_RATIO = (5**0.5 - 1) / 2
"""Its multiples spread evenly between whole numbers."""


class DrivingDocument(listing.DocumentRow):
    """A document, its part of the mean, and its driving words. Offsets count in title + line break + text."""

    contribution: float
    terms: list[Term]


class DrivingTerm(TypedDict):
    """`documents` counts those of the explained documents in which the term took a part."""

    term: str
    contribution: float
    documents: int


class Remainder(TypedDict):
    """What the listed documents, and the listed terms, leave of the mean."""

    documents: float
    terms: float


class Drivers(TypedDict):
    """Each list's contributions and its remainder add up to the mean. A sampled list comes from some documents."""

    coin: str
    start: datetime
    end: datetime
    mean: float | None
    volume: int
    documents: list[DrivingDocument]
    terms: list[DrivingTerm]
    remainder: Remainder
    documents_sampled: bool
    terms_sampled: bool


def drivers(
    *,
    coin: str,
    start: datetime | None = None,
    end: datetime | None = None,
    kinds: Sequence[str] | None = None,
    limit: int = LIMIT,
) -> Drivers:
    """Up to `limit` documents and terms that raised the mean, and as many that lowered it, largest first."""
    if not 1 <= limit <= MAX_LIMIT:
        raise Invalid(f"The limit must be from 1 to {MAX_LIMIT}.", field="limit")
    ((symbol, coin_id),) = coin_ids([coin], market=True, field="symbol").items()
    period, mask, batch = Period.covering(start, end), kind_mask(kinds), batches.visible_batch()
    total = totals(coin_id, period, batch, mask)
    sample = Sample.of(coin_id, period, batch, mask, most=MOST_WEIGHED)
    found = sample.mentions(batch)
    ids, weights, scores = found["document_id"], found["weight"], found["score"]

    parts = weights * scores / (max(total.weight, 1) * SCORE_UNIT)
    # For terms, the documents read stand for those that the stride skipped.
    stand_ins = _stand_ins(ids, parts * (total.weight / max(weights.sum(), 1) if sample.stride > 1 else 1))
    listed = {int(ids[at]): float(parts[at]) for at in _largest(parts, limit)}
    read = {int(ids[at]): float(stand_ins[at]) for at in np.flatnonzero(stand_ins)}
    explained = explain(list(listed | read), symbol, batch)
    documents = [
        DrivingDocument(
            **row,
            contribution=round(listed[row["id"]], _DECIMALS),
            terms=explained[row["id"]].terms if row["id"] in explained and (row["title"] or row["text"]) else [],
        )
        for row in listing.document_rows(list(listed), batch)
    ]
    terms = _terms(read, explained, limit)
    return Drivers(
        coin=symbol,
        start=clock.from_epoch(period.start),
        end=clock.from_epoch(period.end),
        mean=total.mean,
        volume=total.volume,
        documents=documents,
        terms=terms,
        remainder=Remainder(documents=_rest(total.mean, documents), terms=_rest(total.mean, terms)),
        documents_sampled=sample.stride > 1,
        terms_sampled=bool(sample.stride > 1 or len(read) < np.count_nonzero(parts)),
    )


def _largest(parts: NDArray, limit: int) -> list[int]:
    """Positions of the largest positive and the largest negative parts, by falling size."""
    order = np.argsort(-np.abs(parts), kind="stable")
    signs = np.sign(parts[order])
    return order[np.sort(np.r_[np.flatnonzero(signs > 0)[:limit], np.flatnonzero(signs < 0)[:limit]])].tolist()


def _stand_ins(ids: NDArray, parts: NDArray) -> NDArray:
    """The parts, gathered on few enough documents to explain, with both sides' totals kept.

    It is priority sampling: a document's chance of being read is in proportion to its part. Its lot comes from its id,
    so a period that has grown a little reads nearly the same documents, whose terms are remembered.
    """
    if np.count_nonzero(parts) <= MOST_EXPLAINED:
        return parts
    gathered, size = np.zeros(len(parts)), np.abs(parts)
    priority = size / (1 - ids * _GOLDEN_RATIO % 1)
    for side in (np.flatnonzero(parts > 0), np.flatnonzero(parts < 0)):
        count = max(round(MOST_EXPLAINED * size[side].sum() / size.sum()), MOST_EXPLAINED // 5)
        chosen, rest = np.split(side[np.argsort(-priority[side], kind="stable")], [count])
        if len(chosen):
            weights = np.maximum(size[chosen], priority[rest].max(initial=0))
            gathered[chosen] = weights * parts[side].sum() / weights.sum()
    return gathered


def _terms(parts: dict[int, float], explained: dict[int, Explained], limit: int) -> list[DrivingTerm]:
    sums: defaultdict[str, float] = defaultdict(float)
    counts: Counter[str] = Counter()
    for pk, part in parts.items():
        if pk in explained:
            for name, share in (explained[pk].raising if part > 0 else explained[pk].lowering).items():
                sums[name] += part * share
                counts[name] += 1
    names = sorted(sums)
    rounded = np.array([sums[name] for name in names]).round(_DECIMALS)
    return [
        DrivingTerm(term=names[at], contribution=float(rounded[at]), documents=counts[names[at]])
        for at in _largest(rounded, limit)
    ]


def _rest(mean: float | None, listed: Sequence[DrivingDocument | DrivingTerm]) -> float:
    return round((mean or 0) - fsum(item["contribution"] for item in listed), _DECIMALS) + 0.0
