"""A part is one `expect` line. It becomes rules once the student's own values are known."""

import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from bayeslabs.expect.comparisons import Comparison, alternatives
from labkit.checking.arguments import as_arguments, is_stand_in, revive, show_argument
from labkit.checking.conditions import names_in
from labkit.checking.patterns import Condition, Pattern
from labkit.checking.rules import Rule, name_of
from labkit.checking.values import plain, show

Formula = Callable[..., Any]  # a lambda whose parameters name the student's own variables
Case = Sequence[Any]  # the arguments for one call


def inputs(formula: Formula) -> list[str]:
    return list(inspect.signature(formula).parameters)


@dataclass(frozen=True)
class Mistake:
    message: str
    answer: Any  # given as the right answer is, or as a pattern
    kept: float = 0  # the share of the part's marks that it still earns


@dataclass(frozen=True)
class Part:
    subject: str  # a name of the student's, or an expression in such names
    marks: float
    comparison: Comparison
    right: Any
    otherwise: str
    mistakes: Sequence[Mistake]
    follows: Sequence[Formula]

    @property
    def name(self) -> str:
        """As messages give it."""
        return name_of(self.subject)

    @property
    def variables(self) -> list[str]:
        """Those that the student defines here: both of `a, b`, but only the first of `b - a`."""
        names = names_in(self.subject)
        return names if "," in self.subject else names[:1]

    @property
    def entry(self) -> str:
        """Which of a variable's several values this is about, if just one."""
        return self.subject if self.subject.endswith("]") else ""

    def is_formula(self, answer: Any) -> bool:
        """Whether a right or mistaken answer is worked out from the student's own variables."""
        raise NotImplementedError

    def expected(self, answer: Any) -> list[Any]:
        """What a student with that answer would show us: one value for each rule."""
        raise NotImplementedError

    def rules(self, right: Any) -> list[Rule]:
        """Enough to tell right from wrong. Most answers are right, and cost no more than this."""
        raise NotImplementedError

    def explaining_rules(self, right: Any, mistakes: Sequence[Mistake]) -> list[Rule]:
        """The same rules, with what is needed to say why an answer is wrong."""
        wrong = {mistake.message: self.expected(mistake.answer) for mistake in mistakes}
        rules = []
        for case, (rule, value) in enumerate(
            zip(self.rules(right), self.expected(right), strict=True)
        ):
            patterns = {message: self._pattern(values[case]) for message, values in wrong.items()}
            rules.append(replace(rule, mistakes=patterns, exact=self.comparison.exact(value)))
        return rules

    def _rule(self, value: Any) -> Rule:
        form, strict = self.comparison.form(value), self.comparison.strict
        return Rule(self.subject, form, self._pattern(value), self.otherwise, strict=strict)

    def _pattern(self, value: Any) -> Pattern:
        return value if isinstance(value, Pattern) else self.comparison.pattern(value)


@dataclass(frozen=True)
class ValuePart(Part):
    """A test of a number, an array, a table, a sample or a plot."""

    before: Any = None  # what an earlier exercise left under this name
    confirm: str = ""  # a condition that shows the answer to be right

    def is_formula(self, answer: Any) -> bool:
        return callable(answer)

    def expected(self, answer: Any) -> list[Any]:
        return [answer]

    def rules(self, right: Any) -> list[Rule]:
        before = None if self.before is None else self._pattern(self.before)
        return [replace(self._rule(right), before=before)]

    def confirming(self, rule: Rule) -> Rule:
        return replace(rule, right=Condition(self.confirm), exact=None)


@dataclass(frozen=True)
class FunctionPart(Part):
    """A test of what a function returns. Its right and mistaken answers are functions too."""

    examples: Sequence[Case]  # `check` tries these
    unseen: Sequence[Case]
    returned: tuple[int, int] | None  # which of how many values

    @property
    def entry(self) -> str:
        return str(self.returned[0]) if self.returned else ""

    def is_formula(self, answer: Any) -> bool:
        return False

    def expected(self, answer: Any) -> list[Any]:
        return [self._result(answer, case) for case in [*self.examples, *self.unseen]]

    def rules(self, right: Any) -> list[Rule]:
        cases = [*self.examples, *self.unseen]
        rules = []
        for number, (case, value) in enumerate(zip(cases, self.expected(right), strict=True)):
            rule = replace(self._rule(value), arguments=as_arguments(case), returned=self.returned)
            otherwise = self.otherwise or self._wrong_result(rule, value, number)
            rules.append(replace(rule, otherwise=otherwise))
        return rules

    def _result(self, function: Any, case: Case) -> Any:
        if isinstance(function, Pattern):
            return function
        with np.errstate(all="ignore"):
            result = function(*map(_for_reference, case))
        has_several = self.returned and self.returned[1] > 1 and type(result) is tuple
        return result[self.returned[0]] if has_several and self.returned else result

    def _wrong_result(self, rule: Rule, value: Any, case_number: int) -> str:
        if case_number >= len(self.examples):
            return f"`{self.subject}` passes the examples in `check`, but not other inputs."
        call = f"{self.subject}({', '.join(map(show_argument, rule.arguments or []))})"
        call += f"[{self.returned[0]}]" if self.returned else ""
        wanted = show(plain(alternatives(value)[0]))
        if wanted.startswith("an object"):  # too long to show
            return f"`{call}` does not give the right result."
        return f"`{call}` should give {wanted}, but yours gives {{got}}."


def _for_reference(argument: Any) -> Any:
    if is_stand_in(argument):
        return revive(argument)
    return np.array(argument) if isinstance(argument, list) else argument
