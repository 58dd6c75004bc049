"""nbgrader's own release steps, run in memory, so that a failed build changes nothing."""

import copy
import re
import traceback
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import nbformat
from nbgrader.converters import GenerateAssignment
from nbgrader.preprocessors import ClearSolutions, SaveCells
from traitlets.utils.importstring import import_item

from bayeslabs import CourseError
from bayeslabs.model.suite import Suite
from bayeslabs.notebooks.cells import TEST_SUFFIX, Notebook, grade_id, is_answer, is_test, points
from bayeslabs.notebooks.python_source import functions_in, judged_tests
from bayeslabs.numbers import fill
from bayeslabs.numbers.cells import check_conditions, evaluate, kind_of, numbers_cells, place
from bayeslabs.store.course import Course

RAISE = "raise NotImplementedError()"  # in nbgrader's stub
MARKER = re.compile(r"(BEGIN|END) (SOLUTION|HIDDEN TESTS|MARK SCHEME)")
# nbgrader's words for a cell that was not given its type, and ours.
UNTYPED = {
    "non-solution cell": "it holds a solution, but its type is not Autograded answer.",
    "non-grade cell": "it holds hidden tests or a mark scheme, but its type carries no points.",
}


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
        solutions = {grade_id(c): c["source"] for c in self.source["cells"] if is_answer(c)}
        return Suite(_tests(self.for_gradebook), solutions, self.prelude)


def strip(course: Course, lab: str, path: Path, numbers: str | None = None) -> Stripped:
    """With `numbers`, an earlier release's, the lab as it would be with those."""
    converter = GenerateAssignment(coursedir=course.directory, config=course.config)
    found = _resources(course, lab, path)
    places: dict[int, str] = {}
    try:
        written = nbformat.read(path, as_version=4)
        if not numbers and (cells := numbers_cells(written)):
            check_conditions(cells, evaluate(cells))
        filled = fill(written, numbers)
        for_gradebook = notebook = nbformat.from_dict(filled.notebook)
        places = _places(written, notebook)
        for step in converter.preprocessors:
            step = import_item(step) if isinstance(step, str) else step
            if issubclass(step, SaveCells):
                for_gradebook = copy.deepcopy(notebook)
            else:
                notebook, found = step(parent=converter)(notebook, found)
            if issubclass(step, ClearSolutions):
                _let_optional_stubs_run(notebook)
    except Exception as error:
        raise CourseError(f"{path.name} cannot be released: {_cause(error, places)}") from error
    # These are outputs too, though nbgrader does not clear them.
    notebook.metadata.pop("widgets", None)
    for cell in notebook.cells:
        cell.metadata.pop("execution", None)
        if is_answer(cell) and "attachments" in cell:
            cell.attachments = {n: a for n, a in cell.attachments.items() if n in cell.source}
    return Stripped(
        written, filled.notebook, for_gradebook, notebook, filled.numbers, filled.prelude
    )


def positions(written: Notebook) -> list[int]:
    """Where each cell of the filled notebook stands in the one that the instructor wrote."""
    return [position for position, cell in enumerate(written["cells"]) if not kind_of(cell)]


def _tests(notebook: Notebook) -> dict[str, str]:
    return {grade_id(cell): cell["source"] for cell in notebook["cells"] if is_test(cell)}


def _let_optional_stubs_run(notebook: Notebook) -> None:
    """Run All must get past an exercise with no marks. A function's stub raises only if called."""
    judged = judged_tests(_tests(notebook))
    optional = {grade_id(c) for c in notebook["cells"] if grade_id(c) in judged and not points(c)}
    for cell in filter(is_answer, notebook["cells"]):
        if grade_id(cell) + TEST_SUFFIX in optional:
            indent = "" if functions_in(cell["source"]) else " *"
            raising = rf"(?m)^({indent}){re.escape(RAISE)}$"
            cell["source"] = re.sub(raising, r"\1pass  # this exercise is optional", cell["source"])


def _places(written: Notebook, notebook: Notebook) -> dict[int, str]:
    """Each cell's place and its first marker's line, by identity: nbgrader edits cells in place."""
    places = {}
    for position, cell in zip(positions(written), notebook["cells"], strict=True):
        own = written["cells"][position]
        lines = [n for n, line in enumerate(own["source"].splitlines(), 1) if MARKER.search(line)]
        places[id(cell)] = place(position, own) + (f", line {lines[0]}" if lines else "")
    return places


def _cause(error: BaseException, places: dict[int, str]) -> str:
    """nbgrader's errors do not name a cell, but the step that raised one had the cell in hand."""
    while error.__context__ and not error.__suppress_context__:
        error = error.__context__
    cause = str(error).partition("\n")[0]
    cause = next((plain for said, plain in UNTYPED.items() if said in cause), cause)
    for frame, _ in traceback.walk_tb(error.__traceback__):
        if where := places.get(id(frame.f_locals.get("cell"))):
            return f"{where}: {cause}"
    return cause


def _resources(course: Course, lab: str, path: Path) -> dict[str, Any]:
    """What nbgrader's steps expect to be told."""
    names = {"assignment": lab, "notebook": path.stem, "student": "."}
    nbgrader = {**names, "db_url": course.gradebook_url()}
    return {"nbgrader": nbgrader, "metadata": {"path": str(path.parent)}}
