"""Calling a lab's own `draw` until its conditions hold."""

import copy
from collections import Counter
from typing import Any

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
    explained,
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
    """The text of the DECLARED cell, with the first draw that meets the conditions."""
    draw = run(cells["DRAW"], evaluate(cells)).get("draw")
    rng = np.random.default_rng(seed)
    unmet: Counter[str] = Counter()
    for _ in range(TRIES):
        numbers = _declare(cells["DECLARED"], _drawn(draw, rng, cells["DRAW"]))
        try:
            check_conditions(cells, evaluate(cells, numbers))
        except UnmetCondition as condition:
            unmet[str(condition)] += 1
        else:
            return numbers
    commonest, count = unmet.most_common(1)[0]
    raise CourseError(f"none of {TRIES} draws would do. In {count} of them, {commonest}")


def _drawn(draw: Any, rng: np.random.Generator, code: Code) -> Names:
    try:
        drawn = draw(rng) if callable(draw) else None
    except Exception as error:
        raise explained(error, code) from None
    if not isinstance(drawn, dict):
        raise CourseError(f"{code.place} should define draw(rng), which returns a dict.")
    return drawn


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
