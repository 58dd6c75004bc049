"""What the questions of an earlier release are worth, once the lab has changed."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from bayeslabs.model.question import Question


def present_names(old: Sequence[Question], new: Sequence[Question]) -> dict[str, str]:
    """What each notebook of `old` is called in `new`. A renamed one has most of its questions."""
    before, after = _cells_by_notebook(old), _cells_by_notebook(new)
    names = {name: name for name in before if name in after}
    for name in sorted(before.keys() - after.keys()):
        shared = {other: len(before[name] & after[other]) for other in after}
        unclaimed = [other for other in after if other not in names.values()]
        closest = max(unclaimed, key=shared.__getitem__, default="")
        if closest and 2 * shared[closest] > len(before[name]):
            names[name] = closest
    return names


def counterparts(old: Sequence[Question], new: Sequence[Question]) -> dict[str, Question]:
    """By id, each question of `old` that is still in the lab, as `new` has it."""
    names, asked = present_names(old, new), {(each.notebook, each.cell): each for each in new}
    places = {question.id: (names.get(question.notebook, ""), question.cell) for question in old}
    return {name: asked[place] for name, place in places.items() if place in asked}


def reweighted(
    old: Sequence[Question], last: Sequence[Question], new: Sequence[Question]
) -> list[Question]:
    """`old`, of an earlier release, after a build that changed the lab from `last` to `new`.

    While a question is in the lab, it has its present weight. If new questions take its place in
    one build, it was split or replaced, and from then on is worth what they are. Otherwise it is
    dropped.
    """
    weights = {question.id: question.weight for question in new}
    still_asked, successors = counterparts(old, new), _successors(last, new)
    questions = []
    for question in old:
        worth: dict[str, float] = defaultdict(float)
        if question.id in still_asked:
            worth[still_asked[question.id].id] = 1
        else:
            for standing_in, part in question.worth:
                for successor, its_part in successors.get(standing_in, {}).items():
                    worth[successor] += part * its_part
        weight = round(sum(part * weights[name] for name, part in worth.items()), 4)
        questions.append(replace(question, weight=weight, worth=tuple(worth.items())))
    return questions


def _successors(last: Sequence[Question], new: Sequence[Question]) -> dict[str, dict[str, float]]:
    """For each question of the last build, the new ones that it is worth, and how much of each."""
    new_ids = {name: question.id for name, question in counterparts(last, new).items()}
    found = {name: {new_id: 1.0} for name, new_id in new_ids.items()}
    added = _by_gap(new, {new_id: new_id for new_id in new_ids.values()})
    for gap, gone in _by_gap(last, new_ids).items():
        together = sum(question.weight for question in gone)
        for question in gone:
            part = question.weight / together if together else 0
            found[question.id] = {each.id: part for each in added[gap] if part}
    return found


def _by_gap(questions: Sequence[Question], new_ids: dict[str, str]) -> dict[str, list[Question]]:
    """The questions that are not in both builds, under the new id of the last one that is."""
    gaps, previous = defaultdict(list), ""
    for question in questions:
        if question.id in new_ids:
            previous = new_ids[question.id]
        else:
            gaps[previous].append(question)
    return gaps


def _cells_by_notebook(questions: Sequence[Question]) -> dict[str, set[str]]:
    cells = defaultdict(set)
    for question in questions:
        cells[question.notebook].add(question.cell)
    return dict(cells)
