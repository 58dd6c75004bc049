"""A source notebook with plain numbers in place of their names."""

import copy
import re
from dataclasses import dataclass

from bayeslabs import CourseError
from bayeslabs.notebooks.cells import Notebook
from bayeslabs.numbers.cells import evaluate, kind_of, numbers_cells, place
from bayeslabs.numbers.code import fill_code
from bayeslabs.numbers.text import fill_text

# Such a test runs after the prelude, so its source is the same whatever the numbers.
USES_EXPECT = re.compile(r"(?<![\w.])expect\(")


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
    kept = []
    for position, cell in enumerate(filled["cells"]):
        if kind_of(cell):
            continue
        kept.append(cell)
        if cell["cell_type"] != "code" or not USES_EXPECT.search(cell["source"]):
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
