"""The words of a hidden test: `expect(name).close_to(...)` and its relatives."""

import contextlib
import sys
from collections.abc import Callable, Iterator, Sequence
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

import numpy as np

from bayeslabs.expect import comparisons
from bayeslabs.expect.comparisons import Comparison, ready_made
from bayeslabs.expect.judge import Judge
from bayeslabs.expect.parts import Case, Formula, FunctionPart, Mistake, Part, ValuePart
from labkit.checking.arguments import as_arguments
from labkit.checking.conditions import names_in
from labkit.checking.forms import Form
from labkit.checking.patterns import Choice, Condition
from labkit.checking.plots import Histogram, Labels
from labkit.checking.rules import name_of
from labkit.checking.samples import FAMILIES, FEWEST_EFFECTIVE, DrawsGivenTheta
from labkit.checking.work import Namespace

RNG = {"seed": 20080801}  # as an argument, stands for a NumPy Generator
SLIP = 0.5  # the share of a function's marks that a slip keeps

Mistakes = dict[str, Any] | None
Follows = Formula | list[Formula] | None
Cases = Sequence[Case]

# Takes each part while grading or building. Unset when the source notebook itself is run.
_judge: ContextVar[Judge | None] = ContextVar("judge", default=None)


@contextlib.contextmanager
def judging(judge: Judge) -> Iterator[None]:
    token = _judge.set(judge)
    try:
        yield
    finally:
        _judge.reset(token)


class Unconcerned(Judge):
    """For running a test only for the names that it defines."""

    def __init__(self) -> None:
        super().__init__(Namespace({}))

    def judge(self, part: Part) -> Any:
        return None


def expect(subject: str, marks: float = 1) -> "Expectation":
    """Start a test of one of the student's names. `marks` is its share of the cell's points."""
    if not marks >= 0:
        raise ValueError(f"`marks` for {subject} must be 0 or more")
    return Expectation(subject, marks, sys._getframe(1).f_globals)


def hints(*texts: str) -> None:
    """What `check(key, hint=1)`, `hint=2` and so on will say."""
    if judge := _judge.get():
        judge.hints += texts


def formula(source: str) -> dict[str, str]:
    """As an argument, stands for a function, such as "lambda t: -t**2 / 2"."""
    compile(source, "formula", "eval")
    return {"formula": source}


