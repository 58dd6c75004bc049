"""Finding the one small edit to a student's own code that would have met the rules.

The edit is never shown. It only tells us which slip they made, and in which line.
"""

import ast
import contextlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from ..checking.plots import Labels
from ..checking.rules import Rule, apply, from_json, names_in
from ..checking.work import Namespace
from . import program
from .edits import Edit, overlap, tiers
from .rehearsal import Rehearsal
from .sites import sites, unused_parameters

SECONDS = 1.0  # of processor time, for one exercise
TIERS_ON_WEAK_EVIDENCE = 3  # where no rule knows the right value to many digits


@dataclass(frozen=True)
class Diagnosis:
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

    def is_mended_by(self, texts: Sequence[str]) -> bool:
        names = self.rehearsal.run(texts)
        return all(_meets(replace(r, right=r.exact or r.right), names) for r in self.goal)


def diagnose(
    parts: list[list[dict[str, Any]]], wanted: list[int], names: dict[str, Any], stated: list[float]
) -> list[list[str]]:
    """For each part of an exercise, [message, mistake]; or [] if it is not `wanted` or not known."""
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
    subjects = list(dict.fromkeys(names.values()))
    met = {p for p, rules in parts.items() if p not in wanted and _is_met(rules, rehearsal)}
    cells = program.cells_run()
    for position in wanted:
        name, is_plot = names[position], parts[position][0].form.kind == "plot"
        cell = program.answer_cell(cells, name)
        statements = program.behind(name, cell, set(subjects) - {name}, is_plot)
        # A rehearsal leaves titles and labels out.
        kept = [r for p in met if names[p] == name for r in parts[p] if type(r.right) is not Labels]
        miss = Miss(name, parts[position] + kept, cell, statements, rehearsal)
        used = set().union(*map(program.read, statements)) - {name}
        causes = [p for p in parts if p < position and p not in met and names[p] in used]
        earlier = (_carried_over(miss, cause) for cause in list(found.values())[::-1])
        diagnosis = next(filter(None, earlier), None)
        if not diagnosis and not causes:  # or an edit here would only make up for an earlier miss
            diagnosis = _diagnosis(miss, subjects, stated)
        if diagnosis:
            found[position] = diagnosis


def _is_met(rules: list[Rule], rehearsal: Rehearsal) -> bool:
    names = rehearsal.names if rules[0].arguments is None else rehearsal.run([])
    return all(_meets(rule, names) for rule in rules)


def _carried_over(miss: Miss, cause: Diagnosis) -> Diagnosis | None:
    """An earlier part's diagnosis, if undoing that slip mends this part too."""
    if not cause.mended or miss.is_mended_by(program.as_text(miss.statements)):
        return None
    further = [text for text in program.as_text(miss.statements) if text not in cause.original]
    mended = [*cause.mended, *further]
    carried = replace(cause, original=[*cause.original, *further], mended=mended)
    return carried if miss.is_mended_by(mended) else None


def _diagnosis(miss: Miss, subjects: list[str], stated: list[float]) -> Diagnosis | None:
    texts = program.as_text(miss.statements)
    value = miss.rehearsal.names.get(miss.name)
    is_absent = value is None or (isinstance(value, Axes) and not value.has_data())
    if is_absent and (misnamed := _misnamed(miss, subjects)):
        return misnamed
    if not texts or miss.is_mended_by(texts):
        return None  # the cause is not in these statements
    places = list(sites(texts, _earlier_variables(miss, subjects), stated))
    for edits in islice(tiers(places), None if miss.goal[0].exact else TIERS_ON_WEAK_EVIDENCE):
        fits: list[Edit] = []
        for edit in edits:
            is_new = not any(_is_alike(edit, fit) for fit in fits)
            if is_new and miss.is_mended_by(edit.applied(texts)):
                fits.append(edit)
        if fits:
            return _worded(fits, miss)
    return _ignored_argument(miss)


def _earlier_variables(miss: Miss, subjects: list[str]) -> dict[str, Any]:
    """Those that the statements may use but do not set. An answer made from this one is not."""
    set_here = set().union(*map(program.bound, miss.statements))
    later = set(subjects[subjects.index(miss.name) + 1 :]) - {miss.name}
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
    return apply(rule, Namespace(names)).state == "right"


def _is_alike(one: Edit, other: Edit) -> bool:
    """Two edits to one piece of code, or of one kind, are two ways to say the same thing."""
    pairs = ((a, b) for a, _ in one.changes for b, _ in other.changes)
    return one.slip == other.slip or any(overlap(a, b) for a, b in pairs)


def _worded(fits: list[Edit], miss: Miss) -> Diagnosis | None:
    texts = program.as_text(miss.statements)
    if len(fits) > 2:
        return None
    message = " Or: ".join(fit.message() for fit in fits)
    mistake = " Or: ".join(fit.mistake() for fit in fits)
    lead = "More than one mistake gives this result. Either: " if len(fits) > 1 else ""
    return Diagnosis(lead + message, mistake, texts, fits[0].applied(texts))


def _misnamed(miss: Miss, subjects: list[str]) -> Diagnosis | None:
    for other in sorted(set().union(*map(program.bound, miss.cell)) - set(subjects)):
        texts = program.as_text(program.behind(other, miss.cell, (), plot=True))
        if miss.is_mended_by(mended := [*texts, f"{miss.name} = {other}"]):
            said = f"Your answer is in `{other}`, but the question asks for it in `{miss.name}`."
            return Diagnosis(said, "The answer is under another name.", texts, mended)
    return None


def _ignored_argument(miss: Miss) -> Diagnosis | None:
    for function in miss.statements:
        if isinstance(function, ast.FunctionDef) and (unused := unused_parameters(function)):
            listed = " or ".join(f"`{name}`" for name in unused)
            said = f"`{function.name}` never uses the {listed} that it is given."
            return Diagnosis(said, "A function ignores an argument.")
    return None
