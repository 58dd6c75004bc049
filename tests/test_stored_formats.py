"""Files that a release wrote stay readable. Never regenerate them; add a folder per new format."""

import lzma
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from bayeslabs import CourseError
from bayeslabs.notebooks.reading import notebooks_in
from bayeslabs.store.autograded import read_result
from bayeslabs.store.book import class_marks
from bayeslabs.store.course import Course
from bayeslabs.store.receipt import Receipt
from tests.tiny_lab import TINY

FORMAT_1 = Path(__file__).parent / "data" / "format-1"
FORMAT_2 = FORMAT_1.with_name("format-2")


@pytest.mark.parametrize("name", ["hand_in.html", "hand_in.pdf"])
def test_a_hand_in(name):
    ((_, notebook),) = notebooks_in(name, (FORMAT_1 / name).read_bytes())
    assert [(c["id"], c["source"]) for c in notebook["cells"]] == [("summary", "x_mean = x.mean()")]


def test_a_receipt():
    assert Receipt.read(FORMAT_1).current_attempt.late


def test_a_newer_format_is_refused(tiny, tmp_path):
    (tmp_path / "result.json").write_text('{"format": 3, "submission": "", "lab": ""}')
    with pytest.raises(CourseError, match="newer bayeslabs"):
        read_result(tmp_path)
    with closing(sqlite3.connect(tiny.root / "gradebook.db")) as database, database:
        database.execute("UPDATE bayeslabs_record SET format = 3")
    with pytest.raises(CourseError, match="newer bayeslabs"):
        class_marks(tiny, TINY)


def test_a_gradebook_of_format_2(tmp_path):
    """It has an earlier release, ticks, a scheme edit, an override, a gift and accepted work."""
    (tmp_path / "gradebook.db").write_bytes(
        lzma.decompress((FORMAT_2 / "marked-gradebook.xz").read_bytes())
    )
    (tmp_path / "nbgrader_config.py").write_text("c.CourseDirectory.course_id = 'bayeslabs'")
    found = class_marks(Course.open(tmp_path), TINY)
    assert {each.student: (each.total, each.maximum) for each in found} == {
        "ada": (13, 14),
        "ben": (3, 14),
    }
