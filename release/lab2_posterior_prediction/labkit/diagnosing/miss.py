"""A part that was missed, the student's code behind it, and what can be said about it."""

import ast
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from ..checking.patterns import Condition
from ..checking.rules import Rule, fits, observe
from ..checking.work import Namespace, Unavailable
from . import program
from .rehearsal import Rehearsal


@dataclass(frozen=True)
class Diagnosis:
    name: str
    message: str
    mistake: str  # in words that do not depend on how the student wrote it
    original: Sequence[str] = ()  # their statements
    mended: Sequence[str] = ()  # and the same without the slip


@dataclass(frozen=True)
class Miss:
    name: str
    goal: list[Rule]  # its rules first, then those that an edit must meet as well
    cell: list[ast.stmt]
    statements: list[ast.stmt]
    judged: list[str]  # every name that the exercise's test looks at
    rehearsal: Rehearsal

    @property
    def rule(self) -> Rule:
        return self.goal[0]

    @property
    def value(self) -> Any:
        return self.rehearsal.names.get(self.name)

    @cached_property
    def texts(self) -> list[str]:
        return program.as_text(self.statements)

    @cached_property
    def is_random(self) -> bool:
        return any(program.draws_at_random(statement) for statement in self.statements)

    def is_absent(self) -> bool:
        """Whether the answer cell gave it no value, or drew nothing on it."""
        if self.rule.before and meets(replace(self.rule, right=self.rule.before), self.names):
            return True
        return self.value is None or (isinstance(self.value, Axes) and not self.value.has_data())

    @property
    def names(self) -> dict[str, Any]:
        return self.rehearsal.names

    def is_mended_by(self, texts: Sequence[str]) -> bool:
        names = self.rehearsal.run(texts)
        return all(meets(rule, names) for rule in self._strictest_goal)

    @cached_property
    def is_mended_by_running_again(self) -> bool:
        return self.is_mended_by(self.texts)

    @cached_property
    def _strictest_goal(self) -> list[Rule]:
        if self.is_random and isinstance(self.rule.right, Condition):  # no simulation is exact
            return self.goal
        return [replace(rule, right=rule.exact or rule.right) for rule in self.goal]


def meets(rule: Rule, names: dict[str, Any]) -> bool:
    work = Namespace(names)
    try:
        value = observe(rule, work)
    except Unavailable:
        return False
    return not rule.form.problem(value) and (rule.right is None or fits(rule.right, value, work))


def is_variable(name: str, value: Any) -> bool:
    is_list = isinstance(value, list | tuple) and value and isinstance(value[0], int | float)
    is_value = is_list or isinstance(value, int | float | np.number | np.ndarray | Axes)
    return bool(is_value) and not name.startswith("_")
