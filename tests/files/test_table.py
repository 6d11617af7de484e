import bz2
import csv
import gzip
import io
import json
import lzma
import tracemalloc
import zipfile

import pytest
import zstandard
from hypothesis import given
from hypothesis import strategies as st

from apps.tables import delimited, json_scanner, streams
from apps.tables.columns import Columns
from apps.tables.rows import BadRow, FileError
from apps.tables.table import Table

COLUMNS = Columns(
    {"term": "term word", "valence": "valence rating.mean"},
    required=("term", "valence"),
    headerless={2: ("term", "valence")},
)
CLEAN = "term,valence\nmoon,3\nrekt,-3\n"
ROWS = [{"term": "moon", "valence": "3"}, {"term": "rekt", "valence": "-3"}]


def read(path, columns=COLUMNS, **options):
    items = list(Table(path, columns, **options).rows())
    return [item[1] for item in items if not isinstance(item, BadRow)], [i for i in items if isinstance(i, BadRow)]


def zipped(**members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeffTerm;Valence\r\nmoon;3\r\nrekt;-3",
        "WORD\tValence (-4 to 4)\rmoon\t3\rrekt\t-3\r",
        "sep=|\nvalence|term\n3|moon\n-3|rekt\n",
        "Our lexicon, by term\nMade on;2024-01-01\n\n,\nterm, valence,\n\nmoon, 3,\n , \nrekt, -3,\n",
        '"term","valence"  \n"moon","3"\nterm,valence\n"rekt","-3"\n',
        "moon\t3\nrekt\t-3\n",
        '{"Term":"moon","valence":"3"}\n\n{"word":"rekt","rating":{"mean":"-3"}},\n',
        json.dumps(ROWS),
        json.dumps(ROWS, indent=2),
        json.dumps({"count": 2, "results": ROWS}, indent=2),
        "\n".join(json.dumps({"data": [row]}) for row in ROWS) + '\n{"meta":{"result_count":0}}',
        "".join(json.dumps(row, indent=1) for row in ROWS),
        '[["moon","3"],["rekt","-3"]]',
        "\n".join(json.dumps({"lexicon": [row]}) for row in ROWS),
        json.dumps({"lists": [{"words": ROWS[:1]}, {"name": "empty"}, {"words": ROWS[1:]}], "users": [{"a": 1}]}),
        json.dumps({"hits": {"hits": [{"_id": 1, "_source": row} for row in ROWS]}}, indent=1),
        json.dumps({"term": {"0": "moon", "1": "rekt"}, "valence": {"0": "3", "1": "-3"}}),
        json.dumps({"status": "ok", "term": ["moon", "rekt"], "valence": ["3", "-3"]}),
        json.dumps({"columns": ["valence", "term"], "index": [0, 1], "data": [["3", "moon"], ["-3", "rekt"]]}),
        f"```json\n// ours\n{json.dumps(ROWS, indent=1)}\n```\n",
        f"```csv\n{CLEAN}```\n",
        CLEAN.encode("utf-16"),
        b"\xfe\xff" + json.dumps(ROWS).encode("utf-16-be"),
    ],
)
def test_every_way_of_saving_gives_the_same_rows(write, text):
    assert read(write(text)) == (ROWS, [])


@pytest.mark.parametrize(
    "pack",
    [
        gzip.compress,
        bz2.compress,
        lzma.compress,
        zstandard.compress,
        lambda data: zstandard.compress(data[:9]) + zstandard.compress(data[9:]),
        lambda data: zipped(only=data),
    ],
)
def test_packing_is_told_from_the_content_and_a_cut_file_is_refused(write, pack):
    packed = pack(CLEAN.encode())
    assert read(write(packed)) == (ROWS, [])
    with pytest.raises(FileError, match="damaged or cut short"):
        read(write(packed[:-9]))


def test_a_dump_with_a_2_gib_window_streams(write):
    parameters = zstandard.ZstdCompressionParameters(window_log=31, compression_level=1)
    packer = zstandard.ZstdCompressor(compression_params=parameters).compressobj()
    lines = (f'{{"term":"é{number}{"x" * 2000}","valence":1}}\n'.encode() for number in range(20_000))
    packed = b"".join(map(packer.compress, lines)) + packer.flush()
    assert zstandard.get_frame_parameters(packed).window_size == 2**31
    path, seen = write(packed), []
    tracemalloc.start()
    count = sum(not isinstance(item, BadRow) for item in Table(path, COLUMNS).rows(seen.append))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (count, seen[-1]) == (20_000, len(packed))
    assert peak < 10_000_000  # of 40 MB


def test_bad_csv_rows_are_reported_by_line_and_the_rest_kept(write):
    text = (
        "Títle ü".encode()
        + b'\nterm,valence\n"two\nlines",1\na,1,extra\n"open,2\nkept,3\n"a, b",4\ncaf\xe9,5\n"Big" news,6\n'
    )
    rows, bad = read(write(text))
    assert [row["term"] for row in rows] == ["two\nlines", "kept", "a, b", "Big news"]
    assert [row.line for row in bad] == [5, 6, 9]
    assert ["3 cells" in bad[0].message, "quote" in bad[1].message, "UTF-8" in bad[2].message] == [True] * 3


def test_bad_json_lines_are_reported_by_line_and_the_rest_kept(write):
    good = '{"term":"a","valence":1}\n'
    text = "oops\n" + good + '{"term":\n' + "[" * 5000 + "\n7\n" + '{"term":"b","valence":NaN}\n' + good * 3
    rows, bad = read(write(text))
    assert [row["term"] for row in rows] == ["a", "b", "a", "a", "a"]
    assert [row.line for row in bad] == [1, 3, 4, 5]
    assert "nested" in bad[2].message


