"""Lists the words that give away a language written in Latin letters.

python -m ml.train.text.language_words DATA_FOLDER

fastText's small model knows few whole words, and so often errs on a short text or between Spanish and Portuguese.
"""

import sys
from collections import Counter, defaultdict
from pathlib import Path

from ml.text.language import TELLING_WORDS, fasttext_guesses
from ml.text.tokens import words
from ml.train.text.corpus import Corpus

_LISTED = ("es", "pt", "tr", "de", "fr", "it")
_FEWEST = 2  # Texts that a word must occur in
_NOT_ENGLISH = 30  # A word must be this many times commoner in its language than in English,
_SHARED = 5  # and is also listed for a language in which it is at most this many times rarer.


def texts_by_language(corpus: Corpus) -> dict[str, list[str]]:
    texts = defaultdict(list)
    for row in corpus.train("other-languages") + corpus.train("written") + corpus.train("headlines"):
        if not row["stray"]:
            texts[row["language"]].append(row["text"])
    texts["en"] += [row["text"] for row in corpus.train("unsure")]
    for _, language, term in corpus.glossary():
        texts[language] += [term] * _FEWEST
    for row in corpus.everyday():
        guesses = fasttext_guesses(words(row["text"]))
        for language in (*_LISTED, "en"):
            if guesses.get(language, 0) > 0.8:
                texts[language].append(row["text"])
    return texts


def telling_words(texts: dict[str, list[str]]) -> dict[str, list[str]]:
    counts = {
        language: Counter(word for text in texts[language] for word in set(words(text)))
        for language in (*_LISTED, "en")
    }
    totals = {language: max(count.total(), 1) for language, count in counts.items()}
    listed = defaultdict(list)
    for word in sorted(set().union(*(counts[language] for language in _LISTED))):
        if not word.isalpha() or max(word) > "\u024f":
            continue
        rates = {language: counts[language][word] / totals[language] for language in counts}
        floor = max(_NOT_ENGLISH * rates["en"], max(rates.values()) / _SHARED)
        if sum(counts[language][word] for language in _LISTED) >= _FEWEST:
            for language in _LISTED:
                if rates[language] > floor:
                    listed[language].append(word)
    return listed


if __name__ == "__main__":
    found = telling_words(texts_by_language(Corpus(Path(sys.argv[1]))))
    TELLING_WORDS.write_text("".join(f"{language} {' '.join(found[language])}\n" for language in _LISTED), "utf-8")
