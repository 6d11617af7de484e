"""Event types that do not depend on the shipped weights."""

import numpy as np

from ml.text.reader import Reader
from ml.text.scorers import EVENTS


def type_by_words(monkeypatch, **types):
    """`type_by_words(monkeypatch, hacked="hack")` gives that type to texts with the word, and none to the others."""
    read = Reader.read

    def typed(self, texts, **options):
        readings = read(self, texts, **options)
        named = [next((name for word, name in types.items() if word in text.lower()), "none") for text in texts]
        readings.event[:] = np.array(list(map(EVENTS.index, named)))
        return readings

    monkeypatch.setattr(Reader, "read", typed)
