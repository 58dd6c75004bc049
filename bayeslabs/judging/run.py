"""Running a rebuilt notebook, and judging its exercises from outside the student's process."""

from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, field
from itertools import takewhile
from pathlib import Path
from typing import Any

from bayeslabs.diagnose.findings import diagnose_misses, with_diagnoses
from bayeslabs.diagnose.stated import stated_above
from bayeslabs.expect.judge import Judge
from bayeslabs.expect.repeats import charge_once
from bayeslabs.judging.causes import error_that_stopped, given_how_it_ran, given_overwriting
from bayeslabs.judging.flow import changed_by
from bayeslabs.judging.given import GivenVariables
from bayeslabs.judging.hidden_tests import FaultyTest, HiddenTests, folder_of
from bayeslabs.judging.record import Exercise, Step, costly_follow_ons, missed_variables
from bayeslabs.judging.reliance import Reliance
from bayeslabs.judging.second_run import SecondRun, worth_repeating
from bayeslabs.judging.weights import earned, has_full_marks, weighed
from bayeslabs.model.finding import Finding
from bayeslabs.model.problem import Cause, Problem
from bayeslabs.model.suite import Suite
from bayeslabs.notebooks.cells import (
    Cell,
    Notebook,
    exercise_key,
    grade_id,
    is_added,
    is_answer,
    is_test,
    is_untouched,
    noted,
)
from bayeslabs.notebooks.python_source import is_typed_in, judged_tests
from bayeslabs.sandbox.session import CellRun, Files, GivenUp, Session
from labkit.diagnosing.asking import Told


@dataclass
class Run:
    notebook: Notebook  # with its outputs, and with the hidden tests back in place
    findings: dict[str, list[Finding]] = field(default_factory=dict)  # of the `expect` tests
    verdicts: dict[str, list[Any]] = field(default_factory=dict)  # outputs that score the others
    notes: list[str] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    hit_limit: bool = False


