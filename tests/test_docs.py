"""The docs' commands and worked examples, run as they stand."""

import ast
import json
import os
import re
import subprocess
import sysconfig

import nbformat
import pytest

from bayeslabs.build.command import build
from bayeslabs.notebooks.cells import read_notebook
from bayeslabs.store.course import Course
from demo.downloads import canvas_download
from demo.work import LAB1, LAB2, filled, right_answers
from tests.support import REPOSITORY, finished, grade_one, insert_after, new_cell, write_files

DOCS = REPOSITORY / "docs"


def blocks(page, section=""):
    text = (DOCS / page).read_text()
    text = text.partition(f"## {section}\n")[2].partition("\n## ")[0] if section else text
    return re.findall(r"```\w+\n(.*?)\n *```", text, re.S)


def typed(name, source, kind="code", **flags):
    """A cell as the Create Assignment panel leaves it."""
    plain = {"grade": False, "solution": False, "locked": False, "schema_version": 3}
    return {
        **new_cell(source, kind),
        "id": name,
        "metadata": {"nbgrader": {**plain, "grade_id": name, **flags}},
    }


def test_running_a_class(built_course, tmp_path):
    work = {
        "exampleada_101": {k: v for k, v in right_answers(LAB1).items() if "conclusion" not in k}
    }
    download = canvas_download(built_course.root, LAB1, work).rename(tmp_path / "submissions.zip")
    script = "\n".join(blocks("running-a-class.md")).replace("submissions.zip", str(download))
    script = re.sub("bayeslabs mark .*", "", script)  # it waits for a person; see test_mark.py
    path = f"{sysconfig.get_path('scripts')}{os.pathsep}{os.environ['PATH']}"
    subprocess.run(
        ["sh", "-ec", script], cwd=tmp_path, env={**os.environ, "PATH": path}, check=True
    )
    course = Course.open(tmp_path / "my course")
    assert ",34,46,graded," in (course.root / "marks.csv").read_text()
    assert (course.folder("feedback", LAB1, "101") / f"{LAB1}.html").exists()
    assert (course.root / "reports" / f"{LAB1}.html").exists()


def test_changing_a_questions_numbers(course):
    path = course.folder("source", LAB2) / f"{LAB2}.ipynb"
    path.write_text(path.read_text().replace("38", "41"))
    build(course, LAB2)
    public = finished(course, LAB2)
    assert "koala_posterior" in grade_one(course, public, LAB2).lost
    assert grade_one(course, json.loads(json.dumps(public).replace(" 38", " 41")), LAB2).lost == {}


def test_adding_an_exercise(course):
    answer, test = blocks("writing-a-lab.md", "Add an exercise")
    path = course.folder("source", LAB1) / f"{LAB1}.ipynb"
    added = (
        typed("rate", answer, solution=True),
        typed("rate_test", test, grade=True, locked=True, points=1),
    )
    path.write_text(json.dumps(insert_after(read_notebook(path), "histogram_test", *added)))
    build(course, LAB1)
    assert grade_one(course, finished(course, rate="x_rate = 30 / 99.5")).lost == {}
    assert "reciprocal" in grade_one(course, finished(course, rate="x_rate = x_mean")).messages(
        "rate"
    )


def test_adding_a_lab(course):
    setup, answer, test, written, last = blocks("writing-a-lab.md", "Add a lab")
    lab = "lab3_normal"
    cells = [
        typed("setup", setup, locked=True),
        typed("shrink", answer, solution=True),
        typed("shrink_test", test, grade=True, locked=True, points=2),
        typed("why", written, "markdown", grade=True, solution=True, points=2),
        typed("hand_in", last, locked=True),
    ]
    write_files(
        course.folder("source", lab),
        {f"{lab}.ipynb": {**nbformat.v4.new_notebook(), "cells": cells}},
    )
    build(course, lab)
    assert "normal_mean" not in (course.root / "release" / f"{lab}.zip").read_text("latin-1")
    swapped = "def shrink(m, v, y, w):\n    return (v * m + w * y) / (v + w)"
    outcome = grade_one(course, filled(course.lab(lab).notebooks[lab], {"shrink": swapped}), lab)
    assert (outcome.lost, outcome.messages("shrink")) == (
        {"shrink": 1},
        "The two weights are swapped.",
    )


@pytest.mark.parametrize(
    "page", [REPOSITORY / "README.md", *sorted(DOCS.glob("*.md"))], ids=lambda page: page.name
)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\(([^)#:]+)(?:#([^)]*))?\)", page.read_text()):
        assert (page.parent / target).exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", (page.parent / target).read_text(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


LAYERS = [
    "cells files", "lab python_source", "course", "records sandbox", "expect settings", "collect",
    "grade", "build", "mark", "feedback", "init report export", "plugins cli", "__main__",
]  # fmt: skip


def test_imports_run_one_way():
    layer = {name: level for level, names in enumerate(LAYERS) for name in names.split()}
    for path in [
        *(REPOSITORY / "bayeslabs").rglob("*.py"),
        *(REPOSITORY / "helpers").rglob("*.py"),
    ]:
        package, own = path.relative_to(REPOSITORY).with_suffix("").parts[:2]
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                for alias in node.names:
                    top, part, *_ = (
                        f"{getattr(node, 'module', None) or alias.name}.{alias.name}".split(".")
                    )
                    if package == "helpers":
                        assert top not in ("bayeslabs", "nbgrader"), path
                    elif top == "bayeslabs" and part in layer and part != own:
                        assert layer[part] < layer[own], f"{path} imports {part}"
