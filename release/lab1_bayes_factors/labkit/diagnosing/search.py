"""Finding the one small edit to a student's own code that would have met the rules.

The edit is never shown. It only tells us which slip they made, and in which line.
"""

import ast
import contextlib
from math import isclose
from numbers import Real
from typing import Any

from ..checking.values import has_vanished
from . import program
from .asking import Stated
from .edits import Edit, overlap, tiers
from .miss import Diagnosis, Miss, is_variable, meets
from .rehearsal import OutOfTime
from .sites import Site, sites
from .slips import LIKELY_TIERS, TIERS, Kind
from .slips.values import WRONG_NUMBER


def searched(miss: Miss, stated: Stated) -> Diagnosis | None:
    if not miss.texts or miss.is_mended_by_running_again:
        return None  # the cause is not in these statements
    earlier = _earlier_variables(miss, stated["names"])
    places = list(sites(miss.texts, earlier, miss.names, stated["numbers"]))
    for edits in tiers(_suspect(places, miss), _worth_trying(miss)):
        cures: list[Edit] = []
        with contextlib.suppress(OutOfTime):
            for edit in edits:
                is_new = not any(_is_alike(edit, cure) for cure in cures)
                if is_new and miss.is_mended_by(edit.applied(miss.texts)):
                    cures += [] if _may_be_chance(edit, miss) else [edit]
        if cures:
            return _worded(cures, miss)
        miss.rehearsal.check_time()
    return None


def _worth_trying(miss: Miss) -> list[list[Kind]]:
    if has_vanished(miss.value):
        return TIERS[:2]  # an overflow is the likely cause, and no edit mends that
    is_precise = miss.rule.exact and miss.rule.form.kind != "plot" and not miss.is_random
    return TIERS if is_precise else LIKELY_TIERS


def _suspect(places: list[Site], miss: Miss) -> list[Site]:
    """Drawing is slow, so leave alone the arguments of a call that draws something right."""
    if miss.rule.form.kind != "plot" or len(miss.goal) == 1:
        return places
    sound = set()
    for position, statement in enumerate(miss.statements):
        if isinstance(statement, ast.Expr):
            names = miss.rehearsal.run(miss.texts[:position] + miss.texts[position + 1 :])
            sound |= set() if all(meets(rule, names) for rule in miss.goal[1:]) else {position}
    return [p for p in places if p.statement not in sound or isinstance(p.parent, ast.Expr)]


def _earlier_variables(miss: Miss, named_by_lab: list[str]) -> dict[str, Any]:
    """Those that the statements may use but do not set. An answer made from this one is not.

    Nor is a scratch variable from another cell, which the question cannot have needed.
    """
    known = set(named_by_lab).union(*map(program.read, miss.cell), program.all_bound(miss.cell))
    made_from_it = [statement for statement in miss.cell if miss.name in program.read(statement)]
    usable = known - program.all_bound([*miss.statements, *made_from_it])
    return {
        name: value
        for name, value in miss.names.items()
        if name in usable and is_variable(name, value)
    }


def _may_be_chance(cure: Edit, miss: Miss) -> bool:
    """Some term or other, slipped in somewhere, will nearly always reach a round number."""
    site = cure.changes[0][0]
    is_whole_answer = site.parent is site.line and miss.name in program.bound(site.line)
    if "leaves out a" not in cure.slip or is_whole_answer or site.function:
        return False
    value = miss.rehearsal.run(cure.applied(miss.texts)).get(miss.name)
    return isinstance(value, Real) and isclose(value, float(f"{value:.3g}"))


def _is_alike(one: Edit, other: Edit) -> bool:
    """Two edits to one piece of code, or of one kind, are two ways to say the same thing."""
    pairs = [(a, b) for a, _ in one.changes for b, _ in other.changes]
    is_a_value = one.slip == WRONG_NUMBER or "wrong variable" in one.slip  # so its place matters
    is_same_kind = one.slip == other.slip and not is_a_value
    is_same_code = any(overlap(a, b) or _defines(a, b) or _defines(b, a) for a, b in pairs)
    return is_same_kind or is_same_code or one.message() == other.message()


def _defines(one: Site, other: Site) -> bool:
    """Whether one is the formula for a variable that stands in the other."""
    is_formula = isinstance(one.parent, ast.Assign)
    return is_formula and bool(program.bound(one.parent) & program.read(other.node))


def _worded(cures: list[Edit], miss: Miss) -> Diagnosis | None:
    if len(cures) > 2:
        return None
    message = " Or: ".join(cure.message() for cure in cures)
    mistake = " Or: ".join(cure.mistake() for cure in cures)
    lead = "One of these would explain it. Either: " if len(cures) > 1 else ""
    return Diagnosis(miss.name, lead + message, mistake, miss.texts, cures[0].applied(miss.texts))
