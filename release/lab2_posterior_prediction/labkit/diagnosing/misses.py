"""Going through the missed parts of an exercise, so that each mistake is named once."""

import contextlib
from dataclasses import replace
from typing import Any

from ..checking.plots import Labels
from ..checking.rules import Rule, from_json, names_in, names_judged
from . import program, signs
from .asking import Stated
from .miss import Diagnosis, Miss, meets
from .rehearsal import Rehearsal
from .search import searched

SECONDS = 1.0  # of processor time, for one exercise

Parts = dict[int, list[Rule]]  # by position


def diagnose(
    parts: list[list[dict[str, Any]]], wanted: list[int], names: dict[str, Any], stated: Stated
) -> list[list[str]]:
    """For each part of an exercise, [message, mistake]; or [] if unwanted or not known."""
    found: dict[int, Diagnosis] = {}
    rehearsal = Rehearsal(names, SECONDS)
    with contextlib.suppress(Exception), rehearsal.quietly():  # no diagnosis is better than a crash
        rules = {p: list(map(from_json, stored)) for p, stored in enumerate(parts) if stored}
        _diagnose_each(rules, wanted, rehearsal, stated, found)
    return [[found[p].message, found[p].mistake] if p in found else [] for p in range(len(parts))]


def _diagnose_each(
    parts: Parts,
    wanted: list[int],
    rehearsal: Rehearsal,
    stated: Stated,
    found: dict[int, Diagnosis],
) -> None:
    """Adds to `found` as it goes, since the time may run out."""
    met = {p for p, rules in parts.items() if p not in wanted and _is_met(rules, rehearsal)}
    misses = {p: _miss(p, parts, met, rehearsal) for p in parts if p not in met}
    for position in wanted:
        miss = misses[position]
        carried = (_carried_over(miss, cause) for cause in list(found.values())[::-1])
        is_caused = any(_may_cause(misses[p], miss, p in wanted) for p in misses if p < position)
        if diagnosis := next(filter(None, carried), None):
            found[position] = diagnosis
        elif is_caused:
            continue
        elif diagnosis := signs.first_certain(miss):
            found[position] = diagnosis
        elif type(miss.rule.right) is not Labels:  # a rehearsal leaves titles and labels out
            if diagnosis := signs.first_likely(miss):
                found[position] = diagnosis
            if diagnosis := searched(miss, stated):
                found[position] = diagnosis


def _miss(position: int, parts: Parts, met: set[int], rehearsal: Rehearsal) -> Miss:
    rule = parts[position][0]
    name, is_plot = names_in(rule.subject)[0], rule.form.kind == "plot"
    judged = list(
        dict.fromkeys(name for rules in parts.values() for name in names_judged(rules[0]))
    )
    is_left_over = rule.before and meets(replace(rule, right=rule.before), rehearsal.names)
    cell = program.answer_cell(program.cells_run(), "" if is_left_over else name)
    statements = program.behind(name, cell, set(judged) - {name}, is_plot)
    kept = [
        other
        for p in sorted(met)
        for other in parts[p]
        if names_in(other.subject)[0] == name or (is_plot and other.form.kind == "plot")
        if type(other.right) is not Labels
    ]
    return Miss(name, parts[position] + kept, cell, statements, judged, rehearsal)


def _may_cause(earlier: Miss, miss: Miss, was_unexplained: bool) -> bool:
    """An edit that mends what was built on an earlier miss would only make up for that miss."""
    if earlier.name == miss.name:
        # An edit could move a curve from one part to the other, or fit a loose test by chance.
        return miss.rule.form.kind == "plot" or not miss.rule.exact
    is_shared = bool(set(earlier.texts) & set(miss.texts))
    is_used = any(earlier.name in program.read(statement) for statement in miss.statements)
    return is_used or (is_shared and not was_unexplained)


def _is_met(rules: list[Rule], rehearsal: Rehearsal) -> bool:
    names = rehearsal.names if rules[0].arguments is None else rehearsal.run([])
    return all(meets(rule, names) for rule in rules)


def _carried_over(miss: Miss, cause: Diagnosis) -> Diagnosis | None:
    """An earlier part's diagnosis, if undoing that slip mends this part too."""
    if cause.name == miss.name and miss.is_absent():
        return cause
    if not cause.mended or miss.is_mended_by_running_again:
        return None
    further = [text for text in miss.texts if text not in cause.original]
    mended = [*cause.mended, *further]
    carried = replace(cause, original=[*cause.original, *further], mended=mended)
    return carried if miss.is_mended_by(mended) else None
