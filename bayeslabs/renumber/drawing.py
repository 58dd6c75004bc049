"""Calling a lab's own `draw` until its conditions hold."""

import copy
from collections import Counter

import numpy as np

from bayeslabs import CourseError
from bayeslabs.notebooks.cells import Notebook
from bayeslabs.numbers.cells import (
    Code,
    Names,
    UnmetCondition,
    check_conditions,
    declarations,
    evaluate,
    kind_of,
    numbers_cells,
    run,
)
from bayeslabs.numbers.code import literal, rewrite

TRIES = 1000


def renumber(notebook: Notebook, seed: int) -> Notebook | None:
    """A copy with fresh values declared, or None if the notebook does not say how to draw them."""
    cells = numbers_cells(notebook)
    if "DRAW" not in cells:
        return None
    fresh = copy.deepcopy(notebook)
    for cell in fresh["cells"]:
        if kind_of(cell) == "DECLARED":
            cell["source"] = draw_declarations(cells, seed)
        if cell["cell_type"] == "code":  # what it last showed came from the old numbers
            cell.update(outputs=[], execution_count=None)
    return fresh


def draw_declarations(cells: dict[str, Code], seed: int) -> str:
    names = evaluate(cells) | {"rng": np.random.default_rng(seed)}
    drawing = Code(cells["DRAW"].source + "\ndrawn = dict(draw(rng))", cells["DRAW"].place)
    unmet: Counter[str] = Counter()
    for _ in range(TRIES):
        numbers = _declare(cells["DECLARED"], run(drawing, names)["drawn"])
        try:
            check_conditions(cells, evaluate(cells, numbers))
        except UnmetCondition as condition:
            unmet[str(condition)] += 1
        else:
            return numbers
    commonest, count = unmet.most_common(1)[0]
    raise CourseError(f"none of {TRIES} draws would do. In {count} of them, {commonest}")


def _declare(declared: Code, drawn: Names) -> str:
    """The cell with the drawn values in place of the old. Its comments and other values stay."""
    old = dict(declarations(declared))
    replacements = []
    for name, value in drawn.items():
        if name not in old:
            raise CourseError(f"`draw` gives {name}, which {declared.place} does not declare.")
        try:
            replacements.append((old[name], literal(value)))
        except ValueError as error:
            raise CourseError(f"the drawn {name} {error}") from None
    return rewrite(declared.source, replacements)
