import json
from io import StringIO

import pytest
from django.core.management import CommandError, call_command

from apps.core.errors import Invalid
from apps.lexicon.versions import Change, publish_changes
from apps.sentiment import editions
from apps.tables.rows import FileError
from apps.teaching.labelled_files import read_labelled


@pytest.fixture
def file(tmp_path):
    def write(content):
        (tmp_path / "labels").write_text(content, encoding="utf-8")
        return tmp_path / "labels"

    return write


def run(*arguments):
    output = StringIO()
    call_command("evaluate_scorer", *arguments, stdout=output, stderr=output)
    return output.getvalue()


@pytest.mark.parametrize(
    "content",
    [
        "text,label\nup,positive\nflat,neutral\ndown,negative\n",
        "My labels\n\nSentiment;Headline\nVery Bullish;up\n\nNEU;flat\n bearish ;down\n",
        "text\tlevel\nup\t+2\nflat\t0.0\ndown\t−1\n",
        '{"text": "up", "label": 1}\n{"text": "flat", "label": 0}\n{"text": "down", "label": -2.0}\n',
    ],
)
def test_labels_as_people_write_them(file, content):
    assert read_labelled(file(content), mapping={}, meanings={}) == (["up", "flat", "down"], [1, 0, -1], [])


def test_numbers_without_a_minus_sign_must_be_explained(file):
    path = file("text,label\nup,1\ndown,0\n")
    for meanings in ({}, {"0": "negative"}):
        with pytest.raises(FileError, match="could mean several things"):
            read_labelled(path, mapping={}, meanings=meanings)
    assert read_labelled(path, mapping={}, meanings={"0": "negative", "1": "bullish"}).labels == [1, -1]


def test_bad_rows_are_named_and_left_out(db, file):
    output = run(file("text,label\ngreat,positive\n,neutral\nhm,maybe\nawful,negative\n"), "--scorer", "vader")
    assert "line 3: text" in output
    assert "line 4: label: 'maybe'" in output
    assert "2 texts: 1 negative, 0 neutral, 1 positive. 2 bad rows." in output
    assert output.splitlines()[-1].split()[:3] == ["vader", "1.000", "1.000"]


def test_every_scorer_is_compared_with_the_overrides_in_force(db, file):
    publish_changes([Change("zorp", -3)], author="tests")
    path = file("text,label\nzorp,negative\nthe table,neutral\n")
    results = {row["scorer"]: row for row in map(json.loads, run(path, "--json").splitlines())}
    assert results.keys() == editions.scorer_paths().keys()
    assert (results["lexicon"]["accuracy"], results["vader"]["accuracy"]) == (1, 0.5)


def test_clear_errors(db, file, tmp_path):
    with pytest.raises(CommandError, match="not a file"):
        run(tmp_path / "missing")
    with pytest.raises(CommandError, match="no column for label"):
        run(file("text,author,day\nup,me,1\n"))
    with pytest.raises(Invalid, match="Unknown scorer"):
        run(file("text,label\nup,positive\n"), "--scorer", "oracle")
