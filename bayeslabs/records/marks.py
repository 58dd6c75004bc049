"""A class's marks and statuses, as every table, page and export reads them."""

from collections import defaultdict
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from nbgrader.api import Gradebook, SubmittedNotebook
from nbgrader.preprocessors import AssignLatePenalties
from sqlalchemy import update

from bayeslabs.files import fingerprint, submitted_files
from bayeslabs.lab import Lab
from bayeslabs.model.finding import Finding
from bayeslabs.notebooks.cells import exercise_key, grade_id, is_marked_by_hand, is_test, points
from bayeslabs.records import rows
from bayeslabs.records.result import Result
from bayeslabs.store.course import Course
from bayeslabs.store.receipt import Receipt


class Status(StrEnum):
    GRADED = "graded"
    WAITING = "waiting for marking"
    ATTENTION = "needs attention"


@dataclass(frozen=True)
class Exercise:
    notebook: str
    grade_id: str
    maximum: float
    by_hand: bool

    @property
    def key(self) -> str:
        return self.grade_id if self.by_hand else exercise_key(self.grade_id)


@dataclass(frozen=True)
class Mark:
    exercise: Exercise
    score: float | None  # None until it is known
    manual: bool  # a marker gave the score
    comment: str  # the marker's
    findings: list[Finding]


@dataclass(frozen=True)
class Submission:
    student: str
    name: str
    status: Status
    cause: str  # unless graded: why not, and the next step
    result: Result | None  # None if the work or the lab has changed since it was last graded
    marks: list[Mark]
    late: bool
    penalty: float

    @property
    def maximum(self) -> float:
        return sum(mark.exercise.maximum for mark in self.marks)

    @property
    def so_far(self) -> float:
        """The marks that are known, before any penalty."""
        return round(sum(mark.score or 0 for mark in self.marks), 6)

    @property
    def total(self) -> float | None:
        return round(self.so_far - self.penalty, 6) if self.status is Status.GRADED else None


def exercises(lab: Lab) -> list[Exercise]:
    return [
        Exercise(name, grade_id(cell), points(cell), is_marked_by_hand(cell))
        for name, notebook in lab.notebooks.items()
        for cell in notebook["cells"]
        if is_test(cell) or is_marked_by_hand(cell)
    ]


def class_marks(course: Course, lab: Lab, students: list[str] | None = None) -> list[Submission]:
    """Everyone who handed in, or just `students`. Brings the stored late penalties up to date."""
    with course.gradebook() as gradebook:
        stored = rows.read(gradebook, lab.name, students)
        names = rows.student_names(gradebook)
        reader = _Reader(course, lab, gradebook)
        if students is None:
            students = sorted({*course.students(lab.name), *stored})
        found = [reader.submission(s, names.get(s, ""), stored.get(s)) for s in students]
        gradebook.db.commit()
    return found


class _Reader:
    def __init__(self, course: Course, lab: Lab, gradebook: Gradebook) -> None:
        self.course, self.lab, self.gradebook = course, lab, gradebook
        self.exercises = exercises(lab)
        self.late_plugin = AssignLatePenalties(config=course.config).plugin_class(
            config=course.config
        )

    def submission(self, student: str, name: str, stored: rows.Stored | None) -> Submission:
        folder = self.course.folder("submitted", self.lab.name, student)
        receipt = Receipt.read(folder)
        # Canvas says that work is late, but not by how much.
        seconds_late = max(stored.seconds_late if stored else 0, bool(receipt and receipt.late))
        result = self._current_result(student, stored)
        if result is None or stored is None:
            unknown = [Mark(exercise, None, False, "", []) for exercise in self.exercises]
            cause = f"Not graded as it now stands. Run `bayeslabs grade {self.lab.name}`."
            if not folder.is_dir():
                cause = "The submitted files are gone. Put them back, or collect them again."
            return Submission(
                student, name, Status.ATTENTION, cause, None, unknown, seconds_late > 0, 0
            )

        marks = [self._mark(exercise, stored, result) for exercise in self.exercises]
        unmarked = [mark.exercise.key for mark in marks if mark.score is None]
        status, cause = Status.GRADED, ""
        if result.attention and stored.flagged:
            status, cause = Status.ATTENTION, " ".join(result.attention)
        elif unmarked:
            status = Status.WAITING
            cause = f"To mark: {', '.join(unmarked)}. Run `bayeslabs mark {self.lab.name}`."
        penalty = self._penalty(student, stored, marks, seconds_late)
        return Submission(student, name, status, cause, result, marks, seconds_late > 0, penalty)

    def _current_result(self, student: str, stored: rows.Stored | None) -> Result | None:
        result = Result.read(self.course.folder("autograded", self.lab.name, student))
        if result is None or stored is None or result.lab != self.lab.fingerprint:
            return None
        folder = self.course.folder("submitted", self.lab.name, student)
        # An instructor may clear submitted/ away at the end of term; the marks still stand.
        if folder.is_dir() and result.submission != fingerprint(submitted_files(folder)):
            return None
        in_step = all(
            (notebook, name) in stored.grades and stored.grades[notebook, name].auto_score == score
            for notebook, scores in result.scores.items()
            for name, score in scores.items()
        )
        return result if in_step else None

    def _mark(self, exercise: Exercise, stored: rows.Stored, result: Result) -> Mark:
        grade = stored.grades[exercise.notebook, exercise.grade_id]
        comment = stored.comments.get((exercise.notebook, exercise.key))
        return Mark(
            exercise,
            score=None if grade.needs_manual_grade else grade.score,
            manual=grade.manual_score is not None,
            comment=(comment and comment.manual_comment) or "",
            findings=result.findings.get(exercise.notebook, {}).get(exercise.grade_id, []),
        )

    def _penalty(self, student: str, stored: rows.Stored, marks: list[Mark], late: float) -> float:
        """nbgrader's late plugin, applied to each notebook's whole mark, manual marks included."""
        scores: dict[str, float] = defaultdict(float)
        for mark in marks:
            scores[mark.exercise.notebook] += mark.score or 0
        total = 0.0
        for name, score in scores.items():
            penalty: Any = late and self.late_plugin.late_submission_penalty(student, score, late)
            penalty = min(max(penalty or 0, 0), score)
            total += penalty
            notebook = stored.notebooks[name]
            if penalty != (notebook.late_submission_penalty or 0):
                change = update(SubmittedNotebook).filter_by(id=notebook.id)
                self.gradebook.db.execute(change.values(late_submission_penalty=penalty or None))
        return total