@dataclass(frozen=True)
class Expectation:
    subject: str
    marks: float
    notebook: dict[str, Any]

    # Values

    def close_to(
        self,
        right: Any,
        *,
        digits: int = 4,
        within: float = 0,
        mistakes: Mistakes = None,
        follows: Follows = None,
        before: Any = None,
        confirm: str = "",
        otherwise: str = "",
    ) -> None:
        """Numbers, or a dict or table of them, to `digits` significant figures or `within` that."""
        listed = _listed(mistakes)
        has_own_figures = self.subject == name_of(self.subject) and not (callable(right) or within)
        if has_own_figures:
            listed += _listed(comparisons.roundings(right, digits))
        otherwise = otherwise or f"`{name_of(self.subject)}` does not have the right value."
        comparison = comparisons.values(digits, within)
        self._value(comparison, right, otherwise, listed, follows, before, confirm)

    def is_text(self, right: Any, *, mistakes: Mistakes = None, otherwise: str = "") -> None:
        """A string, whatever its capitals and spacing."""
        listed = [Mistake(message, wrong) for message, wrong in (mistakes or {}).items()]
        otherwise = otherwise or f"`{name_of(self.subject)}` should not be {{got}}."
        self._value(comparisons.values(4), right, otherwise, listed)

    def satisfy(self, condition: str, otherwise: str, *, mistakes: Mistakes = None) -> None:
        """Freely chosen numbers. The conditions are expressions, which students can read."""
        form = Form("numbers", len(names_in(self.subject)))
        self._value(ready_made(form), Condition(condition), otherwise, _listed(mistakes))

    def is_choice(self, letter: str, *, options: int, mistakes: dict[str, str]) -> None:
        """One of the first `options` letters."""
        listed = [Mistake(message, Choice([wrong])) for message, wrong in mistakes.items()]
        comparison = ready_made(Form("choice", options))
        self._value(comparison, Choice([letter]), "That is not the one.", listed)

    # Functions

    def behaves_like(
        self,
        function: Callable[..., Any],
        *,
        examples: Cases,
        unseen: Cases,
        returned: int | None = None,
        of: int = 1,
        digits: int = 4,
        within: float = 0,
        mistakes: Mistakes = None,
        slips: Mistakes = None,
        follows: Follows = None,
    ) -> None:
        """A function, or value number `returned` of the `of` that it returns."""
        listed = _listed(slips, SLIP) + _listed(mistakes)
        comparison = comparisons.values(digits, within)
        self._function(comparison, function, "", listed, follows, examples, unseen, returned, of)

    def uses_rng(self, example: Case) -> None:
        """A function whose results depend on the generator RNG, and on no other randomness."""

        def call(seed: int) -> str:
            given = [{"seed": seed} if _is_rng(argument) else argument for argument in example]
            return f"{self.subject}(*{as_arguments(given)!r})"

        obeys = f"same({call(1)}, {call(1)}) and not same({call(1)}, {call(2)})"
        message = (
            f"`{self.subject}` should take all its random numbers from the generator that it is "
            "given, so that the same seed gives the same draws."
        )
        comparison, listed = ready_made(Form("anything")), _listed({message: f"not ({obeys})"})
        self._function(comparison, Condition(obeys), message, listed, None, [example])

    # Simulations

    def drawn_from(
        self,
        distribution: Any,
        otherwise: str,
        *,
        at_least: int = 10_000,
        effective: int = FEWEST_EFFECTIVE,
        mistakes: Mistakes = None,
        slips: Mistakes = None,
        follows: Follows = None,
        before: Any = None,
        confirm: str = "",
        strict: bool = False,
        examples: Cases = (),
        unseen: Cases = (),
        returned: int | None = None,
        of: int = 1,
    ) -> None:
        """A sample from a frozen SciPy distribution; with `examples`, a function that draws one."""
        comparison = comparisons.sample(at_least, effective, strict)
        listed = _listed(slips, SLIP) + _listed(mistakes)
        if examples:
            self._function(
                comparison, distribution, otherwise, listed, follows, examples, unseen, returned, of
            )
        else:
            self._value(comparison, distribution, otherwise, listed, follows, before, confirm)

    def draws_given_theta(
        self,
        family: str,
        otherwise: str,
        *,
        unpaired: str,
        parameters: Sequence[float] = (),
        examples: Cases = (),
        unseen: Cases = (),
    ) -> None:
        """A function that returns (theta, y), with each y from family(its theta, *parameters)."""
        if family not in FAMILIES:
            raise ValueError(f"{family!r} is not one of {', '.join(FAMILIES)}")
        right = DrawsGivenTheta(family, list(parameters), paired=True)
        listed = [Mistake(unpaired, DrawsGivenTheta(family, list(parameters), paired=False))]
        comparison = ready_made(Form("parts", 2))
        if examples:
            self._function(comparison, right, otherwise, listed, None, examples, unseen)
        else:
            self._value(comparison, right, otherwise, listed)

    def flips_each_theta(self, otherwise: str, **options: Any) -> None:
        self.draws_given_theta("bernoulli", otherwise, **options)

    # Plots

    def shows_curve(
        self,
        points: Any,
        otherwise: str,
        *,
        digits: int = 2,
        mistakes: Mistakes = None,
        follows: Follows = None,
        confirm: str = "",
        strict: bool = False,
    ) -> None:
        """An Axes with a curve through the points (x, y); if `strict`, with no mistaken one too."""
        comparison, listed = comparisons.curve(digits, strict), _listed(mistakes)
        self._value(comparison, points, otherwise, listed, follows, confirm=confirm)

    def shows_line(
        self,
        otherwise: str,
        *,
        x: Any = None,
        y: Any = None,
        digits: int = 3,
        follows: Follows = None,
    ) -> None:
        """An Axes with a vertical line at x, or a horizontal one at y."""
        axis, place = (1, y) if x is None else (0, x)
        self._value(comparisons.line(axis, digits), place, otherwise, [], follows)

    def shows_bars(
        self,
        heights: Any,
        otherwise: str,
        *,
        digits: int = 3,
        within: float = 0,
        mistakes: Mistakes = None,
        follows: Follows = None,
    ) -> None:
        """An Axes with bars of these heights, from left to right."""
        comparison = comparisons.bars(digits, within)
        self._value(comparison, heights, otherwise, _listed(mistakes), follows)

    def shows_histogram(self, data: Any, otherwise: str) -> None:
        self._value(comparisons.whole_plot(), Histogram(np.asarray(data).tolist()), otherwise)

    def is_labelled(self, *, x_units: str = "", y_units: str = "") -> None:
        """An Axes with a title and axis labels, which contain any text given for their units."""
        units = {"x-axis label": x_units, "y-axis label": y_units}
        self._value(comparisons.whole_plot(), Labels(units), "")

    # Handing the part to the judge

    def _value(
        self,
        comparison: Comparison,
        right: Any,
        otherwise: str,
        mistakes: Sequence[Mistake] = (),
        follows: Follows = None,
        before: Any = None,
        confirm: str = "",
    ) -> None:
        shared = self.subject, self.marks, comparison, right, otherwise, mistakes, _all(follows)
        self._judge(ValuePart(*shared, before, confirm))

    def _function(
        self,
        comparison: Comparison,
        right: Any,
        otherwise: str,
        mistakes: Sequence[Mistake],
        follows: Follows,
        examples: Cases,
        unseen: Cases = (),
        returned: int | None = None,
        of: int = 1,
    ) -> None:
        if not examples:
            raise ValueError(f"`{self.subject}` needs at least one of `examples`")
        shared = self.subject, self.marks, comparison, right, otherwise, mistakes, _all(follows)
        which = None if returned is None else (returned, of)
        self._judge(FunctionPart(*shared, examples, unseen, which))

    def _judge(self, part: Part) -> None:
        if judge := _judge.get():
            judge.judge(part)
        elif (finding := Judge(Namespace(self.notebook)).judge(part)).state != "right":
            raise AssertionError(finding.message)


def _listed(mistakes: Mistakes, kept: float = 0) -> list[Mistake]:
    """A mistake that is given as a string is a condition."""
    return [
        Mistake(message, Condition(wrong) if isinstance(wrong, str) else wrong, kept)
        for message, wrong in (mistakes or {}).items()
        if wrong is not None
    ]


def _all(follows: Follows) -> list[Formula]:
    return [follows] if callable(follows) else follows or []


def _is_rng(argument: Any) -> bool:
    return isinstance(argument, dict) and list(argument) == ["seed"]
