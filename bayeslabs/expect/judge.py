"""What each part of an exercise earns. This file is the marking policy.

A part earns its marks in any of three ways, which `Judge._decide` tries in order:

1. It has the right value. That may depend on the student's own choices, such as their prior.
2. It meets the condition by which `check` confirms such a value.
3. It follows correctly from the student's own earlier, wrong values.

Otherwise it earns nothing, unless it shows a slip, which keeps half.

Two more rules look at the notebook as a whole. judging/second_run.py gives the marks to code that
would be right if the earlier answers were, and `repeats.py` charges a listed mistake only once.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from typing import Any

import numpy as np

from bayeslabs.expect.parts import Formula, FunctionPart, Mistake, Part, ValuePart, inputs
from bayeslabs.model.finding import Finding
from labkit.checking.conditions import for_formulas, names_in
from labkit.checking.rules import Outcome, Rule, apply, conclude
from labkit.checking.values import LABELLED, MISFITS, Plain, kind_of, show
from labkit.checking.work import Unavailable, Work


class Trust(IntEnum):
    """How far later answers may build on one of the student's variables, from worst to best."""

    PLACEHOLDER = 0  # not at all: from 0, 1 or nan, a wrong formula can give the right result
    GUESSED = 1  # a typed-in number, and wrong for no known reason
    WRONG = 2
    RIGHT = 3


@dataclass(frozen=True)
class Earlier:
    """A variable as it was when it was judged. The student may reuse its name afterwards."""

    value: Plain
    trust: Trust


@dataclass(frozen=True)
class Compared:
    """A part's rules, how each went, and what they show together."""

    rules: Sequence[Rule]
    outcomes: Sequence[Outcome]
    conclusion: Outcome

    @property
    def is_right(self) -> bool:
        return self.conclusion.state == "right"


class Judge:
    """Judges one exercise. Its hidden test hands it each part in turn."""

    def __init__(
        self,
        work: Work,
        is_typed_in: Callable[[str], bool] = lambda _: False,
        earlier: Mapping[str, Earlier] | None = None,
        mistakes_made: Sequence[str] = (),
    ) -> None:
        self.work = work
        self.is_typed_in = is_typed_in  # whether the student gave a variable a bare number
        self.earlier = dict(earlier or {})
        self.mistakes_made = list(mistakes_made)
        self.hints: list[str] = []
        self.parts: list[Part] = []
        self.compared: list[Compared] = []  # one for each part
        self.findings: list[Finding] = []  # likewise

    def for_next_exercise(self) -> "Judge":
        return Judge(self.work, self.is_typed_in, self.earlier, self.mistakes_made)

    def judge(self, part: Part) -> Finding:
        with np.errstate(all="ignore"):
            compared = self._compare_with_right_answer(part)
            finding = self._decide(part, compared)
            self._remember(part, compared, finding)
        self.parts.append(part)
        self.compared.append(compared)
        self.findings.append(finding)
        return finding

    def _decide(self, part: Part, compared: Compared) -> Finding:
        if compared.is_right:
            return self._full_marks(part, inputs(part.right) if part.is_formula(part.right) else [])
        if isinstance(part, ValuePart) and self._check_confirms(part, compared):
            return self._full_marks(part, _used_to_confirm(part))
        shows_a_mistake_too = part.comparison.strict and compared.conclusion.suspects
        if compared.conclusion.value is not None and not shows_a_mistake_too:
            for formula in part.follows:
                if self._follows(part, formula):
                    return self._full_marks(part, inputs(formula))
        return _marks_lost(part, compared)

    def _full_marks(self, part: Part, built_on: list[str]) -> Finding:
        wrong = [f"`{name}`" for name in built_on if self._trust(name) < Trust.RIGHT]
        if not wrong:
            return Finding(part.variables[0], "right", part.marks, part.marks)
        message = f"`{part.name}` follows correctly from your own {' and '.join(wrong)}."
        return Finding(part.variables[0], "followed", part.marks, part.marks, message)

    # The three ways to earn the marks

    def _compare_with_right_answer(self, part: Part) -> Compared:
        right = self.answer_for_student(part, part.right)
        if part.is_formula(part.right) and not self._rules_if_possible(part, right):
            return self._nothing_to_compare_with(part)
        compared = self._compare(part.rules(right))
        if compared.is_right and not part.comparison.strict:
            return compared
        return self._compare(part.explaining_rules(right, self.mistakes_for_student(part)))

    def _check_confirms(self, part: ValuePart, compared: Compared) -> bool:
        """Whatever `check` has ticked, grading accepts."""
        if not (part.confirm and compared.rules) or self._any_placeholder(_used_to_confirm(part)):
            return False
        return apply(part.confirming(compared.rules[0]), self.work).state == "right"

    def _follows(self, part: Part, formula: Formula) -> bool:
        # Two typed-in numbers, such as p0 = 0.5 and p1 = 0.5, can agree with no working at all.
        rests_on_a_guess = Trust.GUESSED in map(self._trust, inputs(formula))
        name = part.variables[0]
        if self.is_typed_in(name) and (rests_on_a_guess or self._repeats(name, inputs(formula))):
            return False
        rules = self._rules_if_possible(part, self.work_out(formula))
        if not rules:
            return False
        compared = self._compare(rules)
        return compared.is_right and not _say_nothing([o.value for o in compared.outcomes])

    def _repeats(self, name: str, others: list[str]) -> bool:
        """Whether the same number was typed in for one of the others."""
        typed = (self.earlier[n].value for n in others if n in self.earlier and self.is_typed_in(n))
        return any(np.array_equal(value, self.work.value(name)) for value in typed)

    def _compare(self, rules: Sequence[Rule]) -> Compared:
        outcomes = [apply(rule, self.work) for rule in rules]
        return Compared(rules, outcomes, conclude(rules, outcomes, self.mistakes_made))

    def _nothing_to_compare_with(self, part: Part) -> Compared:
        needed = " and ".join(f"`{name}`" for name in inputs(part.right))
        try:
            value = self.work.value(part.variables[0])
        except Unavailable as cause:
            return Compared([], [], Outcome("blank" if cause.blank else "wrong", str(cause)))
        message = f"`{part.name}` has to be worked out from a real answer for {needed}."
        return Compared([], [], Outcome("wrong", message, value=value))

    # Answers that depend on the student's own values

    def answer_for_student(self, part: Part, answer: Any) -> Any:
        return self.work_out(answer) if part.is_formula(answer) else answer

    def mistakes_for_student(self, part: Part) -> list[Mistake]:
        """The part's mistakes, without any that the student's values do not allow."""
        mistakes = []
        for mistake in part.mistakes:
            answer = self.answer_for_student(part, mistake.answer)
            if not part.is_formula(mistake.answer) or self._rules_if_possible(part, answer):
                mistakes.append(replace(mistake, answer=answer))
        return mistakes

    def work_out(self, formula: Formula) -> Any:
        """The formula's value for this student, or None if their values are no basis for it."""
        if self._any_placeholder(inputs(formula)):
            return None
        try:
            with np.errstate(all="ignore"):
                return formula(*map(self._own_value, inputs(formula)))
        except (Unavailable, *MISFITS):
            return None

    def _rules_if_possible(self, part: Part, answer: Any) -> list[Rule]:
        try:
            return [] if answer is None else part.rules(answer)
        except MISFITS:
            return []

    def _own_value(self, name: str) -> Any:
        value = self.earlier[name].value if name in self.earlier else self.work.value(name)
        usable = for_formulas(name, value, self.work)
        return _giving_nan_on_error(usable) if kind_of(value) == "function" else usable

    # What later parts may build on

    def _any_placeholder(self, names: list[str]) -> bool:
        return any(self._trust(name) is Trust.PLACEHOLDER for name in names)

    def _trust(self, name: str) -> Trust:
        if name in self.earlier:
            return self.earlier[name].trust
        try:  # a variable that no test has judged, such as the data
            return Trust.PLACEHOLDER if _say_nothing([self.work.value(name)]) else Trust.RIGHT
        except Unavailable:
            return Trust.PLACEHOLDER

    def _remember(self, part: Part, compared: Compared, finding: Finding) -> None:
        self.mistakes_made += compared.conclusion.suspects if finding.named else ()
        try:
            values = {name: self.work.value(name) for name in part.variables}
        except Unavailable:
            self.earlier |= dict.fromkeys(part.variables, Earlier(None, Trust.PLACEHOLDER))
            return
        if finding.state == "right":
            trust = Trust.RIGHT
        elif finding.state == "followed":
            trust = Trust.WRONG
        elif finding.state == "blank" or _is_placeholder(part, compared, list(values.values())):
            trust = Trust.PLACEHOLDER
        elif self.is_typed_in(part.variables[0]) and not finding.named:
            trust = Trust.GUESSED
        else:
            trust = Trust.WRONG
        # A function or a plot may be judged in several parts, and stands as the worst of them.
        judged_here = {name for done in self.parts for name in done.variables}
        for name, value in values.items():
            worst = min(trust, self._trust(name)) if name in judged_here else trust
            self.earlier[name] = Earlier(value, worst)


