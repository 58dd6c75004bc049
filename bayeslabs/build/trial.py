"""Grading the solutions and the blank release, and deriving `check`'s rules on the way."""

import copy
from contextlib import closing
from pathlib import Path
from typing import Any

from bayeslabs.build.strip import Stripped
from bayeslabs.expect.marker import Marker
from bayeslabs.judging.public import public_copy
from bayeslabs.judging.run import Run, Runner
from bayeslabs.judging.scores import score
from bayeslabs.notebooks.cells import Cell, exercise_key, grade_id, is_answer, is_test, points
from bayeslabs.notebooks.python_source import judged_tests
from bayeslabs.notebooks.rebuild import rebuild
from bayeslabs.sandbox.limits import Limits
from bayeslabs.sandbox.session import Session
from labkit.checking.verdict import verdict


def try_out(
    notebooks: dict[str, Stripped], files: dict[str, Path | bytes], limits: Limits
) -> tuple[dict[str, Any], list[str]]:
    """What `check` needs, and every way in which a solution or a blank is wrongly marked."""
    checks: dict[str, Any] = {}
    problems: list[str] = []

    def derive(test: Cell, marker: Marker) -> None:
        key = exercise_key(grade_id(test))
        if any(finding.state != "right" for finding in marker.findings):
            return  # reported below
        try:
            checks[key] = public_copy(test, marker)
            state, lines = verdict(checks[key], marker.work)
            if state not in ("right", "form"):
                problems.append(f"check({key!r}) rejects the solution: {' '.join(lines)}")
        except Exception as error:
            problems.append(f"the hidden test {grade_id(test)} has a fault: {error}")

    is_lab = any(judged_tests(stripped.suite.tests) for stripped in notebooks.values())
    for answers in _solutions, _stubs, *([_stubs_that_run] if is_lab else []):
        solved = answers is _solutions
        with closing(Session(files, 0, limits)) as session:
            for stem, stripped in notebooks.items():
                work, sources = copy.deepcopy(stripped.released), answers(stripped)
                for cell in filter(is_answer, work["cells"]):
                    cell["source"] = sources.get(grade_id(cell), cell["source"])
                runner = Runner(session, stripped.suite, derive if solved else None)
                run = runner.run(rebuild(stripped.released, work).notebook)
                problems += [f"{stem}: {problem}" for problem in _problems(run, solved)]
    return checks, list(dict.fromkeys(problems))


def _solutions(stripped: Stripped) -> dict[str, str]:
    return dict(stripped.suite.solutions)


def _stubs(_stripped: Stripped) -> dict[str, str]:
    return {}


def _stubs_that_run(stripped: Stripped) -> dict[str, str]:
    """Without its `raise`, a stub shows if some solution was left outside the markers."""
    cells = filter(is_answer, stripped.released["cells"])
    return {grade_id(c): c["source"].replace("raise NotImplementedError()", "pass") for c in cells}


def _problems(run: Run, solved: bool) -> list[str]:
    problems = list(map(str, run.problems))
    scores = score(run, problems)
    for cell in run.notebook["cells"]:
        name, findings = grade_id(cell), run.findings.get(grade_id(cell), [])
        errors = [o for o in cell.get("outputs", []) if o["output_type"] == "error"]
        reasons = [f.message for f in findings if f.state != "right"]
        reasons += [f"{error['ename']}: {error['evalue']}" for error in errors]
        if not solved and is_test(cell) and scores[name]:
            problems.append(f"a blank notebook earns {scores[name]:g} in {name}.")
        elif solved and is_test(cell) and scores[name] is not None:
            if scores[name] != points(cell) or reasons:
                got = f"{scores[name]:g} of {points(cell):g}"
                problems.append(f"the solution earns {got} in {name}. {' '.join(reasons)}")
        elif solved and reasons and run.findings:
            problems.append(f"the cell {name or cell.get('id')} stops with {reasons[0]}")
    return problems
