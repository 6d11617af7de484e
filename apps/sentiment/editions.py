"""What the series should be scored with now, and the reader that does it."""

from functools import lru_cache
from typing import Any

import orjson
from django.conf import settings
from xxhash import xxh3_128_hexdigest

from apps.core import shared_files
from apps.core.errors import Invalid
from apps.documents.records import METRICS
from apps.lexicon import versions
from apps.markets.coins import coin_specs
from apps.sentiment.models import Batch, Edition, EngagementWeights, RescoreRequest, ScorerChoice
from ml.text import scorers
from ml.text.coins import CoinSpec
from ml.text.lexicon import Override
from ml.text.reader import VERSION as READER_VERSION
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
        "lexicon_version": versions.current_number(),
        "coins": [
            [pk, coin.symbol, coin.name, list(coin.aliases), list(coin.tickers), list(coin.not_phrases)]
            for pk, coin in coin_specs().items()
        ],
        "multipliers": EngagementWeights.objects.values(*METRICS).get(),
        "generation": RescoreRequest.objects.count(),
    }
    return Edition(digest=xxh3_128_hexdigest(orjson.dumps([READER_VERSION, parts])), **parts)


def wanted() -> Edition:
    edition = describe()
    fields = {name: value for name, value in vars(edition).items() if name not in ("_state", "id")}
    return Edition.objects.get_or_create(digest=edition.digest, defaults=fields)[0]


def published() -> Edition | None:
    """The edition of the newest finished batch."""
    batch = Batch.objects.exclude(visible_at=None).select_related("edition").last()
    return batch.edition if batch else None


def coins_of(edition: Edition) -> dict[int, CoinSpec]:
    return {pk: CoinSpec(symbol, name, *map(tuple, terms)) for pk, symbol, name, *terms in edition.coins}


def reader_for(edition: Edition, overrides: list[Override] | None = None) -> Reader:
    """The edition's reader, or one with other `overrides`, as a preview needs."""
    overrides = versions.overrides_of(edition.lexicon_version) if overrides is None else overrides
    path = settings.EXTRA_SCORERS.get(edition.scorer, edition.scorer)
    return _reader(path, edition.folder, tuple(coins_of(edition).values()), tuple(overrides))


@lru_cache(maxsize=8)
def _reader(scorer: str, folder: str, coins: tuple[CoinSpec, ...], overrides: tuple[Override, ...]) -> Reader:
    return Reader(scorers.load_scorer(scorer, shared_files.cached(folder) if folder else None), coins, overrides)
