"""Which hand-in counts, when a student or a group has several."""

from collections.abc import Collection

from bayeslabs.model.problem import Cause, Problem
from bayeslabs.model.standing import Submission


def rivalry(hand_ins: list[str]) -> Problem:
    return Problem(Cause.TWO_HAND_INS, detail=" and ".join(hand_ins))


def hand_in_that_counts(rivals: list[Submission], chosen: str, passed_over: Collection[str]) -> str:
    """Its id, or nothing if the instructor must choose.

    Copies need no choosing. A choice stands until one that was set aside has new work.
    """
    if are_copies(rivals):
        return max(rivals, key=_preference).student
    set_aside = {each.record.work for each in rivals if each.student != chosen}
    has_lapsed = bool(passed_over) and not set_aside <= set(passed_over)
    if chosen in (each.student for each in rivals) and not has_lapsed:
        return chosen
    # One that is not graded has no total, and grading will show whether it is a copy.
    return next((each.student for each in rivals if Cause.NOT_GRADED in each.causes), "")


def are_copies(hand_ins: list[Submission]) -> bool:
    return all(_content(each) == _content(hand_ins[0]) for each in hand_ins)


def _content(hand_in: Submission) -> object:
    """With any damaged upload that nobody has looked at, so that a copy cannot hide it."""
    if hand_in.grading is None:
        return hand_in.record.work
    damaged = hand_in.record.work if Cause.EARLIER_KEPT in hand_in.causes else None
    return hand_in.grading.content, damaged


def _preference(copy: Submission) -> tuple[int, int, float]:
    """Among copies of the same work. The one that markers have worked on stays the one."""
    return len(copy.record.judgements), -len(copy.problems), copy.after_penalty
