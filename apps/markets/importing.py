"""From a file of prices or of an indicator to the stored series."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path

from apps.core.clock import DAY, HOUR, from_epoch
from apps.core.errors import Invalid
from apps.markets import candles, indicators
from apps.markets.coins import coin_specs, get_coin, ranked_ids
from apps.markets.files.checks import refuse_far_prices
from apps.markets.files.dated import Dated
from apps.markets.files.indicators import read_indicator
from apps.markets.files.labels import Labels
from apps.markets.files.origin import CONTRACTS
from apps.markets.files.prices import read_prices
from apps.markets.files.spacing import spoken
from apps.markets.models import Coin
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
    """A file that has been read and checked. The keywords that default to None are otherwise read from the file.

    `force` accepts prices that seem to be another coin's. `limit` reads only the first rows, for a preview.
    """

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
        force: bool = False,
        limit: int | None = None,
        progress: Callable[[int], None] | None = None,
    ) -> None:
        self.coin = about = get_coin(coin)
        venue = venue and label(venue, "venue")
        units = {unit.upper(): unit for unit in (about.symbol, *candles.DOLLARS, CONTRACTS)}
        if volume_unit and volume_unit.upper() not in units:
            message = f"The volume's unit is {about.symbol}, a dollar such as USD, or {CONTRACTS}."
            raise Invalid(message, field="volume_unit")
        self.file = file = read_prices(
            path,
            labels=_labels(about),
            spelling=spelling,
            interval=candles.STORED_INTERVALS[interval] if interval else None,
            quote=quote,
            first_day=first_day,
            force=force,
            limit=limit,
            progress=progress,
        )
        self.origin = file.origin._replace(
            venue=venue or file.origin.venue,
            volume_unit=units[volume_unit.upper()] if volume_unit else file.origin.volume_unit,
        )
        if not force:
            stored = candles.span(about.pk) or candles.span(about.pk, HOUR)
            refuse_far_prices(about.symbol, file.rows.values, candles.closes(about.pk, stored))

    @property
    def about(self) -> str:
        origin = self.origin
        length = "Daily" if self.file.interval == DAY else "Hourly"
        return f"{length} {self.coin.symbol}/{origin.quote} candles of venue {origin.venue}"

    def store(self, brought_by: int) -> Outcome:
        bars, step, origin, coin = self.file.rows.values, self.file.interval, self.origin, self.coin
        counts = candles.store(coin.pk, bars.values(), interval=step, brought_by=brought_by, **origin._asdict())
        outcome = _outcome(self.file.rows, counts, self.about)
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
        interval: str | None = None,
        limit: int | None = None,
        progress: Callable[[int], None] | None = None,
    ) -> None:
        self.coin = about = get_coin(coin) if coin else None
        self.name, self.provider, self.credit = indicator_name(name), label(provider or "file", "provider"), credit
        if delay_hours is not None and not 0 <= delay_hours <= MAX_DELAY_HOURS:
            raise Invalid(f"The delay is from 0 to {MAX_DELAY_HOURS:,} hours.", field="delay")
        if len(credit) > 300:
            raise Invalid("A credit has at most 300 characters.", field="credit")
        self.file = file = read_indicator(
            path,
            name=self.name,
            labels=_labels(about) if about else None,
            spelling=spelling,
            period=indicators.PERIODS[interval] if interval else None,
            limit=limit,
            progress=progress,
        )
        self.delay = None if delay_hours is None else round(delay_hours * HOUR)
        if file.lag:
            self.delay = file.lag + (
                indicators.usual_delay(self.name, file.period) if self.delay is None else self.delay
            )

    @property
    def about(self) -> str:
        return f"{self.name} of {self.coin or 'the market'}, in periods of {spoken(self.file.period)}"

    def store(self, brought_by: int) -> Outcome:
        rows, coin_id = self.file.rows, self.coin.pk if self.coin else None
        counts = indicators.store(
            self.name,
            coin_id,
            rows.values.items(),
            provider=self.provider,
            credit=self.credit,
            delay=self.delay,
            period=self.file.period,
            brought_by=brought_by,
        )
        outcome = _outcome(rows, counts, self.about)
        if rows.values and (used := indicators.series(self.name, coin_id)) and used.provider != self.provider:
            outcome.notes.append(f"Forecasts keep to {used.provider}, whose series is fresher or longer.")
        return outcome


def _labels(coin: Coin) -> Labels:
    specs = coin_specs()
    return Labels(specs[coin.pk], [specs[pk] for pk in ranked_ids().values()])


def label(text: str, field: str) -> str:
    if not re.fullmatch(r"[a-z0-9][a-z0-9._-]{0,49}", name := text.strip().lower()):
        raise Invalid(f"A {field} has up to 50 letters, digits, dots, dashes or underscores.", field=field)
    return name


def indicator_name(text: str) -> str:
    return re.sub("[-.]", "_", label(text, "name"))


def _outcome(rows: Dated, counts: Counts, what: str) -> Outcome:
    outcome = Outcome(counts, rows.bad, rows.problems, list(rows.notes))
    if rows.values:
        first, last = from_epoch(min(rows.values)), from_epoch(max(rows.values))
        outcome.notes.append(f"{what}, {first:%Y-%m-%d} to {last:%Y-%m-%d}.")
    if rows.passed_over:
        outcome.notes.append(f"Passed over {rows.passed_over:,} rows about other coins or pairs, such as {rows.other}.")
    if rows.repeated:
        outcome.notes.append(f"Passed over {rows.repeated:,} rows that repeat earlier ones.")
    if rows.partial:
        outcome.notes.append(f"Left out {rows.partial:,} rows at the file's ends, which make no whole hour or day.")
    if unfinished := len(rows.values) - sum(counts):
        outcome.notes.append(f"Left out {unfinished:,} whose time is not over yet.")
    return outcome
