"""The slips that we can name. Each kind yields (code that would undo it, what the slip was).

In a sentence, `{it}` stands for the student's own code at that site. No sentence gives a number
or a formula that the student has not written.
"""

import ast
from collections.abc import Callable, Iterator
from itertools import combinations, permutations
from math import isclose
from numbers import Real
from typing import Any

import numpy as np

from .program import called, names_in, parameters
from .sites import Site

Undoings = Iterator[tuple[str, str]]
Kind = Callable[[Site], Undoings]

# Functions that are taken for one another, and what each gives.
SIBLINGS = [
    {"sum": "a sum", "prod": "a product", "mean": "a mean", "median": "a median",
     "std": "a standard deviation", "var": "a variance", "min": "the smallest value",
     "max": "the largest value", "size": "a count", "cumsum": "a running total"},
    {"argmin": "the position of the smallest value", "min": "the smallest value",
     "argmax": "the position of the largest value", "max": "the largest value"},
    {"pdf": "a density", "cdf": "the probability below a value", "ppf": "a quantile",
     "sf": "the probability above a value", "isf": "a quantile counted from the top",
     "logpdf": "a log density"},
    {"pmf": "the probability of one value", "cdf": "the probability up to a value"},
    {"log": "a natural logarithm", "log10": "a logarithm to base 10",
     "log2": "a logarithm to base 2", "exp": "an exponential"},
    {"gamma": "the gamma function", "gammaln": "the logarithm of the gamma function"},
    {"gamma": "the gamma function", "lgamma": "the logarithm of the gamma function"},
    {"gamma": "the gamma function", "factorial": "a factorial"},
    {"expit": "a probability from log odds", "logit": "log odds from a probability"},
    {"quantile": "a quantile, on a scale of 0 to 1", "percentile": "a percentile, from 0 to 100"},
    {"linspace": "a given number of points", "arange": "steps of a given size",
     "logspace": "powers of 10"},
    {"axhline": "a horizontal line", "axvline": "a vertical line"},
    {"hlines": "a horizontal line", "vlines": "a vertical line"},
    {"hist": "a histogram", "plot": "the values in order", "boxplot": "a box plot"},
    {"plot_gamma": "a gamma density", "plot_beta": "a beta density"},
    {name: f"{name.replace('poisson', 'Poisson')} draws" for name in ("poisson", "exponential", "normal", "gamma", "beta")},
]  # fmt: skip
LOOKS = {"color", "c", "linestyle", "ls", "lw", "linewidth", "label", "edgecolor", "figsize",
         "titlein", "mean", "mode"}  # fmt: skip
ARRAY_MAKERS = ("repeat", "full", "zeros", "ones", "empty", "zeros_like", "empty_like")
FAMILIES = ("gamma", "beta", "expon", "norm", "poisson")
SCALED = {"gamma", "expon", "exponential", "pdf", "logpdf", "cdf", "sf", "ppf", "rvs", "interval"}
RANDOM = {"beta", "gamma", "normal", "binomial", "poisson", "exponential", "uniform", "random",
          "rvs", "choice"}  # fmt: skip

FROM_OUTSIDE = "{it} comes from the cells above, so the function ignores what it is given."
TYPED_IN = "{it} is typed in, where the function should use what it is given."
WRONG_NUMBER = "{it} is not the right number there. Compare it with the question."
WRONG_TAILS = "the probabilities leave the wrong amounts in the two tails."
SIGN = "{it} has the wrong sign."
OPERATORS: dict[type, tuple[str, dict[str, str]]] = {
    ast.Add: ("adds", {"-": "subtract", "*": "multiply"}),
    ast.Sub: ("subtracts", {"+": "add", "/": "divide"}),
    ast.Mult: ("multiplies", {"/": "divide", "+": "add", "**": "raise to a power"}),
    ast.Div: ("divides", {"*": "multiply", "-": "subtract"}),
    ast.Pow: ("raises to a power", {"*": "multiply"}),
    ast.FloorDiv: ("rounds down, as `//` does,", {"/": "divide"}),
    ast.BitXor: ("uses `^`, which is no power in Python,", {"**": "use `**`"}),
}
BACK_TO_FRONT: dict[type, str] = {
    ast.Div: "{it} is upside down.",
    ast.Sub: "{it} subtracts the wrong way round, which flips its sign.",
    ast.Pow: "{it} has the base and the exponent in each other's places.",
}
SYMBOLS: dict[type, str] = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.Pow: "**"}

