"""Putting a series beside candles without looking ahead."""

from collections.abc import Sequence
from datetime import timedelta

import pandas as pd

from cryptosent_client.frames import TIME


def join_candles(
    candles: pd.DataFrame,
    series: pd.DataFrame,
    timeframe: str | timedelta,
    *,
    columns: Sequence[str] = ("mean", "zscore", "volume"),
    prefix: str = "sentiment_",
    max_age: str | timedelta | None = "1d",
) -> pd.DataFrame:
    """A copy of `candles`, each with the newest row of `series` that was usable when the candle closed.

    A candle opens at its `date` column, as in Freqtrade, or else at its index, and closes `timeframe` later ("5m",
    "1h", "1d"). Times with no zone are UTC. `series` is one coin's sentiment, best with vintage="first", or its
    forecasts. A row is carried forward for at most `max_age` after it became usable.
    """
    if "coin" in series and series["coin"].nunique() > 1:
        raise ValueError('The series has several coins. Join one at a time: series[series["coin"] == "BTC"].')
    if "usable_at" not in series:
        raise ValueError("The series needs a usable_at column, as sentiment and forecasts have.")
    opens = candles.get("date", candles.index)
    if len(opens) and pd.api.types.is_numeric_dtype(opens):
        raise ValueError("The candles need their opening times, in a date column or as their index.")
    closes = pd.DataFrame({"at": _times(opens) + _duration(timeframe)}).sort_values("at")

    # An open bucket is not final, and a gap was never usable.
    rows = series[series["status"] == "closed"] if "status" in series else series
    known = rows[list(columns)].add_prefix(prefix).reset_index(drop=True)
    names = list(known.columns)
    known = known.assign(at=_times(rows["usable_at"]), about=_times(rows.index)).dropna(subset="at")
    known = known.sort_values(["at", "about"])
    # Late word of an old bucket must not displace a newer one.
    known = known[known["about"] == known["about"].cummax()]

    tolerance = None if max_age is None else _duration(max_age)
    joined = pd.merge_asof(closes, known, on="at", tolerance=tolerance).set_axis(closes.index).sort_index()
    return candles.assign(**{name: joined[name].array for name in names})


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
