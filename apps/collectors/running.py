"""Setting a source's collector up to run, and putting what goes wrong into words."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import NamedTuple

from cachetools.func import ttl_cache

from apps.collectors.client import Client, Wait
from apps.collectors.credentials import credential
from apps.collectors.errors import CollectorError
from apps.collectors.headers import keep_out_of_messages
from apps.collectors.interface import Collector, Config
from apps.collectors.ledger import DatabaseLedger
from apps.collectors.parsing import printable
from apps.collectors.registry import COLLECTORS
from apps.core import outbound
from apps.core.redaction import redact
from apps.documents.models import Source
from apps.markets.coins import coin_specs, tickers_of
from ml.text.coins import CoinSpec
from ml.text.mentions import CoinFinder

EXPECTED = (outbound.OutboundError, CollectorError, Wait)
MAX_MESSAGE_LENGTH = 1_000


class Run(NamedTuple):
    collector: Collector
    config: Config
    client: Client


@contextmanager
def prepared(source: Source) -> Iterator[Run]:
    if source.collector not in COLLECTORS:
        raise CollectorError(f"There is no collector named {source.collector!r}.")
    collector = COLLECTORS[source.collector]
    config = collector.settings.load(source.config)
    for name in collector.credentials:
        credential(name)
    headers = getattr(config, "headers", {})
    keep_out_of_messages(headers)
    # A stream stays open, and must notice new coins.
    finder = ttl_cache(ttl=60)(lambda: _finder(tuple(coin_specs().values())))
    with outbound.Session(config.url if headers else "", headers) as session:
        client = Client(
            session,
            DatabaseLedger(),
            pace_s=collector.pace_s,
            coins=tickers_of,
            about_coins=lambda texts: list(map(bool, finder().listed_in(texts, general=source.context == "general"))),
        )
        yield Run(collector, config, client)


@lru_cache(maxsize=1)
def _finder(specs: tuple[CoinSpec, ...]) -> CoinFinder:
    return CoinFinder(specs)


def describe(problem: Exception | str) -> str:
    """Safe to store, log and show."""
    if not isinstance(problem, (str, *EXPECTED)):
        problem = f"The reply could not be read ({type(problem).__name__}: {problem})."
    return printable(redact(str(problem))[:MAX_MESSAGE_LENGTH])
