"""The words of a hidden test: `expect(name).close_to(...)` and its relatives."""

import sys
from collections.abc import Callable, Sequence
from contextvars import ContextVar
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from bayeslabs.expect.marker import Marker
from bayeslabs.expect.parts import Part, alternatives
from labkit.checking import patterns
from labkit.checking.rules import Form, names_in
from labkit.checking.work import Namespace

RNG = {"seed": 20080801}  # as an argument, stands for a NumPy Generator

# Set while grading or building. Otherwise the test is running in the source notebook itself.
current_marker: ContextVar[Marker | None] = ContextVar("current_marker", default=None)

Mistakes = dict[str, Any] | None
Follows = Callable[..., Any] | list[Callable[..., Any]] | None
Cases = Sequence[Sequence[Any]]


def expect(subject: str, marks: float = 1) -> "Expectation":
    """Start a test of one of the student's names. `marks` is its share of the cell's points."""
    return Expectation(subject, marks, sys._getframe(1).f_globals)


def hints(*texts: str) -> None:
    """What `check(key, hint=1)`, `hint=2` and so on will say."""
    if marker := current_marker.get():
        marker.hints += texts


@dataclass(frozen=True)
class Expectation:
    subject: str
    marks: float
    notebook: dict[str, Any]

    def close_to(
        self,
        right: Any,
        *,
        digits: int = 4,
        mistakes: Mistakes = None,
        follows: Follows = None,
        before: Any = None,
        confirm: str = "",
        otherwise: str = "",
    ) -> None:
        """A number or array, to `digits` significant figures."""
        name = names_in(self.subject)[0]
        otherwise = otherwise or f"`{name}` does not have the right value."
        if not callable(right) and name == self.subject:
            rounded = (
                f"`{name}` is close, but not close enough. Did you round it, or an earlier step?"
            )
            mistakes = {**(mistakes or {}), rounded: _numbers(right, digits - 1)}
        pattern = partial(_numbers, digits=digits)
        self._mark(
            right, pattern, _size, otherwise, mistakes, follows, before=before, confirm=confirm
        )

    def satisfy(self, condition: str, otherwise: str, *, mistakes: Mistakes = None) -> None:
        """Freely chosen numbers. The conditions are expressions, which students can read."""
        form = Form("numbers", len(names_in(self.subject)))
        self._mark(condition, patterns.Condition, lambda _: form, otherwise, mistakes)

    def is_choice(self, letter: str, *, options: int, mistakes: dict[str, str]) -> None:
        """One of the first `options` letters."""
        named = {message: [wrong] for message, wrong in mistakes.items()}
        form = Form("choice", options)
        self._mark([letter], patterns.Choice, lambda _: form, "That is not the one.", named)

    def behaves_like(
        self,
        function: Callable[..., Any],
        *,
        examples: Cases,
        unseen: Cases,
        returned: int | None = None,
        of: int = 1,
        digits: int = 4,
        mistakes: Mistakes = None,
        slips: Mistakes = None,
        follows: Follows = None,
    ) -> None:
        """A function, or value number `returned` of the `of` that it returns."""
        calls = {"examples": examples, "unseen": unseen, "returned": returned, "of": of}
        pattern = partial(_numbers, digits=digits)
        self._mark(function, pattern, _size, "", mistakes, follows, slips=slips or {}, **calls)

    def drawn_from(
        self,
        distribution: Any,
        otherwise: str,
        *,
        at_least: int = 10_000,
        mistakes: Mistakes = None,
        **options: Any,
    ) -> None:
        """A sample from a frozen SciPy distribution.

        It takes `confirm` as `close_to` does, or a function's cases as `behaves_like` does.
        """
        form = Form("sample", at_least)
        self._mark(distribution, _draws, lambda _: form, otherwise, mistakes, **options)

    def flips_each_theta(self, otherwise: str, *, unpaired: str, **calls: Any) -> None:
        """A function that returns (theta, y), with each y a Bernoulli draw for its own theta."""
        right, mistakes = patterns.CoinFlips(paired=True), {unpaired: patterns.CoinFlips(False)}
        self._mark(right, _draws, lambda _: Form("parts", 2), otherwise, mistakes, **calls)

    def shows_curve(
        self,
        points: Any,
        otherwise: str,
        *,
        mistakes: Mistakes = None,
        follows: Follows = None,
        strict: bool = False,
    ) -> None:
        """An Axes with a curve through the points (x, y); if `strict`, with no mistaken one too."""
        self._mark(points, _curve, _plot, otherwise, mistakes, follows, strict=strict)

    def shows_line(
        self, otherwise: str, *, x: Any = None, y: Any = None, follows: Follows = None
    ) -> None:
        """An Axes with a vertical line at x, or a horizontal one at y."""

        def line(at: float) -> patterns.Line:
            return patterns.Line(3, _numbers(at, 3).seals, axis=int(x is None))

        self._mark(y if x is None else x, line, _plot, otherwise, None, follows)

    def shows_histogram(self, data: Any, otherwise: str) -> None:
        self._mark(np.asarray(data).tolist(), patterns.Histogram, _plot, otherwise)

    def is_labelled(self) -> None:
        otherwise = f"`{self.subject}` still needs {{got}}."
        self._mark([], lambda _: patterns.Labels(), _plot, otherwise)

    def _mark(
        self,
        right: Any,
        pattern: Callable[[Any], patterns.Pattern],
        form: Callable[[Any], Form],
        otherwise: str,
        mistakes: Mistakes = None,
        follows: Follows = None,
        **rest: Any,
    ) -> None:
        routes = [follows] if callable(follows) else follows or []
        part = Part(
            self.subject, self.marks, right, pattern, form, otherwise, mistakes or {},
            follows=routes, **rest,
        )  # fmt: skip
        if marker := current_marker.get():
            marker.mark(part)
        elif (finding := Marker(Namespace(self.notebook)).mark(part)).state != "right":
            raise AssertionError(finding.message)


def _numbers(answer: Any, digits: int) -> patterns.Numbers:
    return patterns.Numbers(
        digits, [patterns.Numbers.seal(a, digits) for a in alternatives(answer)]
    )


def _size(answer: Any) -> Form:
    return Form("numbers", np.size(alternatives(answer)[0]))


def _plot(_answer: Any) -> Form:
    return Form("plot")


def _curve(points: Any) -> patterns.Curve:
    x, y = np.asarray(points, dtype=float)
    probes = (len(x) * np.array([0.25, 0.4, 0.75])).astype(int)
    return patterns.Curve(2, _numbers(y[probes], 2).seals, at=_rounded(x[probes]))


def _draws(distribution: Any) -> patterns.Draws:
    points = _rounded(np.unique(distribution.ppf(np.linspace(0.02, 0.98, 25))))
    moments = _rounded(distribution.stats("vk"))
    return patterns.Draws(points, _rounded(distribution.cdf(points)), *moments)


def _rounded(numbers: Any) -> list[float]:
    """The last digits differ between machines, and a release must not."""
    return [float(f"{number:.7g}") for number in numbers]
