"""Words as people would count them, also in Chinese, Japanese and Korean, where tokens are single characters.

The cuts come from the shipped network's vocabulary and change with it, so never store them as a key.
"""

from collections.abc import Sequence

from ml.text.neural import NeuralScorer
from ml.text.scorers import DEFAULT_SCORER, load_scorer
from ml.text.segments import Segmenter
from ml.text.tokens import has_cjk, words


def whole_words(text: str) -> list[str]:
    """Like `words`."""
    if not has_cjk(text):
        return words(text)
    return [word for chunk in text.split() for word, _ in _segmenter().join(words(chunk))]


def word_sizes(tokens: Sequence[str]) -> list[tuple[str, int]]:
    """Each word or mark, and how many of the tokens it takes."""
    if not has_cjk("".join(tokens)):
        return [(token, 1) for token in tokens]
    return list(_segmenter().join(tokens))


def _segmenter() -> Segmenter:
    scorer = load_scorer(DEFAULT_SCORER)
    assert isinstance(scorer, NeuralScorer)
    return scorer.vocabulary.segmenter
