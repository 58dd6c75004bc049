"""Writing a marker's marks, so that they land on the work that the marker saw and on no other."""

from dataclasses import dataclass
from typing import Any

from nbgrader.api import (
    Assignment,
    BaseCell,
    Comment,
    Grade,
    Gradebook,
    Notebook,
    SubmittedAssignment,
    SubmittedNotebook,
)
from sqlalchemy import select, update

from bayeslabs import CourseError
from bayeslabs.files import fingerprint, submitted_files
from bayeslabs.records import rows
from bayeslabs.records.result import Result
from bayeslabs.store.course import Course

Place = tuple[str, str]  # a notebook, and the name of a cell in it


class Changed(CourseError):
    """The work or its marks changed while the marker was looking. Nothing was saved."""


@dataclass(frozen=True)
class Seen:
    """A submission's records at the moment that it was shown."""

    lab: str
    student: str
    work: str  # fingerprint of the files that were graded
    stored: rows.Stored


def look(course: Course, gradebook: Gradebook, lab: str, student: str) -> Seen | None:
    """Call this before reading the graded notebook. None if the work awaits grading."""
    result = Result.read(course.folder("autograded", lab, student))
    stored = rows.read(gradebook, lab, [student]).get(student)
    gradebook.db.commit()
    seen = Seen(lab, student, result.submission, stored) if result and stored else None
    return seen if seen and _is_current(course, seen) else None


def unmarked(gradebook: Gradebook, lab: str) -> set[tuple[Place, str]]:
    """Each cell that awaits a marker, with the student whose it is."""
    found = gradebook.db.execute(
        select(Notebook.name, BaseCell.name, SubmittedAssignment.student_id)
        .select_from(Grade)
        .join(BaseCell, BaseCell.id == Grade.cell_id)
        .join(Notebook, Notebook.id == BaseCell.notebook_id)
        .join(Assignment, Assignment.id == Notebook.assignment_id)
        .join(SubmittedNotebook, SubmittedNotebook.id == Grade.notebook_id)
        .join(SubmittedAssignment, SubmittedAssignment.id == SubmittedNotebook.assignment_id)
        .where(Assignment.name == lab, Grade.needs_manual_grade)
    )
    return {((notebook, cell), student) for notebook, cell, student in found}


def save(
    course: Course,
    gradebook: Gradebook,
    seen: Seen,
    scores: dict[Place, float],
    comments: dict[Place, str],
    resolved: bool = False,
) -> None:
    """All of it in one transaction, or none of it. `resolved` lowers nbgrader's flag.

    What was saved then counts as seen.
    """

    def change(table: Any, row: Any, **values: Any) -> None:
        as_seen = {column: getattr(row, column) for column in ("id", *values)}
        if not gradebook.db.execute(update(table).filter_by(**as_seen).values(values)).rowcount:
            raise Changed("Not saved: its marks were changed while you had it open.")

    try:
        for place, score in scores.items():
            change(Grade, seen.stored.grades[place], manual_score=score, needs_manual_grade=False)
        for place, text in comments.items():
            change(Comment, seen.stored.comments[place], manual_comment=text or None)
        for notebook in seen.stored.notebooks.values() if resolved else ():
            change(SubmittedNotebook, notebook, flagged=False)
        # Checked last, with the gradebook locked: a regrade after this finds the mark and flags it.
        if not _is_current(course, seen):
            raise Changed("Not saved: the student's work was replaced while you had it open.")
        now = rows.read(gradebook, seen.lab, [seen.student])[seen.student]
        gradebook.db.commit()
    finally:
        gradebook.db.rollback()
    seen.stored.grades.update({place: now.grades[place] for place in scores})
    seen.stored.comments.update({place: now.comments[place] for place in comments})


def _is_current(course: Course, seen: Seen) -> bool:
    folder = course.folder("submitted", seen.lab, seen.student)
    result = Result.read(course.folder("autograded", seen.lab, seen.student))
    if result is None or result.submission != seen.work:
        return False
    return not folder.is_dir() or fingerprint(submitted_files(folder)) == seen.work
