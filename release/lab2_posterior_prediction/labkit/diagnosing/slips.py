"""The slips that we can name. Each kind yields (code that would undo it, what the slip was).

In a sentence, `{it}` stands for the student's own code at that site. No sentence gives a number
or a formula that the student has not written.
"""

import ast
from collections.abc import Iterator
from itertools import combinations, permutations
from typing import Any

import numpy as np

from .program import called, parameters
from .sites import Site

Undoings = Iterator[tuple[str, str]]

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
    {name: f"{name} draws" for name in ("poisson", "exponential", "normal", "gamma", "beta")},
]  # fmt: skip
FAMILIES = ("gamma", "beta", "expon", "norm", "poisson")
SCALED = {"gamma", "expon", "exponential", "pdf", "logpdf", "cdf", "sf", "ppf", "rvs", "interval"}
RANDOM = {"beta", "gamma", "normal", "binomial", "poisson", "exponential", "uniform", "random",
          "rvs", "choice"}  # fmt: skip

FROM_OUTSIDE = "{it} comes from the cells above, so the function ignores what it is given."
TYPED_IN = "{it} is typed in, where the function should use what it is given."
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
SUMMARIES = {"len({})": "the size", "_np.sum({})": "the sum", "_np.mean({})": "the mean"}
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
        for variable in site.variables:
            said = "the rate is left out, so SciPy takes it as 1."
            yield f"{opened}scale=1 / {variable})", said
    if name in ("std", "var") and "ddof" not in named:
        yield f"{opened}ddof=1)", "{it} divides by n, not by n - 1."
    if name in RANDOM and "size" not in named:
        for size in [*site.variables, *(int(number) for number in site.stated if number >= 100)]:
            yield f"{opened}size={size})", "{it} makes one draw only, and not a new one each time."
    if name.startswith("plot_") and "ax" not in named:
        for variable in site.variables:
            yield f"{opened}ax={variable})", "there is no `ax=`, so it draws on a new figure."
    for key, keyword in named.items():
        yield _without(site, keyword), f"`{key}={site.code(keyword.value)}` changes the result."


def wrong_order(site: Site) -> Undoings:
    node = site.node
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Div | ast.Sub | ast.Pow):
        said = "{it} is upside down." if isinstance(node.op, ast.Div) else "{it} is back to front."
        yield f"({site.code(node.right)}) {SYMBOLS[type(node.op)]} ({site.code(node.left)})", said
    parts = getattr(node, "elts", [])
    if isinstance(node, ast.Call):
        parts = [*node.args, *(keyword.value for keyword in node.keywords)]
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


def wrong_tails(site: Site) -> Undoings:
    ends = [getattr(part, "value", None) for part in getattr(site.node, "elts", [])]
    if len(ends) == 2 and all(isinstance(end, int | float) for end in ends):
        for level in (number for number in site.stated if 0.5 <= number < 1):
            for whole in 1, 100:
                said = "{it} leaves the wrong probabilities in the two tails."
                yield f"[{whole * (1 - level) / 2}, {whole * (1 + level) / 2}]", said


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
    if isinstance(node, ast.Assign) and site.parent is not node and len(node.targets) == 1:
        said = "each pass of the loop replaces the total, where it should add to it."
        yield site.code().replace(" = ", " += ", 1), said


def wrong_brackets(site: Site) -> Undoings:
    node = site.node
    if not isinstance(node, ast.BinOp) or type(node.op) not in SYMBOLS:
        return
    left, symbol, right = site.code(node.left), SYMBOLS[type(node.op)], site.code(node.right)
    yield f"{left} {symbol} {right}", "the brackets in {it} group the wrong things."
    if isinstance(node.left, ast.Call) and len(node.left.args) == 1:
        inside = f"({site.code(node.left.args[0])}) {symbol} ({right})"
        said = f"the bracket of `{called(node.left)}` closes too early."
        yield f"{site.code(node.left.func)}({inside})", said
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
    if isinstance(node, ast.Call) and node.args and called(node) not in RANDOM:
        said = f"{{it}} has a step too many: `{called(node)}` does not belong there."
        if called(node) in ("round", "around", "int", "floor", "ceil"):
            said = "{it} is rounded, which loses too much."
        yield site.code(node.args[0]), said
    if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute) and not node.args:
        yield site.code(node.func.value), f"`.{called(node)}()` does not belong in {{it}}."
    if isinstance(node, ast.BinOp):
        part = {ast.Add: "term", ast.Sub: "term", ast.Pow: "power"}.get(type(node.op), "factor")
        for kept, extra in (node.left, node.right), (node.right, node.left):
            said = f"the {part} `{site.code(extra)}` does not belong in {{it}}."
            if kept is node.right and site.code(extra) == "1" and type(node.op) is not ast.Add:
                said = STEPS["1 / {0}" if isinstance(node.op, ast.Div) else "1 - {0}"]
            yield site.code(kept), said
    if isinstance(node, ast.Subscript) and isinstance(node.ctx, ast.Load):
        yield site.code(node.value), "{it} takes only part of the values."
        for position in (0, 1, 2, -1) if _number(node.slice) is not None else ():
            said = "{it} picks the wrong entry. Python counts from 0, and -1 is the last."
            yield site.rewritten((node.slice, str(position))), said


