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
        name = grade_id(cell)
        if is_answer(cell):
            untested = name
        elif is_test(cell):
            if name in judged:
                slip, untested = _slip_with_expect(cell, untested), ""
            else:
                slip = _slip_without_expect(tests[name], is_lab=bool(judged))
            if slip:
                yield f"{where(stripped, cell)}: {slip}"


def _slip_with_expect(test: Cell, key: str) -> str:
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


def _slip_without_expect(source: str, is_lab: bool) -> str:
    if not is_lab and re.search(r"^expect\(['\"]", source, re.M):
        return "it needs `from bayeslabs.expect import expect` among its hidden tests."
    if is_lab and re.search(r"^check\(['\"]", source, re.M):
        return "`check` knows only tests that use `expect`. Use that, or take `check` out."
    return ""
