"""Slips of leaving something out: a step, a factor of a density, or any other term."""

import ast
from itertools import combinations, permutations

from ..program import called, number_in
from ..sites import Site, Undoings, written

SIGN = "{it} has the wrong sign."
ODDS = "{it} is odds, where a probability is needed."
# A last step that is often left out.
STEPS = {
    "-{0}": SIGN,
    "1 / {0}": "{it} is upside down.",
    "1 - {0}": "{it} is the complement of what is needed: the probability of the other outcome.",
    "{0} / (1 + {0})": ODDS,
    "{0} / (1 - {0})": "{it} is a probability, where odds are needed.",
    "_np.log({0})": "{it} needs its logarithm taken.",
    "_np.exp({0})": "{it} is still on the log scale: an exponential is missing.",
    "_special.expit({0})": "{it} is log odds, where a probability is needed.",
    "_special.gamma({0})": "{it} lacks its gamma function.",
    "_np.sqrt({0})": "{it} is the square of what is needed, as a variance is of a deviation.",
    "{0} ** 2": "{it} should be squared.",
    "2 * {0}": "{it} is missing a factor of 2.",
    "{0} / 2": "{it} has a factor of 2 too many.",
    "{0} / 100": "{it} is a percentage, where a proportion is needed.",
    "{0} / _np.sum({0})": "{it} is not normalised: those weights do not add up to 1.",
    "_np.sum({0})": "{it} is still a whole array: it was never summed.",
    "_np.prod({0})": "{it} is still a whole array: its entries were never multiplied together.",
    "_np.cumsum({0})": "{it} holds single values, where running totals are needed.",
    "_np.maximum({0}, 0)": "{it} goes below 0 for some inputs, where it cannot be negative.",
    "{0} + 1": "{it} is too small by 1.",
    "{0} - 1": "{it} is too large by 1.",
}
# What densities are made of, and their logarithms.
FACTORS = ["_special.gamma({0})", "{0} ** {1}", "_np.exp(-{0} * {1})", "_special.gamma({0} + {1})"]
LOG_TERMS = ["_special.gammaln({0})", "{0} * _np.log({1})", "{0} * {1}",
             "_special.gammaln({0} + {1})"]  # fmt: skip
ARRAY_MAKERS = ("repeat", "full", "zeros", "ones", "empty", "zeros_like", "empty_like")


def missing_last_step(site: Site) -> Undoings:
    if _is_whole_value(site):
        yield from ((step.format(f"({site.code()})"), said) for step, said in STEPS.items())


def missing_inner_step(site: Site) -> Undoings:
    is_formula = isinstance(site.node, ast.BinOp | ast.Call | ast.Subscript) and site.is_value()
    is_formula &= called(site.node) not in ARRAY_MAKERS
    if (is_formula and not _is_whole_value(site)) or site.is_variable():
        yield from ((step.format(f"({site.code()})"), said) for step, said in STEPS.items())


def missing_density_part(site: Site) -> Undoings:
    node = site.node
    if not isinstance(node, ast.BinOp) or isinstance(site.parent, ast.BinOp):
        return
    is_sum, code = isinstance(node.op, ast.Add | ast.Sub), site.code()
    if not any(sign in code for sign in (("log",) if is_sum else ("**", "exp", "gamma"))):
        return
    parts = [part for part, what in _parts(site) if what == f"`{part}`"][:6]
    for template in LOG_TERMS if is_sum else FACTORS:
        pick = permutations if "**" in template or "log(" in template else combinations
        for used in pick(parts, 1 + ("{1}" in template)):
            involved = " and ".join(f"`{name}`" for name in sorted(used))
            said = f"a {'term' if is_sum else 'factor'} is missing, which involves {involved}."
            for symbol in "+-" if is_sum else "*/":
                yield f"({code}) {symbol} {template.format(*used)}", said


def missing_part(site: Site) -> Undoings:
    is_formula = not isinstance(site.node, ast.Tuple | ast.Compare) and number_in(site.node) != 0
    if not (site.is_value() and is_formula) or called(site.node) in ARRAY_MAKERS:
        return
    code = f"({site.code()})"
    is_whole = not isinstance(site.parent, ast.BinOp)
    for part, what in _parts(site):
        for symbol in "+", "-":
            yield f"{code} {symbol} {part}", f"{{it}} leaves out a term, which involves {what}."
        for symbol in ("*", "/", "**") if is_whole or site.is_bracketed(site.node) else ("**",):
            kind = {"*": "factor", "/": "divisor", "**": "power"}[symbol]
            yield f"{code} {symbol} {part}", f"{{it}} leaves out a {kind}, which involves {what}."


def _parts(site: Site) -> list[tuple[str, str]]:
    """What a missing term could be made of, and how to speak of each."""
    if site.function:
        made_from = {site.code(node) for node in ast.walk(site.function) if called(node)}
        summaries = [s for s in site.summaries() if s[0].replace("_np", "np") not in made_from]
        return [(name, f"`{name}`") for name in site.variables] + summaries[:2]
    return [(name, f"`{name}`") for name in site.variables[:12]] + [
        (written(number), "a number in the question") for number in site.stated[:8]
    ]


def _is_whole_value(site: Site) -> bool:
    is_formula = isinstance(site.node, ast.BinOp | ast.Call | ast.Subscript | ast.Name)
    is_formula &= called(site.node) not in ARRAY_MAKERS
    return is_formula and site.is_value() and isinstance(site.parent, ast.Assign | ast.Return)