def test_a_row_past_the_limit_is_skipped_and_one_at_it_is_kept(write):
    at_limit = "x" * (delimited.MAX_ROW - 2)
    rows, bad = read(write(f"term,valence\n{at_limit},1\n{at_limit}x,2\nz,3\n"))
    assert ([row["valence"] for row in rows], [row.line for row in bad]) == (["1", "3"], [3])
    rows, bad = read(write(f'{{"term":"{"x" * json_scanner.MAX_VALUE}"}}\n{{"term":"a","valence":1}}\n'))
    assert (len(rows), [row.line for row in bad]) == (1, [1])
    crowded = '"data":[' + "{}," * json_scanner.MAX_CONTAINERS + "{}]}"
    assert "objects" in read(write("{" + crowded))[1][0].message
    with pytest.raises(FileError, match="objects"):
        read(write("{\n" + crowded))


def test_rows_are_found_past_an_array_of_more_numbers_than_the_limit_on_objects(write):
    assert read(write(json.dumps({"ids": [1] * (json_scanner.MAX_CONTAINERS + 1), "words": ROWS}))) == (ROWS, [])


def test_an_array_may_be_larger_than_the_limit_on_one_value(write, monkeypatch):
    monkeypatch.setattr(json_scanner, "MAX_VALUE", 100_000)
    many = [{"term": "x" * 100, "valence": number} for number in range(3000)]
    assert read(write(json.dumps(many, indent=1))) == (many, [])
    for indent in (1, None):
        assert read(write(json.dumps({"about": "x", "all": {"of_them": many}}, indent=indent))) == (many, [])
    with pytest.raises(FileError, match="JSON Lines"):
        read(write(json.dumps([{"term": "x" * 200_000}], indent=1)))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("\n\n", "empty"),
        ("name,valence,note\na,1,b\n", "'name', 'valence', 'note'. Choose with --map term=COLUMN"),
        ("term,valence,Valence\na,1,2\n", "--map valence=2"),
        (CLEAN.encode("utf-16-le"), "--encoding utf-16-le"),
        (zipped(**{"[Content_Types].xml": "", "sheet": ""}), "Save the sheet as CSV"),
        (zipped(a="", b=""), "holds 2 files"),
        ('[\n{"term": "a", "valence": 1},\n{"term" "b"}\n]', "Line 3 is not valid JSON"),
        ('[\n{"term": "a", "valence": 1},\n', "cut short"),
    ],
)
def test_an_unreadable_file_gets_its_cause(write, content, cause):
    with pytest.raises(FileError, match=cause):
        read(write(content))


def test_columns_can_be_chosen_by_name_number_or_path(write):
    path = write("Slang,valence,Valence\nmoon,1,3\nrekt,2,-3\n")
    assert read(path, mapping={"term": "slang", "valence": "3"}) == (ROWS, [])
    assert read(write([{"a": {"b": "x"}, "valence": 1}]), mapping={"term": "a.b"})[0] == [{"term": "x", "valence": 1}]
    with pytest.raises(FileError, match="names no column"):
        read(write(CLEAN), mapping={"term": "absent"})
    with pytest.raises(FileError, match="unknown field"):
        read(write(CLEAN), mapping={"colour": "term"})


def test_a_single_column_keeps_its_commas(write):
    assert read(write("text\nup, up; away\n"), Columns({"text": "text"}, ["text"]))[0] == [{"text": "up, up; away"}]


@pytest.mark.parametrize("pack", [gzip.compress, zstandard.compress])
def test_an_upload_may_not_unpack_to_far_more_than_its_size(write, pack):
    streams.check_packing(write(pack(b"\n" * streams.RATIO_FREE_BYTES)))
    with pytest.raises(FileError, match="An upload may unpack"):
        streams.check_packing(write(pack(b"\n" * (streams.RATIO_FREE_BYTES + 1))))


cell = st.text(st.sampled_from("ab é,;\t|\"\n\r'"), max_size=12).map(lambda text: f"x{text}")


@given(st.lists(st.tuples(cell, cell), max_size=8), st.sampled_from(",;\t|"), st.sampled_from([0, 1]))
def test_whatever_the_csv_module_writes_is_read_back(tmp_path, rows, separator, quoting):
    with (path := tmp_path / "file").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, delimiter=separator, quoting=quoting).writerows([("term", "valence"), *rows])
    assert read(path) == ([{"term": term, "valence": valence} for term, valence in rows], [])


@given(st.lists(st.text(st.sampled_from('a,"'), min_size=1, max_size=6), max_size=12))
def test_stray_quotes_never_repeat_or_reorder_lines(write, lines):
    numbers = [item[0] for item in Table(write("\n".join(["term,valence", *lines])), COLUMNS).rows()]
    assert numbers == sorted(set(numbers))
    assert all(2 <= number <= len(lines) + 1 for number in numbers)


def test_a_zip_of_very_many_files_is_refused_unlisted(write):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for number in range(300):
            archive.writestr(f"{number:01000}", "")
    with pytest.raises(FileError, match="holds many files"):
        streams.check_packing(write(packed.getvalue()))


def test_too_many_columns_are_named_as_the_cause(write):
    with pytest.raises(FileError, match="1,000 columns"):
        Table(write("term,valence" + ",a" * 999 + "\nmoon,1\n"), COLUMNS)
