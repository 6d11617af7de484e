"""Damaged input may be refused, but only ever with one of the readers' own errors."""

import gzip
import math
import random
from contextlib import suppress

import orjson
import zstandard

from apps.documents.files.layouts import DOCUMENT_COLUMNS
from apps.documents.files.reading import read_documents, record_from_json
from apps.markets.files.indicators import read_indicator
from apps.markets.files.labels import Labels
from apps.markets.files.prices import read_prices
from apps.tables.options import Spelling
from apps.tables.rows import BadRow, FileError, RowError
from ml.text.coins import CoinSpec
from tests.guards.odd import EFFORT

ROUNDS = 120 * EFFORT
SEEDS = [
    b'id,date,time,timezone,text,likes,close\n1,2023-06-14,09:00:00,+0400,"a\n""b""",1.2K,5\n'
    b"2,14/06/2023,9 PM,UTC,c,3,6\n",
    b'Title\nDate;Price;Open;High;Low;Vol.;Symbol;Text\n"Jun 14, 2023";1.234,5;1;2000;1;3K;BTC/USD;x\n',
    b"1686700800,1,2,1,2,3,4\n1686787200,1,2,1,2,3,4\n",
    b'{"id":"t3_abc","created_utc":1686700800,"title":"a","score":1,"close":2}\n'
    b'{"data":[{"date":"2023-06-14","text":"b"}]}\n',
    b'[\n {"time": "Wed Jun 14 09:05:00 +0000 2023", "text": "a", '
    b'"value": 1, "user": {"name": "k"}},\n [1686700800, 2]\n]',
    b'{"a": {"b": [{"when": "2023-06-14", "in": {"text": "b\'<p>a</p>\'"}, "close": 1}]},\n"c": {"2023-06-14": 1}}',
]
PIECES = [
    *(bytes([byte]) for byte in b'",;\t|\n\r[]{}:.-/ 09eT\x00\xff'),
    b"9" * 5000,
    b"\\ud83d",
    "²٣".encode(),
    b"null",
]
VALUES = [None, True, -1, 0, 1.5, 1e308, 2**63, "", " ", "x", "\x00", "9" * 30, "²", "1e9", "01/02/03", "[removed]"]
VALUES += [
    [],
    [[]],
    ["a"],
    {},
    {"4": "-"},
    "2023-06-14",
    "9999-12-31T23:59-23:00",
    "t3_abc",
    "&#0;&#xD800;",
    "<p>",
    "<p>a",
]
VALUES += ["https://a.example/users/k/statuses/1", "12:00 Europe/", "00 Jan 00 0 AM", "reddit", "1.0", "<p></p>"]
KEYS = sorted({alias.split(".")[0] for names in DOCUMENT_COLUMNS.fields.values() for alias in names.split()[:4]})


def damaged(chance, data):
    data = bytearray(data)
    for _ in range(chance.randint(1, 4)):
        at = chance.randrange(len(data) + 1)
        data[at : at + chance.choice([0, 0, 1, 1, 8])] = chance.choice([b"", chance.choice(PIECES)])
    return bytes(data)


def check_storable(record):
    assert record.title or record.text
    assert b"\x00" not in "".join(value for value in record if isinstance(value, str)).encode()


def test_damaged_files(write):
    chance, read = random.Random(1), 0
    for _ in range(ROUNDS):
        data = damaged(chance, chance.choice(SEEDS))
        if chance.random() < 0.1:
            data = damaged(chance, chance.choice([gzip.compress, zstandard.compress])(data))
        path = write(data)
        with suppress(FileError):
            for row in read_documents(path):
                if isinstance(row, BadRow):
                    assert row.message.encode()
                else:
                    check_storable(row)
                    read += 1
        with suppress(FileError):
            bars = read_prices(
                path, labels=Labels(CoinSpec("BTC", "Bitcoin")), spelling=Spelling()
            ).rows.values.values()
            assert all(0 < bar.close < math.inf for bar in bars)
        with suppress(FileError):
            assert all(map(math.isfinite, read_indicator(path, name="x", spelling=Spelling()).rows.values.values()))
    assert read > ROUNDS / 4


def test_any_value_under_any_key(write):
    chance = random.Random(2)
    rows = [
        {"published_at": "2023-06-14", "text": "a"} | {chance.choice(KEYS): chance.choice(VALUES) for _ in range(5)}
        for _ in range(ROUNDS * 5)
    ]
    for row in rows:
        with suppress(RowError):
            check_storable(record_from_json(row))
    results = list(read_documents(write(b"\n".join(map(orjson.dumps, rows))), date_order="dmy", timezone="UTC"))
    assert len(results) == len(rows)
    for result in results:
        if not isinstance(result, BadRow):
            check_storable(result)
