"""Picks out what a text says about each of its coins."""

from collections.abc import Sequence

from ml.text.mentions import Mention
from ml.text.tokens import MARKS, STOPS

# What follows one of these is about something else, even when it names no coin that we know.
APART = frozenset(("while", "whilst", "whereas", "meanwhile", "unlike"))
_STARTS = APART | {"but", "however", "yet", "as", "despite", "amid", "although", "though", "after"}
_ENDS = STOPS | {";", ":", "-"}
_LINKS = frozenset((",", "and", "or"))
_LONGEST = 60  # Tokens; bounds the work on a text without punctuation.

Span = tuple[int, int]


def lists(tokens: list[str], mentions: Sequence[Mention]) -> list[list[Mention]]:
    """Mentions grouped where they share a verb: "Bitcoin (BTC), Ether and Solana"."""
    groups = [[mentions[0]]]
    for mention in mentions[1:]:
        between = tokens[groups[-1][-1].end : mention.start]
        # Two links around one or two words are a coin that we do not know.
        unknown = len(between) <= 4 and len(between) > 2 and between[0] in _LINKS and between[-1] in _LINKS
        if unknown or _LINKS.issuperset(between):
            groups[-1].append(mention)
        else:
            groups.append([mention])
    return groups


def focus(tokens: list[str], groups: list[list[Mention]]) -> dict[str, tuple[list[Span], list[Mention]]]:
    """For each coin, the clauses about it and the mentions that stand for it: its own and those listed with it."""
    group_at = {i: n for n, group in enumerate(groups) for i in range(group[0].start, group[-1].end)}
    owned: list[list[Span]] = [[] for _ in groups]
    # The opening belongs to the first coin, unless that is set against it: "Gold soars while Bitcoin slides".
    first, clauses = groups[0][0].start, _clauses(tokens, group_at)
    opposed = any(0 < start <= first < end and tokens[start] in APART for start, end in clauses)
    owners, waiting = set() if opposed else {0}, False
    for start, end in clauses:
        here = {group_at[i] for i in range(start, end) if i in group_at}
        if here:
            # A bare "Bitcoin:" and its like take the next clause with them.
            bare = all(i in group_at or tokens[i] in MARKS or tokens[i] in _STARTS for i in range(start, end))
            owners, waiting = (owners | here if waiting and not bare else here), bare
        elif tokens[start] in APART:
            continue
        else:
            waiting = False
        for n in owners:
            owned[n].append((start, end))
    found: dict[str, tuple[list[Span], list[Mention]]] = {}
    for group, own in zip(groups, owned, strict=True):
        for symbol in dict.fromkeys(mention.symbol for mention in group):
            spans, own_mentions = found.setdefault(symbol, ([], []))
            spans += [span for span in own if not spans or span > spans[-1]]
            own_mentions += group
    return found


def _clauses(tokens: list[str], group_at: dict[int, int]) -> list[Span]:
    found, start, has_coin = [], 0, False
    for i, token in enumerate(tokens):
        if i > start and group_at.get(i, -1) != group_at.get(i - 1, -2):
            before = tokens[i - 1]
            new_subject = before in _LINKS and has_coin and i in group_at and i - 2 not in group_at
            # "love XMR, hate DOGE"
            new_object = before == "," and i - 2 in group_at and i + 1 in group_at and i not in group_at
            closes_aside = before == "," and tokens[start] in APART
            ended = before in _ENDS and not (before == "-" and token[0].isdigit())  # Not a minus sign
            if ended or token in _STARTS or new_subject or new_object or closes_aside or i - start >= _LONGEST:
                found.append((start, i))
                start, has_coin = i, False
        has_coin = has_coin or i in group_at
    return [*found, (start, len(tokens))]
