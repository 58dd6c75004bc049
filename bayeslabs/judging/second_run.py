"""Would this code be right if the earlier answers were?

The notebook runs again, and after each exercise that is missed the lab's solution stands in for the
variables that are wrong. Each part of a later exercise then earns the better of its two results.
So does a later step in the same cell, which is run again with the variable above it put right.

Solutions are in the student's process during this run. So all that leaves it is whether each part
is right, or else which of the lab's listed mistakes it shows: no value, output or error.
"""

import contextlib
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

from bayeslabs.expect.judge import Judge
from bayeslabs.expect.repeats import charge_once
from bayeslabs.judging.flow import assigned_by, read_by
from bayeslabs.judging.hidden_tests import FaultyTest, HiddenTests
from bayeslabs.judging.record import Exercise, Step, missed_variables
from bayeslabs.judging.stand_in import RESTORE, SAVE, stand_in
from bayeslabs.judging.weights import earned, has_full_marks, weighed
from bayeslabs.model.finding import Finding
from bayeslabs.model.suite import Suite
from bayeslabs.notebooks.cells import exercise_key
from bayeslabs.notebooks.python_source import is_typed_in
from bayeslabs.sandbox.session import GivenUp, Session

Parts = list[Finding]
Findings = dict[str, Parts]  # by the test's grade_id


def worth_repeating(exercises: list[Exercise], findings: Findings) -> list[Exercise]:
    """The exercises up to the last that could gain; none, if no mark could change."""

    def could_gain(exercise: Exercise, findings: Findings) -> bool:
        own = findings.get(exercise.test, [])
        lost = {finding.subject for finding in own if finding.earned < finding.available}
        follows_on = any(lost & follow_on.affected for follow_on in exercise.follow_ons)
        return bool(lost) and (bool(exercise.relies_on) or follows_on)

    charged = charge_once(findings)
    if not any(could_gain(exercise, charged) for exercise in exercises):
        return []
    # A repeat that is free now is charged if the second run clears the mistake's first showing.
    last = max(n for n, exercise in enumerate(exercises) if could_gain(exercise, findings))
    return exercises[: last + 1]


