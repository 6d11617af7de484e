import csv
import io
from contextlib import suppress
from importlib.resources import files as package_files
from pathlib import Path

import pytest
from django.core.management import call_command
from hypothesis import given
from hypothesis import strategies as st
from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

from apps.core.errors import Invalid
from apps.lexicon import files, terms, versions
from apps.lexicon.changes import Change, Key, clean_term
from apps.lexicon_editor import corpus
from apps.tables.rows import FileError
from ml.text.lexicon import base_lexicon, crypto_lexicon

pytestmark = pytest.mark.django_db
AWKWARD = st.lists(
    st.sampled_from(
        [*"=+-@'\",;|\t\n$#%:).<3🚀❤️é漢 ", "moon", "SUM", "A1", "null", "term", "valence", "10x", "can't", "1,5"]
    ),
    max_size=6,
).map("".join)


@pytest.fixture
def read(tmp_path):
    def run(text, state=None):
        (tmp_path / "file").write_bytes(text.encode())
        return files.read_file(tmp_path / "file", state or {})

    return run


def exported(write, state, origin=None):
    text = io.StringIO()
    write(text, terms.find_terms(state, origin=origin))
    return text.getvalue()


@given(AWKWARD | st.text(max_size=12))
def test_an_accepted_term_matches_the_text_it_was_typed_as(text):
    with suppress(Invalid):
        term = clean_term(text)
        assert clean_term(term) == term
        assert corpus.Finder([term]).holds(text)


def test_every_shipped_term_can_be_overridden():
    assert [term for term in base_lexicon() if clean_term(term) != term] == []


@given(
    st.lists(
        st.tuples(AWKWARD, st.integers(-4000, 4000), st.sampled_from([None, "BTC"]), st.sampled_from([None, "news"]))
    )
)
def test_exported_overrides_come_back_as_they_were_and_hold_no_formula(read, entries):
    state = {Key("bullish"): base_lexicon()["bullish"]}
    for text, valence, coin, kind in entries:
        with suppress(Invalid):
            state[Key(clean_term(text), coin, kind)] = valence / 1000
    text = exported(files.export_csv, state, "override")
    contents = read(text)
    assert (versions.applied({}, contents.changes), contents.bad) == (state, [])
    assert not any(row[0].startswith(("=", "+", "-", "@")) for row in csv.reader(io.StringIO(text)))


@pytest.mark.parametrize("write", [files.export_csv, files.export_vader])
def test_the_whole_lexicon_comes_back_as_its_overrides_alone(read, write):
    state = {Key("purple walrus"): -2.5, Key("moon"): 0.0, Key("🦭"): 1.0}
    contents = read(exported(write, state))
    assert (versions.applied({}, contents.changes), contents.bad) == (state, [])


def test_vader_itself_loads_the_export(tmp_path):
    state = {Key("zorped"): -2.5, Key("glimby", "BTC"): 1.0}
    (tmp_path / "lexicon.txt").write_text(exported(files.export_vader, state), "utf-8")
    loaded = SentimentIntensityAnalyzer(str(tmp_path / "lexicon.txt")).lexicon
    assert (loaded["zorped"], "glimby" in loaded) == (-2.5, False)


def test_vaders_own_file_changes_only_what_we_ship_otherwise():
    contents = files.read_file(Path(str(package_files("vaderSentiment") / "vader_lexicon.txt")), {})
    changed = {change.term for change in contents.changes}
    assert contents.unchanged > 7000
    # Emoticons such as "(-:o" must not leave a valence on a letter or digit.
    assert not {"o", "d", "p", "x", "3", "8"} & changed
    assert len(changed - crypto_lexicon().keys()) < 15


@pytest.mark.parametrize(
    "text",
    [
        "term,valence\npurple walrus,-2.5\n🦭,1.125\n",
        "My lexicon\r\n\r\nWord;Score;Notes\r\nPurple Walrus;-2,5;x\r\n;;\r\n🦭;1,125;\r\n",
        "purple walrus,-2.5\n🦭,+1.125",
        "purple walrus\t-2.5\t0.5\t[-2, -3, -2, -3]\n🦭\t1.125\n",
        '{"term": "purple walrus", "valence": -2.5}\n{"term": "🦭", "valence": 1.125}\n',
    ],
)
def test_files_as_people_save_them(read, text):
    assert read(text) == ([Change("purple walrus", -2.5), Change("🦭", 1.125)], 0, [])


def test_bad_rows_are_reported_by_line_and_good_ones_kept(read):
    rows = ["good one,1,btc", "huge,9,", "empty,,", "word,abc,", "lost,1,NOPE", "twice,1,", "twice,2,", "old,remove,"]
    contents = read("\n".join(["term,valence,coin", *rows]), {Key("old"): 1.0, Key("empty"): 1.0})
    assert contents.changes == [Change("good one", 1, "BTC"), Change("twice", 2), Change("old", None)]
    assert [row.line for row in contents.bad] == [3, 4, 5, 6, 7]


def test_files_past_a_limit_are_refused(read, monkeypatch):
    with pytest.raises(FileError, match="bytes"):
        read("moon,1\n" * (files.MAX_FILE_BYTES // 7 + 1))
    monkeypatch.setattr(files, "MAX_ROWS", 2)
    assert len(read("aaa,1\nbbb,1\n").changes) == 2
    with pytest.raises(FileError, match="rows"):
        read("aaa,1\nbbb,1\nccc,1\n")


def test_the_command_publishes_once(tmp_path):
    (tmp_path / "mine.csv").write_text("term,valence\npurple walrus,-2\n")
    call_command("import_lexicon", tmp_path / "mine.csv", "--dry-run")
    assert versions.current_number() == 1
    for _ in range(2):
        call_command("import_lexicon", tmp_path / "mine.csv")
    assert (versions.current_number(), versions.state_of()) == (2, {Key("purple walrus"): -2})


def test_a_sheets_total_is_not_a_term(read):
    contents = read("term,valence\nzorbed,-3\nzorbing,3.5\nTotal,0.5\n")
    assert ([change.term for change in contents.changes], [row.line for row in contents.bad]) == (
        ["zorbed", "zorbing"],
        [4],
    )
    assert [change.term for change in read("term,valence\ntotal,0.5\nzorbed,-3\n").changes] == ["total", "zorbed"]
