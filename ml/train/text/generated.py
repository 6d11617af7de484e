"""Examples made from templates, for what real posts show too seldom: negation, contrast, emoji, rival coins."""

import random
from collections.abc import Callable, Iterator

import numpy as np

from ml.text.lexicon import crypto_lexicon
from ml.text.scorers import classes_of
from ml.train.text import phrasebook as book
from ml.train.text.examples import COLUMNS, TOWARD_COIN, Example, shown, soft_targets, undisputed

# A template is never certain, and says little of how strong a feeling is.
_LEVELS = np.array(
    [[0.17, 0.74, 0.06, 0.025, 0.005], [0.005, 0.045, 0.9, 0.045, 0.005], [0.005, 0.025, 0.06, 0.77, 0.14]]
)
_TARGETS = undisputed(soft_targets(_LEVELS, np.full(3, 0.01)))
_TOWARD_COIN = np.zeros((3, COLUMNS), np.float32)
_TOWARD_COIN[:, TOWARD_COIN] = classes_of(_LEVELS)
_UNKNOWN_WORD = "qzxqv"


class _Writer:
    """Each method returns a text and takes the side that the text should have."""

    def __init__(self, seed: int) -> None:
        self.rng = random.Random(seed)
        self.pick = self.rng.choice
        strong = [(term, valence) for term, valence in crypto_lexicon().items() if abs(valence) >= 2]
        self.terms = {side: [term for term, valence in strong if valence * side > 0] for side in (1, -1)}

    def subject(self) -> str:
        return self.pick(self.pick((book.COINS, book.THINGS)))

    def plain(self, side: int) -> str:
        degree = self.pick(("", "", "", "very ", "really ", "so ", "still ", "totally ", "just "))
        return self.pick((
            f"{self.subject()} is {degree}{self.pick(book.QUALITIES[side])}",
            f"{self.subject()} is {degree}{self.pick(book.QUALITIES[side])}",
            f"{self.pick(('I', 'we', 'people', 'I still'))} {self.pick(book.ATTITUDES[side])} {self.subject()}",
            f"{self.pick(('I am', 'I’m', 'we are', 'feeling'))} {degree}{self.pick(book.MOODS[side])}",
        ))  # fmt: skip

    def negated(self, side: int) -> str:
        subject, quality = self.subject(), self.pick(book.QUALITIES[-side])
        is_not = self.pick(
            ("is not", "isn't", "isnt", "ain't", "is no longer", "was never", "is far from", "is hardly")
        )
        do_not = self.pick(("do not", "don't", "dont", "never", "can't", "no longer", "wouldn't", "won't"))
        attitude = self.pick(book.ATTITUDES[-side])
        verb, _, rest = attitude.partition(" ")
        verb = {"have": "has", "worry": "worries"}.get(verb, f"{verb}s")
        return self.pick((
            f"{subject} {is_not} {quality}{self.pick(('', '', '', ' at all', ', not even close', ' anymore'))}",
            f"{subject} {is_not} {quality}",
            f"I {self.pick(('do not', 'don’t'))} {self.pick(('think', 'believe', 'feel'))} {subject} is {quality}",
            f"{self.pick(('no way', 'I doubt', 'no chance', 'it is not true that'))} {subject} is {quality}",
            f"{self.pick(('I', 'we', 'people'))} {do_not} {attitude} {subject}",
            f"{self.pick(('nobody', 'no one'))} {verb} {rest} {subject}",
            f"{self.pick(('I am', 'I’m', 'we are', ''))} not {self.pick(book.MOODS[-side])}",
        ))  # fmt: skip

    def emphatic(self, side: int) -> str:
        """Negations that stress a feeling instead of denying it."""
        lead = self.pick(("never been more", "I have never been so", "could not be more", "couldn't be more"))
        stress = self.pick(("not just", "nothing but", "without a doubt"))
        return self.pick((
            f"{lead} {self.pick(book.MOODS[side][:-1])} {self.pick(('', f'about {self.subject()}'))}",
            f"{self.subject()} {self.pick(('has never been', 'could not be'))} {self.pick(book.COMPARATIVES[side])}",
            f"{self.subject()} is {stress} {self.pick(book.QUALITIES[side])}",
        ))  # fmt: skip

    def exclaimed(self, side: int) -> str:
        lead = self.pick(("what a", "such a", "another", "a real", "total", "absolute", "this is one"))
        return f"{lead} {self.pick(book.NOUNS[side])}"

    def spell(self, side: int) -> str:
        """A good or bad time for a coin."""
        kind, time = self.pick(book.SPELLS[side]), self.pick(("day", "week", "month", "year", "run", "start", "season"))
        return self.pick((f"{self.pick(book.COINS)} has had a {kind} {time}", f"{kind} {time} for {self.subject()}"))

    def unreadable(self) -> str:
        """Its telling word is one that the network does not know, so it has no side."""
        coin, time = self.pick(book.COINS), self.pick(("day", "week", "month", "year"))
        return self.pick((
            f"{self.subject()} {self.pick(('is', 'is so', 'looks', 'was'))} {_UNKNOWN_WORD}",
            f"{coin} {self.pick(('had', 'has had'))} a {_UNKNOWN_WORD} {time}",
            f"{coin} {_UNKNOWN_WORD} {self.pick(('', 'today', 'again', _UNKNOWN_WORD))}",
            f"{self.pick(('I', 'we', 'what a'))} {_UNKNOWN_WORD} {self.subject()}",
        ))  # fmt: skip

    def opinion(self, side: int) -> str:
        return self.pick((self.plain, self.plain, self.negated))(side)

    def contrast(self, side: int) -> str:
        other, main = self.pick((self.plain(-side), self.pick(book.ASIDES[-side]))), self.opinion(side)
        return self.pick((
            f"{other}{self.pick((', but', ' but', ', however', '. However,', ', yet', '. But'))} {main}",
            f"{other}{self.pick((', but', ' but'))} {main}",
            f"{self.pick(('although', 'even though', 'though'))} {other}, {main}",
        ))  # fmt: skip

    def agreeing(self, side: int) -> str:
        return f"{self.opinion(side)}{self.pick((', ', '. ', ' and '))}{self.opinion(side)}"

    def slang(self, side: int, term: str = "") -> str:
        term = term or self.pick(self.terms[side])
        return self.pick((f"{self.pick(book.COINS)} {term}", f"{term} {self.pick(book.CLOSERS)}", f"{term} guys", term))

    def emoji(self, side: int) -> str:
        emoji = self.pick(book.EMOJI[side]) * self.rng.randint(1, 3) + self.pick(("", "", self.pick(book.EMOJI[side])))
        coin = self.pick(book.COINS[14:])
        return self.pick((f"{coin} {emoji}", f"{self.subject()} today {emoji}", f"{emoji} {self.subject()}"))

    def headline(self, side: int) -> str:
        if self.rng.random() < 0.25:
            return f"{self.pick(book.COINS)} {self.pick(book.MOVES[side])}"
        fields = {"who": self.pick(book.AUTHORITIES), "n": self.rng.randint(5, 95), "name": self.pick(book.NAMES)}
        return self.pick(book.EVENTS[side]).format(self.pick(book.COINS), **fields)

    def rivals(self) -> tuple[str, list[int]]:
        """A text about two coins, and the side of each in the order of the text."""
        first, second = self.rng.sample(book.COINS, 2)
        one, two = self.pick((1, -1, 1, -1, 0)), self.pick((1, -1, 1, -1, 0))
        link = self.pick((" while ", " as ", ", ", " but ", "; ", " and ", ", while ", " whereas ", ". "))
        text, sides = self.pick((
            (f"{first} {self.pick(book.MOVES[one])}{link}{second} {self.pick(book.MOVES[two])}",
             {first: one, second: two}),
            (f"{first} is {self.pick(book.QUALITIES[one or 1])}{link}{second} is {self.pick(book.QUALITIES[two or 1])}",
             {first: one or 1, second: two or 1}),
            (f"{first} {self.pick(book.BEATS)} {second}", {first: 1, second: -1}),
            (f"{first} {self.pick(book.LOSES_TO)} {second}", {first: -1, second: 1}),
            (self.pick(book.SWAPS).format(winner=first, loser=second), {first: 1, second: -1}),
        ))  # fmt: skip
        return text, [sides[name] for name in sorted(sides, key=text.index)]

    def dressed(self, text: str) -> str:
        opener = f"{self.pick(book.OPENERS)} " if self.rng.random() < 0.15 else ""
        closer = f" {self.pick(book.CLOSERS)}" if self.rng.random() < 0.25 else ""
        return f"{opener}{text}{closer}{self.pick(('', '', '', '.', '.', '!', '...'))}"