def _marks_lost(part: Part, compared: Compared) -> Finding:
    miss = compared.conclusion
    kept = min((m.kept for m in part.mistakes if m.message in miss.suspects), default=0)
    is_unseen = isinstance(part, FunctionPart) and all(
        outcome.state == "right" for outcome in compared.outcomes[: len(part.examples)]
    )
    is_short = isinstance(miss.value, np.ndarray | str) and np.size(miss.value) <= 10
    return Finding(
        part.variables[0],
        miss.state,
        earned=kept * part.marks,
        available=part.marks,
        message=miss.message,
        named=bool(miss.mistake),
        mistake=miss.mistake,
        value=show(miss.value, 4) if is_short and not (miss.mistake or is_unseen) else "",
        error=miss.error,
        unseen=is_unseen,
        listed=bool(miss.suspects),
        entry=part.entry,
    )


def _used_to_confirm(part: ValuePart) -> list[str]:
    return [name for name in names_in(part.confirm) if name not in part.variables]


def _giving_nan_on_error(function: Callable[..., Any]) -> Callable[..., Any]:
    """A function may fail at one end of a grid, and still be followed along the rest."""

    def call(*arguments: Any) -> Any:
        try:
            return function(*arguments)
        except Unavailable:
            return np.nan

    return call


def _is_placeholder(part: Part, compared: Compared, values: list[Plain]) -> bool:
    """A function that always gives the same, or variables that are all 0, 1, nan or the like."""
    if isinstance(part, FunctionPart):
        return _say_nothing([outcome.value for outcome in compared.outcomes])
    return all(_say_nothing([value]) or _is_trivial_number(value) for value in values)


def _is_trivial_number(value: Plain) -> bool:
    return isinstance(value, np.ndarray) and value.size == 1 and value.item() in (0, 1, -1)


def _say_nothing(values: list[Plain]) -> bool:
    """Whether these hold no finite number, or many numbers that are all the same."""
    if any(
        isinstance(v, str | list) or kind_of(v) in ("plot", "function", *LABELLED) for v in values
    ):
        return False
    numbers = np.concatenate([[], *(v.ravel() for v in values if isinstance(v, np.ndarray))])
    finite = numbers[np.isfinite(numbers)]
    return finite.size == 0 or (numbers.size > 1 and finite.min() == finite.max())
