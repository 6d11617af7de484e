"""From a file of prices or of an indicator to the stored series."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path

from apps.core.clock import DAY, HOUR, INTERVALS, from_epoch
from apps.core.errors import Invalid
from apps.markets import candles, indicators
from apps.markets.coins import get_coin
from apps.markets.files.dated import Dated
from apps.markets.files.indicators import read_indicator
from apps.markets.files.prices import read_prices
from apps.markets.revisions import Counts
from apps.tables.options import Spelling
from apps.tables.rows import BadRow

MAX_DELAY_HOURS = 24 * 366


@dataclass
class Outcome:
    counts: Counts
    bad: int
    problems: list[BadRow]
    """The first of the bad rows."""
    notes: list[str] = field(default_factory=list)
    id: int = 0
    """The import's, if it stored anything."""

    @property
    def summary(self) -> str:
        added, changed, known = self.counts
        return f"{added} added, {changed} corrected, {known} already known, {self.bad} bad"


class PriceImport:
    """A file that has been read and checked. The keywords that default to None are otherwise read from the file."""

    def __init__(
        self,
        path: Path,
        *,
        coin: str,
        spelling: Spelling,
        interval: str | None = None,
        venue: str | None = None,
        quote: str | None = None,
        volume_unit: str | None = None,
        first_day: date | None = None,
        progress: Callable[[int], None] | None = None,
    ) -> None:
        self.coin = about = get_coin(coin)
        venue = venue and label(venue, "venue")
        if volume_unit and volume_unit.upper() not in (about.symbol, *candles.DOLLARS):
            raise Invalid(f"The volume's unit is {about.symbol} or a dollar, such as USD.", field="volume_unit")
        self.file = file = read_prices(
            path,
            symbol=about.symbol,
            name=about.name,
            spelling=spelling,
            interval=INTERVALS[interval] if interval else None,
            quote=quote,
            first_day=first_day,
            progress=progress,
        )
        self.origin = file.origin._replace(
            venue=venue or file.origin.venue, volume_unit=(volume_unit or file.origin.volume_unit).upper()
        )

    def store(self, brought_by: int) -> Outcome:
        bars, step, origin, coin = self.file.rows.values, self.file.interval, self.origin, self.coin
        counts = candles.store(coin.pk, bars.values(), interval=step, brought_by=brought_by, **origin._asdict())
        what = f"{'Daily' if step == DAY else 'Hourly'} {coin.symbol}/{origin.quote} candles of venue {origin.venue}"
        outcome = _outcome(self.file.rows, counts, what)
        if bars:
            served = candles.candidates(coin.pk, range(min(bars), max(bars) + 1, step))
            ahead = [best.venue for start, (best, *_) in served.items() if start in bars and best.venue != origin.venue]
            if ahead:
                venues = ", ".join(sorted(set(ahead)))
                outcome.notes.append(f"For {len(ahead):,} of them the series keeps to {venues}, which comes first.")
        return outcome


class IndicatorImport:
    """A file that has been read and checked."""

    def __init__(
        self,
        path: Path,
        *,
        name: str,
        spelling: Spelling,
        coin: str | None = None,
        provider: str | None = None,
        credit: str = "",
        delay_hours: float | None = None,
        progress: Callable[[int], None] | None = None,
    ) -> None:
        self.coin = about = get_coin(coin) if coin else None
        self.name, self.provider, self.credit = indicator_name(name), label(provider or "file", "provider"), credit
        if delay_hours is not None and not 0 <= delay_hours <= MAX_DELAY_HOURS:
            raise Invalid(f"The delay is from 0 to {MAX_DELAY_HOURS:,} hours.", field="delay")
        if len(credit) > 300:
            raise Invalid("A credit has at most 300 characters.", field="credit")
        symbol, coin_name = (about.symbol, about.name) if about else (None, "")
        self.file = read_indicator(
            path, name=self.name, symbol=symbol, coin_name=coin_name, spelling=spelling, progress=progress
        )
        self.delay = None if delay_hours is None else round(delay_hours * HOUR)

    def store(self, brought_by: int) -> Outcome:
        rows, coin_id = self.file.rows, self.coin.pk if self.coin else None
        counts = indicators.store(
            self.name,
            coin_id,
            rows.values.items(),
            provider=self.provider,
            credit=self.credit,
            delay=self.delay,
            brought_by=brought_by,
        )
        outcome = _outcome(rows, counts, f"{self.name} of {self.coin or 'the market'}")
        if rows.values and (used := indicators.series(self.name, coin_id)) and used.provider != self.provider:
            outcome.notes.append(f"Forecasts keep to {used.provider}, whose series is fresher or longer.")
        return outcome


def label(text: str, field: str) -> str:
    if not re.fullmatch(r"[a-z0-9][a-z0-9._-]{0,49}", name := text.strip().lower()):
        raise Invalid(f"A {field} has up to 50 letters, digits, dots, dashes or underscores.", field=field)
    return name


def indicator_name(text: str) -> str:
    return re.sub("[-.]", "_", label(text, "name"))


def _outcome(rows: Dated, counts: Counts, what: str) -> Outcome:
    outcome = Outcome(counts, rows.bad, rows.problems)
    if rows.values:
        first, last = from_epoch(min(rows.values)), from_epoch(max(rows.values))
        outcome.notes.append(f"{what}, {first:%Y-%m-%d} to {last:%Y-%m-%d}.")
    if rows.passed_over:
        outcome.notes.append(f"Passed over {rows.passed_over:,} rows about other coins or pairs, such as {rows.other}.")
    if unfinished := len(rows.values) - sum(counts):
        outcome.notes.append(f"Left out {unfinished:,} whose time is not over yet.")
    return outcome
