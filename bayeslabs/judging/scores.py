"""The share of its marks, from 0 to 1, that each graded cell earns automatically."""

from collections.abc import Mapping
from typing import Any

from nbformat import from_dict
from nbgrader.utils import determine_grade

from bayeslabs.judging.run import Run
from bayeslabs.judging.weights import earned
from bayeslabs.model.problem import Cause, Problem
from bayeslabs.notebooks.cells import (
    Cell,
    flags,
    grade_id,
    is_marked_by_hand,
    is_untouched,
    points,
)

DIGITS = 9  # so that parts which add up to the whole give exactly 1


def shares_in(
    run: Run, out_of: Mapping[str, float] | None = None
) -> tuple[dict[str, float], list[Problem]]:
    """By grade_id, leaving out the cells for a person to decide; and the tests at fault.

    `out_of` has what a test that gives partial credit counts up to. By default that is its points.
    """
    shares, faults = {}, []
    for cell in run.notebook["cells"]:
        name = grade_id(cell)
        if name in run.findings:
            available = sum(finding.available for finding in run.findings[name])
            shares[name] = earned(run.findings[name]) / available
        elif name in run.verdicts:
            most = (out_of or {}).get(name) or points(cell) or 1
            try:
                shares[name] = _as_nbgrader_scores(cell, run.verdicts[name], most) / most
            except (ValueError, KeyError) as error:
                detail = f"The test {name} gave no usable score ({error}). Mark it by hand."
                faults.append(Problem(Cause.NO_SCORE, detail=detail))
        elif is_marked_by_hand(cell) and is_untouched(cell):
            shares[name] = 0
    return {name: round(share, DIGITS) for name, share in shares.items()}, faults


def _as_nbgrader_scores(test: Cell, outputs: list[Any], most: float) -> float:
    metadata = {"nbgrader": {**flags(test), "points": most}}
    score, _ = determine_grade(from_dict({**test, "metadata": metadata, "outputs": outputs}))
    return float(score)
