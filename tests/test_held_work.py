"""A lost mark is final only when the student's own work explains it."""

import base64
import json
import os
import random
import zipfile
from contextlib import chdir
from io import BytesIO

import pytest
from nbconvert import HTMLExporter
from nbformat import from_dict

from bayeslabs import cli
from bayeslabs.grade.summary import summary
from bayeslabs.mark.desk import Desk
from bayeslabs.model.problem import Cause
from bayeslabs.store.book import Book
from demo.work import LAB1, LABS, bank, filled, random_answers, right_answers
from tests import tiny_lab
from tests.support import cell, command, finished, grade_one, insert_after, new_cell, released
from tests.tiny_lab import TINY

FILE = f"{LAB1}.ipynb"
RIGHT = right_answers(LAB1) | {"histogram": "", "grid_plot": ""}  # figures only cost time here
WRITTEN = [key for key, exercise in bank(LAB1).items() if "written" in exercise]
ESSAY = "For 3.3 the data favour the null hypothesis strongly, but only against that one rival."
STUDENTS = int(os.environ.get("STUDENTS", "12"))


def told(notebook, key, state="right"):
    said = {"output_type": "display_data", "metadata": {"bayeslabs": {"key": key, "state": state}}}
    cell(notebook, f"{key}_test")["outputs"] = [{**said, "data": {}}]
    return notebook


def answering(key, source):
    return lambda blank: filled(blank, RIGHT | {key: source})


def no_writing(blank):
    return filled(blank, {key: answer for key, answer in RIGHT.items() if key not in WRITTEN})


def writing_in(place, source, kind):
    return lambda blank: insert_after(no_writing(blank), place, new_cell(source, kind))


def code_at_the_foot(kind):
    def made(blank):
        notebook = filled(blank, {key: RIGHT[key] for key in WRITTEN})
        return insert_after(notebook, "hand_in", new_cell(RIGHT["summary"], kind))

    return made


def import_too_late(blank):
    notebook = filled(blank, RIGHT | {"summary": RIGHT["summary"].replace("np.mean", "st.mean")})
    return told(insert_after(notebook, "hand_in", "import statistics as st"), "summary")


def exported_as_html(blank):
    notebook = import_too_late(blank)
    cell(notebook, "summary_test")["outputs"][0]["data"] = {"text/plain": "✓ Right."}
    notebook["cells"][-1]["id"] = "last"
    return {"lab.html": HTMLExporter().from_notebook_node(from_dict(notebook))[0]}


def from_an_unknown_release(blank):
    notebook = filled(blank, RIGHT | {"prior_odds": "pi0 = 0.8\np0_odds = 0.9534"})
    question = cell(notebook, "prior-odds-question")
    question["source"] = question["source"].replace("2.333333", "4")
    return notebook


def lacking_a_question(blank):
    notebook = filled(blank, RIGHT)
    for name in "rejection-question", "rejection", "rejection_test":
        notebook["cells"].remove(cell(notebook, name))
    return notebook


CASES = {
    "an unused import": (
        Cause.MISSING_PACKAGE,
        answering("simple_setup", "import absent_plots\n" + RIGHT["simple_setup"]),
    ),
    "an import in a function": (
        Cause.MISSING_PACKAGE,
        answering("f2", "def f2(*given):\n    import absent_maths"),
    ),
    "a laptop's path": (Cause.MISSING_FILE, answering("summary", "np.loadtxt('C:/me/x.csv')")),
    "a pool": (Cause.REFUSED, answering("summary", "import multiprocessing as m\nm.Pool(2)")),
    "a photo": (
        Cause.UNUSED_FILE,
        lambda blank: {FILE: no_writing(blank), "page.jpg": b"\xff\xd8"},
    ),
    "a text file": (Cause.UNUSED_FILE, lambda blank: {FILE: no_writing(blank), "a.md": ESSAY}),
    "a first cell": (Cause.UNUSED_TEXT, writing_in("title", ESSAY, "markdown")),
    "last comments": (Cause.UNUSED_TEXT, writing_in("hand_in", f"# {ESSAY}", "code")),
    "printed words": (Cause.UNUSED_TEXT, writing_in("f_test", f"print({ESSAY!r})", "code")),
    "code at the foot": (Cause.UNUSED_CODE, code_at_the_foot("code")),
    "code as text": (Cause.UNUSED_TEXT, code_at_the_foot("markdown")),
    "an import too late": (Cause.DISAGREES, import_too_late),
    "the same, exported": (Cause.DISAGREES, exported_as_html),
    "other numbers": (Cause.OTHER_RELEASE, from_an_unknown_release),
    "another set of questions": (Cause.OTHER_RELEASE, lacking_a_question),
}


@pytest.mark.parametrize("case", CASES)
def test_a_loss_that_the_work_does_not_explain_is_held(built_course, case):
    cause, made = CASES[case]
    outcome = grade_one(built_course, made(released(built_course)))
    assert {problem.cause for problem in outcome.submission.problems} == {cause}


def test_a_name_that_is_reused_in_the_room_for_working_raises_no_alarm(built_course):
    base_10 = RIGHT["simple_test"].replace("np.log(", "np.log10(")
    notebook = filled(released(built_course), RIGHT | {"simple_test": base_10})
    (room,) = (each for each in notebook["cells"] if each["id"] == "composite-working")
    room["source"] = "two_log_B10 = -2 * np.log(p0 / (1 - p0))"
    graded = grade_one(built_course, {FILE: notebook})
    assert base_10 != RIGHT["simple_test"] and not graded.held


