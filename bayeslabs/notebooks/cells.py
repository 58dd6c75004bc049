"""What nbgrader's metadata says about a cell.

Notebooks are plain dicts here, with every source as one string, so that a grading process need
not spend two seconds importing nbformat and nbgrader.
"""

import json
from pathlib import Path
from typing import Any

from labkit.cells import Cell as Cell
from labkit.cells import Notebook as Notebook
from labkit.cells import flags as flags

TEST_SUFFIX = "_test"


def join_sources(notebook: Notebook) -> Notebook:
    """Undo the splitting into lines that an .ipynb file has."""
    for cell in notebook["cells"]:
        cell["source"] = "".join(cell["source"])
    return notebook


def read_notebook(path: Path) -> Notebook:
    """Read a notebook that we wrote. Students' files go through `reading`."""
    return join_sources(json.loads(path.read_bytes()))


def is_python(notebook: Notebook) -> bool:
    return bool(notebook["metadata"].get("kernelspec", {}).get("language", "python") == "python")


def grade_id(cell: Cell) -> str:
    return str(flags(cell).get("grade_id") or "")


def exercise_key(cell_name: str) -> str:
    return cell_name.removesuffix(TEST_SUFFIX)


def points(cell: Cell) -> float:
    return float(flags(cell).get("points") or 0)


def is_answer(cell: Cell) -> bool:
    return bool(flags(cell).get("solution"))


def is_test(cell: Cell) -> bool:
    return bool(flags(cell).get("grade")) and not is_answer(cell) and cell["cell_type"] == "code"


def is_marked_by_hand(cell: Cell) -> bool:
    return bool(flags(cell).get("grade") or flags(cell).get("task")) and not is_test(cell)


def is_locked(cell: Cell) -> bool:
    return not is_answer(cell) and bool(flags(cell).get("locked") or flags(cell).get("grade"))


def noted(cell: Cell) -> dict[str, Any]:
    """What grading noted on a cell of a graded notebook. The functions below read most of it.

    `superseded`: a stub that was not run, because it would undo an answer given elsewhere.
    `source`: the student's Markdown, where the cell holds a sanitised copy.
    """
    return dict(cell["metadata"].get("bayeslabs") or {})


def is_added(cell: Cell) -> bool:
    """The student added it."""
    return bool(noted(cell).get("own"))


def is_edited(cell: Cell) -> bool:
    """It is a given cell that was not locked, and the student changed it."""
    return bool(noted(cell).get("edited"))


def is_untouched(cell: Cell) -> bool:
    """It is an answer's cell, as it was released."""
    return bool(noted(cell).get("blank"))


def own_text(cell: Cell) -> str:
    """A graded cell's source as the student wrote it."""
    return str(noted(cell).get("source", cell["source"]))
