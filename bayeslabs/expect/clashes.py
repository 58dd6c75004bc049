"""Listed mistakes that a test cannot tell from the right answer, or from each other."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from bayeslabs.expect.judge import Judge
from labkit.checking.patterns import Condition, Pattern
from labkit.checking.rules import fits


def clashes(judge: Judge) -> list[str]:
    """A sentence for each, in an exercise whose solution has just been judged."""
    passes: dict[str, list[bool]] = defaultdict(list)  # in each part that lists the mistake
    twins: dict[frozenset[str], str] = {}
    for part in judge.parts:
        mistakes = judge.mistakes_for_student(part)
        rules = part.explaining_rules(judge.answer_for_student(part, part.right), mistakes)
        valued = [mistake for mistake in mistakes if not isinstance(mistake.answer, Pattern)]
        for mistake in valued:
            shown = [part.comparison.example(value) for value in part.expected(mistake.answer)]
            passes[mistake.message].append(_all_fit([rule.right for rule in rules], shown, judge))
            if passes[mistake.message][-1]:
                continue
            for other in (m.message for m in valued if m is not mistake):
                if _all_fit([rule.mistakes[other] for rule in rules], shown, judge):
                    said = f"{mistake.message!r} and {other!r} give `{part.name}` the same value."
                    twins.setdefault(frozenset({mistake.message, other}), said)
    unseen = [message for message, in_each_part in passes.items() if all(in_each_part)]
    return [f"{m!r} cannot be told from the right answer." for m in unseen] + list(twins.values())


def _all_fit(patterns: Sequence[Pattern | None], values: list[Any], judge: Judge) -> bool:
    return all(
        pattern and not isinstance(pattern, Condition) and fits(pattern, value, judge.work)
        for pattern, value in zip(patterns, values, strict=True)
    )