def test_a_saved_check_earns_nothing_and_unseen_inputs_are_no_disagreement(built_course):
    lookup = "def f(data, l0, l1):\n    return {0.5: -1.29774, 0.25: -0.297397}.get(l0, 1.5)"
    outcome = grade_one(built_course, told(answering("f", lookup)(released(built_course)), "f"))
    assert (outcome.scores["f"], outcome.held) == (0, "")
    claimed = grade_one(built_course, told(released(built_course), "summary"))
    assert claimed.scores["summary"] == 0 and "`check` passed summary" in claimed.held


@pytest.mark.parametrize("how", ["beside", "carried", "in a folder", "zipped"])
def test_the_students_own_module_is_used(built_course, how):
    notebook = finished(built_course, f="from mine import f", summary="")
    module = "import numpy as np\n" + RIGHT["f"]
    files = {FILE: notebook, "mine.py": module}
    if how == "carried":
        notebook["metadata"]["bayeslabs"]["files"] = {
            "mine.py": base64.b64encode(module.encode()).decode()
        }
        files = {FILE: notebook}
    elif how == "in a folder":
        files = {f"stats/{name}": content for name, content in files.items()}
    elif how == "zipped":
        with zipfile.ZipFile(built_course.root / "release" / f"{LAB1}.zip") as release:
            kit = {name: release.read(name) for name in release.namelist()}
        own = {f"{LAB1}/{FILE}": json.dumps(notebook), f"{LAB1}/mine.py": module}
        with zipfile.ZipFile(buffer := BytesIO(), "w") as archive:
            for name, content in (kit | own).items():
                archive.writestr(name, content)
        files = {"work.zip": buffer.getvalue()}
    outcome = grade_one(built_course, files)
    assert (outcome.lost, outcome.held) == ({"summary": 3}, "")


SCRATCH = [
    "np.exp(1)",
    "1 / 0",
    "# trying something",
    "print(undefined_name)",
    "help(len)",
    'check("summary", hint=1)',
    "test = [1, 2, 3]  # just to see what a list looks like\nprint(test)",
    "for i in range(3):\n    print('value', i)",
    "# np.linspace(0, 1, 5)\n# np.arange(0, 1, 0.25)\n# print(np.log10(100), np.log(100))",
    "import math",
]


@pytest.mark.parametrize("lab", LABS)
def test_an_ordinary_class_raises_no_false_alarm(built_course, lab):
    held = {}
    for seed in range(STUDENTS):
        chance = random.Random(seed)
        notebook = filled(released(built_course, lab), random_answers(lab, seed, blanks=0.1))
        for source in chance.sample(SCRATCH, 3):
            notebook["cells"].insert(chance.randrange(8, len(notebook["cells"])), new_cell(source))
        notebook["cells"].insert(0, new_cell(f"Ada Example, student {seed}, group B", "markdown"))
        idle = {"Untitled.ipynb": {"cells": [new_cell("")]}, "Thumbs.db": "x", "untitled.txt": ""}
        held[seed] = grade_one(built_course, {f"{lab}.ipynb": notebook, **idle}, lab).held
    assert {seed: why for seed, why in held.items() if why} == {}


def test_one_step_deals_with_a_group(tiny):
    wanting = tiny_lab.work(tiny, total="import absent\ntotal = 12", why=None, how=None)
    for student in "ada", "ben":
        tiny_lab.submit(tiny, student, wanting)
    said = summary(TINY, tiny_lab.grade(tiny))
    assert "Held for missing-package (2):\n  ada, ben: The code imports absent," in said

    def totals_after(*arguments):
        with chdir(tiny.root):
            assert cli.main(["accept", TINY, "missing-package", *arguments]) == 0
        return [submission.total for submission in tiny_lab.marks(tiny).values()]

    assert totals_after() == [1, 1]
    assert totals_after("--undo", "--student", "ben") == [1, None]


def test_installing_the_package_and_grading_again_gives_the_marks(tiny, tmp_path):
    tiny_lab.submit(
        tiny, "ada", tiny_lab.work(tiny, total="import absent\ntotal = 12", why=None, how=None)
    )
    assert tiny_lab.grade(tiny).needs_attention
    (tmp_path / "absent.py").touch()
    done = command(
        tiny, "bayeslabs", "grade", TINY, env={**os.environ, "PYTHONPATH": str(tmp_path)}
    )
    assert (done.returncode, tiny_lab.marks(tiny)["ada"].total) == (0, 3)


def test_a_marker_is_led_through_the_blanks_beside_a_photo(tiny):
    work = tiny_lab.work(tiny, why=None, how=None)
    tiny_lab.submit(tiny, "ada", {f"{TINY}.ipynb": work, "page.jpg": b"\xff\xd8"})
    tiny_lab.grade(tiny)
    with Book(tiny, TINY) as book:
        desk = Desk(book)
        desk.student("ada")
        assert desk.html.count("look here") == 2
        desk.mark_the_rest()
        for score in "3", "4":
            assert "data-at-once" in desk.html
            desk.save({"score": score, "comment": ""})
    assert tiny_lab.marks(tiny)["ada"].total == 10


def test_an_unknown_time_cannot_be_accepted(tiny, capsys):
    tiny_lab.submit(tiny, "ada", {f"{TINY}.ipynb": tiny_lab.work(tiny), "timestamp.txt": "soon"})
    assert "bayeslabs accept" not in summary(TINY, tiny_lab.grade(tiny))
    with chdir(tiny.root):
        assert cli.main(["accept", TINY, "time-unknown"]) == 1
    assert "waive the penalty" in capsys.readouterr().err
    with tiny.gradebook() as gradebook:
        gradebook.find_submission_notebook(TINY, TINY, "ada").flagged = False
        gradebook.db.commit()
    assert "Lateness is unknown" in tiny_lab.marks(tiny)["ada"].cause