def missing_step(site: Site) -> Undoings:
    if isinstance(site.node, ast.BinOp | ast.Call | ast.Subscript) and _is_value(site):
        yield from ((step.format(f"({site.code()})"), said) for step, said in STEPS.items())


def wrong_variable(site: Site) -> Undoings:
    if not _is_variable(site):
        return
    name = site.node.id
    is_outside = site.function and name not in site.variables
    for other in (other for other in site.variables if other != name):
        yield other, FROM_OUTSIDE if is_outside else mixed_up(name, other)
    for summary, _ in _summaries(site) if is_outside else ():
        yield summary, FROM_OUTSIDE
    if not site.function and np.isscalar(value := site.earlier.get(name)):
        said = f"{{it}} holds {value:.4g}, from an earlier cell. This question needs another value."
        yield from ((_written(number), said) for number in site.stated)


def mixed_up(name: str, other: str) -> str:
    if ("post" in other) != ("post" in name) and (name in other or other in name):
        used, needed = ("prior", "posterior") if "post" in other else ("posterior", "prior")
        return f"{{it}} belongs to the {used}, where the question needs the {needed}."
    return f"{{it}} is the wrong variable: the question needs `{other}` there."


def wrong_number(site: Site) -> Undoings:
    number = _number(site.node)
    if number is None or _number(site.parent) is not None:
        return
    if site.function:
        others = [*site.variables, *(summary for summary, _ in _summaries(site))]
        yield from ((other, TYPED_IN) for other in others)
    if 0 < number < 1:
        said = "{it} is the probability of the other side: the wrong tail, or the wrong outcome."
        yield _written(round(1 - number, 10)), said
    if number > 1 and isinstance(number, float):
        yield _written(number / (1 + number)), STEPS["{0} / (1 + {0})"]
    said = "{it} is not the right number there. Compare it with the question."
    for other in dict.fromkeys([*site.stated, 0, 1, 2, -number, number + 1, number - 1]):
        yield _written(other), said
    if number:
        yield (
            _written(1 / number),
            "{it} is the reciprocal of what is needed, as a mean is of a rate.",
        )
        for other in number / 100, number * 100:
            yield _written(other), "{it} mixes up a percentage and a proportion."
    for other in () if site.function else site.variables:
        yield other, f"{{it}} is typed in, where the question needs `{other}`."


def unconverted(site: Site) -> Undoings:
    if _is_variable(site):
        yield from ((step.format(site.node.id), said) for step, said in STEPS.items())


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
    parts = [part for part, what in _parts(site) if what == f"`{part}`"][:7]
    for template in LOG_TERMS if is_sum else FACTORS:
        for used in permutations(parts, 1 + ("{1}" in template)):
            involved = " and ".join(f"`{name}`" for name in sorted(used))
            said = f"a {'term' if is_sum else 'factor'} is missing, which involves {involved}."
            for symbol in "+-" if is_sum else "*/":
                yield f"({code}) {symbol} {template.format(*used)}", said


# The search stops at the first tier with a fit. Later tiers have more ways to fit by chance.
TIERS = [
    [wrong_option, wrong_function, wrong_order, wrong_comparison, wrong_tails],
    [wrong_operator, wrong_brackets, extra_step, missing_step],
    [wrong_variable, wrong_number, unconverted],
    [missing_part],
    [missing_density_part],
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
    given = parameters(site.function) if site.function else []
    return [
        (code.format(name), f"{what} of `{name}`")
        for name in given
        for code, what in SUMMARIES.items()
    ]


def _is_value(site: Site) -> bool:
    is_target = isinstance(getattr(site.node, "ctx", None), ast.Store)
    return isinstance(site.node, ast.expr) and not (is_target or isinstance(site.parent, ast.Expr))


def _is_variable(site: Site) -> bool:
    is_known = isinstance(site.node, ast.Name) and _is_value(site)
    return is_known and (site.node.id in site.variables or site.node.id in site.earlier)


def _number(node: Any) -> Any:
    if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.USub):
        return None if (number := _number(node.operand)) is None else -number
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
