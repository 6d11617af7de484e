import pandas as pd
import pytest
from cryptosent_client import join_candles
from hypothesis import given, settings
from hypothesis import strategies as st

ZERO, HOUR, MINUTE = pd.Timestamp("2024-03-05", tz="UTC"), pd.Timedelta("1h"), pd.Timedelta("1min")


def series(*buckets):
    """From each hour's status and its minutes of delay. A bucket's mean is its hour."""
    starts = pd.date_range(ZERO, periods=len(buckets), freq="h")
    rows = [
        (status, float(hour), None if status == "gap" else starts[hour] + HOUR + delay * MINUTE)
        for hour, (status, delay) in enumerate(buckets)
    ]
    return pd.DataFrame(rows, starts, ["status", "mean", "usable_at"])


def means(candles, table, timeframe="1h", **options):
    return join_candles(candles, table, timeframe, columns=["mean"], **options)["sentiment_mean"].fillna(-1).tolist()


@settings(max_examples=25)
@given(
    st.lists(st.tuples(st.sampled_from(["closed", "closed", "gap", "open"]), st.sampled_from([0, 1, 60, 200]))),
    st.lists(st.integers(0, 40), max_size=20),
    st.sampled_from([15, 60]),
)
def test_a_candle_gets_the_newest_bucket_usable_at_its_close(buckets, quarters, minutes):
    table = series(*buckets)
    candles = pd.DataFrame({"date": [ZERO + 15 * quarter * MINUTE for quarter in quarters]}, index=[7] * len(quarters))
    closed = [row for row in table.itertuples() if row.status == "closed"]
    expected = [
        max((row.mean for row in closed if row.usable_at <= opens + minutes * MINUTE), default=-1)
        for opens in candles["date"]
    ]
    assert means(candles, table, f"{minutes}m") == expected


def test_zones_units_and_age():
    table, opens = series(("closed", 0), ("closed", 1)), pd.date_range(ZERO, periods=5, freq="h")
    for times in (opens, opens.tz_convert("Asia/Tokyo"), opens.tz_localize(None), opens.as_unit("ms")):
        candles = pd.DataFrame({"volume": 9}, index=times)
        assert means(candles, table, max_age="2h") == [0, 0, 1, 1, -1]
        assert list(candles) == ["volume"]
    assert means(candles[:1], table, "1d") == means(candles[:1], table, "1w", max_age=None) == [1]


def test_what_would_join_wrongly_is_refused():
    table, candles = series(("closed", 0), ("closed", 0)), pd.DataFrame({"date": [ZERO]})
    for arguments, message in [
        ((candles, table.assign(coin=["BTC", "ETH"]), "1h"), "several coins"),
        ((candles, table.drop(columns="usable_at"), "1h"), "usable_at"),
        ((pd.DataFrame({"close": [1]}), table, "1h"), "opening times"),
        ((candles, table, "1M"), "month"),
        ((candles, table, "60"), "length of time"),
    ]:
        with pytest.raises(ValueError, match=message):
            means(*arguments)


def days(coin, volumes, means):
    starts = pd.date_range("2024-03-04", periods=len(volumes), freq="D", tz="UTC")
    ends = starts + pd.Timedelta("1D")
    columns = {"coin": coin, "status": "closed", "end": ends, "usable_at": ends, "volume": volumes, "mean": means}
    return pd.DataFrame(columns, starts).assign(zscore=1.0)


def test_a_longer_candle_gets_its_whole_period_as_far_as_it_was_usable():
    table = days("BTC", [30, 10, 0, 0, 0, 0, 3, 5, 2], [0.5, -0.5, None, None, None, None, 0, 1, -1])
    table.loc[table.index[7], "usable_at"] += pd.Timedelta("7D")
    weeks = pd.DataFrame({"date": pd.date_range("2024-03-04", periods=3, freq="7D")})
    joined = join_candles(weeks, table, "1w")
    assert joined["sentiment_volume"].fillna(-1).tolist() == [43, 2, -1]
    assert joined["sentiment_mean"][:2].tolist() == pytest.approx([10 / 43, -1])
    assert joined["sentiment_zscore"].isna().all()


@pytest.mark.parametrize("timeframe", ["1d", "1w"])
def test_candles_get_their_own_coins_sentiment(timeframe):
    btc, eth = days("BTC", [1], [0.5]), days("ETH", [1], [-0.5])
    candles = pd.DataFrame({"date": btc.index[0], "coin": ["ETH", "SOL", "BTC"]})
    assert means(candles, pd.concat([btc, eth]), timeframe) == [-0.5, -1, 0.5]
    with pytest.raises(ValueError, match="different coins"):
        means(candles[:1], btc, timeframe)


def test_a_live_week_lasts_until_the_next_weekly_candle_closes():
    starts = pd.date_range("2024-03-04", periods=3, freq="7D", tz="UTC")
    ends = starts + pd.Timedelta(days=7)
    weeks = {"status": "closed", "end": ends, "usable_at": ends + pd.Timedelta("5min"), "volume": [1.0, 2.0, 3.0]}
    joined = join_candles(pd.DataFrame(index=starts), pd.DataFrame(weeks, starts), "1w", columns=["volume"])
    assert joined["sentiment_volume"].fillna(0).tolist() == [0, 1, 2]
