"""Listed mistakes that a test cannot tell from the right answer."""

from collections import defaultdict

from bayeslabs.expect.judge import Judge
from bayeslabs.expect.parts import Mistake, Part
from labkit.checking.patterns import Pattern
from labkit.checking.rules import fits


def clashes(judge: Judge) -> list[str]:
    """A sentence for each, in an exercise whose solution has just been judged."""
    passes: dict[str, list[bool]] = defaultdict(list)  # in each part that lists the mistake
    for part in judge.parts:
        if part.is_formula(part.right):
            continue  # what can be told apart there depends on each student's own values
        for mistake in judge.mistakes_for_student(part):
            passes[mistake.message].append(_would_pass(mistake, part, judge))
    hidden = [message for message, in_each_part in passes.items() if all(in_each_part)]
    return [f"{message!r} cannot be told from the right answer." for message in hidden]


def _would_pass(mistake: Mistake, part: Part, judge: Judge) -> bool:
    if isinstance(mistake.answer, Pattern):
        return False
    shown = map(part.comparison.example, part.expected(mistake.answer))
    cases = zip(part.rules(part.right), shown, strict=True)
    return all(rule.right and fits(rule.right, value, judge.work) for rule, value in cases)
