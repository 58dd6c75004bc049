"""Finding the one small edit to a student's own code that would have met the rules.

The edit is never shown. It only tells us which slip they made, and in which line.
"""

import ast
import contextlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from ..checking.patterns import Condition
from ..checking.plots import Labels
from ..checking.rules import Rule, fits, from_json, names_in, observe
from ..checking.work import Namespace, Unavailable
from . import program
from .edits import Edit, overlap, tiers
from .rehearsal import OutOfTime, Rehearsal
from .sites import Site, sites, unused_parameters
from .slips import LIKELY_TIERS, TIERS
from .slips.values import WRONG_NUMBER

SECONDS = 1.0  # of processor time, for one exercise


@dataclass(frozen=True)
class Diagnosis:
    name: str
    message: str
    mistake: str  # in words that do not depend on how the student wrote it
    original: Sequence[str] = ()  # their statements
    mended: Sequence[str] = ()  # and the same without the slip


@dataclass(frozen=True)
class Miss:
    """A part that was missed, and the code behind it."""

    name: str
    goal: list[Rule]  # its rules first, then those that an edit must meet as well
    cell: list[ast.stmt]
    statements: list[ast.stmt]
    rehearsal: Rehearsal

    def is_absent(self) -> bool:
        value = self.rehearsal.names.get(self.name)
        return value is None or (isinstance(value, Axes) and not value.has_data())

    def is_mended_by(self, texts: Sequence[str]) -> bool:
        names = self.rehearsal.run(texts)
        return all(_meets(replace(r, right=r.exact or r.right), names) for r in self.goal)


def diagnose(
    parts: list[list[dict[str, Any]]], wanted: list[int], names: dict[str, Any], stated: list[float]
) -> list[list[str]]:
    """For each part of an exercise, [message, mistake]; or [] if unwanted or not known."""
    found: dict[int, Diagnosis] = {}
    rehearsal = Rehearsal(names, SECONDS)
    with contextlib.suppress(Exception), rehearsal.quietly():  # no diagnosis is better than a crash
        rules = {p: list(map(from_json, stored)) for p, stored in enumerate(parts) if stored}
        _diagnose_each(rules, wanted, rehearsal, stated, found)
    return [[found[p].message, found[p].mistake] if p in found else [] for p in range(len(parts))]


def _diagnose_each(
    parts: dict[int, list[Rule]],
    wanted: list[int],
    rehearsal: Rehearsal,
    stated: list[float],
    found: dict[int, Diagnosis],
) -> None:
    """Adds to `found` as it goes, since the time may run out."""
    names = {p: names_in(rules[0].subject)[0] for p, rules in parts.items()}
    judged = list(dict.fromkeys(name for rules in parts.values() for name in _judged_by(rules[0])))
    met = {p for p, rules in parts.items() if p not in wanted and _is_met(rules, rehearsal)}
    cells = program.cells_run()

    def miss_of(position: int) -> Miss:
        name, is_plot = names[position], parts[position][0].form.kind == "plot"
        cell = program.answer_cell(cells, name)
        statements = program.behind(name, cell, set(judged) - {name}, is_plot)
        # A rehearsal leaves titles and labels out.
        shared = [
            p for p in met if names[p] == name or (is_plot and parts[p][0].form.kind == "plot")
        ]
        kept = [rule for p in shared for rule in parts[p] if type(rule.right) is not Labels]
        return Miss(name, parts[position] + kept, cell, statements, rehearsal)

    for position in wanted:
        miss = miss_of(position)
        carried = (_carried_over(miss, cause) for cause in list(found.values())[::-1])
        missed_before = [p for p in parts if p < position and p not in met]
        if diagnosis := next(filter(None, carried), None):
            found[position] = diagnosis
        elif not any(_may_cause(miss_of(p), miss, p in wanted) for p in missed_before):
            if diagnosis := _ignored_argument(miss):
                found[position] = diagnosis
            if diagnosis := _truncated(miss) or _searched(miss, judged, stated):
                found[position] = diagnosis


def _may_cause(earlier: Miss, miss: Miss, was_unexplained: bool) -> bool:
    """An edit that mends what was built on an earlier miss would only make up for that miss."""
    if earlier.name == miss.name:
        return miss.goal[0].form.kind == "plot"  # an edit could move a curve from one to the other
    shared = set(program.as_text(earlier.statements)) & set(program.as_text(miss.statements))
    is_used = any(earlier.name in program.read(statement) for statement in miss.statements)
    return is_used or (bool(shared) and not was_unexplained)


def _judged_by(rule: Rule) -> list[str]:
    """The names that a rule looks at. An edit may change one, and must leave the others alone."""
    condition = rule.right.expression if isinstance(rule.right, Condition) else "0"
    return names_in(rule.subject) + names_in(condition)


def _is_met(rules: list[Rule], rehearsal: Rehearsal) -> bool:
    names = rehearsal.names if rules[0].arguments is None else rehearsal.run([])
    return all(_meets(rule, names) for rule in rules)


def _carried_over(miss: Miss, cause: Diagnosis) -> Diagnosis | None:
    """An earlier part's diagnosis, if undoing that slip mends this part too."""
    if cause.name == miss.name and miss.is_absent():
        return cause
    if not cause.mended or miss.is_mended_by(program.as_text(miss.statements)):
        return None
    further = [text for text in program.as_text(miss.statements) if text not in cause.original]
    mended = [*cause.mended, *further]
    carried = replace(cause, original=[*cause.original, *further], mended=mended)
    return carried if miss.is_mended_by(mended) else None


