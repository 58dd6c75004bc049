"""Slips of using the wrong variable or the wrong number."""

import ast
from math import isclose
from numbers import Real

import numpy as np

from ..program import names_in, number_in, parameters
from ..sites import Site, Undoings, written
from .omissions import ODDS

FROM_OUTSIDE = "{it} comes from the cells above, and not from what the function is given."
TYPED_IN = "{it} is typed in, where the function should use what it is given."
WRONG_NUMBER = "{it} is not the right number there. Compare it with the question."


def ignored_variable(site: Site) -> Undoings:
    """What is given and never used is the likeliest to have been meant."""
    is_outside = site.function and site.is_variable() and site.node.id not in site.variables
    if is_outside:
        others = [*site.variables, *(summary for summary, _ in site.summaries())]
        yield from ((other, FROM_OUTSIDE) for other in others)
    for other in site.unread:
        if site.is_variable():
            yield other, f"{{it}} is the wrong variable there, and `{other}` is never used."
        elif number_in(site.node) not in (None, 0, 1, 2):
            yield other, TYPED_IN if site.function else WRONG_NUMBER


def wrong_variable(site: Site) -> Undoings:
    if not site.is_variable():
        return
    name = site.node.id
    for other in filter(site.could_hold, site.variables):
        yield other, mixed_up(site, other)
    if site.function and isinstance(site.parent, ast.Call):
        yield "1", "{it} is the wrong argument there."
    if not site.function and isinstance(value := site.earlier.get(name), int | float | np.number):
        said = (
            f"{{it}} is {value:.4g}, from another cell. This question needs another number there."
        )
        yield from ((written(number), said) for number in site.stated)
        said = "{it} is not the quantity that belongs there: the question needs "
        yield from ((summary, f"{said}{what}.") for summary, what in site.summaries())


def rounded_number(site: Site) -> Undoings:
    """A number typed in from the screen, such as 1.67 for 1 / 0.6."""
    number = number_in(site.node)
    if not isinstance(number, float):
        return
    known = [
        float(value) for value in [*site.earlier.values(), *site.stated] if isinstance(value, Real)
    ]
    decimals = len(repr(number).partition(".")[2])
    for exact in [*known, *(1 / value for value in known if value)] if decimals > 1 else ():
        if exact != number and round(exact, decimals) == number:
            yield repr(exact), "{it} is rounded, which loses too much."


def wrong_threshold(site: Site) -> Undoings:
    """Tried before any missing step, since a step can have the same effect as another threshold."""
    if isinstance(site.parent, ast.Compare):
        yield from wrong_number(site)


def wrong_number(site: Site) -> Undoings:
    number = number_in(site.node)
    if isinstance(site.parent, ast.UnaryOp) and number == 1:
        return  # -1 is a position or a power, and no number from the question
    if number is None and not (isinstance(site.node, ast.BinOp) and not names_in(site.node)):
        return
    if site.function and number not in (0, 1):
        given = parameters(site.function)
        others = [*given, *(f"1 - {name}" for name in given), *(s for s, _ in site.summaries())]
        yield from ((other, TYPED_IN) for other in others)
    if number is not None:
        if not isinstance(site.parent, ast.Compare):  # many thresholds pick the same values
            yield from _related_numbers(number)
        stated = [] if site.function else site.stated
        yield from ((written(other), WRONG_NUMBER) for other in dict.fromkeys([*stated, 0, 1, 2]))
    for other in filter(site.could_hold, site.variables) if number not in (0, 1) else ():
        yield other, f"{{it}} is not the quantity that belongs there{_needed(site, other)}."


def _related_numbers(number: float) -> Undoings:
    if 0 < number < 1:
        said = "{it} is the probability of the other side: the wrong tail, or the wrong outcome."
        yield written(round(1 - number, 10)), said
    if number > 1 and isinstance(number, float):
        yield written(number / (1 + number)), ODDS
    if number not in (0, 1):
        yield written(1 / number), "{it} is the reciprocal of what is needed."
    if number not in (0, 1) and number < 100:
        rescaled = number * 100 if number < 1 else number / 100
        yield written(rescaled), "{it} mixes up a percentage and a proportion."


def mixed_up(site: Site, other: str) -> str:
    name = site.node.id
    if ("post" in other) != ("post" in name) and (name in other or other in name):
        used, needed = ("prior", "posterior") if "post" in other else ("posterior", "prior")
        return f"{{it}} belongs to the {used}, where the question needs the {needed}."
    return f"{{it}} is the wrong variable there{_needed(site, other)}."


def _needed(site: Site, variable: str) -> str:
    """Name it, unless it may fit only because it has the value of the one that was meant."""
    value = site.values.get(variable)
    others = [site.values.get(name) for name in site.variables if name != variable]
    numbers = [other for other in [*others, *site.stated] if isinstance(other, Real)]
    has_twin = isinstance(value, Real) and any(isclose(value, n, rel_tol=1e-5) for n in numbers)
    return "" if site.function or has_twin else f": the question needs `{variable}`"
