"""Statuses, regrading, lateness, and what a kill or a second grader can do to the marks."""

import csv
import json
import os
import random
import shutil
import signal
import sqlite3
import subprocess
import sys
import threading
import time
from contextlib import closing
from datetime import datetime

import psutil
import pytest
from nbgrader.apps import NbGraderAPI

from bayeslabs.files import files_under
from bayeslabs.grade.command import grade_class
from bayeslabs.store.arrival import read_timestamp
from bayeslabs.store.course import Course
from demo.work import LAB1, bank, filled, random_answers
from tests import support
from tests.support import (
    cell,
    command,
    finished,
    insert_after,
    marks,
    submit,
    type_in_formgrader,
)

WRITTEN = [key for key, exercise in bank(LAB1).items() if "written" in exercise]
FILE = f"{LAB1}.ipynb"
KILLS = int(os.environ.get("KILLS", "4"))  # docs/running-a-class.md reports a longer run


def mark_by_hand(course, student, keys=WRITTEN):
    """As the formgrader does: 1 mark and a comment for each."""
    for key in keys:
        type_in_formgrader(course, student, key, 1, f"On {key}")


def graded_now(course, **options):
    return grade_class(course, LAB1, **options).graded_now


def dump(course):
    """Everything that grading leaves behind, except the random row ids."""
    files = {
        name: path.read_bytes() for name, path in files_under(course.root / "autograded").items()
    }
    results = {name: text for name, text in files.items() if name.endswith("result.json")}
    return {student: seen(s) for student, s in marks(course).items()}, results, sorted(files)


def seen(submission):
    return submission.status, [(m.score, m.comment, m.findings) for m in submission.marks]


def awkward_class(course):
    notebook, blank = finished(course), support.released(course)
    submit(course, "renamed", {"lab (1).ipynb": notebook, FILE: blank})
    submit(course, "nested", {f"work/{FILE}": notebook, FILE: blank})
    submit(course, "twice", insert_after(finished(course), "f", cell(notebook, "f")))
    submit(course, "crash", finished(course, f3="import os; os._exit(1)"))
    submit(course, "blank", blank)
    submit(course, "cut", {FILE: json.dumps(notebook)[:999]})


def test_all_three_ways_of_grading_give_the_same_marks(course, tmp_path):
    awkward_class(course)
    submitted = {n: p.read_bytes() for n, p in files_under(course.root / "submitted").items()}
    plain, buttons = (Course.open(shutil.copytree(course.root, tmp_path / n)) for n in "ab")
    done = command(course, "bayeslabs", "grade", LAB1)
    assert done.returncode == 1
    assert "6/6" in done.stderr and "Warning" not in done.stderr
    assert "     1  graded\n     4  waiting for marking\n     1  needs attention" in done.stdout
    assert f"cut: {FILE} cannot be read" in done.stdout
    assert {student: s.so_far for student, s in marks(course).items()} == {
        "blank": 0, "crash": 31, "cut": 0, "nested": 34, "renamed": 34, "twice": 34,
    }  # fmt: skip
    assert {s: m.total for s, m in marks(course).items() if m.total is not None} == {"blank": 0}
    assert submitted == {
        n: p.read_bytes() for n, p in files_under(course.root / "submitted").items()
    }

    assert command(plain, "nbgrader", "autograde", LAB1).returncode == 1
    formgrader = NbGraderAPI(buttons.directory, config=buttons.config)
    failed = [s for s in buttons.students(LAB1) if not formgrader.autograde(LAB1, s)["success"]]
    assert failed == ["cut"]
    assert marks(plain).keys() == marks(buttons).keys() == marks(course).keys()
    for other in plain, buttons:
        for student, submission in marks(other).items():
            assert seen(submission) == seen(marks(course)[student])
    assert formgrader.get_submission(LAB1, "renamed")["score"] == 34

    assert command(course, "nbgrader", "export").returncode == 0
    with (course.root / "grades.csv").open(encoding="utf-8-sig") as file:
        totals = {row["student"]: (row["total"], row["status"]) for row in csv.DictReader(file)}
    assert totals["cut"] == ("", "needs attention") and totals["blank"] == ("0", "graded")


