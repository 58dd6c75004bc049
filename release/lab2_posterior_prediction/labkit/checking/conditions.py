"""Expressions in the student's names, which a lab's author writes as strings."""

import ast
import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from .arguments import as_arguments
from .plots import Curve
from .samples import FAMILIES, Draws, distribution
from .values import MISFITS, Plain, describe, kind_of, plain, usable
from .work import Unavailable, Work


def _cdf(family: str, x: Any, *parameters: Any) -> Any:
    return distribution(family, *parameters).cdf(x)


def _draws(family: str, sample: Any, *parameters: Any) -> bool:
    return Draws.of(distribution(family, *parameters)).matches(np.asarray(sample))


def _density(family: str, *parameters: Any) -> Any:
    frozen = distribution(family, *parameters)
    places = frozen.ppf(np.linspace(0.01, 0.99, 99))
    return places, frozen.pdf(places)


def _same(first: Any, second: Any) -> bool:
    if isinstance(first, list):
        return len(first) == len(second) and all(map(_same, first, second))
    return bool(np.array_equal(first, second))


FUNCTIONS: dict[str, Callable[..., Any]] = {
    "len": np.size,
    "close": lambda a, b, within=0: np.allclose(a, b, rtol=1e-3, atol=within),
    "same": _same,
    "shows": lambda plot, points, digits=2: Curve.through(points, digits).matches(plot),
    **{
        name: getattr(np, name)
        for name in ("abs", "all", "any", "max", "mean", "min", "sum", "var")
    },
    **{f"{family}_cdf": functools.partial(_cdf, family) for family in FAMILIES},
    **{f"{family}_density": functools.partial(_density, family) for family in FAMILIES},
    **{f"{family}_draws": functools.partial(_draws, family) for family in FAMILIES},
}


@functools.cache
def names_in(expression: str) -> list[str]:
    """The student's names, in order. One of FUNCTIONS is theirs unless it is being called."""
    nodes = list(ast.walk(ast.parse(expression.strip(), mode="eval")))
    called = [node.func for node in nodes if isinstance(node, ast.Call)]
    names = [node for node in nodes if isinstance(node, ast.Name)]
    provided = {"np"} | {name.id for name in names if isinstance(name.ctx, ast.Store)}
    theirs = [
        name.id
        for name in sorted(names, key=lambda name: (name.lineno, name.col_offset))
        if name.id not in provided and not (name.id in [*FUNCTIONS, "given"] and name in called)
    ]
    return list(dict.fromkeys(theirs))


def evaluate(expression: str, work: Work) -> Plain:
    """The expression is the lab author's; the student supplies only plain values."""
    values = {name: work.value(name) for name in names_in(expression)}

    def given(function: str, name: str) -> Any:
        return usable(work.given(function, name))

    try:
        scope = {name: for_formulas(name, value, work) for name, value in values.items()}
        with np.errstate(all="ignore"):
            provided = {"np": np, "given": given, **FUNCTIONS}
            return plain(eval(expression.strip(), provided | scope))
    except KeyError as error:
        raise Unavailable(
            f"`{next(iter(values), expression)}` has nothing labelled {error}."
        ) from None
    except MISFITS:
        found = " and ".join(f"`{name}` is {describe(value)}" for name, value in values.items())
        raise Unavailable(f"This is not of the form that the question asks for: {found}.") from None


def for_formulas(name: str, value: Plain, work: Work) -> Any:
    """The student's value as numbers, a table and so on, or as a function that can be called."""
    if kind_of(value) == "function":
        return lambda *given: usable(work.call(name, as_arguments(given)))
    return usable(value)