def sentences(count: int, seed: int = 0) -> Iterator[tuple[str, int]]:
    """Texts and their sides."""
    writer = _Writer(seed)
    posts: list[Callable[[int], str]] = [writer.plain, writer.negated, writer.negated, writer.contrast, writer.agreeing]
    posts += [lambda side: writer.pick((writer.emphatic, writer.exclaimed, writer.spell))(side)]
    for _ in range(count):
        side, draw = writer.pick((1, -1)), writer.rng.random()
        if draw < 0.55:
            yield writer.dressed(writer.pick(posts)(side)), side
        elif draw < 0.72:
            yield writer.pick((writer.slang, writer.slang, writer.emoji))(side), side
        elif draw < 0.77:
            yield writer.unreadable(), 0
        else:
            side = writer.pick((1, 0, -1))
            yield writer.headline(side), side


def examples(count: int, seed: int = 0) -> list[Example]:
    """Five in six are whole texts; the rest are what two-coin texts say of each coin."""
    made = _whole_texts(list(sentences(count * 5 // 6, seed)))
    writer = _Writer(seed + 1)
    rivals = [writer.rivals() for _ in range(count // 12)]
    for (_, sides), views in zip(rivals, shown([text for text, _ in rivals]), strict=True):
        if len(views.coins) == 2:  # Not two names of one coin
            made += [
                Example(marked, _TOWARD_COIN[side + 1])
                for marked, side in zip(views.coins.values(), sides, strict=True)
            ]
    return made


def slang() -> list[Example]:
    """Every telling term of the crypto lexicon, alone and in short posts, since many are rare in real posts."""
    writer = _Writer(0)
    terms = [(side, term) for side in writer.terms for term in writer.terms[side]]
    return _whole_texts([(writer.slang(side, term), side) for side, term in terms for _ in range(8)])


def _whole_texts(texts: list[tuple[str, int]]) -> list[Example]:
    return [
        Example(views.whole, _TARGETS[side + 1] + _TOWARD_COIN[side + 1] * (len(views.coins) == 1) / 2)
        for (_, side), views in zip(texts, shown([text for text, _ in texts]), strict=True)
    ]
