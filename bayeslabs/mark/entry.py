"""What a marker typed, and the records that it makes. Nothing here touches a file."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace

from bayeslabs import CourseError
from bayeslabs.files import digest
from bayeslabs.model.judgement import Judgement
from bayeslabs.model.marks import Mark
from bayeslabs.model.question import Point, Question
from bayeslabs.model.release import PointEdit
from bayeslabs.pages.templates import number

Form = Mapping[str, str]  # the fields on the screen, by name. A box that is not ticked is absent.
NONE_OF_THESE = "tick-none"


class Refused(CourseError):
    def __init__(self, why: str, field: str = "") -> None:
        super().__init__(f"Not saved. {why}")
        self.field = field  # where the marker can put it right


def form_of(judgement: Judgement | None, question: Question) -> dict[str, str]:
    """The fields that would make this judgement again."""
    if judgement is None:
        return {}
    form = {"comment": judgement.comment}
    if judgement.ticks is not None:
        ticked = [f"tick-{point}" for point in judgement.ticks] or [NONE_OF_THESE]
        return form | dict.fromkeys(ticked, "on")
    if judgement.share is not None:
        form["score"] = number(judgement.share * question.weight)
    return form


def judged(start: Judgement, mark: Mark, form: Form) -> Judgement:
    """`start` as the form has it. An empty form is never taken for 0."""
    question, typed = mark.question, form.get("score", "").strip()
    made = replace(start, share=None, ticks=None, comment=form.get("comment", "").strip())
    ticks = tuple(point.id for point in question.scheme if f"tick-{point.id}" in form)
    if typed:
        share = _share(typed, question, start.share, "score")
        _require_reason(mark, share, made.comment)
        return replace(made, share=share)
    if ticks or NONE_OF_THESE in form:
        return replace(made, ticks=ticks)
    if mark.automatic is None:
        how = "Tick a point, or press 0 for none." if question.scheme else "Type a score."
        raise Refused(how)
    return made  # grading's mark stands


def _require_reason(mark: Mark, share: float, comment: str) -> None:
    """Ticks explain themselves, and a typed score does not."""
    if comment:
        return
    if mark.automatic and not mark.question.by_hand:
        raise Refused("Give a reason for overriding the test. The student sees it.", "comment")
    if share < 1 and mark.answer and not (mark.answer.blank or mark.answer.unread):
        raise Refused("Add a comment, so that the student knows why marks were lost.", "comment")


def _share(
    typed: str, question: Question, shown: float | None, field: str, least: float = 0
) -> float:
    if shown is not None and typed == number(shown * question.weight):
        return shown  # it was rounded for the screen, and left alone
    try:
        marks = float(typed.replace(",", ".").replace("−", "-"))
    except ValueError:
        marks = math.nan
    if not least <= marks <= question.weight:
        raise Refused(f"Give a number from {least:g} to {question.weight:g}.", field)
    return marks / (question.weight or 1)


def scheme_edits(question: Question, source: tuple[Point, ...], form: Form) -> list[PointEdit]:
    """For each point that the form changes or adds. `source` is the scheme as it was built."""
    edits, built = [], {point.id: point for point in source}
    for old in (*question.scheme, None):
        row = old.id if old else "new"
        marks, text, note = (form[f"{part}-{row}"].strip() for part in ("marks", "text", "note"))
        if not (old or marks or text or note):
            continue
        if not text:
            raise Refused("Say what the point is for.", f"text-{row}")
        shown = old.share if old else None
        share = _share(marks, question, shown, f"marks-{row}", least=-question.weight)
        point_id = old.id if old else digest(f"added {len(question.scheme)} {text}")[:8]
        point = Point(point_id, share, text, note)
        if point != old:
            edits.append(PointEdit(question.id, point, built.get(point_id)))
    return edits


@dataclass(frozen=True)
class Seen:
    """All that a marker's decision rested on."""

    version: str
    mark: Mark

    @property
    def marking(self) -> tuple[dict[str, str], float]:
        return form_of(self.mark.marker, self.mark.question), self.mark.extra

    def change_to(self, now: "Seen") -> str:
        """What has changed since, if anything."""
        if (self.version, self.mark.answer) != (now.version, now.mark.answer):
            return "The answer was replaced"
        if self.mark.question != now.mark.question:
            return "The question or its scheme was changed"
        if self.marking != now.marking:
            return "Another marker marked this answer"
        return ""