def test_raising_the_time_limit_regrades_only_those_who_ran_into_it(course):
    submit(course, "quick", finished(course))
    submit(
        course,
        "slow",
        finished(course, composite_p0="import time; time.sleep(2); p0 = f2(x, 0.3, 2, 4)"),
    )
    course.config.Execute.timeout = 1
    assert (graded_now(course), marks(course)["slow"].so_far) == (2, 33)
    course.config.Execute.timeout = 20
    assert (graded_now(course), marks(course)["slow"].so_far) == (1, 34)


@pytest.mark.parametrize(
    "text",
    ["2027-03-01 12:30:00 +0100", "2027-03-01T06:30:00-05:00", "2027-03-01 11:30:00.000000 UTC",
     "\ufeff2027-03-01 12:30:00 Europe/Paris\r\n", "2027-03-01 11:30"],
)  # fmt: skip
def test_timestamps_are_read_as_utc(tmp_path, text):
    (tmp_path / "timestamp.txt").write_text(text)
    assert read_timestamp(tmp_path / "timestamp.txt") == datetime(2027, 3, 1, 11, 30)


def test_a_late_penalty_needs_configuring_and_takes_in_manual_marks(course):
    with course.gradebook() as gradebook:
        gradebook.update_or_create_assignment(LAB1, duedate="2027-03-01 12:00 UTC")
    stamps = {
        "late": "2027-03-01 12:30:00 -0100",
        "odd": "soon",
        "prompt": "2027-03-01 12:30:00 +0100",
    }
    for student, stamp in stamps.items():
        submit(course, student, {FILE: finished(course), "timestamp.txt": stamp})
    graded_now(course)
    for student in stamps:
        mark_by_hand(course, student)
    assert [(s.late, s.total) for s in marks(course).values()] == [
        (True, 39),
        (False, None),
        (False, 39),
    ]
    course.config.LateSubmissionPlugin.penalty_method = "zero"
    assert [s.total for s in marks(course).values()] == [0, None, 39]
    graded_now(course)
    with course.gradebook() as gradebook:
        assert gradebook.find_submission(LAB1, "late").late_submission_penalty == 39


def test_grading_waits_for_a_locked_gradebook(course):
    submit(course, "ada", finished(course))
    with closing(sqlite3.connect(course.root / "gradebook.db", check_same_thread=False)) as other:
        other.execute("BEGIN IMMEDIATE")
        threading.Timer(12, other.rollback).start()
        graded_now(course)
    assert marks(course)["ada"].so_far == 34


def copy_of(course, folder):
    return Course.open(shutil.copytree(course.root, folder))


@pytest.fixture(scope="module")
def half_marked(built_course, tmp_path_factory):
    """Some students graded and marked, of whom some have since resubmitted; some new."""
    course = copy_of(built_course, tmp_path_factory.mktemp("half marked") / "a course")
    released = support.released(course)
    for number in range(6):
        submit(course, f"s{number}", filled(released, random_answers(LAB1, number, blanks=0)))
    graded_now(course)
    for number in range(6):
        mark_by_hand(course, f"s{number}")
    for number in range(2, 14):
        submit(course, f"s{number}", filled(released, random_answers(LAB1, 100 + number)))
    return course


@pytest.fixture(scope="module")
def calm(half_marked):
    """The same, after an uninterrupted run."""
    course = copy_of(half_marked, half_marked.root.with_name("calm"))
    graded_now(course)
    return course


def start_grading(course, **options):
    line = [sys.executable, "-m", "bayeslabs", "grade", LAB1]
    return subprocess.Popen(
        line,
        cwd=course.root,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        text=True,
        # A test run in the background would pass on its deafness to Ctrl+C.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        **options,
    )


