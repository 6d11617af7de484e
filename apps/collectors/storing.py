"""Storing what a collector brought."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import groupby
from typing import Any

from django.db import transaction

from apps.collectors.interface import Page
from apps.core import clock
from apps.documents import intake
from apps.documents.erasure import erase
from apps.documents.identity import global_key
from apps.documents.models import Document, Source
from apps.documents.records import Record
from apps.markets import candles, indicators, listings, ranks
from apps.markets.coins import coin_ids
from apps.markets.exchanges import STEPS
from apps.spreads import quotes

logger = logging.getLogger(__name__)


class Changed(Exception):
    """An admin changed, stopped or deleted the source while it was being polled."""


@contextmanager
def moving_cursor(source: Source, part: str, position: Any) -> Iterator[None]:
    """A transaction that stores `position` if and only if it stores all that is written within it."""
    with transaction.atomic():
        stored = Source.objects.select_for_update(no_key=True).filter(pk=source.pk).first()
        if stored is None or any(
            getattr(stored, name) != getattr(source, name) for name in ("config", "enabled", "cursor")
        ):
            raise Changed
        yield
        cursor = {**source.cursor, part: position}
        Source.objects.filter(pk=source.pk).update(cursor=cursor)
    source.cursor = cursor


def store_page(source: Source, page: Page) -> None:
    records = storable(source, page.records)
    with moving_cursor(source, "collect", page.cursor):
        if records or page.covered:
            intake.store(source, records, spans=[page.covered] if page.covered else [])
        if page.deleted:
            erase(Document.objects.filter(key__in=[global_key(id) for id in page.deleted]))
        if page.deleted_authors:
            authors = [intake.author_hash(author) for author in page.deleted_authors]
            erase(Document.objects.filter(kind=source.kind, author__in=authors))
        if page.bars or page.series or page.tickers:
            _store_market_data(source, page)
        for venue, names in page.listings.items():
            listings.store(venue, names)
        if page.ranks:
            ranks.store(page.ranks)


def _store_market_data(source: Source, page: Page) -> None:
    coins = coin_ids()
    for (venue, coin, quote, interval), group in groupby(page.bars, lambda bar: bar[:4]):
        if coin in coins:
            bars = [candles.Bar(clock.epoch(bar.start), *bar[5:]) for bar in group]
            candles.store(coins[coin], bars, interval=STEPS[interval], venue=venue, quote=quote, volume_unit=coin)
    for name, symbol, values, period, provider in page.series:
        if values and (symbol is None or symbol in coins):
            coin_id, provider = coins[symbol] if symbol else None, provider or source.collector
            indicators.store(name, coin_id, values, provider=provider, credit=source.credit, period=period)
    if page.tickers:
        quotes.store(page.tickers)


def storable(source: Source, records: Sequence[Record]) -> list[Record]:
    """A post with no text, such as a picture, is no document."""
    checker, kept = intake.Checker(), []
    for record in records:
        strings = (record.title, record.text, record.id, record.author, record.url)
        if (
            problem := checker.problem(record)
            if all(isinstance(field, str) for field in strings)
            else "A field is not text."
        ):
            logger.debug("%s: left out a post: %s", source.name, problem)
        else:
            kept.append(record)
    return kept
