"""Given cells that only show something are run once, with the solutions, and not for each student.

A student gets that output only if each variable that the cell reads holds what it held then. So it
is what their own run would have shown, and it tells them nothing of a solution.
"""

from collections.abc import Mapping
from contextlib import suppress

import numpy as np

from bayeslabs.judging.flow import read_by, statements
from bayeslabs.notebooks.cells import Notebook, grade_id, is_answer, is_test
from bayeslabs.sandbox.session import Display, Displays, GivenUp, Session
from labkit.checking.work import Unavailable

DISPLAY_ONLY = "display-only"  # the tag of a given cell that no later cell depends on


def displays_in(released: Notebook, solutions: Mapping[str, str], session: Session) -> Displays:
    cells = [c for c in released["cells"] if c["cell_type"] == "code" and not is_test(c)]
    sources = [solutions.get(grade_id(cell), cell["source"]) for cell in cells]
    tagged = [
        position
        for position, cell in enumerate(cells)
        if DISPLAY_ONLY in cell["metadata"].get("tags", ()) and not is_answer(cell)
    ]
    displays: dict[str, Display | None] = dict.fromkeys(sources[position] for position in tagged)
    imported: set[str] = set()
    with suppress(GivenUp):
        for position, source in enumerate(sources[: max(tagged, default=-1) + 1]):
            if position in tagged:
                displays[source] = _display(source, read_by(source) - imported, session)
            else:
                session.run(source)
            imported.update(*(each.changes for each in statements(source) if each.is_import))
    return displays


def _display(source: str, reads: set[str], session: Session) -> Display | None:
    """None if it fails, or reads something that cannot be compared, such as a function."""
    inputs = {}
    for name in reads:
        with suppress(Unavailable):  # it is one of Python's own names
            inputs[name] = session.value(name)
    ran = session.run(source)
    failed = ran.fault or any(output["output_type"] == "error" for output in ran.outputs)
    all_numbers = all(isinstance(value, np.ndarray) for value in inputs.values())
    return Display(ran.outputs, inputs) if all_numbers and not failed else None
