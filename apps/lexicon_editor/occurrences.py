"""How many documents hold a term, and some of them."""

from itertools import islice
from typing import NamedTuple

from apps.documents import search
from apps.lexicon_editor import corpus
from ml.text.tokens import words

_MOST_IDS = 30_000
_MOST_READ = 5_000
_CHARACTERS_A_TEXT = 1_000


class Example(NamedTuple):
    document: corpus.Text
    excerpt: corpus.LexiconExcerpt


class Occurrences(NamedTuple):
    documents: int
    qualifier: str
    """Empty for an exact count; otherwise "about" or "under"."""
    examples: list[Example]


def occurrences(term: str, *, examples: int, checked: int) -> Occurrences:
    """The index counts a word. It does not keep order, so for a phrase up to `checked` of its finds are read."""
    parts, finder = words(term), corpus.Finder([term])
    ids = search.candidates(parts, limit=_MOST_IDS)
    total = len(ids) if len(ids) < _MOST_IDS else search.count(parts)
    order = corpus.shuffled(ids, _MOST_READ)
    if len(parts) == 1:
        shared = corpus.read(order, shared_only=True, at_once=20 * examples)
        found = list(islice((one for one in shared if finder.holds(one.text)), examples))
        return Occurrences(total, "", _examples(found, finder))

    found, read, left = [], 0, checked * _CHARACTERS_A_TEXT
    for document in corpus.read(order, at_once=min(checked, 200)):
        if read == checked or left < 0:
            break
        read, left = read + 1, left - len(document.text)
        if finder.holds(document.text):
            found.append(document)
    else:
        # All the rest are not in the series yet.
        total, read = (read, read) if total <= _MOST_READ else (total, len(order))
    shown = _examples([document for document in found if document.shared][:examples], finder)
    if read == total:
        return Occurrences(len(found), "", shown)
    # With no find in n draws, the share is under 3/n nineteen times in twenty.
    estimate = min(total, total * (len(found) or 3) / read)
    return Occurrences(int(float(f"{estimate:.2g}")), "about" if found else "under", shown)


def _examples(documents: list[corpus.Text], finder: corpus.Finder) -> list[Example]:
    return [Example(one, finder.excerpt(one.text)) for one in sorted(documents, key=lambda one: -one.published)]
