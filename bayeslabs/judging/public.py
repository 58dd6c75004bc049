"""The copy of an exercise's test that students' `check` gets."""

from dataclasses import replace
from typing import Any

from bayeslabs.expect.judge import Judge
from bayeslabs.expect.parts import FunctionPart, Part, ValuePart, inputs
from bayeslabs.notebooks.cells import Cell, points
from labkit.checking.patterns import Condition
from labkit.checking.rules import Rule, to_json
from labkit.checking.samples import Draws
from labkit.diagnosing.asking import Stated


def public_copy(test: Cell, judge: Judge, stated: Stated) -> dict[str, Any]:
    """An exercise's entry in checks.json. A slip in one of its lambdas raises here."""
    judge.work.value("check")  # the lab must import it
    parts = []
    for part in judge.parts:
        _try_formulas(part, judge)
        rules, doubt = _public_rules(part, judge)
        parts.append(
            {"variables": part.variables, "doubt": doubt, "rules": list(map(to_json, rules))}
        )
    return {"optional": not points(test), "hints": judge.hints, "parts": parts, "stated": stated}


def _try_formulas(part: Part, judge: Judge) -> None:
    mistaken = [mistake.answer for mistake in part.mistakes if part.is_formula(mistake.answer)]
    for formula in *part.follows, *mistaken:
        for name in inputs(formula):
            judge.work.value(name)
    if any(judge.work_out(formula) is None for formula in part.follows):
        raise ValueError(f"its `follows` for `{part.subject}` fails on the solution.")


def _public_rules(part: Part, judge: Judge) -> tuple[list[Rule], str]:
    """With no unseen case and nothing that gives the answer away; and what they leave in doubt."""
    fixed = [mistake for mistake in part.mistakes if not part.is_formula(mistake.answer)]
    rules = part.explaining_rules(judge.answer_for_student(part, part.right), fixed)
    for_grading = f"Only grading can tell if `{part.name}` is right."
    if isinstance(part, FunctionPart):
        return rules[: len(part.examples)], ""
    # A distribution cannot be kept as a digest, and its mean may be another exercise's answer.
    sealed = {said: p for said, p in rules[0].mistakes.items() if not isinstance(p, Draws)}
    rule = replace(rules[0], mistakes=sealed)
    if isinstance(part, ValuePart) and part.confirm:
        doubt = "This depends on your own values, and it is right for them."
        return [part.confirming(rule)], doubt
    if rule.form.kind == "choice":
        doubt = "That is one of the options. Whether it is the right one is for grading."
        return [replace(rule, right=None, mistakes={})], doubt
    if part.is_formula(part.right) or isinstance(rule.right, Draws):
        conditions = {said: p for said, p in sealed.items() if isinstance(p, Condition)}
        return [replace(rule, right=None, exact=None, mistakes=conditions)], for_grading
    has_hidden_mistakes = part.comparison.strict and len(fixed) < len(part.mistakes)
    return [rule], for_grading if has_hidden_mistakes else ""
