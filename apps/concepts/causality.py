"""Whether sentiment, a concept, a type of event or an indicator leads a coin's price or transaction count."""

from collections.abc import Sequence
from datetime import datetime
from typing import Literal, TypedDict

import numpy as np
from numpy.typing import NDArray

from apps.concepts import analyses, series, versions
from apps.concepts.models import SENTIMENT, ConceptVersion
from apps.core import clock
from apps.core.errors import Invalid
from apps.insights.events import TYPES
from apps.markets import candles, indicator_rows, indicators
from apps.markets.coins import coin_ids
from apps.sentiment.reading.series import View
from apps.sentiment.storage import selections, sums

TARGETS = {"price": "price", "tx_count": "transaction count"}
LEVEL = 0.05
MAX_SIGNALS = 20
_EVENTS = {f"event:{name}": name for name in TYPES}


class GrangerTestRow(TypedDict):
    """Whether the last `lag` days of one series help predict the other. `leads` is the signal's past on the target.

    `correlation` is at that one lag. p-values are null where there are too few complete `days`.
    """

    signal: str
    direction: Literal["leads", "follows"]
    lag: int
    days: int
    p_value: float | None
    adjusted_p_value: float | None
    correlation: float | None


class FindingRow(TypedDict):
    """One signal's tests in a sentence. `leads_at` and `follows_at` are the best significant lags, if any."""

    signal: str
    sentence: str
    leads_at: int | None
    follows_at: int | None
    same_day_correlation: float | None
    differenced: bool
    embeddings_saw_later_text: bool


class Causality(TypedDict):
    """p-values are adjusted, by Holm's method, for all the tests in `results`."""

    coin: str
    target: str
    findings: list[FindingRow]
    results: list[GrangerTestRow]


def analyse(
    *,
    coin: str,
    signals: Sequence[str] | None = None,
    target: str = "price",
    start: datetime | None = None,
    end: datetime | None = None,
) -> Causality:
    """Test the signals (by default sentiment and the concepts) over the closed days in the range (by default all)."""
    if target not in TARGETS:
        raise Invalid(f"The targets are {' and '.join(TARGETS)}.", field="target")
    ((symbol, coin_id),) = coin_ids([coin], field="coin").items()
    chosen, days = _signals(signals, coin_id), _days(start, end)
    values = _values(chosen, coin_id, days)
    level = _level(target, coin_id, days)
    subject = f"{symbol}'s daily change in {TARGETS[target]}"
    result = Causality(coin=symbol, target=target, findings=[], results=[])
    for name, found in analyses.call("causality", values, level).items():
        version = chosen[name]
        tests: list[GrangerTestRow] = [{"signal": name, **test} for test in found["tests"]]  # type: ignore[typeddict-item]
        leads, follows = (_best(tests, direction) for direction in ("leads", "follows"))
        label = version.concept.name if version else _label(name)
        if np.isnan(level).all() and days:
            sentence = f"{symbol} has no daily {TARGETS[target]} on these days, so {label} cannot be tested."
        else:
            sentence = _sentence(label, subject, tests, leads, follows)
        result["results"] += tests
        result["findings"].append(
            FindingRow(
                signal=name,
                sentence=sentence,
                leads_at=leads["lag"] if leads else None,
                follows_at=follows["lag"] if follows else None,
                same_day_correlation=found["same_day_correlation"],
                differenced=found["differenced"],
                embeddings_saw_later_text=bool(
                    version and days and clock.epoch(version.embedding.trained_until) > days.start
                ),
            )
        )
    return result


def _signals(names: Sequence[str] | None, coin_id: int) -> dict[str, ConceptVersion | None]:
    known: dict[str, ConceptVersion | None] = {SENTIMENT: None, **versions.served()}
    names = list(dict.fromkeys(name.lower() for name in names)) if names else list(known)[:MAX_SIGNALS]
    known |= dict.fromkeys(name for name in (*_EVENTS, *indicator_rows.names(coin_id)) if name not in known)
    if not set(names) <= known.keys():
        raise Invalid(f"The signals are {', '.join(known)}.", field="signals")
    if len(names) > MAX_SIGNALS:
        raise Invalid(f"Test at most {MAX_SIGNALS} signals at once.", field="signals")
    return {name: known[name] for name in names}