class SecondRun:
    def __init__(self, session: Session, suite: Suite, folder: Path) -> None:
        self.session, self.solutions = session, suite.solutions
        self.tests = HiddenTests(suite, folder)
        self.sources: list[str] = []
        self.judge = Judge(session, lambda name: is_typed_in(name, self.sources))
        self.given: list[tuple[str, Collection[str]]] = []  # the cells so far, for `stand_in`
        self.solved: list[tuple[str, Collection[str]]] = []
        self.overwritten: set[str] = set()

    def improve(self, exercises: list[Exercise], findings: Findings) -> Findings:
        """The findings, each part's replaced by the second run's where that is better."""
        improved = dict(findings)
        with contextlib.suppress(GivenUp, FaultyTest):  # the first run's results stand for the rest
            for number, exercise in enumerate(exercises, 1):
                first, later = findings.get(exercise.test), exercises[number:]
                if _is_needless(exercise, first or [], later):
                    self._run([s for s in exercise.steps + exercise.mending if not s.is_answer])
                    continue
                has_faulted = self._run(exercise.steps)
                if (exercise.relies_on or exercise.follow_ons) and first and not has_faulted:
                    improved[exercise.test], missed = self._judge_again(exercise, first)
                else:
                    self._run(exercise.mending)
                    missed = exercise.missed
                if later:
                    self._put_right(exercise, missed)
        return improved

    def _run(self, steps: list[Step]) -> bool:
        """Whether an answer among them crashed Python or ran into a limit."""
        has_faulted = False
        for step in steps:
            if step.faulted and not step.relies_on:  # it would only use up its time again
                has_faulted |= step.is_answer
                continue
            self.sources.append(step.source)
            has_faulted |= bool(self.session.run(step.source, resume=True).fault) and step.is_answer
            if step.is_given:
                self.given.append((step.source, ()))
            if step.overwrote:
                self.overwritten |= step.overwrote
                self.session.run(stand_in(set(step.overwrote), self.given), test=True)
        return has_faulted

    def _judge_again(self, exercise: Exercise, first: Parts) -> tuple[Parts, set[str]]:
        """The better findings, and the variables that are still the student's own mistakes."""
        previous, best = self.judge, first
        self._judge(exercise)
        missed = missed_variables(self.judge)
        if exercise.relies_on:
            best = _better(
                best, self.judge, self._condition(exercise.relies_on), exercise.variables
            )
        if exercise.follow_ons:
            self.session.run(SAVE, test=True)
            best = self._follow_on(exercise, missed, previous, best)
            self.session.run(RESTORE, test=True)
        return best, missed

    def _follow_on(
        self, exercise: Exercise, missed: set[str], previous: Judge, best: Parts
    ) -> Parts:
        """Put each wrong variable right in turn, and run the student's code below it again."""
        for follow_on in (each for each in exercise.follow_ons if each.wrong in missed):
            self._stand_in(exercise, {follow_on.wrong}, exercise.variables - missed)
            if self.session.run(follow_on.rest, resume=True).fault:
                break
            judge = self.tests.judge(exercise.test, previous)
            condition = self._condition(exercise.relies_on | {follow_on.wrong})
            best = _better(best, judge, condition, follow_on.affected)
        return best

    def _judge(self, exercise: Exercise) -> None:
        previous = self.judge
        self.judge = self.tests.judge(exercise.test, previous)
        self._run(exercise.mending)
        if exercise.mending:
            mended = self.tests.judge(exercise.test, previous)
            self.judge = max(self.judge, mended, key=lambda judge: earned(weighed(judge.findings)))

    def _put_right(self, exercise: Exercise, missed: set[str]) -> None:
        if missed:
            self._stand_in(exercise, missed, exercise.variables - missed)
        self.solved.append((self._solution(exercise), exercise.variables))
        for name in missed:
            self.judge.earlier.pop(name, None)

    def _stand_in(self, exercise: Exercise, wanted: set[str], students_own: set[str]) -> None:
        cells = [*self.solved, (self._solution(exercise), students_own)]
        self.session.run(stand_in(wanted, cells), test=True)

    def _solution(self, exercise: Exercise) -> str:
        return self.solutions.get(exercise_key(exercise.test), "")

    def _condition(self, put_right: frozenset[str]) -> str:
        wrong = sorted(put_right - self.overwritten)
        conditions = [f"{_listed(wrong)} were right"] if wrong else []
        if overwritten := sorted(put_right & self.overwritten):
            conditions.append(f"{_listed(overwritten)} had not been overwritten")
        return ", and ".join(conditions)


def _better(first: Parts, again: Judge, condition: str, may_gain: Collection[str]) -> Parts:
    """Everything here is made of the lab's words and the first run's findings."""
    better = []
    for before, second in zip(first, weighed(again.findings), strict=True):
        if before.state in ("right", "followed") or before.subject not in may_gain:
            better.append(before)
        elif second.state in ("right", "followed"):
            would = "be right" if second.state == "right" else "follow from your own values"
            message = f"`{before.subject}` would {would} if {condition}."
            marks = before.available
            better.append(Finding(before.subject, "followed", marks, marks, message))
        elif second.listed and second.earned >= before.earned:
            better.append(replace(second, value="", error=""))
        else:
            better.append(before)
    return better


def _is_needless(exercise: Exercise, first: list[Finding], later: list[Exercise]) -> bool:
    """A plot that cannot gain, and whose cell gives later cells nothing, need not be drawn."""
    has_an_excuse = exercise.relies_on or exercise.follow_ons
    if not exercise.only_draws or (has_an_excuse and not has_full_marks(first)):
        return False
    answers = [step for step in exercise.steps if step.is_answer]
    others = [step for step in exercise.steps if step.is_own] + exercise.mending
    others += [step for each in later for step in each.steps + each.mending]
    set_here = exercise.variables.union(*(assigned_by(step.source) for step in answers))
    return not any(set_here & read_by(step.source) for step in others)


def _listed(names: list[str]) -> str:
    return " and ".join(f"`{name}`" for name in names)
