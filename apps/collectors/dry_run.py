"""Trying a source without storing anything."""

import time
from dataclasses import dataclass

from django.db import Error

from apps.collectors.interface import Page
from apps.collectors.running import describe, prepared
from apps.core import clock
from apps.documents.models import Source

TRIAL_S = 15  # no further page is asked for after this
SAMPLE_LENGTH = 120


@dataclass(frozen=True)
class Trial:
    works: bool
    message: str
    warning: str = ""


def try_source(source: Source) -> Trial:
    """Read, as on a first poll, up to the first page that holds something. Rate limits and spending caps apply."""
    end, found, warning = time.monotonic() + TRIAL_S, "", ""
    try:
        with prepared(source) as run:
            for page in run.collector.collect(run.config, {}, run.client):
                found, warning = _summary(source, page), page.warning or warning
                if found or page.live or time.monotonic() > end:
                    break
    except Error:
        raise
    except Exception as failure:
        return Trial(False, describe(failure))
    # Whatever kept it waiting, such as a refusal for lack of credit, is over.
    Source.objects.filter(pk=source.pk, failures__gt=0).exclude(next_poll_at=None).update(next_poll_at=clock.now())
    return Trial(
        True, describe(found or "The service answered, but has nothing for these settings."), describe(warning)
    )


def _summary(source: Source, page: Page) -> str:
    if page.records:
        newest = max(page.records, key=lambda record: record.published_at)
        sample = f": “{(newest.title or newest.text)[:SAMPLE_LENGTH]}”" if source.share_text else "."
        time = f"{newest.published_at:%Y-%m-%d %H:%M} UTC"
        return f"Posts on the first page: {len(page.records)}. The newest is from {time}{sample}"
    if page.bars:
        bar = page.bars[-1]
        return (
            f"{len(page.bars)} candles from {bar.venue}; {bar.coin} closed at {bar.close:,.8g} on {bar.start:%Y-%m-%d}."
        )
    if page.tickers:
        return f"{len(page.tickers)} quotes from {', '.join(sorted({ticker.venue for ticker in page.tickers}))}."
    for series in page.series:
        if series.values:
            day, value = series.values[-1]
            return f"{len(series.values)} values of {series.name}; {day} has {value:,.10g}."
    if page.listings:
        return " ".join(f"{venue} trades {len(names)} coins." for venue, names in page.listings.items())
    return ""
