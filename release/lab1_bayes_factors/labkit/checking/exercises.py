"""The entries of checks.json, which bayeslabs/judging/public.py writes."""

from typing import Any

from .rules import Outcome, Rule, apply_all, from_json, names_judged
from .work import Work

Exercise = dict[str, Any]
Part = dict[str, Any]


def rules_of(part: Part) -> list[Rule]:
    return [from_json(stored) for stored in part["rules"]]


def variables_of(exercise: Exercise) -> set[str]:
    """Those that it asks for."""
    return {name for part in exercise["parts"] for name in part["variables"]}


def names_seen(part: Part) -> set[str]:
    """Its own variables, and any that it compares them with."""
    return set(names_judged(from_json(part["rules"][0])))


def outcomes_for(name: str, exercise: Exercise, work: Work) -> list[Outcome]:
    parts = [part for part in exercise["parts"] if name in part["variables"]]
    return [apply_all(rules_of(part), work) for part in parts]