# A last step that is often left out.
STEPS = {
    "-{0}": SIGN,
    "1 / {0}": "{it} is upside down.",
    "1 - {0}": "{it} is the complement of what is needed: the probability of the other outcome.",
    "{0} / (1 + {0})": "{it} is odds, where a probability is needed.",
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
SUMMARIES = {"len({})": "the size", "_np.sum({})": "the sum", "_np.mean({})": "the mean",
             "_np.median({})": "the median"}  # fmt: skip
# What densities are made of, and their logarithms.
FACTORS = ["_special.gamma({0})", "{0} ** {1}", "_np.exp(-{0} * {1})", "_special.gamma({0} + {1})"]
LOG_TERMS = ["_special.gammaln({0})", "{0} * _np.log({1})", "{0} * {1}",
             "_special.gammaln({0} + {1})"]  # fmt: skip


def wrong_function(site: Site) -> Undoings:
    name = called(site.node)
    function = site.node.func if name else None
    holder = site.code(function.value) + "." if isinstance(function, ast.Attribute) else ""
    if not holder or holder in ("math.", "statistics.", "np."):
        holder = "" if name.startswith("plot_") else "_special." if "gam" in name else "_np."
    name = {"len": "size", "stdev": "std", "average": "mean"}.get(name, name)
    for group in (group for group in SIBLINGS if name in group):
        for other in (other for other in group if other != name):
            library = "_special." if other.startswith("gamma") and name == "factorial" else holder
            said = f"{{it}} gives {group[name]}, where the question needs {group[other]}."
            yield site.rewritten((function, library + other)), said
            if len(site.node.args) == 1 and site.node.keywords:  # the options may not carry over
                yield f"{library}{other}({site.code(site.node.args[0])})", said
    for family in FAMILIES if name and "stats." in site.code(function) else ():
        for other in FAMILIES if f"stats.{family}" in site.code(function) else ():
            said = f"{{it}} uses the wrong family of distributions, `{family}`."
            yield site.code().replace(f"stats.{family}", f"stats.{other}", 1), said


def wrong_option(site: Site) -> Undoings:
    if not isinstance(call := site.node, ast.Call):
        return
    name, named = called(call), {keyword.arg: keyword for keyword in call.keywords}
    opened = site.code()[:-1] + (", " if call.args or named else "")
    as_scale = "a rate is passed as the scale. The scale is 1 / rate."
    as_shift = "SciPy takes that argument as `loc`, a shift. Pass the scale by name, as `scale=`."
    if "scale" in named:
        scale = named["scale"].value
        yield site.rewritten((scale, f"1 / ({site.code(scale)})")), as_scale
    elif name in SCALED and (call.args or "loc" in named):
        last = named.get("loc") or call.args[-1]
        value = site.code(named["loc"].value if "loc" in named else last)
        for scale in f"({value})", f"1 / ({value})":
            yield (
                site.rewritten((last, f"scale={scale}")),
                as_scale if "rng" in opened else as_shift,
            )
        for given in call.args[1:-1] if "stats" not in opened else ():
            yield site.rewritten((given, f"1 / ({site.code(given)})")), as_scale
        for variable in site.variables if len(call.args) < 3 else ():
            said = "the rate is left out, so it is taken as 1."
            yield f"{opened}scale=1 / {variable})", said
    if name == "linspace" and len(call.args) == 2 and "num" not in named:
        for count in site.stated:
            yield f"{opened}{_written(count)})", "{it} is not told how many points to make."
    if name in ("std", "var") and "ddof" not in named:
        yield f"{opened}ddof=1)", "{it} divides by n, not by n - 1."
    if name in RANDOM and "size" not in named and b"for " not in site.source:
        for size in [*site.variables, *(int(number) for number in site.stated if number >= 100)]:
            yield f"{opened}size={size})", "{it} makes one draw only, and not a new one each time."
    if name.startswith("plot_") and "ax" not in named:
        for variable in site.variables:
            yield f"{opened}ax={variable})", "there is no `ax=`, so it draws on a new figure."
    for key in (key for key in named if key not in LOOKS):
        effect = "leaves out some of the data" if key in ("bins", "range") else "does not belong"
        yield _without(site, named[key]), f"the option `{site.code(named[key])}` {effect}."


def wrong_order(site: Site) -> Undoings:
    node = site.node
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Div | ast.Sub | ast.Pow):
        said = BACK_TO_FRONT[type(node.op)]
        yield f"({site.code(node.right)}) {SYMBOLS[type(node.op)]} ({site.code(node.left)})", said
    parts = getattr(node, "elts", [])
    if isinstance(node, ast.Call):
        parts = [*node.args, *(given.value for given in node.keywords if given.arg not in LOOKS)]
    if isinstance(node, ast.FunctionDef):
        parts = node.args.args
    if isinstance(node, ast.IfExp):
        parts = [node.body, node.orelse]
    for one, other in combinations(parts, 2):
        first, second = site.code(one), site.code(other)
        said = f"`{first}` and `{second}` are in each other's places."
        yield site.rewritten((one, second), (other, first)), said.replace("{", "(")
    for order in permutations(parts) if len(parts) == 3 else ():
        moved = zip(parts, map(site.code, order), strict=True)
        yield site.rewritten(*moved), "the three values are in the wrong order."


