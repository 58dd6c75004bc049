"""Grading the solutions and the blank release, and deriving `check`'s rules on the way."""

import copy
import logging
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from bayeslabs.build.locating import where
from bayeslabs.build.strip import RAISE, Stripped
from bayeslabs.diagnose.stated import stated_above
from bayeslabs.expect.clashes import clashes
from bayeslabs.expect.judge import Judge
from bayeslabs.judging.displays import DISPLAY_ONLY
from bayeslabs.judging.public import public_copy
from bayeslabs.judging.run import Runner
from bayeslabs.judging.scores import shares_in
from bayeslabs.notebooks.cells import (
    Cell,
    Notebook,
    exercise_key,
    grade_id,
    is_answer,
    is_test,
    points,
)
from bayeslabs.notebooks.python_source import judged_tests
from bayeslabs.notebooks.rebuild import rebuild
from bayeslabs.sandbox.limits import Limits
from bayeslabs.sandbox.session import Session
from labkit.checking.verdict import verdict

log = logging.getLogger("bayeslabs")

Checks = dict[str, Any]
Trial = Callable[[Session, Stripped], Iterator[str]]  # gives its faults in the order of the cells


def try_out(
    notebooks: dict[str, Stripped], files: dict[str, Path | bytes], limits: Limits
) -> tuple[Checks, list[str]]:
    """What `check` needs, and the first fault. Later ones so often follow from it."""
    checks: Checks = {}
    suites = [stripped.suite for stripped in notebooks.values()]
    judged = [name in judged_tests(suite.tests) for suite in suites for name in suite.tests]
    displays = dict.fromkeys(c["source"] for s in notebooks.values() for c in _displays(s))

    def session() -> Session:
        return Session(files, 0, limits, displays)

    # `expect` reads no output, so after the first trial no figure need be drawn.
    quick_session = (lambda: session().for_values()) if all(judged) else session
    trials: list[tuple[Callable[[], Session], Trial]] = [
        (session, partial(_faults_when_solved, checks=checks)),
        (quick_session, partial(_faults_when_blank, stub=RAISE)),
    ]
    if any(judged):  # without its `raise`, a stub shows a solution left outside the markers
        trials.append((quick_session, partial(_faults_when_blank, stub="pass")))
    if any(judged) and displays:
        trials.append((lambda: session().for_values(), _faults_without_displays))
    for start, faults in trials:
        with closing(start()) as running:
            for stem, stripped in notebooks.items():
                if fault := next(faults(running, stripped), None):
                    return checks, [f"{stem}.ipynb, {fault}"]
    return checks, []


def _faults_when_solved(session: Session, stripped: Stripped, checks: Checks) -> Iterator[str]:
    """Adds each exercise's rules to `checks`."""
    unusable: dict[str, str] = {}  # why `check` cannot be made from a test

    def derive(test: Cell, judge: Judge) -> None:
        key = exercise_key(grade_id(test))
        if any(finding.state != "right" for finding in judge.findings):
            return  # reported below
        try:
            checks[key] = public_copy(test, judge, stated_above(work["cells"], test))
            state, lines = verdict(checks[key], judge.work)
            if state not in ("right", "form"):
                unusable[key] = f"check({key!r}) rejects the solution: {' '.join(lines)}"
            for clash in clashes(judge):
                log.warning("Warning: %s: %s", where(stripped, test), clash)
        except Exception as error:
            unusable[key] = f"the hidden test has a fault: {error}"

    work = _answered(stripped, dict(stripped.suite.solutions))
    run = Runner(session, stripped.suite, derive, session.files).run(work)
    shares, unscored = shares_in(run)
    unusable |= {problem.question: str(problem) for problem in run.problems if problem.question}
    for cell in run.notebook["cells"]:
        name = grade_id(cell)
        errors = [output for output in cell.get("outputs", []) if output["output_type"] == "error"]
        missed = [found.message for found in run.findings.get(name, []) if found.state != "right"]
        earned = shares.get(name, 1) * points(cell)
        # In an ordinary assignment, a cell may show an error on purpose.
        if errors and (is_test(cell) or judged_tests(stripped.suite.tests)):
            yield _stopped(stripped, cell, errors[0])
        elif is_test(cell) and exercise_key(name) in unusable:
            yield f"{where(stripped, cell)}: {unusable[exercise_key(name)]}"
        elif is_test(cell) and (missed or earned != points(cell)):
            said = f"the solution earns {earned:g} of {points(cell):g}."
            yield f"{where(stripped, cell)}: {' '.join([said, *missed])}"
    yield from map(str, [*run.problems, *unscored])


def _stopped(stripped: Stripped, cell: Cell, error: dict[str, Any]) -> str:
    place = where(stripped, cell, "\n".join(error["traceback"]))
    return f"{place}: it stops with {error['ename']}: {error['evalue']}"


def _faults_when_blank(session: Session, stripped: Stripped, stub: str) -> Iterator[str]:
    answers = filter(is_answer, stripped.released["cells"])
    stubs = {grade_id(cell): cell["source"].replace(RAISE, stub) for cell in answers}
    suite = replace(stripped.suite, solutions={})  # with none, there is no second run
    run = Runner(session, suite, files=session.files).run(_answered(stripped, stubs))
    shares, unscored = shares_in(run)
    for test in filter(is_test, run.notebook["cells"]):
        if earned := shares.get(grade_id(test), 0) * points(test):
            yield f"{where(stripped, test)}: a blank notebook earns {earned:g} here."
    yield from map(str, [*run.problems, *unscored])


def _faults_without_displays(session: Session, stripped: Stripped) -> Iterator[str]:
    """Grading leaves out the cells that are tagged as only for display."""
    work = _answered(stripped, dict(stripped.suite.solutions))
    run = Runner(session, stripped.suite, files=session.files).run(work)
    for test in filter(is_test, run.notebook["cells"]):
        if any(found.state != "right" for found in run.findings.get(grade_id(test), [])):
            yield f"{where(stripped, test)}: it depends on an earlier cell tagged {DISPLAY_ONLY}."


def _displays(stripped: Stripped) -> list[Cell]:
    cells = stripped.released["cells"]
    return [cell for cell in cells if DISPLAY_ONLY in cell["metadata"].get("tags", ())]


def _answered(stripped: Stripped, answers: dict[str, str]) -> Notebook:
    """The notebook that grading would run for a student who gave these answers."""
    work = copy.deepcopy(stripped.released)
    for cell in filter(is_answer, work["cells"]):
        cell["source"] = answers.get(grade_id(cell), cell["source"])
    return rebuild(stripped.released, work).notebook
