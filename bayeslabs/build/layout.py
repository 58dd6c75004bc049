"""Slips in how a lab's test cells are laid out, which running it would not explain."""

import re
from collections.abc import Iterator

from bayeslabs.build.strip import Stripped
from bayeslabs.notebooks.cells import TEST_SUFFIX, grade_id, is_answer, is_test
from bayeslabs.notebooks.python_source import judged_tests


def slips(stripped: Stripped) -> Iterator[str]:
    tests = stripped.suite.tests
    judged, key = judged_tests(tests), ""
    for cell in stripped.released["cells"]:
        name = grade_id(cell)
        key = name if is_answer(cell) else key
        lines = [line.strip().replace("'", '"') for line in cell["source"].splitlines()]
        code = [line for line in lines if line and not line.startswith("#")]
        if name in judged and name != key + TEST_SUFFIX:
            yield f"the test cell {name} should have the id {key}{TEST_SUFFIX}, after its answer."
        elif name in judged and code != [f'check("{key}")']:  # only the hidden part runs in grading
            yield f'outside its hidden tests, {name} may hold only check("{key}").'
        elif is_test(cell) and not judged and re.search(r"^expect\(['\"]", tests[name], re.M):
            yield f"{name} needs `from bayeslabs.expect import expect` among its hidden tests."
