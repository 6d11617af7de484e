import json
from datetime import date

import pytest

from apps.core.clock import DAY, HOUR
from apps.markets.candles import Bar
from apps.markets.files.indicators import read_indicator
from apps.markets.files.prices import read_prices
from apps.tables.options import Spelling
from apps.tables.rows import FileError

T = 1686700800  # 2023-06-14
BAR = Bar(T, 25900.5, 26100, 24800, 25125.25, 1500)
HEADER = "date,open,high,low,close,volume\n"


def read(path, mapping=None, **options):
    return read_prices(path, symbol="BTC", name="Bitcoin", spelling=Spelling(mapping or {}), **options)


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
        (closes(range(T, T + 9 * 60, 60)), "1 minutes apart"),
        (closes(range(T, T + 2 * DAY, 4 * HOUR)), "4 hours apart"),
        (closes(range(T, T + 50 * DAY, 7 * DAY)), "7 days apart.*--interval"),
        (closes(range(T + HOUR, T + 9 * DAY, DAY)), "start at 01:00 UTC"),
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
        json.dumps({"unit": "Transactions", "values": [{"x": T, "y": 412345}]}),
    ],
)
def test_indicator_layouts(write, text):
    rows = read_indicator(write(text), name="tx_count", symbol="BTC", spelling=Spelling()).rows
    assert (rows.values, rows.problems) == ({T: 412345}, [])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("date,a,b\n2023-06-14,1,2\n", "'a', 'b'. Choose with --map value=COLUMN"),
        ("time,value\n" + "".join(f"{T + hour * HOUR},{hour}\n" for hour in range(9)), "one a day"),
    ],
)
def test_an_unclear_indicator_is_refused(write, text, cause):
    with pytest.raises(FileError, match=cause):
        read_indicator(write(text), name="fees", spelling=Spelling())
