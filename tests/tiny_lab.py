"""A lab of two coded and two written questions, which builds and grades in a moment."""

import functools
import json
import shutil

from bayeslabs.build.command import build
from bayeslabs.grade import command as grading
from bayeslabs.grade.job import grade_submission
from bayeslabs.store.course import Course
from demo.work import filled
from tests import support
from tests.support import REPOSITORY, new_cell, typed, write_files

TINY = "tiny"
RIGHT = {
    "total": "total = sum(waits)",
    "double": "double = 2 * total",
    "why": "Waits add up.",
    "how": "Multiply by two.",
}


def text(name, source):
    return {**new_cell(source, "markdown"), "id": name}


def coded(key, solution, right, points, imports=""):
    hidden = f'{imports}expect("{key}").close_to({right})\nhints("Think of {key}.")'
    test = f'check("{key}")\n### BEGIN HIDDEN TESTS\n{hidden}\n### END HIDDEN TESTS'
    return [
        text(f"{key}-question", f"### Exercise: {key} ({points} marks)\n\nWork out `{key}`."),
        typed(key, f"### BEGIN SOLUTION\n{solution}\n### END SOLUTION", solution=True),
        typed(f"{key}_test", test, grade=True, locked=True, points=points),
    ]


def written(key, points):
    scheme = "- (1) Names the operation.\n  - If missed: Which one?\n- (1) Gives a reason for it."
    model = f"The model {key} of {{{{sum(WAITS)}}}}.\n\n**Mark scheme**\n\n{scheme}"
    return [
        text(f"{key}-question", f"### Exercise: {key} (written, {points} marks)\n\nExplain {key}."),
        typed(key, model, "markdown", grade=True, solution=True, points=points),
    ]


def source():
    cells = [
        text("title", "# A tiny lab\n\nIt takes a few minutes."),
        {**new_cell("### NUMBERS: DECLARED\nWAITS = [2, 3, 7]"), "id": "numbers"},
        typed("setup", "from helpers import check\n\nwaits = WAITS", locked=True),
        *coded("total", RIGHT["total"], "sum(WAITS)", 2, "from bayeslabs.expect import *\n"),
        *written("why", 3),
        *coded("double", RIGHT["double"], "2 * sum(WAITS)", 1),
        *written("how", 4),
    ]
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    return {"nbformat": 4, "nbformat_minor": 5, "metadata": {"kernelspec": kernel}, "cells": cells}


@functools.cache
def _built(root):
    settings = (REPOSITORY / "nbgrader_config.py").read_text()
    write_files(root, {"nbgrader_config.py": settings, f"source/{TINY}/{TINY}.ipynb": source()})
    build(Course.open(root), TINY)
    return root


def tiny_course(tmp_path_factory):
    built = _built(tmp_path_factory.getbasetemp() / "tiny original")
    return Course.open(shutil.copytree(built, tmp_path_factory.mktemp("tiny") / "a course"))


def work(course, **answers):
    """The present release, with everything right but `answers`. None leaves one blank."""
    given = {key: answer for key, answer in (RIGHT | answers).items() if answer is not None}
    return filled(support.released(course, TINY), given)


def grade(course, **options):
    """`bayeslabs grade`, but in this process, whose fork server is warm."""

    def in_turn(setting, folders, _workers):
        yield [grade_submission(setting, student, folder) for student, folder in folders.items()]

    real, grading.in_batches = grading.in_batches, in_turn
    try:
        return grading.grade_class(course, TINY, **options)
    finally:
        grading.in_batches = real


def rebuild(course, change=lambda _: None):
    """Change the source notebook and build. Returns what the build said."""
    path, said = course.folder("source", TINY) / f"{TINY}.ipynb", []
    notebook = json.loads(path.read_bytes())
    change(notebook)
    path.write_text(json.dumps(notebook))
    build(course, TINY, said.append)
    return " ".join(said)


def reweight(course, name, points):
    return rebuild(
        course, lambda nb: support.cell(nb, name)["metadata"]["nbgrader"].update(points=points)
    )


submit = functools.partial(support.submit, lab=TINY)
marks = functools.partial(support.marks, lab=TINY)
give = functools.partial(support.give, lab=TINY)
edit = functools.partial(support.edit_source, lab=TINY)