def _searched(miss: Miss, judged: list[str], stated: list[float]) -> Diagnosis | None:
    texts, rule = program.as_text(miss.statements), miss.goal[0]
    if miss.is_absent() and (misnamed := _misnamed(miss, judged)):
        return misnamed
    is_left_over = rule.before and _meets(replace(rule, right=rule.before), miss.rehearsal.names)
    if not texts or is_left_over:
        return None
    places = list(sites(texts, _earlier_variables(miss), miss.rehearsal.names, stated))
    is_precise = rule.exact is not None and rule.form.kind != "plot"
    if miss.is_mended_by(texts):
        return None  # the cause is not in these statements
    for edits in tiers(_suspect(places, miss, texts), TIERS if is_precise else LIKELY_TIERS):
        cures: list[Edit] = []
        with contextlib.suppress(OutOfTime):
            for edit in edits:
                is_new = not any(_is_alike(edit, cure) for cure in cures)
                if is_new and miss.is_mended_by(edit.applied(texts)):
                    cures.append(edit)
        if cures:
            return _worded(cures, miss)
        miss.rehearsal.check_time()
    return None


def _suspect(places: list[Site], miss: Miss, texts: list[str]) -> list[Site]:
    """Drawing is slow, so leave alone each call that draws something which is right."""
    if miss.goal[0].form.kind != "plot" or len(miss.goal) == 1:
        return places
    sound = set()
    for position, statement in enumerate(miss.statements):
        if isinstance(statement, ast.Expr):
            names = miss.rehearsal.run(texts[:position] + texts[position + 1 :])
            sound |= set() if all(_meets(rule, names) for rule in miss.goal[1:]) else {position}
    return [place for place in places if place.statement not in sound]


def _earlier_variables(miss: Miss) -> dict[str, Any]:
    """Those that the statements may use but do not set. An answer made from this one is not."""
    set_here = set().union(*map(program.bound, miss.statements))
    later = {
        name
        for statement in miss.cell
        if miss.name in program.read(statement)
        for name in program.bound(statement)
    }
    return {
        name: value
        for name, value in miss.rehearsal.names.items()
        if _is_variable(name, value) and name not in set_here | later
    }


def _is_variable(name: str, value: Any) -> bool:
    is_list = isinstance(value, list | tuple) and value and isinstance(value[0], int | float)
    is_value = is_list or isinstance(value, int | float | np.number | np.ndarray | Axes)
    return bool(is_value) and not name.startswith("_")


def _meets(rule: Rule, names: dict[str, Any]) -> bool:
    work = Namespace(names)
    try:
        value = observe(rule, work)
    except Unavailable:
        return False
    return not rule.form.problem(value) and (rule.right is None or fits(rule.right, value, work))


def _is_alike(one: Edit, other: Edit) -> bool:
    """Two edits to one piece of code, or of one kind, are two ways to say the same thing."""
    pairs = ((a, b) for a, _ in one.changes for b, _ in other.changes)
    is_a_value = one.slip == WRONG_NUMBER or "wrong variable" in one.slip  # so its place matters
    is_same_kind = one.slip == other.slip and not is_a_value
    return is_same_kind or any(overlap(a, b) for a, b in pairs)


def _worded(cures: list[Edit], miss: Miss) -> Diagnosis | None:
    texts = program.as_text(miss.statements)
    if len(cures) > 2:
        return None
    message = " Or: ".join(cure.message() for cure in cures)
    mistake = " Or: ".join(cure.mistake() for cure in cures)
    lead = "More than one mistake gives this result. Either: " if len(cures) > 1 else ""
    return Diagnosis(miss.name, lead + message, mistake, texts, cures[0].applied(texts))


def _misnamed(miss: Miss, subjects: list[str]) -> Diagnosis | None:
    for other in sorted(set().union(*map(program.bound, miss.cell)) - set(subjects)):
        texts = program.as_text(program.behind(other, miss.cell, (), plot=True))
        if miss.is_mended_by(mended := [*texts, f"{miss.name} = {other}"]):
            said = f"Your answer is in `{other}`, but the question asks for it in `{miss.name}`."
            return Diagnosis(miss.name, said, "The answer is under another name.", texts, mended)
    return None


def _ignored_argument(miss: Miss) -> Diagnosis | None:
    """This stands unless an edit says more."""
    last = miss.statements[-1] if miss.statements else None
    if isinstance(last, ast.FunctionDef) and (unused := unused_parameters(last)):
        said = f"`{last.name}` never uses the {_listed(unused)} that it is given."
        outside = [
            n for n in sorted(program.read(last)) if _is_variable(n, miss.rehearsal.names.get(n))
        ]
        said += f" It takes {_listed(outside)} from the cells above." if outside else ""
        return Diagnosis(miss.name, said, "A function ignores an argument.")
    return None


def _truncated(miss: Miss) -> Diagnosis | None:
    last = miss.statements[-1] if miss.statements else None
    value = miss.rehearsal.names.get(miss.name)
    is_filled_in = isinstance(last, ast.For) and f"{miss.name}[" in ast.unparse(last)
    is_whole = isinstance(value, np.ndarray) and value.dtype.kind == "i"
    if is_filled_in and is_whole and miss.goal[0].form.kind == "numbers":
        said = "was made as an array of whole numbers, so any decimals stored in it are cut off."
        return Diagnosis(miss.name, f"`{miss.name}` {said}", f"An answer {said}")
    return None


def _listed(names: list[str]) -> str:
    *first, last = (f"`{name}`" for name in names)
    return f"{', '.join(first)} and {last}" if first else last
