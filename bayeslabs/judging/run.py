"""Running a rebuilt notebook, and judging its exercises from outside the student's process."""

import copy
import functools
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from itertools import takewhile
from typing import Any

from bayeslabs import CourseError
from bayeslabs.expect.expectation import current_marker
from bayeslabs.expect.marker import Marker
from bayeslabs.model.finding import Finding
from bayeslabs.model.problem import Cause, Problem
from bayeslabs.model.suite import Suite
from bayeslabs.notebooks.cells import (
    Cell,
    Notebook,
    exercise_key,
    grade_id,
    is_answer,
    is_test,
    ours,
    points,
)
from bayeslabs.notebooks.python_source import is_typed_in, judged_tests
from bayeslabs.sandbox.session import CellRun, GivenUp, Session
from labkit.checking.work import stopped_with


@dataclass
class Run:
    notebook: Notebook  # with its outputs, and with the hidden tests back in place
    findings: dict[str, list[Finding]] = field(default_factory=dict)  # of the `expect` tests
    verdicts: dict[str, list[Any]] = field(default_factory=dict)  # outputs that score the others
    notes: list[str] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    hit_limit: bool = False


class Runner:
    def __init__(
        self,
        session: Session,
        suite: Suite,
        judged_hook: Callable[[Cell, Marker], None] | None = None,
    ) -> None:
        self.session, self.tests, self.judged_hook = session, suite.tests, judged_hook
        self.judged = judged_tests(suite.tests)
        self.sources: list[str] = []
        self.marker = Marker(session, lambda name: is_typed_in(name, self.sources))
        self.names: dict[str, Any] = {}  # the hidden tests' own, which no student shares
        exec(_compiled(suite.prelude, "numbers"), self.names)
        self.answers: dict[str, CellRun] = {}

    def run(self, notebook: Notebook) -> Run:
        self.result = Run(notebook)
        self.session.start_notebook()
        waiting = [cell for cell in notebook["cells"] if cell["cell_type"] == "code"]
        for cell in filter(is_test, waiting):
            cell["source"] = self.tests[grade_id(cell)]
        try:
            while waiting:
                cell = waiting.pop(0)
                if grade_id(cell) in self.judged:
                    self._judge_exercise(cell, waiting)
                elif not ours(cell).get("superseded"):
                    self._run_cell(cell)
        except GivenUp as cause:
            self.result.hit_limit = True
            self.result.problems.append(Problem(Cause.GAVE_UP, detail=str(cause)))
        self.result.hit_limit |= self.session.faults > 0
        self.result.notes += self.session.stuck.values()
        return self.result

    def _run_cell(self, cell: Cell) -> None:
        name = grade_id(cell)
        self.sources.append(cell["source"])
        ran = self.session.run(cell["source"], is_test(cell), resume=bool(self.judged))
        self.answers[name if is_answer(cell) else ""] = ran
        cell["outputs"], cell["execution_count"] = list(ran.outputs), len(self.sources)
        where = f"The cell {name}" if name else f"The cell that starts {cell['source'][:30]!r}"
        if ran.fault:
            message = f"The code {ran.fault}."
            error = {"ename": "Stopped", "evalue": message, "traceback": [f"Stopped: {message}"]}
            cell["outputs"].append({"output_type": "error", **error})
            self.result.notes.append(f"{where} {ran.fault}.")
        if is_test(cell):
            counts = [o for o in cell["outputs"] if ran.complained or o.get("name") != "stderr"]
            self.result.verdicts[name] = counts[-1:] if ran.fault else counts
        if ran.cut:
            cut = {"output_type": "stream", "name": "stdout", "text": "[The rest was cut.]\n"}
            cell["outputs"].append(cut)
            self.result.notes.append(f"{where} had so much output that some was cut.")

    def _judge_exercise(self, test: Cell, waiting: list[Cell]) -> None:
        """Students often mend an answer in new cells below the check. The better result counts."""
        name = grade_id(test)
        below = list(takewhile(lambda cell: ours(cell).get("own"), waiting))
        second = self._copy_of_marker() if below else None
        findings = self._judge(test, self.marker)
        if second and findings and any(f.earned < f.available for f in findings):
            for _ in below:
                self._run_cell(waiting.pop(0))
            later = self._judge(test, second)
            if later and _earned(later) > _earned(findings):
                self.marker, findings = second, later
        if findings is None:
            return
        if self.judged_hook:
            self.judged_hook(test, self.marker)
        scale = points(test) / sum(finding.available for finding in findings)
        findings = [
            replace(f, earned=f.earned * scale, available=f.available * scale) for f in findings
        ]
        self.result.findings[name] = _explained(findings, self.answers.get(exercise_key(name)))

    def _copy_of_marker(self) -> Marker:
        second = copy.copy(self.marker)
        second.marked, second.charged = dict(second.marked), set(second.charged)
        return second

    def _judge(self, test: Cell, marker: Marker) -> list[Finding] | None:
        """None if the test itself failed, which leaves the mark unknown."""
        name = grade_id(test)
        marker.start_exercise()
        token = current_marker.set(marker)
        try:
            exec(_compiled(self.judged[name], name), self.names)
        except (GivenUp, CourseError):
            raise
        except Exception as error:
            self.result.problems.append(Problem(Cause.TEST_FAULT, exercise_key(name), repr(error)))
            return None
        finally:
            current_marker.reset(token)
        return marker.findings


@functools.cache
def _compiled(source: str, name: str) -> Any:
    return compile(source, name, "exec")


def _earned(findings: list[Finding]) -> float:
    return sum(finding.earned for finding in findings)


def _explained(findings: list[Finding], answer: CellRun | None) -> list[Finding]:
    """Say so when it was the answer's cell that failed, and not its statistics."""
    if answer and answer.fault:
        available = sum(finding.available for finding in findings)
        return [Finding(findings[0].subject, "wrong", 0, available, f"Your code {answer.fault}.")]
    errors = [o for o in answer.outputs if o["output_type"] == "error"] if answer else []
    if not errors or errors[0]["ename"] == "NotImplementedError":
        return findings
    cause = " Your cell " + stopped_with(errors[0]["ename"], str(errors[0]["evalue"]))
    return [
        replace(f, state="wrong", message=f.message + cause) if f.state == "blank" else f
        for f in findings
    ]
