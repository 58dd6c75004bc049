"""What the questions of an earlier release are worth, once the lab has changed."""

from collections import defaultdict
from collections.abc import Sequence

from bayeslabs.model.question import Question


def weights_for(asked: Sequence[Question], latest: Sequence[Question]) -> dict[str, float]:
    """By id. A question that is still in the lab has its present weight.

    One that is gone is dropped, and left out here, unless new questions stand in its place. Then
    it was split or replaced, and is worth what they are worth together.
    """
    shared = {question.id for question in asked} & {question.id for question in latest}
    weights = {question.id: question.weight for question in latest if question.id in shared}
    added = _by_gap(latest, shared)
    for gap, gone in _by_gap(asked, shared).items():
        for question in gone if gap in added else ():
            part = question.test_out_of / sum(each.test_out_of for each in gone)
            weights[question.id] = round(part * sum(each.weight for each in added[gap]), 4)
    return weights


def _by_gap(questions: Sequence[Question], shared: set[str]) -> dict[str, list[Question]]:
    """The questions that are not shared, under the id of the shared one before them."""
    gaps, previous = defaultdict(list), ""
    for question in questions:
        if question.id in shared:
            previous = question.id
        else:
            gaps[previous].append(question)
    return gaps