def kill_at_random(course, chance):
    """Usually just as it writes, which is when a kill can do harm. False if it finished first."""
    watched = course.root / chance.choice(["gradebook.db", "gradebook.db-journal"])
    with start_grading(course) as grader:
        began = time.time()
        if chance.random() < 0.2:
            time.sleep(chance.uniform(0, 4))
        else:
            while grader.poll() is None and not written_since(watched, began):
                time.sleep(0.0005)
            time.sleep(chance.choice([0.002, 0.02, 0.3]) * chance.random())
        if grader.poll() is not None:
            return False
        started = psutil.Process(grader.pid).children(recursive=True)
        grader.kill()
    alive = psutil.wait_procs(started, timeout=10)[1]
    assert [process for process in alive if process.status() != "zombie"] == []
    return True


def written_since(path, moment):
    try:
        return path.stat().st_mtime > moment
    except FileNotFoundError:
        return False


def test_killed_runs_end_with_the_marks_of_an_uninterrupted_one(half_marked, calm, tmp_path):
    in_the_end = marks(calm)
    assert sum(bool(m.marker or m.earlier) for s in in_the_end.values() for m in s.marks) == 30
    chance, kills = random.Random(3), 0
    while kills < KILLS:
        course = copy_of(half_marked, tmp_path / f"after {kills} kills")
        for _ in range(4):
            kills += kill_at_random(course, chance)
            for student, submission in marks(course).items():  # nothing is ever half right
                assert submission.grading is None or seen(submission) == seen(in_the_end[student])
        graded_now(course)
        assert dump(course) == dump(calm)


def test_two_graders_at_once(half_marked, calm, tmp_path):
    course = copy_of(half_marked, tmp_path / "a course")
    graders = [start_grading(course) for _ in range(2)]
    assert sorted(grader.communicate()[0].split(", ")[1][:9] for grader in graders) == [
        "0 graded ",
        "12 graded",
    ]
    assert [grader.returncode for grader in graders] == [0, 0]
    assert dump(course) == dump(calm)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["grade", "lab9"], f"no lab called 'lab9'. This course has: {LAB1}"),
        (["grade", f"source/{LAB1}/"], "Run `bayeslabs collect"),
        (["export", LAB1, "--to", "sheet.csv"], "add --canvas or --moodle"),
        (["init", "."], "already has nbgrader_config.py"),
    ],
)
def test_a_wrong_command_names_the_cause_without_a_traceback(course, arguments, message):
    (course.root / "sheet.csv").write_text("Student,ID,Lab 1 (4)\nPoints Possible,,10\n")
    done = command(course, "bayeslabs", *arguments)
    assert done.returncode == 1
    assert message in done.stderr and "Traceback" not in done.stderr


@pytest.mark.parametrize("ending", ["finished", "Ctrl+C", "killed"])
def test_however_grading_ends_it_leaves_no_process_or_scratch_folder(course, tmp_path, ending):
    (scratch := tmp_path / "scratch").mkdir()
    wait = 0 if ending == "finished" else 50
    stuck = f"!sleep 50 &\nopen('running', 'w')\nimport time; time.sleep({wait})"
    submit(course, "ada", insert_after(finished(course), "setup", stuck))
    env, started = {**os.environ, "TMPDIR": str(scratch)}, []
    with start_grading(course, env=env, start_new_session=True) as grader:
        while wait and not any(scratch.glob("*/*/running")) and grader.poll() is None:
            time.sleep(0.1)
        if wait:
            started = [
                p for p in psutil.process_iter(["cwd"]) if str(scratch) in str(p.info["cwd"])
            ]
            assert len(started) == 4  # the fork server, its copy, the student's process, its sleep
            os.killpg(grader.pid, signal.SIGINT if ending == "Ctrl+C" else signal.SIGKILL)
        grader.communicate()
    assert grader.returncode == {"finished": 0, "Ctrl+C": 130, "killed": -9}[ending]
    assert [p for p in psutil.wait_procs(started, timeout=5)[1] if p.status() != "zombie"] == []
    deadline = time.time() + 10
    while any(scratch.iterdir()) and time.time() < deadline:
        time.sleep(0.1)
    assert list(scratch.iterdir()) == []
