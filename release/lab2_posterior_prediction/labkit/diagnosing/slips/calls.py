"""Slips in a call: the wrong function, the wrong options, or the wrong way to draw."""

import ast

from ..program import called, number_in, only_argument
from ..sites import Site, Undoings, written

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
    {"linspace": "a given number of points", "arange": "steps of a given size",
     "logspace": "powers of 10"},
    {"axhline": "a horizontal line", "axvline": "a vertical line"},
    {"hlines": "a horizontal line", "vlines": "a vertical line"},
    {"hist": "a histogram", "plot": "the values in order", "boxplot": "a box plot"},
    {"plot_gamma": "a gamma density", "plot_beta": "a beta density"},
    {"poisson": "Poisson draws", "exponential": "exponential draws", "normal": "normal draws",
     "gamma": "gamma draws", "beta": "beta draws"},
]  # fmt: skip
LOOKS = {"color", "c", "linestyle", "ls", "lw", "linewidth", "label", "edgecolor", "figsize",
         "titlein", "mean", "mode"}  # fmt: skip
FAMILIES = ("gamma", "beta", "expon", "norm", "poisson")
SCALED = {"gamma", "expon", "exponential", "pdf", "logpdf", "cdf", "sf", "ppf", "rvs", "interval"}
RANDOM = {"beta", "gamma", "normal", "binomial", "poisson", "exponential", "uniform", "random",
          "rvs", "choice"}  # fmt: skip
AS_SCALE = "a rate is passed as the scale. The scale is 1 / rate."
AS_SHIFT = "SciPy takes that argument as `loc`, a shift. Pass the scale by name, as `scale=`."


def wrong_function(site: Site) -> Undoings:
    name = called(site.node)
    function = site.node.func if name else None
    holder = site.code(function.value) + "." if isinstance(function, ast.Attribute) else ""
    if not holder or holder in ("math.", "statistics.", "np."):
        holder = "" if name.startswith("plot_") else "_special." if "gam" in name else "_np."
    name = {"len": "size", "stdev": "std", "average": "mean"}.get(name, name)
    if name == "log" and called(inner := only_argument(site.node)) in ("gammaln", "logpdf"):
        yield site.code(inner), "{it} takes the logarithm of what is a logarithm already."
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


def wrong_scale(site: Site) -> Undoings:
    call = site.node
    if not called(call):
        return
    named = {keyword.arg: keyword for keyword in call.keywords}
    is_numpy = "rng" in site.code(call.func) or "random" in site.code(call.func)
    if "scale" in named:
        yield site.rewritten(_inverted(site, named["scale"].value)), AS_SCALE
    elif called(call) in SCALED and (call.args or "loc" in named):
        last = named.get("loc") or call.args[-1]
        for given in call.args if is_numpy else ():
            yield site.rewritten(_inverted(site, given)), AS_SCALE
        value = site.code(named["loc"].value if "loc" in named else last)
        for scale in () if is_numpy else (f"({value})", f"1 / ({value})"):
            yield site.rewritten((last, f"scale={scale}")), AS_SHIFT
        for variable in site.variables if len(call.args) < 3 else ():
            yield _with(site, f"scale=1 / {variable}"), "the rate is left out, so it is taken as 1."


def wrong_option(site: Site) -> Undoings:
    if not (name := called(site.node)):
        return
    named = {keyword.arg: keyword for keyword in site.node.keywords}
    if name == "linspace" and len(site.node.args) == 2 and "num" not in named:
        for count in site.stated:
            yield _with(site, written(count)), "{it} is not told how many points to make."
    if name in ("std", "var") and "ddof" not in named:
        yield _with(site, "ddof=1"), "{it} divides by n, not by n - 1."
    if name in RANDOM and "size" not in named and b"for " not in site.source:
        for size in [*site.variables, *(written(n) for n in site.stated if n >= 100)]:
            yield _with(site, f"size={size}"), "{it} makes one draw only, not a new one each time."
    if name in RANDOM and site.node.args and number_in(site.node.args[-1]) == 1:
        for size in site.variables:
            said = "{it} makes one draw only, not a new one each time."
            yield site.rewritten((site.node.args[-1], size)), said
    if other := {"percentile": "quantile", "quantile": "percentile"}.get(name):
        said = (
            "mind the scale: `np.percentile` counts from 0 to 100, and `np.quantile` from 0 to 1."
        )
        yield site.rewritten((site.node.func, f"_np.{other}")), said
    if name == "binomial" and site.node.args:
        trials = site.node.args[0]
        said = f"each draw counts the successes in `{site.code(trials)}` trials, and not in one."
        yield site.rewritten((trials, "1")), said
    if name.startswith("plot_") and "ax" not in named:
        for variable in site.variables:
            yield _with(site, f"ax={variable}"), "there is no `ax=`, so it draws on a new figure."
    for key in (key for key in named if key not in LOOKS):
        effect = "leaves out some of the data" if key in ("bins", "range") else "does not belong"
        yield _without(site, named[key]), f"the option `{site.code(named[key])}` {effect}."


def wrong_plot(site: Site) -> Undoings:
    node, name = site.node, called(site.node)
    if name in ("figure", "subplots") and isinstance(site.parent, ast.Expr):
        yield "None", "{it} starts a new figure, so you draw there and not on the given axes."
    if name in ("bar", "plot", "scatter") and node.args and isinstance(node.func, ast.Attribute):
        said = "{it} draws each value by itself. A histogram counts the values in each bin."
        yield f"{site.code(node.func.value)}.hist({site.code(node.args[-1])})", said
    if name in ("axhline", "axvline") and not node.args:
        for number in [*site.variables, *map(written, site.stated)]:
            yield f"{site.code(node.func)}({number})", "{it} is given no place, so it draws at 0."
    if name in ("axhline", "axvline") and len(node.args) > 1:
        each = ", ".join(f"{site.code(node.func)}({site.code(place)})" for place in node.args)
        yield each, "{it} draws one line only, at its first argument. Make one call for each."


def missing_draw(site: Site) -> Undoings:
    node = site.node
    is_threshold = isinstance(node, ast.Compare) and number_in(node.comparators[0]) is not None
    rounded = only_argument(node) if called(node) in ("round", "rint", "around") else None
    if chance := node.left if is_threshold else rounded:
        said = "{it} picks the likelier outcome every time, where one should be drawn at random."
        source = "rng" if "rng" in site.variables else "_np.random"
        yield f"{source}.binomial(1, {site.code(chance)})", said


def _inverted(site: Site, node: ast.AST) -> tuple[ast.AST, str]:
    return node, f"1 / ({site.code(node)})"


def _with(site: Site, argument: str) -> str:
    return (
        site.code()[:-1] + (", " if site.node.args or site.node.keywords else "") + argument + ")"
    )


def _without(site: Site, keyword: ast.keyword) -> str:
    kept = [part for part in [*site.node.args, *site.node.keywords] if part is not keyword]
    return f"{site.code(site.node.func)}({', '.join(map(site.code, kept))})"
