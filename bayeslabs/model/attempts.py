"""Which of a student's attempts counts: the latest, unless an earlier one has something to lose."""

from dataclasses import dataclass, replace

from bayeslabs.model.grading import Grading, Record
from bayeslabs.model.marks import Mark, marks_of
from bayeslabs.model.problem import Cause, Problem
from bayeslabs.model.release import Lab

# Signs that written answers are somewhere other than in their cells, such as on a scan.
WRITING_ELSEWHERE = {Cause.UNUSED_FILE, Cause.UNUSED_TEXT}


@dataclass(frozen=True)
class Counted:
    attempt: Grading
    rival: Grading | None = None  # a marker may choose this in its place
    doubts: tuple[Problem, ...] = ()  # why a marker must choose


def attempt_that_counts(lab: Lab, record: Record) -> Counted:
    *others, latest = record.gradings
    chosen = record.resolution.counts
    for earlier in others:
        if earlier.work == chosen:
            return Counted(earlier, rival=latest)

    if latest.unread and others:  # keep what counted before, or the fuller of two in doubt
        before = attempt_that_counts(lab, replace(record, gradings=tuple(others)))
        kept = before.rival if before.doubts and before.attempt is others[-1] else before.attempt
        if kept and _has_work(lab, record, kept):
            if chosen:
                return Counted(latest, rival=kept)
            why = " ".join(dict.fromkeys(problem.detail for problem in latest.problems))
            return Counted(kept, rival=latest, doubts=(Problem(Cause.EARLIER_KEPT, detail=why),))

    for earlier in reversed(others):
        if doubt := _something_to_lose(lab, record, earlier, latest):
            is_settled = chosen or doubt.cause in record.resolution.accepted
            return Counted(latest, rival=earlier, doubts=() if is_settled else (doubt,))
    return Counted(latest)


def _has_work(lab: Lab, record: Record, attempt: Grading) -> bool:
    return bool(attempt.answered) or _is_a_marked_scan(lab, record, attempt)


def _is_a_marked_scan(lab: Lab, record: Record, attempt: Grading) -> bool:
    return attempt.unread and any(mark.manual for mark in marks_of(lab, record, attempt))


def _something_to_lose(
    lab: Lab, record: Record, earlier: Grading, latest: Grading
) -> Problem | None:
    if _is_a_marked_scan(lab, record, earlier):
        return Problem(Cause.SCAN_MARKED)
    no_longer_seen = earlier.causes - latest.causes
    had_writing = bool(no_longer_seen & WRITING_ELSEWHERE)
    before = marks_of(lab, record, earlier)
    at_stake = {mark.question.present_id for mark in before if _may_earn(mark, had_writing)}
    blank = [m for m in marks_of(lab, record, latest) if m.answer and m.answer.blank]
    lost = [m.question.key for m in blank if m.lost_unseen and m.question.present_id in at_stake]
    return Problem(Cause.SHRUNK, detail=", ".join(lost)) if lost else None


def _may_earn(mark: Mark, has_writing_elsewhere: bool) -> bool:
    """Code on a scan is not counted, since a notebook is sent to replace it."""
    if mark.share is None:
        return mark.question.by_hand or not (mark.answer is None or mark.answer.unread)
    return mark.share > 0 or (mark.question.by_hand and has_writing_elsewhere and not mark.manual)
