"""What was typed into the formgrader since we last wrote its rows."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime

from bayeslabs.model.grading import Resolution, resolution_of
from bayeslabs.model.judgement import Judgement
from bayeslabs.model.marks import Mark
from bayeslabs.model.problem import NOT_TO_ACCEPT, Cause
from bayeslabs.model.question import Question
from bayeslabs.model.standing import Submission
from bayeslabs.store.rows import Rows

BY = "formgrader"


@dataclass(frozen=True)
class Boxes:
    """The boxes that the formgrader has for one question."""

    score: float | None = None
    extra: float = 0
    comment: str = ""


@dataclass(frozen=True)
class Mirrored:
    """What we left in one student's rows. Anything else there was typed."""

    boxes: Mapping[str, Boxes] = field(default_factory=dict)  # by the question's id, unless empty
    held_by: frozenset[Cause] = frozenset()


@dataclass(frozen=True)
class OnShow:
    """The work that the formgrader shows, which is whatever is in autograded/."""

    work: str
    version: str
    answers: Mapping[str, str]  # fingerprints, by the question's id


def boxes(rows: Rows, question: Question) -> Boxes:
    comment = rows.comment(question.notebook, question.comment_cells)
    grade = rows.grades.get((question.notebook, question.cell))
    return Boxes(grade.manual_score, grade.extra_credit or 0, comment) if grade else Boxes()


def mirrored(submission: Submission) -> Mirrored:
    def filled(mark: Mark) -> Boxes:
        comment = mark.comment if mark.question.comment_cells else ""
        return Boxes(mark.manual_score, mark.extra, comment)

    found = {mark.question.id: filled(mark) for mark in submission.marks if mark.marker}
    return Mirrored(found, submission.causes)


def judgement(typed: Boxes, weight: float, start: Judgement) -> Judgement:
    """`start` with the typed score. Whatever is above the weight is extra credit."""
    if typed.score is None:
        return replace(start, share=None, ticks=None, extra=typed.extra)
    within = min(max(typed.score, 0), weight)
    share, extra = within / (weight or 1), typed.extra + typed.score - within
    return replace(start, share=share, ticks=None, extra=extra)


def typed_judgements(
    rows: Rows,
    left: Mirrored,
    questions: tuple[Question, ...],
    earlier: tuple[Judgement, ...],
    on_show: Callable[[], OnShow],
) -> list[Judgement]:
    """Each is of the answer on show. A box that was left alone keeps what it stood for."""
    changed = [q for q in questions if boxes(rows, q) != left.boxes.get(q.id, Boxes())]
    if not changed:
        return []
    shown, typed = on_show(), []
    standing = {j.subject: j for j in earlier}
    for question in changed:
        now, before = boxes(rows, question), left.boxes.get(question.id, Boxes())
        subject = question.id, shown.answers.get(question.id, ""), shown.version
        made = standing.get(subject, Judgement(*subject))
        if now.score != before.score:
            made = judgement(now, question.weight, made)
        elif now.extra != before.extra:
            made = replace(made, extra=now.extra)
        if now.comment != before.comment:
            made = replace(made, comment=now.comment)
        typed.append(replace(made, override=False, by=BY, at=datetime.now(UTC)))
    return typed


def typed_resolutions(
    rows: Rows, left: Mirrored, earlier: tuple[Resolution, ...], on_show: Callable[[], OnShow]
) -> list[Resolution]:
    """Lowering the flag on held work accepts it."""
    if rows.flagged or not left.held_by:
        return []
    before = resolution_of(on_show().work, earlier)
    accepted = before.accepted | (left.held_by - NOT_TO_ACCEPT)
    return [replace(before, accepted=accepted, by=BY, at=datetime.now(UTC))]
