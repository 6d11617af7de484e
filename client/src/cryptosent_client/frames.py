"""Rows as DataFrames whose columns and types do not depend on what the rows happen to hold."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from typing import Any

import pandas as pd

TIME = "datetime64[ns, UTC]"
_TIME_NAMES = (
    "start",
    "end",
    "day",
    "cutoff",
    "first_day",
    "last_day",
    "first_seen",
    "last_seen",
    "first_start",
    "last_start",
    "embeddings_trained_until",
)
_LAGS = ("leads_at", "follows_at")


def _columns(**names_by_type: str) -> dict[str, str]:
    return {name: kind for kind, names in names_by_type.items() for name in names.split()}


# Counts are floats, so that a gap is NaN as indicators expect.
SENTIMENT = _columns(
    object="coin status scorer",
    time="start end available_at usable_at",
    float="volume raw_volume positive neutral negative mean weighted zscore dominance close coverage lexicon_version",
    bool="backfilled",
)
PRICES = _columns(object="coin venue quote volume_unit", time="start end", float="open high low close volume")
EVENTS = _columns(
    object="coin event status", time="start end available_at usable_at", float="documents stories", bool="backfilled"
)
INDICATOR = _columns(object="name coin provider credit", time="start end usable_at", float="value")
CONCEPT = _columns(
    object="coin status",
    time="start end available_at usable_at",
    float="volume mean matches",
    int="version",
    bool="backfilled",
)
FORECASTS = _columns(
    object="coin target model skill_direction skill_range horizon record",
    time="day start end cutoff issued_at usable_at",
    float="p_up last q05 q10 q25 q50 q75 q90 q95 actual",
    bool="uses_sentiment stale",
)
DOCUMENTS = _columns(
    object="source publisher external_id kind title text url language event label coins",
    time="published_at ingested_at",
    float="likes reposts comments comment_likes upvote_ratio score weight story",
    int="id",
    bool="spam copy erased",
)
STORIES = _columns(
    object="title event coins languages", time="first_seen last_seen", float="score", int="id documents sources"
)
SCREENER = _columns(
    object="coin forecast_skill_direction forecast_skill_range story_title story_event story_coins story_languages",
    time="start end price_at forecast_start forecast_end story_first_seen story_last_seen",
    float="mean change zscore volume volume_change dominance coverage price price_change p_up forecast_last "
    "forecast_p_up q05 q10 q25 q50 q75 q90 q95 story_id story_score story_documents story_sources",
)
CONCEPT_DOCUMENTS = _columns(object="source title text url", time="published_at", float="score", int="id")
SCORES = _columns(
    object="label coins language event scorer",
    float="score p_negative p_neutral p_positive",
    int="level lexicon_version",
    bool="spam",
)


def frame(
    pages: Iterable[Mapping[str, Any]],
    types: Mapping[str, str] | None = None,
    *,
    index: str | None = None,
    limit: int | None = None,
    nested: Sequence[str] = (),
) -> pd.DataFrame:
    """The pages' `results`, up to `limit`. A time `index` is sorted, and a reply's other members go in `attrs`.

    The objects named in `nested` have their columns even where they are null.
    """
    attrs: dict[str, Any] = {"simulated": False}

    def rows() -> Iterable[dict[str, Any]]:
        for page in pages:
            attrs.update({name: value for name, value in page.items() if name not in ("results", "next")})
            yield from map(_flat, page["results"])

    types = types or {}
    table = pd.DataFrame(list(islice(rows(), limit)))
    if table.empty:
        table = pd.DataFrame(columns=list(types))
    if nested:
        table = table.drop(columns=list(nested), errors="ignore")
        table = table.assign(**dict.fromkeys(name for name in types if name not in table))
    for name in table.columns:
        if is_time(name):
            table[name] = pd.to_datetime(table[name], utc=True, format="ISO8601").astype(TIME)
        elif types.get(name, "object") != "object":
            table[name] = table[name].astype(types[name])
    if index:
        table = table.set_index(index).sort_index(kind="stable")
    table.attrs = attrs
    return table


def is_time(name: str) -> bool:
    return name.removeprefix("forecast_").removeprefix("story_") in _TIME_NAMES or (
        name.endswith("_at") and name not in _LAGS
    )


def _flat(row: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    """Nested objects become columns such as `skill_range`, `q05` and `p_positive`."""
    flat: dict[str, Any] = {}
    for name, value in row.items():
        if not isinstance(value, dict) or name == "tree":
            flat[prefix + name] = value
        elif name == "quantiles":
            flat |= {f"q{round(float(level) * 100):02}": quantile for level, quantile in value.items()}
        else:
            flat |= _flat(value, "p_" if name == "probabilities" else f"{prefix}{name}_")
    return flat
