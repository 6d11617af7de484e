import json
from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from apps.core.clock import DAY, HOUR
from apps.markets.candles import Bar
from apps.markets.files.indicators import read_indicator
from apps.markets.files.labels import Labels
from apps.markets.files.prices import read_prices
from apps.tables.options import Spelling
from apps.tables.rows import FileError
from ml.text.coins import default_coins

BTC = Labels(default_coins()[0], default_coins())
T = 1686700800  # 2023-06-14
BAR = Bar(T, 25900.5, 26100, 24800, 25125.25, 1500)
HEADER = "date,open,high,low,close,volume\n"


def read(path, mapping=None, **options):
    return read_prices(path, labels=BTC, spelling=Spelling(mapping or {}), **options)


def closes(times):
    return "time,close\n" + "".join(f"{moment},5\n" for moment in times)


@pytest.mark.parametrize(
    ("text", "origin"),
    [
        (HEADER + "2023-06-14,25900.5,26100,24800,25125.25,1500\n", ("file", "USD", "")),
        (
            "Price,Close,High,Low,Open,Volume\nTicker,BTC-USD,BTC-USD,BTC-USD,BTC-USD,BTC-USD\nDate,,,,,\n"
            "2023-06-14,25125.25,26100,24800,25900.5,1500\n",
            ("yahoo", "USD", "USD"),
        ),
        (
            'Date,Price,Open,High,Low,Vol.,Change %\n06/14/2023,"25,125.25","25,900.5","26,100","24,800",1.5K,-3%\n',
            ("investing.com", "USD", "BTC"),
        ),
        (
            "Datum;Zuletzt;Eröffn.;Hoch;Tief;Vol.\n14.06.2023;25.125,25;25.900,5;26.100;24.800;1,5K\n",
            ("file", "USD", ""),
        ),
        (
            "timeOpen;timeClose;open;high;low;close;volume;timestamp\n"
            "2023-06-14T00:00:00.000Z;2023-06-14T23:59:59.999Z;25900.5;26100;24800;25125.25;1.5e3;x\n",
            ("coinmarketcap", "USD", "USD"),
        ),
        (
            "SNo,Symbol,Date,High,Low,Open,Close,Volume,Marketcap\n1,ETH,2023-06-14 23:59:59,2,1,1,2,3,4\n"
            "2,BTC,2023-06-14 23:59:59,26100,24800,25900.5,25125.25,1500,9\n",
            ("coinmarketcap", "USD", "USD"),
        ),
        (
            "https://www.CryptoDataDownload.com\nUnix,Date,Symbol,Open,High,Low,Close,Volume USDT,Volume BTC\n"
            "1.6867E+12,2023-06-14,BTC/USDT,25900.5,26100,24800,25125.25,9,1500\n",
            ("cryptodatadownload", "USDT", "BTC"),
        ),
        (f"{T},25900.5,26100,24800,25125.25,1500,7\n", ("kraken-export", "USD", "BTC")),
        (f"{T}000000,25900.5,26100,24800,25125.25,1500,1,2,3,4,5,0\n", ("binance", "USDT", "BTC")),
        (json.dumps([[T * 1000, *BAR[1:]]]), ("file", "USD", "")),
        ("2023.06.14,00:00,25900.5,26100,24800,25125.25,1500\n", ("file", "USD", "")),
        (
            HEADER.replace("\n", ",note\n") + "6/14/2023 23:58:00,25900.5,26100,24800,25125.25,1500\n",
            ("file", "USD", ""),
        ),
        (
            "Stamp,openPriceUsd,closePriceUsd,highPriceUsd,lowPriceUsd,volume,Money\n"
            "2023-06-14,25900.5,25125.25,26100,24800,1500,USDT\n2023-06-14,1,1,1,1,1,EUR\n",
            ("file", "USDT", ""),
        ),
        (
            "Name,date,open,high,low,close,volume\nBitcoin Cash,2023-06-14,1,2,1,2,3\n"
            "Bitcoin,2023-06-14,25900.5,26100,24800,25125.25,1500\n",
            ("file", "USD", ""),
        ),
        (f"{T},25900.5,26100,24800,25125.25,1500,1,5.95,3,4,5,0\n", ("binance", "USD", "contracts")),
        (
            '{"Meta": {"1. Symbol": "BTC"}, "Series": {"2023-06-14": {"1. open": "25900.5", "2. high": "26100", '
            '"3. low": "24800", "4. close": "25125.25", "5. volume": "1500"}}}',
            ("file", "USD", ""),
        ),
        (json.dumps(dict(zip("tohlcv", ([one] for one in BAR), strict=True))), ("file", "USD", "")),
    ],
)
def test_each_layout_gives_the_candle_and_its_origin(write, text, origin):
    file = read(write(text))
    assert (list(file.rows.values.values()), file.rows.problems) == ([BAR], [])
    assert (file.interval, file.origin) == (DAY, origin)


