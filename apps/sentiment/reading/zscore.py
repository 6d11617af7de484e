"""How unusual a bucket's mean is: the one definition, for series and alerts.

It is a random-effects model. A document's score is the usual level of its kind of source, plus the mood of its bucket,
plus noise of its own. The buckets before give all three. A mean of few documents is mostly noise, so it must stray
further; and each kind is compared with its own past, so more talk from a cheerful kind is no change of mood.

All that is needed of the earlier buckets is the total of their `terms`. These are integers, so a window can be taken
from running sums, and a z-score does not depend on where the range asked for begins.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from apps.core import clock
from apps.sentiment.storage.mentions import SCORE_UNIT, WEIGHT_UNIT
from apps.sentiment.storage.sums import SCORE, SQUARE, WEIGHT

FEWEST_TRAILING = 7
TERMS = 6
_TERM_UNIT = 2**24
"""A window's totals fit in 64 bits up to 500 billion documents."""
_HALF_SIZE = 10
"""An earlier bucket of this many documents has half the say of a very large one."""

# What is assumed until the earlier buckets say otherwise: a standard deviation, and how much evidence it is worth.
_NOISE, _NOISE_DOCUMENTS = 0.45, 30
_MOOD, _MOOD_BUCKETS = 0.1, 1
_BETWEEN_KINDS = 0.2


class Comparison(NamedTuple):
    """NaN for a bucket with no mean, or with too few before it."""

    usual: NDArray
    """The mean that the bucket's mix of kinds would have had in an ordinary mood."""
    spread: NDArray
    zscore: NDArray


def trailing(step: int) -> int:
    """How many earlier buckets one of `step` seconds is compared with."""
    days = 2 if step < clock.HOUR else 30 if step <= clock.DAY else 26 * 7
    return days * clock.DAY // step


def terms(sums: NDArray) -> NDArray:
    """[..., TERMS] from [..., WIDTH]. A row holds the sums of one kind in one bucket; an empty row gives zeros."""
    size, mean = _size_and_mean(sums)
    say = size / (size + _HALF_SIZE)
    scatter = np.maximum(sums[..., SQUARE] / (WEIGHT_UNIT * SCORE_UNIT) - size * mean**2, 0)
    parts = [size > 0, say, say * mean, say * mean**2, scatter, np.maximum(size - 1, 0)]
    return np.rint(np.stack(parts, axis=-1) * _TERM_UNIT).astype(np.int64)


def compare(own: NDArray, totals: NDArray) -> Comparison:
    """Buckets' sums, [..., kind, WIDTH], against the totals of their trailing buckets' terms, [..., kind, TERMS]."""
    buckets, say, means, squares, scatter, freedom = np.moveaxis(totals / _TERM_UNIT, -1, 0)
    noise = (_total(scatter) + _NOISE**2 * _NOISE_DOCUMENTS) / (_total(freedom) + _NOISE_DOCUMENTS)

    # The variance of the mood is what the earlier means varied by, less what noise accounts for. Noise gives a bucket
    # noise / size, and say / size is (1 - say) / _HALF_SIZE.
    level = _ratio(means, say)
    varied = _total((squares - means * level) * _ratio(buckets, buckets - 1))
    # A variance from few buckets is rough. This raises it by about what Student's t allows for that at a z of 3.
    earlier = buckets.max(axis=-1, keepdims=True, initial=1)
    varied *= 1 + 4 / earlier
    by_noise = noise * _total(buckets - say) / _HALF_SIZE
    mood = (np.maximum(varied - by_noise, 0) + _MOOD**2 * _MOOD_BUCKETS) / (_total(say) + _MOOD_BUCKETS)

    # A kind with a short past is taken to be like the others, with some doubt.
    overall = _ratio(_total(means), _total(say))
    trust = say * _BETWEEN_KINDS**2 / (say * _BETWEEN_KINDS**2 + np.maximum(mood, noise / _HALF_SIZE))
    level, doubt = overall + trust * (level - overall), (1 - trust) * _BETWEEN_KINDS**2

    # Each kind measures the bucket's mood, and they are averaged by their precision.
    size, mean = _size_and_mean(own)
    precision = size / (noise + size * doubt)
    shift = _ratio(_total(precision * (mean - level)), _total(precision))
    spread = np.sqrt(mood + _ratio(np.ones_like(shift), _total(precision)))
    usual = _ratio(_total(size * mean), _total(size)) - shift
    known = (_total(size) > 0) & (earlier >= FEWEST_TRAILING)
    return Comparison(*(np.where(known, values, np.nan)[..., 0] for values in (usual, spread, shift / spread)))


def zscores(own: NDArray, totals: NDArray) -> NDArray:
    return compare(own, totals).zscore


def _size_and_mean(sums: NDArray) -> tuple[NDArray, NDArray]:
    """Size is in documents of full weight, so one author's many posts are not a large sample."""
    return sums[..., WEIGHT] / WEIGHT_UNIT, _ratio(sums[..., SCORE], sums[..., WEIGHT]) / SCORE_UNIT


def _total(by_kind: NDArray) -> NDArray:
    """Added strictly in order, so that kinds with nothing in them do not change the rounding."""
    return sum(np.moveaxis(by_kind, -1, 0), np.zeros(by_kind.shape[:-1]))[..., None]


def _ratio(above: NDArray, below: NDArray) -> NDArray:
    return np.divide(above, below, np.zeros(above.shape), where=below > 0)
