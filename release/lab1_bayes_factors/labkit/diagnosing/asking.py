"""Which misses are worth a diagnosis, and how one is put. `check` and grading share this."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, TypedDict

from ..checking.patterns import Rounded
from ..checking.plots import Labels
from ..checking.rules import Outcome, Rule, to_json
from ..checking.values import has_vanished

Told = list[str]  # a message and its mistake, or nothing
Diagnose = Callable[[list[list[dict[str, Any]]], list[int]], list[Told]]


class Stated(TypedDict):
    """What the lab has mentioned by the time of an exercise."""

    numbers: list[float]
    names: list[str]


def ask(parts: Sequence[Sequence[Rule]], outcomes: Sequence[Outcome], how: Diagnose) -> list[Told]:
    """What can be said of each part of an exercise, beyond its outcome."""
    # Trying each letter would give a choice away.
    shown = [rules if rules and rules[0].form.kind != "choice" else [] for rules in parts]
    wanted = [p for p, rules in enumerate(shown) if rules and _is_unexplained(rules, outcomes[p])]
    if not wanted:
        return [[] for _ in parts]
    bare = [[to_json(replace(r, mistakes={}, otherwise="")) for r in rules] for rules in shown]
    return list(map(_worded, how(bare, wanted), outcomes))


def _worded(told: Told, outcome: Outcome) -> Told:
    """The diagnosis takes the place of the outcome's message, unless that adds something."""
    if told and outcome.mistake == Labels.mistake:
        return [f"{outcome.message} {told[0]}", told[1]]
    return [f"{told[0]} {outcome.message}", told[1]] if told and outcome.is_evidence else told


def _is_unexplained(rules: Sequence[Rule], outcome: Outcome) -> bool:
    is_free_choice = "," in rules[0].subject  # it has no one right value to aim for
    gave_nothing = outcome.state == "wrong" and outcome.value is None and not outcome.error
    is_explained = outcome.state == "right" or is_free_choice or gave_nothing
    return not is_explained and (not outcome.mistake or _is_only_a_symptom(rules[0], outcome))


def _is_only_a_symptom(rule: Rule, outcome: Outcome) -> bool:
    """Many slips give a near miss, a 0 or nan, or a plot with no title."""
    is_near_miss = any(type(rule.mistakes.get(said)) is Rounded for said in outcome.suspects)
    is_unlabelled = outcome.mistake == Labels.mistake
    return is_near_miss or is_unlabelled or (has_vanished(outcome.value) and bool(outcome.suspects))
