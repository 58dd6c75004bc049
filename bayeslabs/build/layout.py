"""Slips in how a lab's tests and schemes are laid out, which running it would not explain."""

import math
import re
from collections.abc import Iterator

from bayeslabs.build.locating import where
from bayeslabs.build.strip import Stripped
from bayeslabs.notebooks.cells import (
    TEST_SUFFIX,
    Cell,
    exercise_key,
    grade_id,
    is_answer,
    is_marked_by_hand,
    is_test,
    points,
)
from bayeslabs.notebooks.python_source import judged_tests
from bayeslabs.notebooks.schemes import total_of


def slips(stripped: Stripped) -> Iterator[str]:
    tests = stripped.suite.tests
    judged, untested = judged_tests(tests), ""  # the key of the answer that awaits its test
    for cell in stripped.released["cells"]:
        name, slip = grade_id(cell), ""
        if is_answer(cell):
            untested = name
        elif name in judged:
            slip, untested = _slip_in(cell, untested), ""
        elif is_test(cell) and not judged and re.search(r"^expect\(['\"]", tests[name], re.M):
            slip = "it needs `from bayeslabs.expect import expect` among its hidden tests."
        if slip:
            yield f"{where(stripped, cell)}: {slip}"


def scaled_schemes(stripped: Stripped) -> Iterator[str]:
    """Scaling is right after a reweighting, and wrong if a point is mistyped or one of a choice."""
    for cell in filter(is_marked_by_hand, stripped.source["cells"]):
        total, weight = total_of(cell), points(cell)
        if total and weight and not math.isclose(total, weight):
            yield (
                f"{where(stripped, cell)}: its scheme adds up to {total:g} and the question is "
                f"worth {weight:g}, so each point counts {weight / total:.3g} times what it says."
            )


def _slip_in(test: Cell, key: str) -> str:
    lines = [line.strip().replace("'", '"') for line in test["source"].splitlines()]
    visible = [line for line in lines if line and not line.startswith("#")]
    if not key:
        return (
            "this test has no answer above it. Give the cell that it tests the type "
            f"Autograded answer and the id {exercise_key(grade_id(test))}."
        )
    if grade_id(test) != key + TEST_SUFFIX:
        return f"this test should have the id {key}{TEST_SUFFIX}, after its answer."
    if visible != [f'check("{key}")']:  # only the hidden part runs in grading
        return f'outside its hidden tests, it may hold only check("{key}").'
    return ""
