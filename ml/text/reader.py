"""Reads texts: sentiment overall and toward each coin, language, event, spam and explanations."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from ml.text import articles, explanations
from ml.text.batches import TokenBatch, tokenise
from ml.text.coins import CoinSpec
from ml.text.language import languages as find_languages
from ml.text.lexicon import Override
from ml.text.mentions import CoinFinder
from ml.text.overrides import Match, OverrideFinder, hide, steer
from ml.text.plans import Plan
from ml.text.readings import Readings
from ml.text.scorers import DEFAULT_SCORER, HIDDEN, Passage, Prediction, Scorer, classes_of, load_scorer, scores_of

__all__ = ["Reader", "Readings"]

_DECIMALS = 4


class _Overridden(NamedTuple):
    """An answer whose passage holds overridden terms."""

    passage: Passage
    matches: list[Match]
    is_target: bool


class Reader:
    """Thread-safe, and cheap to build from a loaded scorer. A text's result never depends on its batch."""

    def __init__(self, scorer: Scorer, coins: Sequence[CoinSpec], overrides: Sequence[Override] = ()) -> None:
        self.scorer = scorer
        self._coins = CoinFinder(coins)
        self._overrides = OverrideFinder(() if scorer.overrides == "ignore" else overrides)

    def read(
        self,
        texts: Sequence[str],
        *,
        kinds: Sequence[str] | None = None,
        implied: Sequence[str | None] | None = None,
        contexts: Sequence[str] | None = None,
        explain: bool = False,
        about: str | None = None,
    ) -> Readings:
        """A document is its title, a line break and its text. `implied` is the coin of a text that names none.

        A context is "crypto", the default, or "general" for a text from a network on any subject.
        With `about`, a text that names that coin is explained by what it says of the coin.
        """
        count = len(texts)
        batch = tokenise(texts)
        languages = find_languages(batch)
        general = None if contexts is None else np.array([context == "general" for context in contexts], bool)
        mentions = self._coins.find_all(batch, general)
        plan = Plan(self.scorer, batch, mentions, self._coins.symbols, implied)
        found = plan.predict()

        # The answers: one for each text, then one for each coin of each text.
        levels = np.concatenate([found.levels[plan.text_rows], _choose(found, plan.coin_rows, plan.coin_is_target)])
        overridden = self._find_overrides(batch, plan, kinds, languages)
        scores_without_overrides = self._apply_overrides(overridden, levels)
        classes = classes_of(levels)
        scores = scores_of(levels).round(_DECIMALS) + 0.0  # No negative zero

        known = _is_read(self.scorer, languages)
        labels = (classes.argmax(1) - 1) * np.concatenate([known, known[plan.coin_texts]])
        strong = np.where(labels < 0, levels[:, 0] > levels[:, 1], levels[:, 4] > levels[:, 3])
        spam, events = self._spam_and_events(plan, found, languages)
        readings = Readings(
            batch=batch,
            language=languages,
            known=known,
            on_topic=mentions.on_topic,
            score=scores[:count],
            label=labels[:count],
            level=(labels * (1 + strong))[:count],
            probabilities=classes[:count].round(_DECIMALS),
            spam=spam,
            event=events,
            mention_text=plan.coin_texts,
            mention_symbol=plan.coin_symbols,
            mention_score=scores[count:],
            mention_label=labels[count:],
        )
        if explain:
            entries = {
                int(plan.coin_texts[entry]): entry for entry, symbol in enumerate(plan.coin_symbols) if symbol == about
            }
            readings.explanations = []
            for text in range(count):
                entry = entries.get(text)
                answer = count + entry if entry is not None and plan.coin_is_target[entry] else text
                matches = overridden[answer].matches if answer in overridden else []
                moved = float(scores[answer]) - scores_without_overrides[answer] if matches else 0.0
                readings.explanations.append(self._explain(plan, text, entry, matches, moved))
        return readings

    def _find_overrides(
        self, batch: TokenBatch, plan: Plan, kinds: Sequence[str] | None, languages: list[str | None]
    ) -> dict[int, _Overridden]:
        """By the number of the answer."""
        if not self._overrides.first_words:
            return {}
        may_start_term = batch.map_words(self._overrides.first_words.__contains__, bool)
        first_entries = np.searchsorted(plan.coin_texts, np.arange(len(batch) + 1))
        overridden = {}
        for text in np.unique(batch.text_of[may_start_term]).tolist():
            tokens, entries = batch.tokens(text), range(first_entries[text], first_entries[text + 1])
            kind, language = None if kinds is None else kinds[text], languages[text]
            # An override limited to a coin moves the whole text only when that is the text's one coin.
            only_coin = plan.coin_symbols[entries[0]] if len(entries) == 1 else None
            if matches := self._overrides.find(tokens, coin=only_coin, kind=kind, language=language):
                overridden[text] = _Overridden(plan.passage(plan.text_rows[text]), matches, False)
            for entry in entries:
                wording = plan.wording_about(entry, tokens)
                if matches := self._overrides.find(
                    wording, coin=plan.coin_symbols[entry], kind=kind, language=language
                ):
                    passage = plan.passage(plan.coin_rows[entry])
                    overridden[len(batch) + entry] = _Overridden(passage, matches, plan.coin_is_target[entry])
        return overridden

    def _apply_overrides(self, overridden: dict[int, _Overridden], levels: np.ndarray) -> dict[int, float]:
        """Changes `levels`. Returns each changed answer's score with its overridden terms left out."""
        if not overridden:
            return {}
        answers, items = list(overridden), list(overridden.values())
        is_target = np.array([item.is_target for item in items])

        def predict_hiding(choose: Callable[[list[Match]], list[Match]]) -> np.ndarray:
            shown = [Passage(item.passage.text, hide(item.passage.tokens, choose(item.matches))) for item in items]
            return _choose(articles.predict(self.scorer, shown), np.arange(len(items)), is_target)

        without_terms = predict_hiding(_without_valence)
        if self.scorer.overrides == "read":
            levels[answers] = predict_hiding(list)
        else:
            with_terms = levels[answers]
            if any(_neutralised(item.matches) for item in items):
                with_terms = predict_hiding(_neutralised)
            pushes = np.array([sum(match.push for match in item.matches) for item in items], float)
            levels[answers] = steer(with_terms, without_terms, pushes)
        return dict(zip(answers, scores_of(without_terms).tolist(), strict=True))

    def _spam_and_events(
        self, plan: Plan, found: Prediction, languages: list[str | None]
    ) -> tuple[np.ndarray, np.ndarray]:
        """The default scorer tells what this one cannot."""
        spam = None if found.spam is None else found.spam[plan.text_rows]
        if spam is not None and found.events is not None:
            return spam >= 0.5, found.events[plan.text_rows] * _is_read(self.scorer, languages)
        default = load_scorer(DEFAULT_SCORER)
        second = articles.predict(default, [plan.passage(row) for row in plan.text_rows.tolist()])
        assert second.spam is not None
        events = np.zeros(len(languages), np.intp) if second.events is None else second.events
        return (second.spam if spam is None else spam) >= 0.5, events * _is_read(default, languages)

    def _explain(self, plan: Plan, text: int, entry: int | None, matches: list[Match], moved: float) -> dict[str, Any]:
        """Of the whole text, or of one coin entry.

        The overrides share what they `moved` the score by; where they cancel out, each is weighed by its valence.
        """
        is_target = entry is not None and bool(plan.coin_is_target[entry])
        source, tokens = plan.passage(int(plan.coin_rows[entry] if is_target else plan.text_rows[text]))
        if entry is not None and (is_target or plan.coin_rows[entry] != plan.text_rows[text]):
            # Hiding a word about another coin would move this one's score too, but explain nothing.
            own = plan.in_clauses_about(entry, tokens)
            if not is_target or self._read_alike(Passage(source, tokens), Passage(source, own)):
                tokens = own
            matches = [match for match in matches if tokens[match.start] != HIDDEN]
        net_push = abs(sum(match.push for match in matches))
        unit = abs(moved) / net_push if net_push >= 0.5 else 0.25
        weighed = [(match, max(-1.0, min(1.0, match.push * unit))) for match in matches]
        passage = Passage(source, hide(tokens, _without_valence(matches)))
        explanation: dict[str, Any] = {
            "terms": explanations.explain(self.scorer, passage, weighed, plan.mentions_in(text), is_target)
        }
        if (tree := self.scorer.tree(source)) is not None:
            explanation["tree"] = tree
        return explanation

    def _read_alike(self, one: Passage, other: Passage) -> bool:
        """Whether both get the same label toward their marked coin."""
        if one == other:
            return True
        levels = _choose(self.scorer.predict([one, other]), np.arange(2), np.ones(2, bool))
        return len(set(classes_of(levels).argmax(1))) == 1


def _choose(found: Prediction, rows: np.ndarray, is_target: np.ndarray) -> np.ndarray:
    if found.target_levels is None:
        return found.levels[rows]
    return np.where(is_target[:, None], found.target_levels[rows], found.levels[rows])


def _is_read(scorer: Scorer, languages: list[str | None]) -> np.ndarray:
    """Tickers and emoji alone have no language, and any scorer reads them."""
    return np.fromiter(map({None, *scorer.languages}.__contains__, languages), bool, len(languages))


def _without_valence(matches: list[Match]) -> list[Match]:
    return [match._replace(valence=0) for match in matches]


def _neutralised(matches: list[Match]) -> list[Match]:
    return [match for match in matches if not match.valence]
