"""A course that commit aba6e4e made and marked. marks.json is what that commit read from it."""

import json
import shutil
import signal
import sqlite3
import subprocess
import sys
import tarfile
import zipfile
from contextlib import closing

import pytest

from bayeslabs import CourseError
from bayeslabs.build.command import build
from bayeslabs.grade.command import grade_class
from bayeslabs.store.course import Course
from demo.work import LAB1, LAB2
from tests.support import REPOSITORY, command, marks

FORMAT_1 = REPOSITORY / "tests" / "data" / "format-1"
BEFORE = json.loads((FORMAT_1 / "marks.json").read_text())


@pytest.fixture
def old(tmp_path):
    with tarfile.open(FORMAT_1 / "course.tar.xz") as archive:
        archive.extractall(tmp_path / "old course", filter="data")
    return Course.open(tmp_path / "old course")


def now(course, lab):
    return {
        student: {
            "status": str(submission.status),
            "total": submission.total,
            "scores": {mark.question.key: mark.score for mark in submission.marks},
            "comments": {
                mark.question.key: (mark.marker or mark.earlier).comment
                for mark in submission.marks
                if (mark.marker or mark.earlier) and (mark.marker or mark.earlier).comment
            },
        }
        for student, submission in marks(course, lab).items()
    }


def as_before(lab):
    """A question of no weight now waits for nobody, even in a scan."""
    for student in BEFORE[lab].values():
        if "all_customers" in student["scores"]:
            student["scores"]["all_customers"] = 0
    return BEFORE[lab]


def test_it_opens_whole_and_builds_with_submitted_cleared(old):
    shutil.rmtree(old.root / "submitted")
    for lab in BEFORE:
        assert now(old, lab) == as_before(lab)
    build(old, LAB1)
    assert grade_class(old, LAB1).graded_now == 0
    assert now(old, LAB1) == as_before(LAB1)
    assert command(old, "bayeslabs", "feedback", LAB1).returncode == 0
    page = (old.folder("feedback", LAB1, "pictures") / f"{LAB1}.html").read_text()
    assert page.count("data:image/") == 2 and "On odds_conclusion, for pictures" in page


@pytest.mark.parametrize("lab", BEFORE)
def test_its_own_notebooks_build_and_regrade_to_the_same_marks(old, lab):
    build(old, lab)
    assert grade_class(old, lab, force=True).graded_now == len(BEFORE[lab])
    assert now(old, lab) == as_before(lab)


def test_it_takes_up_the_newer_labs_and_then_new_numbers(old):
    shutil.copy(REPOSITORY / "source" / LAB2 / f"{LAB2}.ipynb", old.folder("source", LAB2))
    said = []
    build(old, LAB2, said.append)
    assert command(old, "bayeslabs", "renumber", LAB2, "--seed", "1").returncode == 0
    build(old, LAB2, said.append)
    grade_class(old, LAB2)
    assert now(old, LAB2) == as_before(LAB2), said


KILLED = """
import os, signal, sys
from bayeslabs import cli
from bayeslabs.store.ledger import Ledger

add, count = Ledger.add, iter(range(int(sys.argv[1])))
def add_or_die(*given, **named):
    add(*given, **named)
    if next(count, None) is None:
        os.kill(os.getpid(), signal.SIGKILL)
Ledger.add = add_or_die
cli.main(["export", sys.argv[2], "--to", "marks.csv"])
"""


def test_a_killed_upgrade_is_finished_by_the_next_command_and_leaves_a_backup(old, tmp_path):
    def contents(path):
        with closing(sqlite3.connect(path)) as database:
            return [line for line in database.iterdump() if "bayeslabs_" not in line]

    original = contents(old.root / "gradebook.db")
    for records in "0", "40":
        killed = subprocess.run([sys.executable, "-c", KILLED, records, LAB1], cwd=old.root)
        assert killed.returncode == -signal.SIGKILL
    assert now(old, LAB1) == as_before(LAB1)
    build(old, "ps")
    with zipfile.ZipFile(old.root / "before-upgrade.zip") as backup:
        assert contents(backup.extract("gradebook.db", tmp_path)) == original
        assert json.loads(backup.read("autograded/ada/ps/result.json"))["format"] == 1


def test_marks_are_not_upgraded_without_their_release(old):
    shutil.rmtree(old.folder("release", LAB1))
    with pytest.raises(CourseError, match=r"put .* back"):
        build(old, LAB1)


def test_a_gradebook_that_a_question_mark_led_astray_is_found(old):
    moved = Course.open(old.root.rename(old.root.with_name("why? not")))
    (moved.root / "gradebook.db").rename(old.root.with_name("why"))
    assert now(moved, "ps") == as_before("ps")
