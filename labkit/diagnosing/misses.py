"""Finding the one small edit to a student's own code that would have met the rules.

The edit is never shown. It only tells us which slip they made, and in which line.
"""

import ast
from collections.abc import Callable, Iterator, Sequence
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
TIERS_ON_WEAK_EVIDENCE = 3


@dataclass(frozen=True)
class Diagnosis:
    message: str
    mistake: str
    edit: Edit | None = None
    is_slip: bool = False  # one edit to a function's formula mends it


def diagnose(
    rules: list[dict[str, Any]], wanted: list[int], names: dict[str, Any], stated: list[float]
) -> list[list[str]]:
    """For each rule, [message, mistake], with "slip" after them for a slip in a function.

    It is [] for a rule that is not `wanted`, and where nothing can be said.
    """
    found: dict[int, Diagnosis] = {}
    rehearsal = Rehearsal(names, SECONDS)
    with rehearsal.quietly():
        case = Case([from_json(rule) for rule in rules], rehearsal, stated)
        for position in wanted:
            if position not in found and (diagnosis := case.diagnose(position)):
                found[position] = diagnosis
                found |= dict.fromkeys(case.mended_by(diagnosis, position, wanted), diagnosis)
    told = {p: [d.message, d.mistake, *["slip"] * d.is_slip] for p, d in found.items()}
    return [told.get(position, []) for position in range(len(rules))]


class Case:
    """One exercise of one student."""

    def __init__(self, rules: list[Rule], rehearsal: Rehearsal, stated: list[float]) -> None:
        self.rules, self.rehearsal, self.stated = rules, rehearsal, stated
        self.cells = program.cells_run()
        self.subjects = [names_in(rule.subject)[0] for rule in rules]
        actual = rehearsal.names
        self.met = [_meets(rule, actual) for rule in rules]
        self.tried: set[Any] = set()

    def diagnose(self, position: int) -> Diagnosis | None:
        rule, name = self.rules[position], self.subjects[position]
        task = (rule.subject, rule.part) if rule.arguments is not None else position
        if task in self.tried:
            return None
        self.tried.add(task)
        cell = program.answer_cell(self.cells, name)
        is_plot = rule.form.kind == "plot"
        statements = program.behind(name, cell, set(self.subjects) - {name}, is_plot)
        earlier_misses = {self.subjects[p] for p in range(position) if not self.met[p]} - {name}
        if earlier_misses & set().union(*map(program.read, statements)):
            return None  # whatever mended this would only make up for that
        goal = self._goal(position)
        texts = program.as_text(statements)

        def passes(variation: Sequence[str]) -> bool:
            names = self.rehearsal.run(variation)
            return all(_meets(rule, names, exactly=True) for rule in goal)

        if not statements or is_plot and not self._has_drawing(name):
            return self._misnamed(name, cell, passes) or self._edited(texts, cell, rule, passes)
        if passes(texts):
            return None  # the cause is not in these statements
        return self._edited(texts, cell, rule, passes) or _read_off(statements, self.rehearsal)

    def mended_by(self, diagnosis: Diagnosis, position: int, wanted: list[int]) -> list[int]:
        """The other wanted rules that have the same cause."""
        name = self.subjects[position]
        if self.rules[position].arguments is not None:
            return [p for p in wanted if self._goal(p) == self._goal(position)]
        return []

    def _goal(self, position: int) -> list[Rule]:
        """That rule, a function's other cases, and what the same name has got right already."""
        missed = self.rules[position]

        def is_same_function(rule: Rule) -> bool:
            return rule.arguments is not None and rule.part == missed.part

        others = [
            rule
            for rule, met in zip(self.rules, self.met, strict=True)
            if rule.subject == missed.subject and rule is not missed
            if is_same_function(rule) or (met and not hasattr(rule.right, "missing"))
        ]
        return [missed, *others]

    def _has_drawing(self, name: str) -> bool:
        ax = self.rehearsal.names.get(name)
        return isinstance(ax, Axes) and ax.has_data()

    def _misnamed(self, name: str, cell: list[ast.stmt], passes: Any) -> Diagnosis | None:
        for other in sorted(set().union(*map(program.bound, cell)) - set(self.subjects)):
            texts = program.as_text(program.behind(other, cell, (), True))
            if passes([*texts, f"{name} = {other}"]):
                said = f"You called it `{other}`, but the question asks for the name `{name}`."
                return Diagnosis(said, "The answer is under another name.")
        return None

    def _edited(
        self, texts: list[str], cell: list[ast.stmt], rule: Rule, passes: Callable[..., bool]
    ) -> Diagnosis | None:
        here = set().union(*map(program.bound, cell))
        still_read = set().union(*(program.read(ast.parse(text).body[0]) for text in texts))
        rebound = set().union(*(program.bound(ast.parse(text).body[0]) for text in texts))
        earlier = {
            name: value
            for name, value in self.rehearsal.names.items()
            if _is_variable(name, value) and name not in rebound
            if name not in here or name in still_read or name not in self.subjects
        }
        places = list(sites(texts, earlier, self.stated))
        most = None if getattr(rule, "exact", None) else TIERS_ON_WEAK_EVIDENCE
        for edits in islice(tiers(places), most):
            fits: list[Edit] = []
            for edit in edits:
                if not any(_is_alike(edit, fit) for fit in fits) and passes(edit.applied(texts)):
                    fits.append(edit)
            if fits:
                return _worded(fits, rule)
        return None


def _meets(rule: Rule, names: dict[str, Any], exactly: bool = False) -> bool:
    exact = getattr(rule, "exact", None)
    if exactly and exact:
        rule = replace(rule, right=exact)
    try:
        return apply(rule, Namespace(names)).state == "right"
    except Exception:
        return False


def _is_variable(name: str, value: Any) -> bool:
    is_list = isinstance(value, list | tuple) and value and np.isscalar(value[0])
    is_value = is_list or isinstance(value, int | float | np.number | np.ndarray | Axes)
    return bool(is_value) and not name.startswith("_") and name != "In"


def _is_alike(one: Edit, other: Edit) -> bool:
    """Two edits to one piece of code, or of one kind, are two ways to say the same thing."""
    pairs = ((a, b) for a, _ in one.changes for b, _ in other.changes)
    return one.slip == other.slip or any(overlap(a, b) for a, b in pairs)


def _worded(fits: list[Edit], rule: Rule) -> Diagnosis | None:
    if len(fits) > 2:
        return None
    if len(fits) == 2:
        first, second = (fit.message() for fit in fits)
        either = f"One of two things is wrong. {first} Or: {second}"
        return Diagnosis(either, " Or: ".join(fit.mistake() for fit in fits))
    return Diagnosis(fits[0].message(), fits[0].mistake(), fits[0], rule.arguments is not None)


def _read_off(statements: list[ast.stmt], rehearsal: Rehearsal) -> Diagnosis | None:
    for function in statements:
        if isinstance(function, ast.FunctionDef) and (unused := unused_parameters(function)):
            listed = " or ".join(f"`{name}`" for name in unused)
            return Diagnosis(
                f"`{function.name}` never uses the {listed} that it is given.",
                "The function ignores an argument.",
            )
    return None
