"""Forecasts and their track record, in plain words."""

from collections.abc import Mapping
from typing import Any

from apps.core import clock
from apps.core.clock import DAY, HOUR
from apps.dashboard.selection import Selection, span_name
from apps.forecasts.outlook import outlooks
from apps.forecasts.scorecard import ScorecardRow
from apps.forecasts.selectors import forecast_rows
from ml.forecast.horizons import HORIZONS
from ml.forecast.scorecard import days_needed

_HORIZON_NAMES = {"1h": "1 hour", "4h": "4 hours", "1d": "1 day", "7d": "7 days"}
_HORIZON_OF_STEP = {HOUR: "1h", DAY: "1d"}
_VERDICTS = {"proven": "skill shown, before fees", "none": "no proven skill", "too_early": "too early to judge"}
_BAND = ("0.05", "0.25", "0.75", "0.95")
_USUAL_FEE = 10
"""Basis points: what a large exchange takes of a small account's trade."""


def in_words(forecast: Mapping[str, Any], price: float | None = None, time: int | None = None) -> dict[str, Any]:
    """As it stands at an epoch time, by default now, when the coin has that price."""
    now = clock.epoch(clock.now())
    is_expired = clock.epoch(forecast["end"]) <= min(time or now, now)
    return {
        **forecast,
        "horizon_name": _HORIZON_NAMES[forecast.get("horizon", "1d")],
        "period": span_name(forecast["start"], forecast["end"]),
        "low": forecast["quantiles"][_BAND[0]],
        "high": forecast["quantiles"][_BAND[-1]],
        "is_expired": is_expired,
        "moved": price / forecast["last"] - 1 if price and not is_expired else None,
        "verdict": "expired" if is_expired else _VERDICTS[forecast["skill"]["direction"]],
    }


def current(symbol: str, price: float | None) -> list[dict[str, Any]]:
    """The newest at each horizon with its record, whatever period the page is about. `price` is the present one."""
    found = []
    for _, forecast, record in outlooks(symbol):
        shown = in_words({**forecast, "skill": record["skill"]}, price)
        if record["record"] == "backtest" and not shown["is_expired"]:
            shown["verdict"] = f"backtest: {shown['verdict']}"
        found.append(shown | {"record": record, "facts": describe(record, symbol)})
    return found


def issued_for(symbol: str, selection: Selection) -> dict[str, Any] | None:
    """The forecast that was made for a past hour, day or week."""
    horizon = next(name for name, one in HORIZONS.items() if one.seconds == selection.period.length)
    starts = range(selection.period.start, selection.period.start + 1)
    found = [] if selection.is_open else forecast_rows(coins=[symbol], horizon=horizon, starts=starts)
    return in_words(found[0]) if found else None


def bands(symbol: str, starts: range) -> list[list[float]]:
    """For a chart of hours or days: the start of each bucket that was forecast, then four of its quantiles."""
    horizon = _HORIZON_OF_STEP.get(starts.step)
    rows = forecast_rows(coins=[symbol], horizon=horizon, starts=starts) if horizon else []
    return [[clock.epoch(row["start"]), *(row["quantiles"][level] for level in _BAND)] for row in rows]


def describe(record: ScorecardRow, symbol: str) -> list[str]:
    """What a record shows, and no more."""
    days, skill = record["days"], record["skill"]
    if record["coverage"] is None:
        return ["No forecast has been scored yet. Only those issued on time count."]
    facts = []
    if record["record"] == "backtest":
        tested = "" if record["coins"] == [symbol] else f" on {', '.join(record['coins'][:8])}"
        facts.append(
            f"The live record is too short, so this is a backtest{tested}{'…' * (len(record['coins']) > 8)},"
            f" from {record['first_day']} to {record['last_day']}."
        )
    if record["accuracy"] is not None:
        direction = {
            "proven": " That beats guessing by more than luck would.",
            "none": " That shows no skill beyond guessing.",
        }
        facts.append(
            f"It called the direction right {record['accuracy']:.0%} of the time over {days:,} day{'s' * (days != 1)}."
            + direction.get(skill["direction"], "")
        )
        facts.append(_after_fees(record["break_even_fee_bps"]))
    spread = {
        "proven": " Its ranges beat a standard volatility model (GARCH).",
        "none": " Its ranges have not beaten a standard volatility model (GARCH).",
    }
    facts.append(f"Its 90% range held {record['coverage']:.0%} of the closes." + spread.get(skill["range"], ""))
    if days < (needed := days_needed(HORIZONS[record["horizon"]])):
        facts.append(f"That is too few days to judge: a verdict takes {needed}.")
    return facts + record["notes"]


def _after_fees(break_even: float | None) -> str:
    if break_even is None:
        return "Skill is not profit: fees come on top."
    if break_even <= 0:
        return "Trading on it would have lost money even before fees."
    return (
        f"Skill is not profit: a fee of {break_even:.1f} basis points a trade would have taken all it made,"
        f" and exchanges charge about {_USUAL_FEE}."
    )
