"""Whether a term is negated, in each language that is read."""

import re

from ml.text.lexicon import is_negated
from ml.text.tokens import STOPS, word_set

_CLAUSE_ENDS = STOPS | {",", ";", ":"}
_REACH = 3  # Words

_WORDS_BEFORE = {
    "es": word_set("no nunca jamás ni sin tampoco"),
    "pt": word_set("não nao nunca jamais nem sem"),
    "ru": word_set("не нет ни без никогда"),
}
_WORDS_AFTER = {"tr": word_set("değil degil değildir yok yoktur olmadı olmaz olmayacak")}

# Without spaces a negation must touch the term, or nearly: 不 and 未 are also parts of "constantly" and "future".
_CHARACTERS_BEFORE = {
    "zh": re.compile(r"(不|没|沒|未|无|無|非)(有|会|會|是|再|能|算|太|出现|发生)?(一个|什么)?$"),
    "ko": re.compile(r"(안|못)$"),
}
_CHARACTERS_AFTER = {
    "ja": re.compile(r"[ぁ-ん]{0,5}?(ない|なかっ|なし|ません|せず|されず)"),
    "ko": re.compile(r".{0,3}?(않|없|아니|아닌|아냐|못하|못했)"),
}


def is_negated_in(language: str | None, tokens: list[str], start: int, end: int) -> bool:
    """Whether a negation governs the term `tokens[start:end]`."""
    if language in ("zh", "ja", "ko"):
        before, after = _CHARACTERS_BEFORE.get(language), _CHARACTERS_AFTER.get(language)
        if before and before.search("".join(tokens[max(start - 6, 0) : start])):
            return True
        return bool(after and after.match("".join(_within_clause(tokens[end : end + 9]))))
    if language in _WORDS_BEFORE:
        nearest_first = tokens[max(start - _REACH, 0) : start][::-1]
        return not _WORDS_BEFORE[language].isdisjoint(_within_clause(nearest_first))
    if language in _WORDS_AFTER:
        return not _WORDS_AFTER[language].isdisjoint(_within_clause(tokens[end : end + _REACH - 1]))
    return is_negated(tokens, start)


def _within_clause(tokens: list[str]) -> list[str]:
    for i, token in enumerate(tokens):
        if token in _CLAUSE_ENDS:
            return tokens[:i]
    return tokens
