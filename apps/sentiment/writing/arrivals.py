"""What a parcel does to mentions: it brings new documents, and fresh counts for known ones."""

import numpy as np
from numpy.typing import NDArray

from apps.documents import reading
from apps.sentiment.models import Batch
from apps.sentiment.storage import mentions
from apps.sentiment.writing import engagement, extraction


def admitted(batch: Batch, held: NDArray, fresh: NDArray) -> NDArray:
    """`held` with those of the fresh mentions whose documents are new, as a new array."""
    # A document is in two parcels if it changed hands.
    once = np.unique(mentions.keys(fresh), return_index=True)[1]
    fresh = mentions.take(fresh, once[~np.isin(fresh["document_id"][once], held["document_id"])])
    if len(fresh):
        engagement.weigh(fresh, batch.edition.multipliers)
    return mentions.join([held, fresh])


def recount(batch: Batch, found: NDArray, ids: NDArray) -> None:
    """Set the holder and engagement of these documents' mentions from what is now stored."""
    own = np.flatnonzero(np.isin(found["document_id"], ids))
    if not len(own):
        return
    some = mentions.take(found, own)
    some["engagement"] = mentions.ENGAGEMENT_UNIT
    engagement.weigh(some, batch.edition.multipliers)
    stored = reading.fields(np.unique(some["document_id"]), "source_id", "brought_by_id")
    at = np.searchsorted([row[0] for row in stored], some["document_id"])
    _, sources, imports = zip(*(stored[place] for place in at.tolist()), strict=True)
    extraction.set_holders(some, sources, imports)
    for name in ("engagement", "source", "tiebreak"):
        found[name][own] = some[name]