def wrong_comparison(site: Site) -> Undoings:
    node = site.node
    if isinstance(node, ast.Compare) and len(node.ops) == 1:
        is_above = isinstance(node.ops[0], ast.Gt | ast.GtE)
        is_ordered = is_above or isinstance(node.ops[0], ast.Lt | ast.LtE)
        for symbol in "<", ">", "<=", ">=":
            said = "{it} points the wrong way, and so picks the other side."
            if not is_ordered:
                said = "{it} tests for equality, where a whole range is meant."
            elif (">" in symbol) == is_above:
                said = "{it} puts the case of equality on the wrong side."
            yield f"({site.code(node.left)}) {symbol} ({site.code(node.comparators[0])})", said


def wrong_loop(site: Site) -> Undoings:
    node = site.node
    if called(node) in ("range", "arange") and 0 < len(node.args) <= 2:
        *start, stop = map(site.code, node.args)
        function = site.code(node.func)
        if start == ["1"]:
            yield f"{function}({stop})", "{it} starts at 1, as R would. Python counts from 0."
        if start != ["1"]:
            yield f"{function}(1, ({stop}) + 1)", "{it} counts from 0, where the count starts at 1."
        said = "{it} stops one short: Python leaves out the end of a range."
        yield site.rewritten((node.args[-1], f"({stop}) + 1")), said
    if isinstance(node, ast.For) and isinstance(node.body[-1], ast.Return) and len(node.body) > 1:
        head, _, last = site.code().rpartition("\n")
        said = "`return` is indented inside the loop, so the loop stops after its first pass."
        yield f"{head}\n{last.removeprefix('    ')}", said
    if isinstance(node, ast.Assign) and isinstance(site.parent, ast.For):
        said = "each pass of the loop replaces the last, where it should add to it."
        yield site.code().replace(" = ", " += ", 1), said


def wrong_plot(site: Site) -> Undoings:
    node, name = site.node, called(site.node)
    if name in ("figure", "subplots") and isinstance(site.parent, ast.Expr):
        yield "None", "{it} starts a new figure, so you draw there and not on the given axes."
    if name in ("bar", "plot", "scatter") and node.args and isinstance(node.func, ast.Attribute):
        said = "{it} draws each value by itself. A histogram counts the values in each bin."
        yield f"{site.code(node.func.value)}.hist({site.code(node.args[-1])})", said
    if name in ("axhline", "axvline") and len(node.args) > 1:
        calls = ", ".join(f"{site.code(node.func)}({site.code(place)})" for place in node.args)
        yield calls, "{it} draws one line only. Each line needs a call of its own."
    if name in ("axhline", "axvline") and not node.args:
        for number in [*site.variables, *map(_written, site.stated)]:
            yield f"{site.code(node.func)}({number})", "{it} is given no place, so it draws at 0."


