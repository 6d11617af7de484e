"""Putting a series beside candles without looking ahead."""

from collections.abc import Sequence
from datetime import timedelta
from typing import Any

import pandas as pd

from cryptosent_client.frames import TIME

_COUNTS = ("volume", "raw_volume", "positive", "neutral", "negative", "matches", "documents", "stories")
_MEANS = ("mean", "weighted")


def join_candles(
    candles: pd.DataFrame,
    series: pd.DataFrame,
    timeframe: str | timedelta,
    *,
    columns: Sequence[str] = ("mean", "zscore", "volume"),
    prefix: str = "sentiment_",
    max_age: str | timedelta | None = "auto",
) -> pd.DataFrame:
    """A copy of `candles`, each with what `series` said of it that was usable when the candle closed.

    A candle opens at its `date` column, as in Freqtrade, or else at its index, and closes `timeframe` later ("5m",
    "1h", "1d"). Times with no zone are UTC. `series` is sentiment, best with vintage="first", or forecasts. Where both
    have a `coin` column, they are joined by it. A row is carried forward for at most `max_age` after it became usable:
    by default a day, or a bucket's length if that is longer.

    A candle longer than the series' buckets gets a whole period of them: counts are added up, means are weighted by
    volume, and a z-score is NaN. Ask for the candles' own interval to have exact means and z-scores.
    """
    if "usable_at" not in series:
        raise ValueError("The series needs a usable_at column, as sentiment and forecasts have.")
    if "event" in series:
        if series["event"].nunique() > 1:
            raise ValueError('The series has several types of event. Take one: t[t["event"] == "hack"].')
        series = series.assign(volume=series["documents"])
    opens = candles.get("date", candles.index)
    if len(opens) and pd.api.types.is_numeric_dtype(opens):
        raise ValueError("The candles need their opening times, in a date column or as their index.")
    length = _duration(timeframe)
    closes = pd.DataFrame({"at": _times(opens) + length, "coin": _coins(candles, series)}).sort_values("at")

    # An open bucket is not final, and a gap was never usable.
    rows = series[series["status"] == "closed"] if "status" in series else series
    known = rows[list(columns)].reset_index(drop=True)
    known = known.assign(at=_times(rows["usable_at"]), about=_times(rows.index), coin=_coins(rows, candles))
    known = known.dropna(subset="at").sort_values(["at", "about"])
    has_buckets = {"status", "end", "volume"} <= set(rows) and len(rows)
    bucket = _times(rows["end"])[0] - _times(rows.index)[0] if has_buckets else pd.Timedelta(0)
    if max_age == "auto":
        # A live week is usable just after its candle has closed, so it must last until the next one does.
        max_age = max(bucket, pd.Timedelta(days=1))
    tolerance = None if max_age is None else _duration(max_age)
    if has_buckets and bucket < length:
        known["_volume"] = rows["volume"].reset_index(drop=True)
        joined = _whole_periods(closes, known, length, columns)
    else:
        joined = _newest(closes, known, tolerance)
    return candles.assign(**{prefix + name: joined[name].sort_index().array for name in columns})


def _coins(table: pd.DataFrame, other: pd.DataFrame) -> Any:
    """What to join by: nothing, unless both tables name their coins."""
    if "coin" in table and "coin" in other:
        if len(table) and len(other) and not table["coin"].isin(other["coin"]).any():
            raise ValueError("The candles and the series are of different coins. To join them, drop one's coin column.")
        return pd.array(table["coin"], "string")
    if "coin" in table and table["coin"].nunique() > 1:
        raise ValueError('One table has several coins, and the other no coin column. Take one: t[t["coin"] == "BTC"].')
    return pd.array([""] * len(table), "string")


def _newest(closes: pd.DataFrame, known: pd.DataFrame, tolerance: pd.Timedelta | None) -> pd.DataFrame:
    # Late word of an old bucket must not displace a newer one.
    known = known[known["about"] == known.groupby("coin")["about"].cummax()]
    return pd.merge_asof(closes, known, on="at", by="coin", tolerance=tolerance).set_axis(closes.index)


def _whole_periods(
    closes: pd.DataFrame, known: pd.DataFrame, length: pd.Timedelta, columns: Sequence[str]
) -> pd.DataFrame:
    """The buckets that lie in a candle and were usable when it closed."""
    opens = closes.drop_duplicates().rename(columns={"at": "close"}).assign(about=lambda table: table["close"] - length)
    placed = pd.merge_asof(known.sort_values("about"), opens, on="about", by="coin")
    placed = placed[(placed["about"] < placed["close"]) & (placed["at"] <= placed["close"])]
    candle = [placed["close"], placed["coin"]]
    by_candle, found = placed.groupby(candle), {}
    for name in columns:
        if name in _COUNTS:
            found[name] = by_candle[name].sum(min_count=1)
        elif name in _MEANS:
            weight = placed["_volume"].where(placed[name].notna())
            found[name] = (placed[name] * weight).groupby(candle).sum() / weight.groupby(candle).sum()
        else:
            found[name] = by_candle[name].last()
    if "zscore" in found:
        found["zscore"] *= float("nan")
    return pd.DataFrame(found).reindex(pd.MultiIndex.from_frame(closes)).set_axis(closes.index)


def _times(values: pd.Series | pd.Index) -> pd.DatetimeIndex:
    return pd.DatetimeIndex(pd.to_datetime(values, utc=True, format="ISO8601")).astype(TIME)


def _duration(length: str | timedelta) -> pd.Timedelta:
    if isinstance(length, str):
        if length.endswith("M"):
            raise ValueError("A month has no one length. Give days, or minutes as in 5m.")
        # Exchanges write days and weeks in lower case, which pandas no longer takes.
        length = length[:-1] + length[-1].upper() if length[-2:-1].isdigit() and length[-1] in "dw" else length
    duration = pd.Timedelta(length)
    if not duration >= pd.Timedelta(seconds=1):
        raise ValueError(f"{length!r} is not a length of time such as 5m, 1h or 1d.")
    return duration
