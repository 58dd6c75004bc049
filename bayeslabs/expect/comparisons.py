"""For each kind of answer, how a right or mistaken value becomes a pattern to compare with."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from labkit.checking.forms import Form
from labkit.checking.patterns import Entries, Numbers, Pattern, Rounded, portable
from labkit.checking.plots import Bars, Curve, Line
from labkit.checking.samples import Draws
from labkit.checking.values import LABELLED, Plain, kind_of, label_text, plain


class Alternatives(tuple[Any, ...]):
    pass


def either(*values: Any) -> Alternatives:
    """Any one of several values, for a right answer or a mistake."""
    return Alternatives(values)


def alternatives(value: Any) -> Alternatives:
    return value if isinstance(value, Alternatives) else either(value)


@dataclass(frozen=True)
class Comparison:
    """Each function takes an answer as the hidden test gives it."""

    form: Callable[[Any], Form]
    pattern: Callable[[Any], Pattern]
    example: Callable[[Any], Plain]  # what a student who gave that answer would have
    exact: Callable[[Any], Pattern | None] = lambda _: None
    strict: bool = False  # a mistake counts even if what is right is there too

    @property
    def is_plot(self) -> bool:
        return self.form is _plot


def values(digits: int, within: float = 0) -> Comparison:
    """Numbers, text, or anything made of them."""
    return Comparison(
        _form_of,
        lambda answer: _sealed(answer, digits, within),
        _first,
        exact=lambda answer: _sealed(answer, max(digits, 6), within / 100),
    )


def _first(answer: Any) -> Plain:
    return plain(alternatives(answer)[0])


def _form_of(answer: Any) -> Form:
    value = _first(answer)
    if isinstance(value, np.ndarray):
        return Form("numbers", value.size)
    if isinstance(value, str):
        return Form("text")
    if isinstance(value, list):
        return Form("parts", len(value))
    if kind_of(value) in LABELLED:
        return Form("labelled", labels=sorted(map(label_text, value["labels"])))
    raise TypeError(f"`expect` cannot compare with {alternatives(answer)[0]!r}")


def _sealed(answer: Any, digits: int, within: float) -> Pattern:
    options = [plain(option) for option in alternatives(answer)]
    if all(isinstance(option, np.ndarray) for option in options):
        return Numbers(digits, _seals(answer, digits, within), within)
    return Entries.of(options, digits, within)


def _seals(answer: Any, digits: int, within: float = 0) -> list[Any]:
    return [Numbers.seal(option, digits, within) for option in alternatives(answer)]


def rounded(answer: Any, digits: int) -> Pattern | None:
    """The answer to one figure too few."""
    is_numbers = _form_of(answer).kind == "numbers"
    return Rounded(digits - 1, _seals(answer, digits - 1)) if is_numbers else None


def sample(at_least: int, effective: int) -> Comparison:
    """The answer is a frozen SciPy distribution."""
    return Comparison(
        lambda _: Form("sample", at_least),
        lambda frozen: Draws.of(frozen, effective),
        lambda frozen: plain(frozen.rvs(at_least, random_state=0)),
    )


def curve(strict: bool) -> Comparison:
    """The answer is a pair of arrays, x and y."""

    def pattern(points: Any, digits: int = 2) -> Pattern:
        x, y = np.asarray(points, dtype=float)
        probes = (len(x) * np.array([0.25, 0.4, 0.75])).astype(int)
        return Curve(digits, _seals(y[probes], digits), at=portable(x[probes]))

    def example(points: Any) -> Plain:
        drawn = np.asarray(points, dtype=float).T
        return {"curves": [drawn[np.isfinite(drawn).all(axis=1)]]}

    return Comparison(_plot, pattern, example, lambda points: pattern(points, 5), strict)


def line(axis: int) -> Comparison:
    """The answer is where the line crosses that axis."""
    return Comparison(
        _plot,
        lambda at: Line(3, _seals(at, 3), axis=axis),
        lambda at: {"curves": [np.full((2, 2), _first(at))]},
        exact=lambda at: Line(6, _seals(at, 6), axis=axis),
    )


def bars(digits: int, within: float) -> Comparison:
    """The answer is their heights."""
    return Comparison(
        _plot,
        lambda heights: Bars(digits, _seals(heights, digits, within), within),
        lambda heights: {"heights": [np.asarray(alternatives(heights)[0], dtype=float)]},
    )


def _plot(_answer: Any) -> Form:
    return Form("plot")


def whole_plot() -> Comparison:
    """The answer is a pattern already."""
    return Comparison(_plot, lambda pattern: pattern, lambda _: None)


def ready_made(form: Form) -> Comparison:
    """The answers are patterns already."""
    return Comparison(lambda _: form, lambda pattern: pattern, lambda _: None)