@pytest.mark.parametrize(
    "text", ["snapped_at,price\n2023-06-15 00:00:00 UTC,7.5\n", json.dumps({"prices": [[(T + DAY) * 1000, 7.5]]})]
)
def test_a_midnight_snapshot_is_the_close_of_the_day_before(write, text):
    assert read(write(text)).rows.values == {T: Bar(T, None, None, None, 7.5, None)}


def test_hours_are_told_from_days(write):
    assert read(write(closes(range(T, T + 30 * HOUR, HOUR)))).interval == HOUR
    file = read(write("Date,Close\n2023-06-14 12-AM,1\n2023-06-14 01-AM,2\n"))
    assert (file.interval, list(file.rows.values)) == (HOUR, [T, T + HOUR])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (closes(range(T, T + HOUR, 7 * 60)), "7 minutes apart"),
        (closes([*range(T, T + 2001 * DAY, DAY), *range(T - 20 * DAY, T, HOUR)]), "no longer 1 day apart"),
        ("date,close\n" + "2023-06-14,5\n2023-06-14,6\n2023-06-15,5\n2023-06-15,7\n", "several rows"),
        ("date,close,Volume ETH\n2023-06-14,5,1\n", "columns show ETH"),
        (closes(range(T, T + 50 * DAY, 7 * DAY)), "7 days apart.*--interval"),
        (closes(range(T + HOUR, T + 9 * DAY, DAY)), "start at 01:00 UTC.*Export UTC days"),
        ("date,symbol,close\n2023-06-14,ETHUSD,5\n", "about 'ETHUSD'.*--map symbol="),
        ("date,Close (EUR)\n2023-06-14,5\n", "in EUR.*--quote"),
        ("date,close\n2023-06-14,€5\n", "in EUR"),
        ("date;close\n2023-06-14;1.234\n", "--decimal"),
        ("date,close\n01/02/2023,5\n01/03/2023,5\n", "--date-order"),
        (f"{T},10,30,20,25,1\n" * 5, "another order.*--map low=2"),
        ("7000.5;  7.1;  5.8;  5.0\n", "--first-day"),
    ],
)
def test_a_file_that_would_mislead_is_refused_with_its_cause(write, text, cause):
    with pytest.raises(FileError, match=cause):
        read(write(text))


def test_the_named_options_settle_those_files(write):
    assert len(read(write(closes(range(T, T + 50 * DAY, 7 * DAY))), interval=DAY).rows.values) == 8
    assert read(write("date,symbol,close\n2023-06-14,XBTC,5\n"), {"symbol": ""}).rows.values[T].close == 5
    order = {"low": "2", "high": "3", "open": "4", "close": "5"}
    assert read(write(f"{T},10,30,20,25,1\n"), order).rows.values[T] == Bar(T, 20, 30, 10, 25, 1)
    undated = read(write("7000.5;  7.1;  5.8;  5.0\n7100.0;  6.0;  5.5;  4.9\n"), first_day=date(2023, 6, 14))
    assert {start: bar.close for start, bar in undated.rows.values.items()} == {T: 7000.5, T + DAY: 7100}


@pytest.mark.parametrize(
    ("name", "shown"),
    [
        ("BINANCE_ETHUSDT, 1D.csv", ("ETH", "USDT")),
        ("coin_Litecoin.csv", ("LTC", "")),
        ("Bitcoin Cash Historical Data.csv", ("BCH", "")),
        ("ethbtc_1h.csv", ("ETH", "BTC")),
        ("sol_daily.csv", ("SOL", "")),
        ("btc-eur-max.csv", ("BTC", "EUR")),
        ("KRW-BTC.csv", ("BTC", "KRW")),
        ("XBTUSD_1440.csv", ("BTC", "USD")),
        ("btcusd_1-min_data.csv", ("BTC", "USD")),
        ("BitcoinPrices near the top.csv", ("BTC", "")),
        ("data of the day, second try (one link).csv", ("", "")),
    ],
)
def test_what_a_name_shows(name, shown):
    assert BTC.in_name(name) == shown


