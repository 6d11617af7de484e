"""What people type into a search: words, "quoted phrases", `OR` and `-unwanted`."""

import re
from itertools import groupby
from typing import NamedTuple

from apps.core.errors import Invalid
from apps.documents.search import Alternatives, Phrase, holds
from ml.text.tokens import is_cjk, words

MAX_QUERY_LENGTH = 200

_QUOTES = str.maketrans(dict.fromkeys("“”„‟«»「」『』＂", '"'))
# A minus before a number is its sign: -5%, -$3m. Phones and editors turn one into a dash.
_MINUS = r"(?<![^\s(])(?:[-\u2212\u2013](?![\s-]|\$?\d)|NOT\s+)"
_PART = re.compile(rf'(?P<minus>{_MINUS})?(?:"(?P<quoted>[^"]*)"?|(?P<bare>[^\s"]+))')


class Query(NamedTuple):
    required: list[Alternatives]
    unwanted: list[Phrase]

    def matches(self, text: str) -> bool:
        found = words(text)
        return not any(holds(found, phrase) for phrase in self.unwanted) and all(
            any(holds(found, phrase) for phrase in alternatives) for alternatives in self.required
        )


def parse_query(q: str) -> Query:
    """`OR` joins the two terms beside it: `hack OR exploit bridge` needs "bridge" and one of the others."""
    if len(q) > MAX_QUERY_LENGTH:
        raise Invalid(f"A search may have {MAX_QUERY_LENGTH} characters.", field="q")
    groups: list[list[re.Match[str]]] = []
    unwanted, after_or = [], False
    last: re.Match[str] | None = None
    for part in _PART.finditer(q.translate(_QUOTES)):
        if last and part[0] in ("OR", "AND"):
            after_or = part[0] == "OR"
        elif _phrase(part):
            if last and after_or and (part["minus"] or last["minus"]):
                raise Invalid("`OR` cannot join a word to leave out. To leave out two, write `-one -other`.", field="q")
            if part["minus"]:
                unwanted.append(_phrase(part))
            elif after_or:
                groups[-1].append(part)
            else:
                groups.append([part])
            last, after_or = part, False
    if unwanted and not groups:
        raise Invalid("Give a word to look for, besides those to leave out.", field="q")

    required: list[Alternatives] = []
    for group in groups:
        if len(group) == 1 and group[0]["bare"]:
            required += [[phrase] for phrase in _loose(_phrase(group[0]))]
        else:
            required.append(list(map(_phrase, group)))
    return Query(required, unwanted)


def _phrase(part: re.Match[str]) -> Phrase:
    return words(part["bare"] or part["quoted"])


def _loose(tokens: Phrase) -> list[Phrase]:
    """The words of "BTC/ETH" may stand anywhere, but CJK characters only make a word side by side."""
    phrases: list[Phrase] = []
    for in_cjk, run in groupby(tokens, is_cjk):
        together = list(run)
        phrases += [together] if in_cjk else [[word] for word in together]
    return phrases