def _label(name: str) -> str:
    if name in _EVENTS:
        return f"The share of {_EVENTS[name]} news"
    return "Sentiment" if name == SENTIMENT else f"The indicator {name}"


def _days(start: datetime | None, end: datetime | None) -> range:
    if start and end and start > end:
        raise Invalid("`from` must not be later than `to`.", field="from")
    published = selections.days_published()
    low = max(published.start, clock.epoch(start) // clock.DAY * clock.DAY if start else 0)
    today = clock.epoch(clock.now()) // clock.DAY * clock.DAY
    return range(low, max(low, min(published.stop, today, clock.epoch(end) if end else today)), clock.DAY)


def _values(signals: dict[str, ConceptVersion | None], coin_id: int, days: range) -> dict[str, NDArray]:
    """Daily means, and for a type of event its share of the day's documents."""
    if not days:
        return dict.fromkeys(signals, np.zeros(0))
    view, values = View(days), {}
    sentiment, (_, subset) = view.series(coin_id, zscores=False), view.subsets([coin_id])
    for name, version in signals.items():
        if version:
            total = series.totals(version, coin_id, days)
            values[name] = np.where((total.volume == sentiment.volume) & bool(version.served_at), total.mean, np.nan)
        elif name in _EVENTS:
            reports = subset(sums.event_family(_EVENTS[name]))[0, :, sums.VOLUME]
            values[name] = reports / np.where(sentiment.volume > 0, sentiment.volume, np.nan)
        elif name == SENTIMENT:
            values[name] = np.ascontiguousarray(sentiment.mean)
        else:
            values[name] = indicator_rows.daily_means(name, coin_id, days)
    return values


def _level(target: str, coin_id: int, days: range) -> NDArray:
    known = {}
    if target == "price":
        known = candles.closes(coin_id, days)
    elif counts := indicators.series(target, coin_id):
        known = dict(zip(counts.starts.tolist(), counts.values.tolist(), strict=True))
    return np.array([known.get(day, np.nan) for day in days], float)


def _best(tests: Sequence[GrangerTestRow], direction: str) -> GrangerTestRow | None:
    found = [test for test in tests if test["direction"] == direction and is_significant(test)]
    return min(found, key=lambda test: test["p_value"] or 0, default=None)


def is_significant(test: GrangerTestRow) -> bool:
    return test["adjusted_p_value"] is not None and test["adjusted_p_value"] < LEVEL


def _sentence(
    label: str,
    subject: str,
    tests: Sequence[GrangerTestRow],
    leads: GrangerTestRow | None,
    follows: GrangerTestRow | None,
) -> str:
    made = [test for test in tests if test["p_value"] is not None]
    days = max(test["days"] for test in tests)
    if not made:
        return f"{label} cannot be tested against {subject}: too few days have both ({days:,}), or it hardly varies."
    if leads and follows:
        finding = f"{label} both leads {subject} {_evidence(leads)} and follows it {_evidence(follows)}"
    elif leads:
        finding = f"{label} leads {subject} {_evidence(leads)}, with no evidence of the reverse"
    elif follows:
        finding = f"{label} follows {subject} {_evidence(follows)}, with no evidence that it leads"
    else:
        longest = max(test["lag"] for test in made)
        finding = f"There is no evidence that {label} leads or follows {subject} at lags up to {longest}"
    return f"{finding}, over {days:,} days."


def _evidence(test: GrangerTestRow) -> str:
    p_value = test["adjusted_p_value"] or 0
    shown = "< 0.001" if p_value < 0.001 else f"= {p_value:.3f}"
    return f"by up to {test['lag']} day{'s' * (test['lag'] > 1)} (adjusted p {shown})"
