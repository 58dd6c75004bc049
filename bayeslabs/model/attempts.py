"""Which of a student's attempts counts: the latest, unless an earlier one has something to lose."""

from bayeslabs.model.grading import Grading, Record
from bayeslabs.model.marks import Mark, marks_of
from bayeslabs.model.problem import Cause, Problem
from bayeslabs.model.release import Lab

# Signs that written answers are somewhere other than in their cells, such as on a scan.
WRITING_ELSEWHERE = {Cause.UNUSED_FILE, Cause.UNUSED_TEXT}


def attempt_that_counts(lab: Lab, record: Record) -> tuple[Grading, Grading | None, list[Problem]]:
    """That attempt, the one that a marker could choose in its place, and their problems."""
    *others, latest = record.gradings
    decided = record.resolution
    if chosen := next((attempt for attempt in others if attempt.work == decided.counts), None):
        return chosen, latest, list(chosen.problems)
    for earlier in reversed(others):
        if doubt := _doubt(lab, record, earlier, latest):
            is_open = not decided.counts and doubt.cause not in decided.accepted
            held_by = [doubt] if is_open else []
            if doubt.cause is Cause.EARLIER_KEPT and not decided.counts:
                why_not_the_latest = latest.problems if is_open else ()
                return earlier, latest, [*held_by, *why_not_the_latest, *earlier.problems]
            return latest, earlier, [*held_by, *latest.problems]
    return latest, None, list(latest.problems)


def _doubt(lab: Lab, record: Record, earlier: Grading, latest: Grading) -> Problem | None:
    """Why `latest` should not replace `earlier` before a person has looked."""
    before = marks_of(lab, record, earlier)
    scan_marked = earlier.unread and any(mark.manual for mark in before)
    if latest.unread and (earlier.answered or scan_marked):
        return Problem(Cause.EARLIER_KEPT)
    if scan_marked:
        return Problem(Cause.SCAN_MARKED)
    had_writing = bool(WRITING_ELSEWHERE & earlier.causes - latest.causes)
    at_stake = {mark.question.present_id for mark in before if _may_earn(mark, had_writing)}
    blank = [m for m in marks_of(lab, record, latest) if m.answer and m.answer.blank]
    lost = [m.question.key for m in blank if m.lost_unseen and m.question.present_id in at_stake]
    return Problem(Cause.SHRUNK, detail=", ".join(lost)) if lost else None


def _may_earn(mark: Mark, has_writing_elsewhere: bool) -> bool:
    """Code on a scan is not counted, since a notebook is sent to replace it."""
    if mark.share is None:
        return mark.question.by_hand or not (mark.answer is None or mark.answer.unread)
    return mark.share > 0 or (mark.question.by_hand and has_writing_elsewhere and not mark.manual)
