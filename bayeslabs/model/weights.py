"""What the questions of an earlier release are worth, once the lab has changed."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from bayeslabs.model.question import Question


def reweighted(question: Question, last: Sequence[Question], new: Sequence[Question]) -> Question:
    """`question`, of an earlier release, after a build that changed the lab from `last` to `new`.

    While it is in the lab, it has its present weight. If new questions take its place in one build,
    it was split or replaced, and from then on is worth what they are. Otherwise it is dropped.
    """
    weights, successors = {each.id: each.weight for each in new}, _successors(last, new)
    worth: dict[str, float] = defaultdict(float)
    if question.id in weights:
        worth[question.id] = 1
    else:
        for standing_in, part in question.worth:
            for successor, its_part in successors.get(standing_in, {}).items():
                worth[successor] += part * its_part
    weight = round(sum(part * weights[name] for name, part in worth.items()), 4)
    return replace(question, weight=weight, worth=tuple(worth.items()))


def _successors(last: Sequence[Question], new: Sequence[Question]) -> dict[str, dict[str, float]]:
    """For each question of the last build, the new ones that it is worth, and how much of each."""
    shared = {question.id for question in last} & {question.id for question in new}
    found = {name: {name: 1.0} for name in shared}
    added = _by_gap(new, shared)
    for gap, gone in _by_gap(last, shared).items():
        together = sum(question.weight for question in gone)
        for question in gone:
            part = question.weight / together if together else 0
            found[question.id] = {each.id: part for each in added[gap] if part}
    return found


def _by_gap(questions: Sequence[Question], shared: set[str]) -> dict[str, list[Question]]:
    """The questions that are not shared, under the id of the shared one before them."""
    gaps, previous = defaultdict(list), ""
    for question in questions:
        if question.id in shared:
            previous = question.id
        else:
            gaps[previous].append(question)
    return gaps
