"""nbgrader's own release steps, run in memory, so that a failed build changes nothing."""

import copy
import traceback
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import nbformat
from nbgrader.converters import GenerateAssignment
from nbgrader.preprocessors import SaveCells
from traitlets.utils.importstring import import_item

from bayeslabs import CourseError
from bayeslabs.model.suite import Suite
from bayeslabs.notebooks.cells import Notebook, grade_id, is_answer, is_test
from bayeslabs.numbers import fill
from bayeslabs.numbers.cells import check_conditions, evaluate, numbers_cells
from bayeslabs.store.course import Course


@dataclass(frozen=True)
class Stripped:
    written: Notebook  # as the instructor wrote it
    source: Notebook  # with plain numbers, and without the NUMBERS cells
    for_gradebook: Notebook  # without solutions, with hidden tests
    released: Notebook
    numbers: str  # the cell that declares them, if there is one
    prelude: str

    @property
    def suite(self) -> Suite:
        tests = {grade_id(c): c["source"] for c in self.for_gradebook["cells"] if is_test(c)}
        solutions = {grade_id(c): c["source"] for c in self.source["cells"] if is_answer(c)}
        return Suite(tests, solutions, self.prelude)


def strip(course: Course, lab: str, path: Path, numbers: str | None = None) -> Stripped:
    """With `numbers`, an earlier release's, the lab as it would be with those."""
    converter = GenerateAssignment(coursedir=course.directory, config=course.config)
    found = resources(course, lab, path.stem) | {"metadata": {"path": str(path.parent)}}
    try:
        written = nbformat.read(path, as_version=4)
        if not numbers and (cells := numbers_cells(written)):
            check_conditions(cells, evaluate(cells))
        filled = fill(written, numbers)
        for_gradebook = notebook = nbformat.from_dict(filled.notebook)
        for step in converter.preprocessors:
            step = import_item(step) if isinstance(step, str) else step
            if issubclass(step, SaveCells):
                for_gradebook = copy.deepcopy(notebook)
            else:
                notebook, found = step(parent=converter)(notebook, found)
    except CourseError as error:
        raise CourseError(f"{path.name} cannot be released: {error}") from None
    except Exception as error:
        raise CourseError(f"{path.name} cannot be released: {_in_which_cell(error)}") from error
    # These are outputs too, though nbgrader does not clear them.
    notebook.metadata.pop("widgets", None)
    for cell in notebook.cells:
        cell.metadata.pop("execution", None)
        if is_answer(cell) and "attachments" in cell:
            cell.attachments = {n: a for n, a in cell.attachments.items() if n in cell.source}
    return Stripped(
        written, filled.notebook, for_gradebook, notebook, filled.numbers, filled.prelude
    )


def _in_which_cell(error: BaseException) -> str:
    """nbgrader's errors do not say, but the step that raised one had the cell in hand."""
    while error.__context__ and not error.__suppress_context__:
        error = error.__context__
    held = [frame.f_locals.get("cell") for frame, _ in traceback.walk_tb(error.__traceback__)]
    cause = str(error).partition("\n")[0]
    for cell in (cell for cell in held if isinstance(cell, dict) and "metadata" in cell):
        return f"{cause} (in the cell {grade_id(cell) or repr(cell['source'][:40])})"
    return cause


def resources(course: Course, lab: str, notebook: str) -> dict[str, Any]:
    """What nbgrader's steps expect to be told."""
    names = {"assignment": lab, "notebook": notebook, "student": "."}
    return {"nbgrader": {**names, "db_url": course.gradebook_url()}}