def test_rows_above_a_header_are_read_and_a_later_header_is_no_bad_row(write):
    def days(numbers):
        return "".join(f"{T + n * DAY},1,2,1,2,0\n" for n in numbers)

    for above in (3, 60):
        rows = read(write(days(range(above)) + HEADER + days(range(above, 70)))).rows
        assert (len(rows.values), rows.bad) == (70, 0)
    assert {bar.volume for bar in rows.values.values()} == {None}


@given(st.sampled_from([60, 300, 1800, 4 * HOUR]), st.randoms(use_true_random=True))
def test_finer_candles_in_any_order_are_summed_and_a_part_at_the_end_is_counted(write, step, random):
    whole = HOUR if step < HOUR else DAY
    parts = whole // step
    bars = [
        (T + n * step, 100 + n, 200 + random.randrange(900), random.randrange(1, 99), 101 + n, 2)
        for n in range(parts + 1)
    ]
    bars = [(start, opened, max(high, close), *rest, close, 2) for start, opened, high, *rest, close, _ in bars]
    lines = [",".join(map(str, bar)) for bar in random.sample(bars, len(bars))]
    file = read(write(HEADER + "\n".join(lines)), interval=HOUR if step < HOUR else None)
    highs, lows = [bar[2] for bar in bars[:-1]], [bar[3] for bar in bars[:-1]]
    assert (file.interval, file.rows.partial) == (whole, 1)
    assert file.rows.values == {T: Bar(T, 100, max(highs), min(lows), 100 + parts, 2 * parts)}


def test_bad_candles_are_reported_by_line(write):
    good = [f"2023-06-{day},1,2,1,2,0" for day in range(10, 16)]
    bad = [
        "2023-06-16,null,null,null,null,null",
        "2023-06-17,1,2,1,-2,0",
        "2023-06-18,1,2,1,9,0",
        "2023-06-10,1,3,1,3,0",
    ]
    rows = read(
        write(HEADER + "\n".join([*good, good[0], *bad, "2023-06-19 07:15,1,2,1,2,0", "2023-06-20,1,2,1,1"]))
    ).rows
    assert (len(rows.values), [row.line for row in rows.problems]) == (6, [9, 10, 11, 12, 13, 14])


@pytest.mark.parametrize(
    "text",
    [
        "date,tx_count\n2023-06-14,412345\n",
        "2023-06-14 00:00:00,412345.0\n",
        "asset,time,AdrActCnt,TxCnt\neth,2023-06-14,1,2\nbtc,2023-06-14,1,412345\n",
        f'"Date(UTC)","UnixTimeStamp","Value"\n"6/14/2023","{T}","412345"\n',
        "Confirmed a day\nDay;Mood;Confirmed\n14.06.2023;calm;412 345\n",
        "date;tx_count\n2023-06-14;412.345\n",
        "datetime,value\n2023-06-14 00:00:00+02:00,412345\n",
        "datetime,value\n2023-06-13 20:00:00-04:00,412345\n",
        json.dumps({"price": [{"x": T, "y": 5}], "n-transactions": [{"x": T, "y": 412345}]}),
        json.dumps({"by_day": {"2023-06-14": 412345}}),
        json.dumps({"unit": "Transactions", "values": [{"x": T, "y": 412345}]}),
    ],
)
def test_indicator_layouts(write, text):
    rows = read_indicator(write(text), name="tx_count", labels=BTC, spelling=Spelling()).rows
    assert (rows.values, rows.problems) == ({T: 412345}, [])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("date,a,b\n2023-06-14,1,2\n", "'a', 'b'. Choose one, as in --map value=a"),
        ("time,value\n" + "".join(f"{T + n * 300},{n}\n" for n in range(9)), "5 minutes apart"),
    ],
)
def test_an_unclear_indicator_is_refused(write, text, cause):
    with pytest.raises(FileError, match=cause):
        read_indicator(write(text), name="fees", spelling=Spelling())


