"""Marking the parts of one student's lab in order, so that one mistake costs marks once."""

import inspect
from collections.abc import Callable
from dataclasses import replace
from enum import Enum, auto
from functools import partial
from typing import Any

import numpy as np

from bayeslabs.expect.parts import Part
from bayeslabs.model.finding import Finding
from labkit.checking.rules import Outcome, apply, names_in
from labkit.checking.work import Plain, Unavailable, Work, as_arguments


class Standing(Enum):
    """How far later answers may build on a name."""

    RIGHT = auto()
    EXPLAINED = auto()  # a named mistake, or what follows from one
    WRONG = auto()
    TYPED = auto()  # wrong, and typed in as a number
    PLACEHOLDER = auto()


class Marker:
    def __init__(self, work: Work, is_typed: Callable[[str], bool] = lambda _: False) -> None:
        self.work = work
        self.is_typed = is_typed
        self.marked: dict[str, tuple[Standing, Plain]] = {}  # each name as it was when marked
        self.charged: set[str] = set()  # the named mistakes that have cost marks
        self.start_exercise()

    def start_exercise(self) -> None:
        self.parts: list[Part] = []
        self.findings: list[Finding] = []
        self.hints: list[str] = []

    def mark(self, part: Part) -> Finding:
        with np.errstate(all="ignore"):
            finding, outcomes = self._judge(part)
        self._remember(part, finding, outcomes)
        self.parts.append(part)
        self.findings.append(finding)
        return finding

    def resolve(self, function: Callable[..., Any]) -> Any:
        """Call one of the test's lambdas with the student's values; None if they do not fit it."""
        try:
            with np.errstate(all="ignore"):
                return function(*(self._own(name)[1] for name in inputs(function)))
        except (Unavailable, ValueError, TypeError, LookupError, AttributeError):
            return None

    def _judge(self, part: Part) -> tuple[Finding, list[Outcome]]:
        name = names_in(part.subject)[0]

        def finding(state: Any, share: float, message: str = "", named: bool = False) -> Finding:
            return Finding(name, state, share * part.marks, part.marks, message, named)

        def earned(route: Any) -> Finding:
            names = inputs(route) if route else []
            wrong = [f"`{n}`" for n in names if self._own(n)[0] is not Standing.RIGHT]
            message = f"`{name}` follows correctly from your own {' and '.join(wrong)}."
            return finding("followed", 1, message) if wrong else finding("right", 1)

        outcomes = self._outcomes(part, part.right if part.is_own else None, explain=True)
        misses = [outcome for outcome in outcomes if outcome.state != "right"]
        if outcomes and not misses:
            return earned(part.right if part.is_own else None), outcomes
        if not misses or (misses[0].value is not None and not (part.strict and misses[0].named)):
            for route in part.follows:
                followed = self._outcomes(part, route)
                if followed and all(outcome.state == "right" for outcome in followed):
                    return earned(route), followed
        if not misses:
            return self._without_basis(part, finding), []
        miss = misses[0]
        if not miss.named or any(other.message != miss.message for other in misses):
            return finding(miss.state, 0, miss.message, miss.named), outcomes
        if miss.message in self.charged:
            again = f"`{name}` repeats a mistake that has already cost marks: {miss.message}"
            return finding("followed", 1, again), outcomes
        self.charged.add(miss.message)
        return finding("wrong", 0.5 * (miss.message in part.slips), miss.message, True), outcomes

    def _outcomes(self, part: Part, route: Any, explain: bool = False) -> list[Outcome]:
        """Compare with the right answer, or with what `route` makes of the student's values.

        Empty if those values are no basis for an answer.
        """
        right = part.right
        if route:
            right = self.resolve(route) if self._can_build_on(route, part) else None
            if right is None:
                return []
        try:
            rules = replace(part, mistakes={}, slips={}).rules(right, None)
        except (ValueError, TypeError, LookupError):
            if not route:
                raise  # the test itself is at fault
            return []
        outcomes = [apply(rule, self.work) for rule in rules]
        # Working out every mistake is most of the cost, and most answers are right.
        if explain and (part.strict or any(outcome.state != "right" for outcome in outcomes)):
            outcomes = [apply(rule, self.work) for rule in part.rules(right, self.resolve)]
        values = [outcome.value for outcome in outcomes]
        if not explain and all(map(_is_placeholder, values)):
            # A wrong start can honestly lead to 0 or 1, but not to nan or to a constant array.
            one_number = outcomes[0].state == "right" and np.isfinite(values).ravel().tolist() == [
                True
            ]
            if not one_number or self.is_typed(names_in(part.subject)[0]):
                return []
        return outcomes

    def _can_build_on(self, route: Callable[..., Any], part: Part) -> bool:
        standings = {self._own(name)[0] for name in inputs(route)}
        if Standing.PLACEHOLDER in standings or standings == {Standing.TYPED}:
            return False
        # A typed-in number shows no method, so it counts only if we know where it came from.
        explained = standings <= {Standing.RIGHT, Standing.EXPLAINED}
        return explained or not self.is_typed(names_in(part.subject)[0])

    def _without_basis(self, part: Part, finding: Callable[..., Finding]) -> Finding:
        name = names_in(part.subject)[0]
        try:
            self.work.value(name)
        except Unavailable as error:
            return finding("blank" if error.blank else "wrong", 0, str(error))
        needed = " and ".join(f"`{n}`" for n in inputs(part.right))
        return finding(
            "wrong", 0, f"`{name}` has to be worked out from a real answer for {needed}."
        )

    def _own(self, name: str) -> tuple[Standing, Any]:
        try:
            standing, value = self.marked.get(name) or (None, self.work.value(name))
        except Unavailable:
            return Standing.PLACEHOLDER, None
        if standing is None:
            empty = _is_placeholder(value) and np.size(value) > 1
            standing = Standing.PLACEHOLDER if empty else Standing.RIGHT
        if isinstance(value, dict) and value["kind"] == "function":
            return standing, partial(self._call, name)
        return standing, value.squeeze()[()] if isinstance(value, np.ndarray) else value

    def _call(self, name: str, *arguments: Any) -> Any:
        try:
            return self.work.call(name, as_arguments(arguments))
        except Unavailable:
            return np.nan

    def _remember(self, part: Part, finding: Finding, outcomes: list[Outcome]) -> None:
        names = names_in(part.subject)
        is_choice = isinstance(part.right, str)
        try:
            values = {name: self.work.value(name) for name in (names if is_choice else names[:1])}
        except Unavailable:
            self.marked |= dict.fromkeys(names[:1], (Standing.PLACEHOLDER, None))
            return
        seen = [outcome.value for outcome in outcomes]
        is_empty = all(map(_is_placeholder, values.values()))
        if finding.state == "right":
            standing = Standing.RIGHT
        elif finding.state == "followed" or (finding.named and not is_empty):
            standing = Standing.EXPLAINED
        elif part.examples:
            varies = len({repr(value) for value in seen if value is not None}) > 1
            standing = Standing.WRONG if varies else Standing.PLACEHOLDER
        elif is_empty or finding.state == "blank":
            standing = Standing.PLACEHOLDER
        elif self.is_typed(names[0]) and not is_choice:
            standing = Standing.TYPED
        elif self._comes_from_placeholder(part):
            standing = Standing.PLACEHOLDER
        else:
            standing = Standing.WRONG
        for name, value in values.items():
            # A function or a plot is marked in several parts, and one miss is enough.
            again = any(earlier.subject == part.subject for earlier in self.parts)
            if not (again and standing is Standing.RIGHT):
                self.marked[name] = standing, value

    def _comes_from_placeholder(self, part: Part) -> bool:
        routes = [*part.follows, *([part.right] if part.is_own else [])]
        return bool(routes) and not any(self._can_build_on(route, part) for route in routes)


def inputs(function: Callable[..., Any]) -> list[str]:
    return list(inspect.signature(function).parameters)


def _is_placeholder(value: Plain) -> bool:
    """Nothing, 0, 1, nan, or an array with one value throughout."""
    if isinstance(value, dict):
        return value["kind"] not in ("plot", "function")
    if not isinstance(value, np.ndarray):
        return True
    distinct = np.unique(value[np.isfinite(value)])
    return len(distinct) == 0 or (
        len(distinct) == 1 and (value.size > 1 or distinct[0] in (0, 1, -1))
    )
