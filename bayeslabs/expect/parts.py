"""A part is one `expect` line. It becomes rules once the student's own values are known."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from labkit.checking.patterns import Condition, Pattern
from labkit.checking.rules import Form, Rule, show
from labkit.checking.work import as_arguments

# Gives a lambda the student's values of the names that it takes.
Resolve = Callable[[Callable[..., Any]], Any]


class Alternatives(tuple[Any, ...]):
    pass


def either(*values: Any) -> Alternatives:
    """Any one of several values, for a right answer or a mistake."""
    return Alternatives(values)


def alternatives(value: Any) -> Alternatives:
    return value if isinstance(value, Alternatives) else either(value)


@dataclass(frozen=True)
class Part:
    subject: str
    marks: float
    right: Any  # a value; a lambda of the student's names; or with `examples`, a function
    pattern: Callable[[Any], Pattern]  # makes a pattern of a right or mistaken answer
    form: Callable[[Any], Form]
    otherwise: str
    mistakes: dict[str, Any] = field(default_factory=dict)
    slips: dict[str, Any] = field(default_factory=dict)  # mistakes that keep half of the marks
    follows: Sequence[Callable[..., Any]] = ()
    before: Any = None
    confirm: str = ""
    strict: bool = False
    examples: Sequence[Sequence[Any]] = ()
    unseen: Sequence[Sequence[Any]] = ()
    returned: int | None = None  # which of the function's values
    of: int = 1

    @property
    def is_own(self) -> bool:
        """The right answer depends on what the student chose earlier."""
        return callable(self.right) and not self.examples

    def rules(self, right: Any, resolve: Resolve | None) -> list[Rule]:
        """`right` is resolved already. Without `resolve`, mistakes that need it are left out."""
        if self.examples:
            return [self._call_rule(right, case) for case in [*self.examples, *self.unseen]]
        mistakes = {
            message: resolve(wrong) if resolve and callable(wrong) else wrong
            for message, wrong in self.mistakes.items()
            if resolve or not callable(wrong)
        }
        untouched = None if self.before is None else self.pattern(self.before)
        return [replace(self._rule(right, mistakes), untouched=untouched, strict=self.strict)]

    def public_rules(self, right: Any) -> list[Rule]:
        """The rules for `check`: no unseen case, and nothing that gives the answer away."""
        rules = self.rules(right, None)[: len(self.examples) or None]
        if self.confirm:
            return [replace(rules[0], right=Condition(self.confirm), whole=False)]
        if self.is_own or rules[0].form.kind == "choice":
            stated = {m: p for m, p in rules[0].mistakes.items() if type(self.mistakes[m]) is str}
            return [replace(rules[0], right=None, mistakes=stated, whole=False)]
        return rules

    def _rule(self, right: Any, mistakes: dict[str, Any]) -> Rule:
        patterns = {m: self._pattern(wrong) for m, wrong in mistakes.items() if wrong is not None}
        return Rule(self.subject, self.form(right), self._pattern(right), self.otherwise, patterns)

    def _pattern(self, answer: Any) -> Pattern:
        if isinstance(answer, Pattern):
            return answer
        return Condition(answer) if isinstance(answer, str) else self.pattern(answer)

    def _call_rule(self, right: Any, case: Sequence[Any]) -> Rule:
        def result(function: Any) -> Any:
            if isinstance(function, Pattern):
                return function
            with np.errstate(all="ignore"):
                value = function(*(np.array(a) if isinstance(a, list) else a for a in case))
            return value[self.returned or 0] if type(value) is tuple and self.of > 1 else value

        expected = result(right)
        rule = self._rule(expected, {m: result(f) for m, f in (self.slips | self.mistakes).items()})
        arguments = as_arguments(case)
        if not self.otherwise:
            call = f"`{self.subject}({', '.join(show(np.asarray(a)) for a in case)})"
            call += "`" if self.returned is None else f"[{self.returned}]`"
            shown = f"{call} should give {show(np.asarray(expected))}, but yours gives {{got}}."
            hidden = f"`{self.subject}` passes the examples in `check`, but not other inputs."
            rule = replace(
                rule, otherwise=shown if any(case is e for e in self.examples) else hidden
            )
        part = None if self.returned is None else (self.returned, self.of)
        return replace(rule, arguments=arguments, part=part)
