"""The lab of docs/a-worked-lab.md is built from that page, and graded."""

import json
import re
import shutil

import nbformat
import pytest

from bayeslabs.build.command import build
from bayeslabs.store.course import Course
from tests.judging import attempt, session_for
from tests.support import REPOSITORY

LAB = "lab3_normal"
PAGE = (REPOSITORY / "docs" / "a-worked-lab.md").read_text(encoding="utf-8")
CELLS = re.findall(
    r"\*\*([\w -]+)\*\*, id `(\w+)`(?:, (\d) points)?\n\n```python\n(.*?)\n```", PAGE, re.S
)
# An exercise of the older kind, which a lab may have beside the others.
ASSERTED = [
    ("Autograded answer", "count", "", "### BEGIN SOLUTION\nsteps = 20_000\n### END SOLUTION"),
    ("Autograded tests", "count_test", "1", 'check("count")\nassert steps == 20_000'),
]
SOLUTIONS = {name: source for kind, name, _, source in CELLS + ASSERTED if "answer" in kind}


@pytest.fixture(scope="module")
def course(built_course, tmp_path_factory):
    course = Course.open(shutil.copytree(built_course.root, tmp_path_factory.mktemp("w") / "c"))
    notebook = nbformat.v4.new_notebook()
    notebook.metadata.kernelspec = {"name": "python3", "language": "python", "display_name": "P"}
    for kind, name, points, source in [CELLS[0], *ASSERTED, *CELLS[1:]]:
        is_answer = "answer" in kind
        flags = {"grade_id": name, "solution": is_answer, "locked": not is_answer, "task": False}
        flags |= {"grade": bool(points), "schema_version": 3}
        flags |= {"points": int(points)} if points else {}
        notebook.cells.append(nbformat.v4.new_code_cell(source, metadata={"nbgrader": flags}))
    folder = course.root / "source" / LAB
    folder.mkdir()
    (folder / "journeys.csv").write_text(re.search(r"```csv\n(.*?)```", PAGE, re.S)[1])
    nbformat.write(notebook, folder / f"{LAB}.ipynb")
    build(course, LAB)
    return course


def changed(**edits):
    answers = dict(SOLUTIONS)
    for key, (old, new) in edits.items():
        assert old in answers[key]
        answers[key] = answers[key].replace(old, new)
    return answers


def test_right_answers_in_another_style_earn_every_mark(course):
    answers = changed(
        table=('["mean", "std"])', '["std", "mean"])[::-1]'), sample=("2.4 *", "0.9 *")
    )
    made = attempt(course, LAB, answers)
    assert made.scores == {"count": 1, "table": 2, "exact": 3, "sampler": 4, "sample": 3}
    assert {state for state, _ in made.said.values()} == {"right", "form"}


def test_each_mistake_costs_only_its_own_marks(course):
    answers = changed(
        count=("20_000", "20"),
        table=('["mean", "std"])', '["std", "mean"]).set_axis(["mean", "std"], axis=1)'),
        exact=("len(y) / sigma**2", "1 / sigma**2"),
        sampler=("- log_density(theta)", "/ log_density(theta)"),
        sample=("20_000", "steps"),
    )
    made = attempt(course, LAB, answers)
    assert made.lost == {"count": 1, "table": 2, "exact": 2, "sampler": 3}
    assert "`chain` would be right if `metropolis` and " in made.messages("sample")


def test_the_chains_test_does_not_give_away_the_exact_posterior(course):
    checks = json.loads((course.folder("release", LAB) / "helpers/checks.json").read_text())
    assert "Draws" in str(checks["sampler"]) and "Draws" not in str(checks["sample"])


def test_a_hidden_test_reads_the_labs_own_file(course):
    doctored = b"period,minutes\nmorning,1\nmorning,2\nevening,3\nevening,5\n"
    made = attempt(course, LAB, SOLUTIONS, own_files={"journeys.csv": doctored})
    assert made.scores["table"] == 0


def test_check_knows_an_exercise_that_is_tested_with_assert(course):
    with session_for(course, LAB) as session:
        session.run("from helpers import check\nsteps = 20_000")
        (output,) = session.run('check("count")').outputs
    assert "tested only in grading" in output["data"]["text/plain"]