def wrong_operator(site: Site) -> Undoings:
    node = site.node
    if isinstance(node, ast.BinOp) and type(node.op) in OPERATORS:
        does, others = OPERATORS[type(node.op)]
        left, right = site.code(node.left), site.code(node.right)
        for symbol, should in others.items():
            said = f"{{it}} {does} where it should {should}."
            yield f"({left}) {symbol} ({right})", said
            if symbol == "**":  # which binds more tightly than what it replaces
                yield site.code().replace("^", "**"), said
    if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.USub):
        yield site.code(node.operand), SIGN


def wrong_nesting(site: Site) -> Undoings:
    """A function applied to too much, to too little, or in the wrong order with another."""
    node = site.node
    if isinstance(node, ast.BinOp) and type(node.op) in SYMBOLS:
        left, symbol, right = site.code(node.left), SYMBOLS[type(node.op)], site.code(node.right)
        if inner := _only_argument(node.left):
            said = f"the bracket of `{called(node.left)}` closes too early."
            yield f"{site.code(node.left.func)}(({site.code(inner)}) {symbol} ({right}))", said
        if (inner := _only_argument(node.right)) and symbol == "/":
            said = f"{{it}} takes the reciprocal after `{called(node.right)}`, and not inside it."
            yield f"({left}) * {site.code(node.right.func)}(1 / ({site.code(inner)}))", said
    inner = _only_argument(node)
    if isinstance(inner, ast.BinOp) and type(inner.op) in SYMBOLS:
        rest = f"{SYMBOLS[type(inner.op)]} ({site.code(inner.right)})"
        said = f"the bracket of `{called(node)}` closes too late."
        yield f"{site.code(node.func)}({site.code(inner.left)}) {rest}", said
    if innermost := _only_argument(inner):
        said = f"`{called(inner)}` and `{called(node)}` are applied in the wrong order."
        yield f"{site.code(inner.func)}({site.code(node.func)}({site.code(innermost)}))", said


def missing_draw(site: Site) -> Undoings:
    node = site.node
    is_threshold = isinstance(node, ast.Compare) and _number(node.comparators[0]) is not None
    rounded = _only_argument(node) if called(node) in ("round", "rint", "around") else None
    if chance := node.left if is_threshold else rounded:
        said = "{it} picks the likelier outcome every time, where one should be drawn at random."
        yield f"_np.random.binomial(1, {site.code(chance)})", said


def wrong_brackets(site: Site) -> Undoings:
    node = site.node
    if not isinstance(node, ast.BinOp) or type(node.op) not in SYMBOLS:
        return
    left, symbol, right = site.code(node.left), SYMBOLS[type(node.op)], site.code(node.right)
    yield f"{left} {symbol} {right}", "the brackets in {it} group the wrong things."
    if isinstance(site.parent, ast.BinOp) and not _is_bracketed(site, node):
        return
    operands = _operands(site, node)
    runs = [(first, last) for first, last in combinations(operands, 2)]
    twice = [(a, b) for a, b in combinations(runs, 2) if site.span(a[1]) < site.span(b[0])]
    for chosen in [*((run,) for run in runs), *twice][:60]:
        changes = [change for a, b in chosen for change in _bracketing(site, a, b)]
        yield site.rewritten(*changes), MISSING_BRACKETS


MISSING_BRACKETS = (
    "brackets are missing from {it}. Python takes powers first, then products, and sums last."
)


def extra_step(site: Site) -> Undoings:
    node = site.node
    if called(node) and node.args and called(node) not in RANDOM and _is_value(site):
        said = f"{{it}} has a step too many: `{called(node)}` does not belong there."
        if called(node) in ("round", "around", "int", "floor", "ceil"):
            said = "{it} is rounded, which loses too much."
        yield site.code(node.args[0]), said
    if called(node) and isinstance(node.func, ast.Attribute) and not node.args and _is_value(site):
        yield site.code(node.func.value), f"`.{called(node)}()` does not belong in {{it}}."
    if isinstance(node, ast.BinOp):
        part = {ast.Add: "term", ast.Sub: "term", ast.Pow: "power"}.get(type(node.op), "factor")
        for kept, extra in (node.left, node.right), (node.right, node.left):
            said = f"the {part} `{site.code(extra)}` does not belong in {{it}}."
            if kept is node.right and site.code(extra) == "1" and type(node.op) is not ast.Add:
                said = STEPS["1 / {0}" if isinstance(node.op, ast.Div) else "1 - {0}"]
            if kept is node.left and site.code(extra) == f"1 - {site.code(kept)}":
                said = STEPS["{0} / (1 + {0})"]
            yield site.code(kept), said
    if isinstance(node, ast.Subscript) and isinstance(node.ctx, ast.Load):
        yield site.code(node.value), "{it} takes only part of the values."
        for position in (0, 1, 2, -1) if _number(node.slice) is not None else ():
            said = "{it} picks the wrong entry. Python counts from 0, and -1 is the last."
            yield site.rewritten((node.slice, str(position))), said


