"""Workbooks, Parquet, Feather, and text that is not UTF-8."""

import gzip
from datetime import UTC, date, datetime
from decimal import Decimal
from pathlib import Path

import pyarrow as pa
import pytest
import xlsxwriter
from pyarrow import feather, parquet

from apps.documents.files.reading import read_documents
from apps.lexicon import files as lexicon_files
from apps.markets.files.indicators import read_indicator
from apps.tables.options import Spelling
from apps.tables.rows import BadRow, FileError
from apps.teaching.labelled_files import read_labelled

AT = datetime(2023, 6, 14, 9, 5, tzinfo=UTC)
SAVERS = [parquet.write_table, feather.write_feather]


@pytest.mark.parametrize(
    ("encoding", "title"),
    [
        ("cp1252", "It isn’t over – a café takes €5"),
        ("cp1252", "Preço não é ação"),
        ("utf-16", "Up 🚀 比特币"),
        ("cp1251", "Биткоин вырос до нового рекорда"),
        ("gbk", "比特币价格创下历史新高"),
    ],
)
def test_text_as_windows_saves_it(write, encoding, title):
    content = ("date,title\r\n" + "2023-06-14,Plain\r\n" * 99 + f"2023-06-14,{title}\r\n").encode(encoding)
    for packed in (content, gzip.compress(content)):
        assert list(read_documents(write(packed)))[-1].title == title


def test_one_damaged_row_spoils_no_other(write):
    good, bad = read_documents(write("date,title\n2023-06-14,It’s a café\n".encode() + b"2023-06-14,cut \xf0\x9f\n"))
    assert (good.title, bad.line) == ("It’s a café", 3)


def test_a_workbook_with_a_title_and_notes(workbook):
    rows = [
        ["Our headlines"],
        [],
        ["Id", "Published", "Headline", "Likes"],
        [7, AT.replace(tzinfo=None), "Up; away", 3],
    ]
    [record] = read_documents(workbook(Notes=[["Made by", "us"]], Empty=[], News=rows))
    assert (record.id, record.published_at, record.title, record.likes) == ("7", AT, "Up; away", 3)


def test_a_small_workbook_that_needs_vast_memory_is_refused(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "far.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write("A1", "text")
        sheet.write("CQ1048576", "far")
    with pytest.raises(FileError, match="too large"):
        list(read_documents(tmp_path / "far.xlsx", upload=True))


@pytest.mark.parametrize("save", SAVERS)
def test_arrow_types(tmp_path, save):
    columns = {
        "__index_level_0__": pa.array([AT, None], pa.timestamp("ns", "Asia/Tokyo")),
        "id": [2**62 + 1, 2],
        "text": pa.array(["Up", "Down"]).dictionary_encode(),
        "user": [{"screen_name": "kim"}, None],
        "likes": [3.0, float("nan")],
    }
    save(pa.table(columns), tmp_path / "posts")
    record, bad = read_documents(tmp_path / "posts")
    assert (record.published_at, record.id, record.text, record.author, record.likes) == (
        AT,
        str(2**62 + 1),
        "Up",
        "kim",
        3,
    )
    assert bad == BadRow(2, "published_at: is missing")
    for values in (pa.array([0.95], pa.float32()), [Decimal("0.95")]):
        save(pa.table({"day": [date(2023, 6, 14)], "rate": values}), tmp_path / "rates")
        assert read_indicator(tmp_path / "rates", name="x", spelling=Spelling()).rows.values == {1686700800: 0.95}


@pytest.mark.parametrize("save", SAVERS)
def test_arrow_files_that_are_cut_or_unpack_to_too_much(tmp_path, write, save):
    save(
        pa.table({"date": ["2023-06-14"] * 600, "text": ["up " * 20_000] * 600}),
        path := tmp_path / "big",
        compression="zstd",
    )
    with pytest.raises(FileError, match="An upload may unpack"):
        list(read_documents(path, upload=True))
    with pytest.raises(FileError, match="damaged or cut short"):
        list(read_documents(write(path.read_bytes()[:-20])))


@pytest.mark.parametrize(
    "text",
    [
        "negative,The miner cut a third of its staff.\npositive,Profit rose sharply this year.\n",
        "1,Miners,Negative,The miner cut a third of its staff.\n2,Banks,Positive,Profit rose sharply this year.\n",
        "Mood,Story\n-1,The miner cut a third of its staff.\n1,Profit rose sharply this year.\n",
    ],
)
def test_labels_and_texts_are_known_by_their_values(write, text):
    texts, labels, bad = read_labelled(write(text), mapping={}, meanings={})
    assert ([text[:6] for text in texts], labels, bad) == (["The mi", "Profit"], [-1, 1], [])


def test_lexicons(db, write, workbook):
    for path in (write('{"zorb": -3, "wen lambo": 1.5}'), workbook(Terms=[["zorb", -3], ["wen lambo", 1.5]])):
        assert [change[:2] for change in lexicon_files.read_file(path, {}).changes] == [
            ("zorb", -3),
            ("wen lambo", 1.5),
        ]
    for header in ("", "term,valence\nzorb,2\n", "term,valence,coin,kind\n"):
        contents = lexicon_files.read_file(write(f"{header}wen lambo,1,5\n"), {})
        assert len(contents.bad) == 1 and "wen lambo" not in [change.term for change in contents.changes]


@pytest.mark.parametrize("name", ["closes.xls", "closes.xlsb", "closes.ods"])
def test_the_other_kinds_of_workbook(name):
    rows = read_indicator(Path(__file__).with_name("workbooks") / name, name="close", spelling=Spelling()).rows
    first = int(datetime(2025, 1, 13, tzinfo=UTC).timestamp())
    assert (min(rows.values), list(rows.values.values())) == (first, [95500, 97000, 94500, 98800, 97600])
