"""Slips in how a lab's test cells are laid out, which running it would not explain."""

import re
from collections.abc import Iterator

from bayeslabs.build.locating import where
from bayeslabs.build.strip import Stripped
from bayeslabs.notebooks.cells import TEST_SUFFIX, Cell, exercise_key, grade_id, is_answer, is_test
from bayeslabs.notebooks.python_source import judged_tests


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
