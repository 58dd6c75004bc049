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
    mended: Sequence[str] = ()  # their statements without the slip
    is_slip: bool = False  # one edit to a function's formula mends it


@dataclass(frozen=True)
class Miss:
    """A rule that was not met, and the code behind it."""

    name: str
    goal: list[Rule]  # that rule first, then those that an edit must meet as well
    cell: list[ast.stmt]
    statements: list[ast.stmt]
    rehearsal: Rehearsal

    def is_mended_by(self, texts: Sequence[str]) -> bool:
        names = self.rehearsal.run(texts)
        return all(_meets(replace(r, right=r.exact or r.right), names) for r in self.goal)


def diagnose(
    rules: list[dict[str, Any]], wanted: list[int], names: dict[str, Any], stated: list[float]
) -> list[list[str]]:
    """For each rule, [message, mistake], with "slip" after them for a slip in a function.

    It is [] for a rule that is not `wanted`, and where nothing can be said.
    """
    found: dict[int, Diagnosis] = {}
    rehearsal = Rehearsal(names, SECONDS)
    with contextlib.suppress(Exception), rehearsal.quietly():  # no diagnosis is better than a crash
        _diagnose_each(list(map(from_json, rules)), wanted, rehearsal, stated, found)
    told = {p: [d.message, d.mistake, *["slip"] * d.is_slip] for p, d in found.items()}
    return [told.get(position, []) for position in range(len(rules))]


def _diagnose_each(
    rules: list[Rule],
    wanted: list[int],
    rehearsal: Rehearsal,
    stated: list[float],
    found: dict[int, Diagnosis],
) -> None:
    """Adds to `found` as it goes, since the time may run out."""
    subjects = [names_in(rule.subject)[0] for rule in rules]
    met = [_meets(rule, rehearsal.run([]) if rule.arguments else rehearsal.names) for rule in rules]
    cells = program.cells_run()
    for position in wanted:
        rule, name = rules[position], subjects[position]
        cases = [p for p in wanted if _is_same_function(rules[p], rule)]
        if cases and cases[0] != position:
            found |= {position: found[cases[0]]} if cases[0] in found else {}
            continue
        cell = program.answer_cell(cells, name)
        statements = program.behind(name, cell, set(subjects) - {name}, rule.form.kind == "plot")
        miss = Miss(name, _goal(rule, rules, met), cell, statements, rehearsal)
        used = set().union(*map(program.read, statements)) - {name}
        causes = [p for p in range(position) if not met[p] and subjects[p] in used]
        if not causes:
            diagnosis = _diagnosis(miss, subjects, stated)
        else:  # an edit here would only make up for the earlier miss
            diagnosis = _carried_over(miss, found.get(causes[0]))
        if diagnosis:
            found[position] = diagnosis


def _goal(missed: Rule, rules: list[Rule], met: list[bool]) -> list[Rule]:
    """That rule, a function's other cases, and what the same name has got right already."""
    others = [
        rule
        for rule, is_met in zip(rules, met, strict=True)
        if rule.subject == missed.subject and rule is not missed
        if _is_same_function(rule, missed) or (is_met and not hasattr(rule.right, "units"))
    ]
    return [missed, *others]


def _is_same_function(one: Rule, other: Rule) -> bool:
    is_call = one.arguments is not None and type(one.right) is type(other.right)
    return is_call and (one.subject, one.returned) == (other.subject, other.returned)


def _carried_over(miss: Miss, cause: Diagnosis | None) -> Diagnosis | None:
    if not cause or not cause.mended:
        return None
    for statements in miss.statements[-1:], miss.statements:
        mended = [*cause.mended, *program.as_text(statements)]
        if miss.is_mended_by(mended):
            return replace(cause, mended=mended, is_slip=False)
    return None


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
    return apply(replace(rule, mistakes={}), Namespace(names)).state == "right"


def _is_alike(one: Edit, other: Edit) -> bool:
    """Two edits to one piece of code, or of one kind, are two ways to say the same thing."""
    pairs = ((a, b) for a, _ in one.changes for b, _ in other.changes)
    return one.slip == other.slip or any(overlap(a, b) for a, b in pairs)


def _worded(fits: list[Edit], miss: Miss) -> Diagnosis | None:
    mended = fits[0].applied(program.as_text(miss.statements))
    if len(fits) > 2:
        return None
    message = " Or: ".join(fit.message() for fit in fits)
    mistake = " Or: ".join(fit.mistake() for fit in fits)
    lead = "More than one mistake gives this result. Either: " if len(fits) > 1 else ""
    is_slip = miss.goal[0].arguments is not None and not fits[0].ignores_input()
    return Diagnosis(lead + message, mistake, mended, is_slip)


def _misnamed(miss: Miss, subjects: list[str]) -> Diagnosis | None:
    for other in sorted(set().union(*map(program.bound, miss.cell)) - set(subjects)):
        texts = program.as_text(program.behind(other, miss.cell, (), plot=True))
        if miss.is_mended_by(mended := [*texts, f"{miss.name} = {other}"]):
            said = f"Your answer is in `{other}`, but the question asks for it in `{miss.name}`."
            return Diagnosis(said, "The answer is under another name.", mended)
    return None


def _ignored_argument(miss: Miss) -> Diagnosis | None:
    for function in miss.statements:
        if isinstance(function, ast.FunctionDef) and (unused := unused_parameters(function)):
            listed = " or ".join(f"`{name}`" for name in unused)
            said = f"`{function.name}` never uses the {listed} that it is given."
            return Diagnosis(said, "A function ignores an argument.")
    return None
