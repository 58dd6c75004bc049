"""A source notebook with plain numbers in place of their names."""

import copy
from dataclasses import dataclass

from bayeslabs import CourseError
from bayeslabs.notebooks.cells import Notebook, grade_id, is_test
from bayeslabs.notebooks.python_source import judged_tests
from bayeslabs.numbers.cells import evaluate, kind_of, numbers_cells, place
from bayeslabs.numbers.code import fill_code
from bayeslabs.numbers.text import fill_text


@dataclass(frozen=True)
class Filled:
    notebook: Notebook  # without the NUMBERS cells
    numbers: str  # the declarations that it was filled with
    prelude: str  # defines every declared and derived name, for the hidden tests


def fill(notebook: Notebook, numbers: str | None = None) -> Filled:
    """`numbers`, an earlier release's, override the source's own. No condition is checked."""
    cells, filled = numbers_cells(notebook), copy.deepcopy(notebook)
    if not cells:
        return Filled(filled, "", "")
    names = evaluate(cells, numbers)
    # These run after the prelude, so that their source is the same whatever the numbers.
    judged = judged_tests({grade_id(c): c["source"] for c in notebook["cells"] if is_test(c)})
    kept = []
    for position, cell in enumerate(filled["cells"]):
        if kind_of(cell):
            continue
        kept.append(cell)
        if grade_id(cell) not in judged:
            fill_in = fill_code if cell["cell_type"] == "code" else fill_text
            try:
                cell["source"] = fill_in(cell["source"], names)
            except CourseError as error:
                raise CourseError(f"{place(position, cell)}, {error}") from None
    filled["cells"] = kept
    own, derived = cells["DECLARED"].source, cells["DERIVED"].source if "DERIVED" in cells else ""
    numbers = numbers or own
    prelude = "\n".join([own, "" if numbers == own else numbers, derived])
    return Filled(filled, numbers, prelude)
