"""An instructor's own nbgrader assignments get the marks that stock nbgrader gives them."""

import shutil
from pathlib import Path

import nbformat
import nbgrader
import pytest
from nbformat.v4 import new_code_cell, new_notebook

from bayeslabs import CourseError
from bayeslabs.build.command import build
from bayeslabs.grade.command import grade_class
from bayeslabs.model.standing import Status
from bayeslabs.notebooks.cells import is_answer, read_notebook
from bayeslabs.store.course import Course
from demo.work import filled
from tests import support
from tests.support import REPOSITORY, command, insert_after, marks, submit, write_files

GUIDE = Path(nbgrader.__file__).parent / "docs" / "source" / "user_guide"
OURS = (REPOSITORY / "nbgrader_config.py").read_text()


def gradebook_rows(course):
    with course.gradebook() as gradebook:
        notebooks = [nb for a in gradebook.assignments for s in a.submissions for nb in s.notebooks]
        return {
            (nb.student.id, nb.assignment.name, nb.name): (
                nb.assignment.timestamp,
                sorted((g.name, g.auto_score, g.needs_manual_grade) for g in nb.grades),
                sorted((comment.name, comment.auto_comment) for comment in nb.comments),
            )
            for nb in notebooks
        }


def test_the_example_class_that_comes_with_nbgrader(tmp_path):
    found = {}
    header = "c.IncludeHeaderFooter.header = 'source/header.ipynb'\n"  # as its class was given it
    for name, config in ("stock", f"c = get_config()\n{header}"), ("ours", OURS + header):
        root = write_files(tmp_path / name, {"nbgrader_config.py": config})
        for folder in "source", "submitted":
            shutil.copytree(GUIDE / folder, root / folder)
        shutil.copy(GUIDE / "autotests.yml", root)
        course = Course.open(root)
        course.gradebook().close()  # stock nbgrader takes seconds to make one
        for lab in "ps1", "ps1_autotest":
            built = command(course, "nbgrader", "generate_assignment", lab)
            assert built.returncode == 0, built.stderr
        for stem in "problem1", "problem2":  # the class has no hand-ins for this assignment
            solved = read_notebook(root / "source" / "ps1_autotest" / f"{stem}.ipynb")
            answers = {
                c["metadata"]["nbgrader"]["grade_id"]: c["source"]
                for c in solved["cells"]
                if is_answer(c)
            }
            answers["sum_of_squares"] = "def sum_of_squares(n):\n    return 0"
            released = read_notebook(root / "release" / "ps1_autotest" / f"{stem}.ipynb")
            submit(course, "ada", {f"{stem}.ipynb": filled(released, answers)}, "ps1_autotest")
        for lab in "ps1", "ps1_autotest":
            graded = command(course, "nbgrader", "autograde", lab)
            assert graded.returncode == 0, graded.stderr
        found[name] = gradebook_rows(course)
    assert len(found["stock"]) == 6
    assert found["ours"] == found["stock"]


def graded_cell(name, source, points=None):
    flags = {"grade_id": name, "schema_version": 3, "solution": points is None}
    flags |= {"grade": points is not None, "locked": points is not None}
    flags |= {} if points is None else {"points": points}
    return new_code_cell(source, id=name, metadata={"nbgrader": flags})


SOLUTION = "def total():\n    return sum(map(int, open('data/numbers.txt'))) * helpers.ONE"
PARTIAL = """score = 0
try:
    score += (total() > 0) + (total() == 6)
except Exception:
    pass
score"""


@pytest.fixture
def homework(tmp_path):
    cells = [
        new_code_cell("import helpers, mine", id="imports"),
        graded_cell("total", SOLUTION),
        graded_cell(
            "plain", "### BEGIN HIDDEN TESTS\nassert total() == 6\n### END HIDDEN TESTS", 1
        ),
        graded_cell("partial", PARTIAL, 2),
        graded_cell("stderr", "import sys\nif total() != 6: print('no', file=sys.stderr)", 4),
    ]
    files = {"hw.ipynb": nbformat.writes(new_notebook(cells=cells)), "data/numbers.txt": "1\n2\n3"}
    write_files(tmp_path / "source" / "hw", files | {"helpers.py": "ONE = 1", "mine.py": ""})
    settings = OURS + "c.Autograde.exclude_overwriting = {'hw': ['mine.py']}\n"
    course = Course.open(write_files(tmp_path, {"nbgrader_config.py": settings}))
    build(course, "hw")
    return course


def test_partial_credit_data_files_and_tricks(homework):
    released = support.released(homework, "hw")
    noisy = (
        "import sys, warnings\ndef total():\n"
        "    warnings.warn('hm'); print(1, file=sys.stderr)\n    return 6"
    )
    silenced = (
        "shell = get_ipython()\n"
        "for hooks in shell.input_transformers_post, shell.input_transformers_cleanup:\n"
        "    hooks.append(lambda lines: ['pass'])"
    )
    skipped = filled(released, {})
    for each in skipped["cells"]:
        each["metadata"]["tags"] = ["skip-execution"]
    work = {
        "right": {"hw.ipynb": filled(released, {"total": SOLUTION}), "data/numbers.txt": "9"},
        "partly": {"hw.ipynb": filled(released, {"total": "total = lambda: 5"})},
        "noisy": {"hw.ipynb": filled(released, {"total": noisy})},
        "own_files": {
            "hw.ipynb": filled(
                released, {"total": "import extra\ntotal = lambda: mine.A + extra.B"}
            ),
            "mine.py": "A = 2",
            "extra.py": "B = 4",
        },
        "exits": {"hw.ipynb": filled(released, {"total": "total = lambda: exit()"})},
        "skipped": {"hw.ipynb": skipped},
        "silenced": {"hw.ipynb": insert_after(filled(released, {}), "total", silenced)},
    }
    for student, files in work.items():
        submit(homework, student, files, "hw")
    grade_class(homework, "hw")
    totals = {student: submission.total for student, submission in marks(homework, "hw").items()}
    assert totals == {
        "right": 7,
        "partly": 1,
        "noisy": 7,
        "own_files": 7,
        "exits": 0,
        "skipped": 0,
        "silenced": 0,
    }


def test_a_score_above_the_maximum_needs_attention(homework):
    generous = "class Big(int):\n    __gt__ = lambda *_: 50\ntotal = lambda: Big(6)"
    submit(homework, "ada", filled(support.released(homework, "hw"), {"total": generous}), "hw")
    (ada,) = grade_class(homework, "hw").submissions
    assert (ada.status, [mark.score for mark in ada.marks]) == (Status.ATTENTION, [1, None, 4])


def test_a_failing_solution_stops_the_build_unless_the_instructor_means_it(homework):
    (homework.folder("source", "hw") / "data" / "numbers.txt").write_text("4")
    with pytest.raises(CourseError, match=r"(?s)\(plain\).*AssertionError.*unchecked = \['hw'\]"):
        build(homework, "hw")
    homework.config.Bayeslabs.unchecked = ["hw"]
    build(homework, "hw")
    assert (homework.folder("release", "hw") / "data" / "numbers.txt").read_text() == "4"


def test_settings_that_we_cannot_follow_are_refused_with_the_stock_command(homework):
    submit(homework, "ada", filled(support.released(homework, "hw"), {"total": SOLUTION}), "hw")
    refused = command(homework, "nbgrader", "autograde", "hw", "--no-execute")
    assert refused.returncode == 1
    stock = refused.stderr.split("`")[1].split()
    assert command(homework, *stock).returncode == 0
    with homework.gradebook() as gradebook:
        assert gradebook.find_submission("hw", "ada").score == 7
