"""For each kind of answer, how a right or mistaken value becomes a pattern to compare with."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from labkit.checking.forms import Form
from labkit.checking.patterns import Entries, Numbers, Pattern, Rounded
from labkit.checking.plots import Bars, Curve, Line
from labkit.checking.samples import Draws
from labkit.checking.values import LABELLED, Plain, kind_of, label_text, plain, renumbered

ROUNDED_OFF = "{name} is rounded too far. Keep all of its digits."
NEAR_MISS = "{name} is close, but not close enough. Did you round it, or an earlier step?"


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
    by_position = [renumbered(plain(o)) for o in alternatives(answer) if _has_row_numbers(o)]
    return Entries.of(options + by_position, digits, within)


def _has_row_numbers(table: Any) -> bool:
    """Those that filtering leaves behind mean nothing, so a student may keep or reset them."""
    is_table = type(table).__name__ == "DataFrame"
    return is_table and table.index.name is None and table.index.dtype.kind == "i"


def _seals(answer: Any, digits: int, within: float = 0) -> list[Any]:
    return [Numbers.seal(option, digits, within) for option in alternatives(answer)]


def roundings(answer: Any, digits: int) -> dict[str, Pattern]:
    """The answer rounded off to two or three figures; or anything within one figure too few."""
    if _form_of(answer).kind != "numbers":
        return {}
    found: dict[str, Pattern] = {NEAR_MISS: Rounded(digits - 1, _seals(answer, digits - 1))}
    if _first(answer).size > 1:
        return found
    short = either(*(float(f"{_first(answer).item():.{kept}g}") for kept in (2, 3)))
    return {ROUNDED_OFF: Numbers(6, _seals(short, 6)), **found}


def sample(at_least: int, effective: int, strict: bool) -> Comparison:
    """The answer is a frozen SciPy distribution."""
    return Comparison(
        lambda _: Form("sample", at_least),
        lambda frozen: Draws.of(frozen, effective),
        lambda frozen: plain(frozen.rvs(at_least, random_state=0)),
        strict=strict,
    )


def curve(digits: int, strict: bool) -> Comparison:
    """The answer is a pair of arrays, x and y."""

    def example(points: Any) -> Plain:
        drawn = np.asarray(points, dtype=float).T
        return {"curves": [drawn[np.isfinite(drawn).all(axis=1)]]}

    pattern, exact = partial(Curve.through, digits=digits), partial(Curve.through, digits=5)
    return Comparison(_plot, pattern, example, exact, strict)


def line(axis: int, digits: int) -> Comparison:
    """The answer is where the line crosses that axis."""
    return Comparison(
        _plot,
        lambda at: Line(digits, _seals(at, digits), axis=axis),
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
