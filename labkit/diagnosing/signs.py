"""Mistakes that the student's code shows by itself, with no search for an edit."""

import ast
from itertools import pairwise

import numpy as np
from matplotlib.axes import Axes

from ..checking.patterns import Numbers
from ..checking.plots import Labels
from . import program
from .miss import Diagnosis, Miss, is_variable
from .sites import unused_parameters

LABELLING = {"title", "xlabel", "ylabel", "set_title", "set_xlabel", "set_ylabel", "set"}


def first_certain(miss: Miss) -> Diagnosis | None:
    kinds = (
        misnamed,
        unstored,
        indented,
        looped_over,
        out_of_date,
        broken_line,
        truncated,
        replotted,
        labelled_elsewhere,
        ignored_arguments,
    )
    return next(filter(None, (kind(miss) for kind in kinds)), None)


def first_likely(miss: Miss) -> Diagnosis | None:
    """This stands unless an edit says more."""
    return ignored_argument(miss) or simulated(miss)


def misnamed(miss: Miss) -> Diagnosis | None:
    others = sorted(program.all_bound(miss.cell) - set(miss.judged)) if miss.is_absent() else []
    for other in others:
        texts = program.as_text(program.behind(other, miss.cell, (), plot=True))
        if miss.is_mended_by(mended := [*texts, f"{miss.name} = {other}"]):
            said = f"Your answer is in `{other}`, but the question asks for it in `{miss.name}`."
            return Diagnosis(miss.name, said, "The answer is under another name.", texts, mended)
    return None


def unstored(miss: Miss) -> Diagnosis | None:
    for position, statement in enumerate(miss.cell if miss.is_absent() else []):
        for shown in program.results_shown(statement):
            stored = ast.parse(f"{miss.name} = {ast.unparse(shown)}").body
            needed = program.behind(miss.name, miss.cell[:position] + stored, (), plot=False)
            if miss.is_mended_by(program.as_text(needed)):
                said = "is worked out and shown, but never stored. Assign it with `=`."
                return _about(miss, said)
    return None


def indented(miss: Miss) -> Diagnosis | None:
    for function in miss.cell if miss.is_absent() else []:
        if isinstance(function, ast.FunctionDef) and miss.name in program.all_bound(function.body):
            said = "is set only inside a function. Set it below, on a line that is not indented."
            return _about(miss, said)
    return None


def looped_over(miss: Miss) -> Diagnosis | None:
    for position, loop in enumerate(miss.cell):
        if isinstance(loop, ast.For) and miss.name in program.bound(loop.target):
            above = program.behind(miss.name, miss.cell[:position], (), plot=False)
            if above and miss.is_mended_by(program.as_text(above)):
                said = "was right until a `for` loop reused its name. Give the loop another name."
                return _about(miss, said)
    return None


def out_of_date(miss: Miss) -> Diagnosis | None:
    is_repeatable = miss.rule.form.kind == "numbers" and not (miss.rule.arguments or miss.is_random)
    if is_repeatable and miss.texts and not miss.is_absent() and miss.is_mended_by_running_again:
        said = "is out of date: something that it uses was changed after it was worked out."
        return _about(miss, said)
    return None


def broken_line(miss: Miss) -> Diagnosis | None:
    functions = [s for s in miss.statements if isinstance(s, ast.FunctionDef)]
    pairs = [(above, line) for above, line in pairwise(miss.cell) if above in miss.statements]
    pairs += [pair for function in functions for pair in pairwise(function.body)]
    if any(isinstance(line, ast.Expr) and ast.unparse(line)[0] in "+-" for _, line in pairs):
        said = "A formula goes on to the next line, which Python takes as a new statement."
        return Diagnosis(miss.name, f"{said} Put brackets round the whole formula.", said)
    return None


def replotted(miss: Miss) -> Diagnosis | None:
    plots = [line for line in miss.statements if miss.name in program.bound(line)]
    made_anew = [p for p in plots if "plot_" in ast.unparse(p) and miss.name not in program.read(p)]
    is_repeated = len(made_anew) > 1 or any(isinstance(line, ast.For) for line in made_anew)
    if is_repeated and miss.rule.form.kind == "plot" and not isinstance(miss.rule.right, Labels):
        said = "is given a new plot by each call, and keeps only the last. Pass it as `ax=`."
        return _about(miss, said)
    return None


def truncated(miss: Miss) -> Diagnosis | None:
    last = miss.statements[-1] if miss.statements else None
    is_filled_in = isinstance(last, ast.For) and f"{miss.name}[" in miss.texts[-1]
    is_whole = isinstance(miss.value, np.ndarray) and miss.value.dtype.kind == "i"
    if is_filled_in and is_whole and miss.rule.form.kind == "numbers":
        said = "was made as an array of whole numbers, so any decimals stored in it are cut off."
        return _about(miss, said)
    return None


def simulated(miss: Miss) -> Diagnosis | None:
    right = miss.rule.right
    is_exact = isinstance(right, Numbers) and right.digits > 3 and not right.within
    if is_exact and miss.is_random and not (miss.is_absent() or miss.rule.arguments):
        said = "comes from random draws, where the question has one exact answer."
        return _about(miss, said)
    return None


def labelled_elsewhere(miss: Miss) -> Diagnosis | None:
    labels, plot = miss.rule.right, miss.value
    if not isinstance(labels, Labels) or not isinstance(plot, Axes):
        return None
    for owner, method in program.methods_called(miss.cell):
        part = method.removeprefix("set").lstrip("_") or "title"
        if method not in LABELLING or getattr(plot, f"get_{part}")():
            continue
        if owner == "plt":
            said = f"`plt.{method}` goes to the newest plot. Use `{miss.name}.set_{part}`."
        elif owner not in miss.judged and miss.names.get(owner) not in (plot, None):
            said = f"`{owner}.{method}` labels another plot."
        else:
            continue
        return Diagnosis(miss.name, said, labels.mistake)
    return None


def ignored_arguments(miss: Miss) -> Diagnosis | None:
    """With several that are never used, no one edit could say more."""
    function = miss.statements[-1] if miss.statements else None
    has_several = isinstance(function, ast.FunctionDef) and len(unused_parameters(function)) > 1
    return ignored_argument(miss) if has_several else None


def ignored_argument(miss: Miss) -> Diagnosis | None:
    function = miss.statements[-1] if miss.statements else None
    if not isinstance(function, ast.FunctionDef):
        return None
    read = program.read(function) - program.all_bound(miss.cell)
    outside = [name for name in sorted(read) if is_variable(name, miss.names.get(name))]
    faults = [f"takes {_listed(outside)} from the cells above"] if outside else []
    if unused := unused_parameters(function):
        faults.insert(0, f"never uses the {_listed(unused)} that it is given")
    said = f"`{function.name}` {'. It '.join(faults)}."
    return Diagnosis(miss.name, said, "A function ignores what it is given.") if faults else None


def _about(miss: Miss, said: str) -> Diagnosis:
    return Diagnosis(miss.name, f"`{miss.name}` {said}", f"An answer {said}")


def _listed(names: list[str]) -> str:
    *first, last = (f"`{name}`" for name in names)
    return f"{', '.join(first)} and {last}" if first else last