def missing_last_step(site: Site) -> Undoings:
    if _is_whole_value(site):
        yield from ((step.format(f"({site.code()})"), said) for step, said in STEPS.items())


def missing_inner_step(site: Site) -> Undoings:
    is_formula = isinstance(site.node, ast.BinOp | ast.Call | ast.Subscript) and _is_value(site)
    is_formula &= called(site.node) not in ARRAY_MAKERS
    if (is_formula and not _is_whole_value(site)) or _is_variable(site):
        yield from ((step.format(f"({site.code()})"), said) for step, said in STEPS.items())


def ignored_variable(site: Site) -> Undoings:
    """What is given and never used is the likeliest to have been meant."""
    is_outside = site.function and _is_variable(site) and site.node.id not in site.variables
    if is_outside:
        others = [*site.variables, *(summary for summary, _ in _summaries(site))]
        yield from ((other, FROM_OUTSIDE) for other in others)
    for other in site.unread:
        if _is_variable(site):
            yield other, f"{{it}} is the wrong variable there, and `{other}` is never used."
        elif _number(site.node) not in (None, 0, 1, 2):
            yield other, TYPED_IN if site.function else WRONG_NUMBER


def wrong_variable(site: Site) -> Undoings:
    if not _is_variable(site):
        return
    name = site.node.id
    for other in filter(site.could_hold, site.variables):
        yield other, mixed_up(site, other)
    if site.function and isinstance(site.parent, ast.Call):
        yield "1", "{it} is the wrong argument there."
    if not site.function and np.isscalar(value := site.earlier.get(name)):
        said = f"{{it}} holds {value:.4g} by now, and this question needs another value there."
        yield from ((_written(number), said) for number in site.stated)
        yield from ((summary, said) for summary, _ in _summaries(site))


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


def wrong_number(site: Site) -> Undoings:
    number, is_constant = _number(site.node), not names_in(site.node)
    if not (is_constant and isinstance(site.node, ast.Constant | ast.BinOp)):
        return
    if isinstance(site.node, ast.Constant) and number is None:
        return
    if site.function:
        given = parameters(site.function)
        others = [*given, *(f"1 - {name}" for name in given), *(s for s, _ in _summaries(site))]
        yield from ((other, TYPED_IN) for other in others if number not in (0, 1))
    for other in site.variables if number is None else ():
        yield other, f"{{it}} is not the quantity that belongs there{_needed(site, other)}."
    if number is None:
        return
    if 0 < number < 1:
        said = "{it} is the probability of the other side: the wrong tail, or the wrong outcome."
        yield _written(round(1 - number, 10)), said
    if number > 1 and isinstance(number, float):
        yield _written(number / (1 + number)), STEPS["{0} / (1 + {0})"]
    if number:
        yield (
            _written(1 / number),
            "{it} is the reciprocal of what is needed, as a mean is of a rate.",
        )
        if number < 100 and number != 1:
            other = number * 100 if number < 1 else number / 100
            yield _written(other), "{it} mixes up a percentage and a proportion."
    for other in dict.fromkeys([0, 1, 2] if site.function else [*site.stated, 0, 1, 2]):
        yield _written(other), WRONG_NUMBER
    for other in filter(site.could_hold, site.variables) if number not in (0, 1) else ():
        yield other, f"{{it}} is typed in, where a variable belongs{_needed(site, other)}."


