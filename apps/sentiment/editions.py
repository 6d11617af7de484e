"""What the series should be scored with now, and the reader that does it."""

import inspect
import threading
from contextlib import suppress
from functools import cache
from importlib import metadata
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import orjson
from cachetools import LRUCache, cached
from django.conf import settings
from django.db.models import Subquery
from xxhash import xxh3_128, xxh3_128_hexdigest

from apps.core import shared_files
from apps.core.errors import Invalid
from apps.documents.models import Source
from apps.documents.records import METRICS
from apps.lexicon import versions
from apps.markets.coins import coin_specs
from apps.sentiment.models import Batch, Edition, EngagementWeights, RescoreRequest, ScorerChoice
from ml.text import scorers
from ml.text.coins import CoinSpec
from ml.text.lexicon import Override
from ml.text.reader import Reader


def scorer_paths() -> dict[str, str]:
    return scorers.SCORERS | settings.EXTRA_SCORERS


def default_scorer() -> str:
    return settings.SCORER or scorers.DEFAULT_SCORER


def describe(scorer: str | None = None) -> Edition:
    """The edition that settings and admins ask for, or the same with another scorer. It is not saved."""
    scorer = scorer or default_scorer()
    if scorer not in scorer_paths():
        raise Invalid(f"Unknown scorer {scorer[:40]!r}. There are: {', '.join(scorer_paths())}.", field="scorer")
    parts: dict[str, Any] = {
        "scorer": scorer,
        "folder": ScorerChoice.objects.filter(scorer=scorer).values_list("folder", flat=True).last() or "",
        "fingerprint": fingerprint(scorer_paths()[scorer]),
        "lexicon_version": versions.current_number(),
        "coins": [
            [pk, coin.symbol, coin.name, list(coin.aliases), list(coin.tickers), list(coin.not_phrases)]
            for pk, coin in coin_specs().items()
        ],
        "general_sources": general_sources(),
        "multipliers": EngagementWeights.objects.values(*METRICS).get(),
        "generation": RescoreRequest.objects.count(),
    }
    return Edition(digest=xxh3_128_hexdigest(orjson.dumps(parts)), **parts)


@cache
def fingerprint(scorer_path: str) -> str:
    """A hash of the reader's code, word lists and shipped weights, and of a plug-in's class and its source files."""
    folder = Path(scorers.__file__).parent
    files = sorted(path for path in folder.rglob("*") if path.is_file() and "__pycache__" not in path.parts)
    digest = xxh3_128(f"{scorer_path} {metadata.version('vaderSentiment')}".encode())
    if scorer_path not in scorers.SCORERS.values():
        # One that cannot be imported fails when it is loaded, with a better message.
        with suppress(ImportError, AttributeError, ValueError, TypeError):
            classes = resolve_name(scorer_path).__mro__
            digest.update(str(getattr(classes[0], "version", "")).encode())
            files += [Path(inspect.getfile(one)) for one in classes if issubclass(one, scorers.Scorer)]
    for path in files:
        with path.open("rb") as file:
            while block := file.read(2**20):
                digest.update(block)
    return digest.hexdigest()


def general_sources() -> list[int]:
    return list(Source.objects.filter(context="general").order_by("pk").values_list("pk", flat=True))


def wanted() -> Edition:
    """What is asked for, unless a rescoring to that was abandoned."""
    asked = describe()
    fields = {name: value for name, value in vars(asked).items() if name not in ("_state", "id")}
    # The list of coins is long, and is loaded only if someone needs it.
    edition = Edition.objects.defer("coins").get_or_create(digest=asked.digest, defaults=fields)[0]
    return (published() or edition) if edition.abandoned else edition


def published() -> Edition | None:
    """The edition of the newest finished batch."""
    newest = Batch.objects.filter(base=None).order_by("-pk").values("edition")[:1]
    return Edition.objects.defer("coins").filter(pk=Subquery(newest)).first()


def same_model(one: Edition, other: Edition) -> bool:
    """Whether they differ only in ways that leave most documents' scores as they are."""
    return all(getattr(one, name) == getattr(other, name) for name in ("scorer", "folder", "fingerprint", "generation"))


@cached(LRUCache(8), key=lambda edition: edition.digest, lock=threading.Lock())
def coins_of(edition: Edition) -> dict[int, CoinSpec]:
    return {pk: CoinSpec(symbol, name, *map(tuple, terms)) for pk, symbol, name, *terms in edition.coins}


@cached(LRUCache(8), key=lambda edition: edition.digest, lock=threading.Lock())
def coin_ids_of(edition: Edition) -> dict[str, int]:
    return {coin.symbol: pk for pk, coin in coins_of(edition).items()}


def reader_for(edition: Edition, overrides: list[Override] | None = None) -> Reader:
    """The edition's reader, or one with other `overrides`, as a preview needs."""
    overrides = versions.overrides_of(edition.lexicon_version) if overrides is None else overrides
    return _reader(settings.EXTRA_SCORERS.get(edition.scorer, edition.scorer), edition, tuple(overrides))


@cached(LRUCache(8), key=lambda path, edition, overrides: (path, edition.digest, overrides), lock=threading.Lock())
def _reader(path: str, edition: Edition, overrides: tuple[Override, ...]) -> Reader:
    scorer = scorers.load_scorer(path, shared_files.cached(edition.folder) if edition.folder else None)
    return Reader(scorer, tuple(coins_of(edition).values()), overrides)
