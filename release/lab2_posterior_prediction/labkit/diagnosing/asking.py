"""Which misses are worth a diagnosis, and how one is put. `check` and grading share this."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from ..checking.patterns import Rounded
from ..checking.rules import Outcome, Rule, to_json

Told = list[str]  # a message and its mistake, or nothing
Diagnose = Callable[[list[list[dict[str, Any]]], list[int]], list[Told]]


def ask(parts: Sequence[Sequence[Rule]], outcomes: Sequence[Outcome], how: Diagnose) -> list[Told]:
    """What can be said of each part of an exercise, beyond its outcome."""
    shown = [rules if rules and _can_be_mended(rules[0]) else [] for rules in parts]
    wanted = [p for p, rules in enumerate(shown) if rules and _is_unexplained(rules, outcomes[p])]
    if not wanted:
        return [[] for _ in parts]
    bare = [[to_json(replace(rule, mistakes={}, otherwise="")) for rule in rules] for rules in shown]
    return how(bare, wanted)


def worded(told: Told, before: str) -> str:
    """The diagnosis, and of what was said before, any example or error that bears it out."""
    is_evidence = " should give " in before or " stopped with " in before
    return f"{told[0]} {before}" if is_evidence else told[0]


def _can_be_mended(rule: Rule) -> bool:
    """Trying each letter would give a choice away, and free numbers have no one right value."""
    return rule.right is not None and rule.form.kind != "choice" and "," not in rule.subject


def _is_unexplained(rules: Sequence[Rule], outcome: Outcome) -> bool:
    # A near miss may come from rounding, but as well from a slip with a small effect.
    is_guess = any(type(rules[0].mistakes.get(said)) is Rounded for said in outcome.suspects)
    return outcome.state != "right" and (is_guess or not outcome.mistake)