def missing_part(site: Site) -> Undoings:
    if not _is_value(site) or isinstance(site.node, ast.Tuple | ast.Compare):
        return
    code = f"({site.code()})"
    is_whole = not isinstance(site.parent, ast.BinOp)
    for part, what in _parts(site):
        for symbol in "+", "-":
            yield f"{code} {symbol} {part}", f"{{it}} leaves out a term, which involves {what}."
        for symbol in ("*", "/", "**") if is_whole or _is_bracketed(site, site.node) else ("**",):
            kind = {"*": "factor", "/": "divisor", "**": "power"}[symbol]
            yield f"{code} {symbol} {part}", f"{{it}} leaves out a {kind}, which involves {what}."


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


# The search stops at the first tier with a fit. Later tiers have more ways to fit by chance, so
# they are tried only against a value that is known to many digits.
LIKELY_TIERS: list[list[Kind]] = [
    [ignored_variable, wrong_comparison, wrong_option, wrong_function, wrong_loop, wrong_plot],
    [wrong_brackets, wrong_order, extra_step, wrong_nesting, wrong_operator, missing_draw],
    [wrong_variable, wrong_number],
]  # fmt: skip
TIERS: list[list[Kind]] = [
    LIKELY_TIERS[0],
    [*LIKELY_TIERS[1], missing_last_step],
    LIKELY_TIERS[2],
    [missing_density_part],
    [missing_inner_step],
    [missing_part],
]


def _parts(site: Site) -> list[tuple[str, str]]:
    """What a missing term could be made of, and how to speak of each."""
    if site.function:
        made_from = {site.code(node) for node in ast.walk(site.function) if called(node)}
        summaries = [s for s in _summaries(site) if s[0].replace("_np", "np") not in made_from]
        return [(name, f"`{name}`") for name in site.variables] + summaries[:2]
    return [(name, f"`{name}`") for name in site.variables[:12]] + [
        (_written(number), "a number in the question") for number in site.stated[:8]
    ]


def _summaries(site: Site) -> list[tuple[str, str]]:
    arrays = [name for name in site.variables if np.size(site.earlier.get(name)) > 1]
    given = parameters(site.function) if site.function else arrays[:3]
    return [
        (code.format(name), f"{what} of `{name}`")
        for name in given
        for code, what in SUMMARIES.items()
    ]


def _is_value(site: Site) -> bool:
    is_target = isinstance(getattr(site.node, "ctx", None), ast.Store)
    return isinstance(site.node, ast.expr) and not (is_target or isinstance(site.parent, ast.Expr))


def _is_whole_value(site: Site) -> bool:
    is_formula = isinstance(site.node, ast.BinOp | ast.Call | ast.Subscript | ast.Name)
    is_formula &= called(site.node) not in ARRAY_MAKERS
    return is_formula and _is_value(site) and isinstance(site.parent, ast.Assign | ast.Return)


def _is_variable(site: Site) -> bool:
    is_known = isinstance(site.node, ast.Name) and _is_value(site)
    return is_known and (site.node.id in site.variables or site.node.id in site.earlier)


def _only_argument(node: Any) -> Any:
    return node.args[0] if called(node) and len(node.args) == 1 and not node.keywords else None


def _number(node: Any) -> Any:
    is_number = isinstance(node, ast.Constant) and type(node.value) in (int, float)
    return node.value if is_number else None


def _written(number: float) -> str:
    return repr(int(number) if float(number).is_integer() else number)


def _without(site: Site, keyword: ast.keyword) -> str:
    kept = [part for part in [*site.node.args, *site.node.keywords] if part is not keyword]
    return f"{site.code(site.node.func)}({', '.join(map(site.code, kept))})"


def _is_bracketed(site: Site, node: ast.AST) -> bool:
    start, end = site.span(node)
    return site.source[start - 1 : start] == b"(" and site.source[end : end + 1] == b")"


def _operands(site: Site, node: Any) -> list[Any]:
    """The pieces of a run of arithmetic that no bracket divides."""
    pieces = []
    for side in node.left, node.right:
        is_open = isinstance(side, ast.BinOp) and not _is_bracketed(site, side)
        pieces += _operands(site, side) if is_open else [side]
    return pieces


def _bracketing(site: Site, first: Any, last: Any) -> list[tuple[Any, str]]:
    sign = "-" if isinstance(first, ast.UnaryOp) and isinstance(first.op, ast.USub) else ""
    opened = f"{sign}({site.code(first.operand if sign else first)}"
    return [(first, opened), (last, f"{site.code(last)})")]