@pytest.mark.parametrize(
    ("text", "period", "values", "lag"),
    [
        (f"time,visits\n{T},1\n{T + HOUR},2\n", HOUR, {T: 1, T + HOUR: 2}, 0),
        (f"fundingTime,rate\n{T}003,1\n{T + 8 * HOUR}000,2\n", 8 * HOUR, {T - 8 * HOUR: 1, T: 2}, 0),
        (f"time,funding\n{T + 4 * HOUR},1\n{T + 12 * HOUR},2\n", 8 * HOUR, {T - 4 * HOUR: 1, T + 4 * HOUR: 2}, 0),
        ("Category: all\n\nWeek,btc: (World)\n2023-06-14,<1\n", 7 * DAY, {T: 0.5}, 0),
        ("date,n\n2023-06-14,1\n2023-06-21,2\n", 7 * DAY, {T: 1, T + 7 * DAY: 2}, 0),
        ("date,n\n2023-06-14,1\n2023-06-17,2\n", DAY, {T: 1, T + 3 * DAY: 2}, 0),
        ("date,n\n2023-06-14T00:00-07:00,1\n", DAY, {T: 1}, 7 * HOUR),
    ],
)
def test_an_indicators_periods(write, text, period, values, lag):
    file = read_indicator(write(text), name="x", spelling=Spelling())
    assert (file.period, file.rows.values, file.lag) == (period, values, lag)


@pytest.mark.parametrize(
    "text",
    [
        json.dumps([[T * 1000, 25900.5, 26100, 24800, 25125.25, 1500, (T + DAY) * 1000, 4e7]]),
        json.dumps({"result": {"XXBTZUSD": [[T, 25900.5, 26100, 24800, 25125.25, 25500, 1500, 9]], "last": T}}),
        json.dumps(
            {name: {"2023-06-14": cell} for name, cell in zip(HEADER.strip().split(",")[1:], BAR[1:6], strict=True)}
        ),
        f",0,1,2,3,4,5\n0,{T}000,25900.5,26100,24800,25125.25,1500\n",
        "Price,Open,Open,High,High,Low,Low,Close,Close,Volume,Volume\n"
        f"Ticker{',ADA-USD,BTC-USD' * 5}\nDate{',' * 10}\n2023-06-14,1,25900.5,1,26100,1,24800,1,25125.25,1,1500\n",
        "Index,BTC.USD.Open,BTC.USD.High,BTC.USD.Low,BTC.USD.Close,BTC.USD.Volume\n"
        "2023-06-14,25900.5,26100,24800,25125.25,1500\n",
        "date,close (CNY),open,high,low,close (USD),volume\n2023-06-14,180000,25900.5,26100,24800,25125.25,1500\n",
        "Дата,Цена,Откр.,Макс.,Мин.,Объём\n14.06.2023,25125.25,25900.5,26100,24800,1500\n",
        "20230614 000000;25900.5;26100;24800;25125.25;1500\n",
        HEADER + "2023年6月14日,25900.5,26100,24800,25125.25,1500\n",
        HEADER + "2023061400,25900.5,26100,24800,25125.25,1500\n",
    ],
)
def test_other_tools_layouts(write, text):
    rows = read(write(text)).rows
    assert (rows.values, rows.bad) == ({T: BAR}, 0)


def test_another_coins_column_never_fills_a_gap(write):
    rows = read(write("Date,Close (ETH),Close (BTC)\n2023-06-14,1700,25000\n2023-06-15,1600,\n")).rows
    assert ([bar.close for bar in rows.values.values()], rows.bad) == ([25000], 1)


def test_a_time_of_day_without_colons(write):
    file = read(write("<DATE>,<TIME>,<CLOSE>\n20230614,000000,5\n20230614,10000,6\n20230614,020000,7\n"))
    assert list(file.rows.values) == [T, T + HOUR, T + 2 * HOUR]


def test_a_funding_rate_in_percent_is_a_fraction(write):
    file = read_indicator(write(f"time,rate\n{T},0.0100%\n"), name="funding_rate", spelling=Spelling())
    assert list(file.rows.values.values()) == [pytest.approx(0.0001)]
