"""The examples in docs/writing-a-lab.md, as they stand."""

import json
import re

import nbformat
import pytest

from bayeslabs import CourseError
from bayeslabs.build.command import build
from bayeslabs.notebooks.cells import read_notebook
from bayeslabs.numbers.cells import evaluate, numbers_cells
from bayeslabs.numbers.text import fill_text
from bayeslabs.renumber import command as renumber_command
from demo.work import LAB1, filled
from tests.support import REPOSITORY, cell, finished, grade_one, insert_after, new_cell, write_files
from tests.test_numbers import source_of

PAGE = (REPOSITORY / "docs" / "writing-a-lab.md").read_text()


def blocks(section):
    text = PAGE.partition(f"\n## {section}\n")[2].partition("\n## ")[0]
    return re.findall(r"```\w+\n(.*?)\n```", text, re.S)


def typed(name, source, kind="code", **flags):
    """A cell as the Create Assignment panel leaves it."""
    plain = {"grade": False, "solution": False, "locked": False, "schema_version": 3}
    metadata = {"nbgrader": {**plain, "grade_id": name, **flags}} if flags else {}
    return {**new_cell(source, kind), "id": name, "metadata": metadata}


def test_adding_an_exercise(course):
    answer, test = blocks("Add an exercise")
    path = course.folder("source", LAB1) / f"{LAB1}.ipynb"
    added = (
        typed("rate", answer, solution=True),
        typed("rate_test", test, grade=True, locked=True, points=1),
    )
    path.write_text(json.dumps(insert_after(read_notebook(path), "histogram_test", *added)))
    build(course, LAB1)
    assert grade_one(course, finished(course, rate="x_rate = 30 / 99.5")).lost == {}
    mistaken = grade_one(course, finished(course, rate="x_rate = x_mean"))
    assert "reciprocal" in mistaken.messages("rate")


def test_adding_a_lab(course):
    declared, derived, setup, question, answer, test, why, last, conditions, draw = blocks(
        "Add a lab"
    )
    lab = "lab3_normal"
    cells = [
        *(typed(f"n{n}", each) for n, each in enumerate([declared, derived, conditions, draw])),
        typed("setup", setup, locked=True),
        typed("question", question, "markdown"),
        typed("shrink", answer, solution=True),
        typed("shrink_test", test, grade=True, locked=True, points=2),
        typed("why", why, "markdown", grade=True, solution=True, points=2),
        typed("hand_in", last, locked=True),
    ]
    source = {f"{lab}.ipynb": {**nbformat.v4.new_notebook(), "cells": cells}}
    cells[0]["source"] = declared.replace("NOISE_VAR = 100", "NOISE_VAR = 1")
    write_files(course.folder("source", lab), source)
    with pytest.raises(CourseError, match=r"cell 3 .*line 2: .*the prior counts for more"):
        build(course, lab)

    renumber_command.run(course, lab, 1)
    build(course, lab)
    assert "normal_mean" not in (course.root / "release" / f"{lab}.zip").read_text("latin-1")
    released = read_notebook(course.folder("release", lab) / f"{lab}.ipynb")
    height = re.search(r"measured as (\d+) cm", cell(released, "question")["source"])[1]
    assert f"shrink(170, 25, {height}, " in cell(released, "shrink")["source"]
    swapped = "def shrink(m, v, y, w):\n    return (v * m + w * y) / (v + w)"
    outcome = grade_one(course, filled(released, {"shrink": swapped}), lab)
    assert outcome.lost == {"shrink": 1}
    assert outcome.messages("shrink") == "The two weights are swapped."


def test_the_table_of_braces():
    names = evaluate(numbers_cells(source_of(LAB1)))
    rows = re.findall(r"^\| `(.*\{\{.*)` \| `?(.*?)`? \|$", PAGE, re.MULTILINE)
    assert len(rows) == 6
    assert [fill_text(written, names) for written, _ in rows] == [read for _, read in rows]