class Runner:
    """Runs one notebook. `files` are the lab's own, which its hidden tests may open."""

    def __init__(
        self,
        session: Session,
        suite: Suite,
        judged_hook: Callable[[Cell, Judge], None] | None = None,
        files: Files | None = None,
    ) -> None:
        self.session, self.suite, self.judged_hook = session, suite, judged_hook
        self.files = files or {}
        self.is_lab = bool(judged_tests(suite.tests))
        self.sources: list[str] = []
        self.judge = Judge(session, lambda name: is_typed_in(name, self.sources))
        self.attempts: dict[str, CellRun] = {}  # the answer cells that are not blank, by key
        self.exercises: list[Exercise] = []
        self.steps: list[Step] = []  # since the last exercise
        self.reliance = Reliance()
        self.given = GivenVariables(session, suite.solutions.values())
        self.overwritten: set[str] = set()
        self.diagnoses: dict[str, list[Told]] = {}

    def run(self, notebook: Notebook) -> Run:
        self.result = Run(notebook)
        self.session.start_notebook()
        cells = [cell for cell in notebook["cells"] if cell["cell_type"] == "code"]
        for cell in filter(is_test, cells):
            cell["source"] = self.suite.tests[grade_id(cell)]
        with folder_of(self.files if self.is_lab else {}, self.session.launcher.home) as folder:
            self._first_run(cells, folder)
            self._second_run(folder)
        self.result.findings = charge_once(self.result.findings)
        for test, diagnoses in self.diagnoses.items():
            self.result.findings[test] = with_diagnoses(self.result.findings[test], diagnoses)
        for exercise in self.exercises:
            if findings := self.result.findings.get(exercise.test):
                overwritten = exercise.relies_on & self.overwritten
                self.result.findings[exercise.test] = given_overwriting(findings, overwritten)
        return self.result

    def _first_run(self, waiting: list[Cell], folder: Path) -> None:
        try:
            self.tests = HiddenTests(self.suite, folder)
            while waiting:
                cell = waiting.pop(0)
                if grade_id(cell) in self.tests.sources:
                    self._judge_exercise(cell, waiting)
                elif is_test(cell):
                    self._run_plain_test(cell)
                elif not noted(cell).get("superseded"):
                    self.steps.append(self._take_step(cell))
        except FaultyTest as fault:
            detail = f"The lab's numbers stopped with {fault}. Mend that, and grade again."
            self.result.problems.append(Problem(Cause.NO_SCORE, detail=detail))
        except GivenUp as cause:
            self.result.hit_limit = True
            self.result.problems.append(Problem(Cause.GAVE_UP, detail=str(cause)))
        self.result.hit_limit |= self.session.faults > 0
        self.result.notes += self.session.stuck.values()

    def _second_run(self, folder: Path) -> None:
        exercises = worth_repeating(self.exercises, self.result.findings)
        if exercises and self.suite.solutions:
            with closing(self.session.for_values()) as session:
                second = SecondRun(session, self.suite, folder)
                self.result.findings = second.improve(exercises, self.result.findings)

    def _take_step(self, cell: Cell) -> Step:
        """Run a cell, and note what it relies on and what it spoils."""
        source, is_own = cell["source"], is_added(cell)
        is_given = not (is_own or is_answer(cell))
        at_risk = {} if is_given else self.given.at_risk(source)
        ran = self._run_cell(cell)
        if is_answer(cell) and not is_untouched(cell):
            self.attempts[grade_id(cell)] = ran
        if not self.is_lab:
            return Step(source, is_given, is_own, bool(ran.fault), frozenset(), frozenset())
        if is_given:
            self.given.note(source)
        relies_on, overwrote = self.reliance.follow(source), self.given.changed_since(at_risk)
        self.reliance.note_wrong(overwrote)
        self.overwritten |= overwrote
        return Step(source, is_given, is_own, bool(ran.fault), relies_on, overwrote)

    def _run_cell(self, cell: Cell) -> CellRun:
        name = grade_id(cell)
        self.sources.append(cell["source"])
        ran = self.session.run(cell["source"], is_test(cell), resume=self.is_lab)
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
        return ran

    def _run_plain_test(self, test: Cell) -> None:
        """One with `assert` runs in the student's process. Later ones may rely on its answer."""
        self._run_cell(test)
        if not self.is_lab:
            return
        name = grade_id(test)
        variables = changed_by(self.suite.solutions.get(exercise_key(name), ""))
        variables -= self.reliance.imported
        failed = any(output["output_type"] == "error" for output in self.result.verdicts[name])
        self._record(Exercise(name, self.steps, [], variables, variables if failed else set()))
        if self.judged_hook:
            self.judged_hook(test, self.judge.for_next_exercise())

    def _judge_exercise(self, test: Cell, waiting: list[Cell]) -> None:
        name, key = grade_id(test), exercise_key(grade_id(test))
        exercise = Exercise(name, self.steps)
        try:
            self.judge = self._judge_with_mending(exercise, waiting)
        except FaultyTest as fault:
            self.result.problems.append(Problem(Cause.TEST_FAULT, key, str(fault)))
            self._record(exercise)
            return
        if self.judged_hook:
            self.judged_hook(test, self.judge)
        findings, steps = weighed(self.judge.findings), exercise.steps + exercise.mending
        exercise.variables = {name for part in self.judge.parts for name in part.variables}
        exercise.missed = missed_variables(self.judge)
        exercise.only_draws = all(part.comparison.is_plot for part in self.judge.parts)
        if key in self.attempts:
            findings = given_how_it_ran(findings, self.attempts[key])
            exercise.missed = exercise.variables if self.attempts[key].fault else exercise.missed
            if not self.attempts[key].fault:
                exercise.follow_ons = costly_follow_ons(self.attempts[key].source, self.judge)
        if key in self.attempts or self._is_answered_in_own_cell(exercise):
            exercise.relies_on = frozenset[str]().union(*(step.relies_on for step in steps))
            if exercise.missed and self._can_diagnose(exercise):
                stated = stated_above(self.result.notebook["cells"], test)
                self.diagnoses[name] = diagnose_misses(
                    self.judge, findings, self.session, stated, bool(exercise.relies_on)
                )
        self.result.findings[name] = findings
        self._record(exercise)
        # `b - a` can be right while both are wrong, so only a bare name is cleared.
        self.reliance.note_right({part.subject for part in self.judge.parts} - exercise.missed)

    def _can_diagnose(self, exercise: Exercise) -> bool:
        """Not code that stopped; nor on top of a wrong function, which an edit could make up for.

        A name would also pass off a missing package or file as the student's own mistake.
        """
        answer = self.attempts.get(exercise_key(exercise.test))
        if answer and error_that_stopped(answer):
            return False
        steps = exercise.steps + exercise.mending
        calls_a_wrong_one = exercise.relies_on & self.reliance.read_when_called.keys()
        return not calls_a_wrong_one and not any(step.faulted for step in steps)

    def _judge_with_mending(self, exercise: Exercise, waiting: list[Cell]) -> Judge:
        """Students often mend an answer in new cells below the check. The better result counts."""
        first = self.tests.judge(exercise.test, self.judge)
        below = list(takewhile(is_added, waiting))
        if not below or has_full_marks(weighed(first.findings)):
            return first
        exercise.mending = [self._take_step(waiting.pop(0)) for _ in below]
        mended = self.tests.judge(exercise.test, self.judge)
        return max(first, mended, key=lambda judge: earned(weighed(judge.findings)))

    def _is_answered_in_own_cell(self, exercise: Exercise) -> bool:
        own = [step for step in exercise.steps + exercise.mending if step.is_own]
        return any(changed_by(step.source) & exercise.variables for step in own)

    def _record(self, exercise: Exercise) -> None:
        self.exercises.append(exercise)
        self.steps = []
        self.reliance.note_wrong(exercise.missed)
