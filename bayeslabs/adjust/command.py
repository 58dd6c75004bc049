"""`bayeslabs adjust`: override one student's mark, or give a question to everybody."""

from collections.abc import Sequence

from bayeslabs import CourseError, printable
from bayeslabs.model.judgement import Judgement
from bayeslabs.model.question import Question
from bayeslabs.model.release import Gift
from bayeslabs.model.standing import Submission, movement
from bayeslabs.notebooks.sections import exercise_numbers
from bayeslabs.store.book import Book, signature
from bayeslabs.store.course import Course


def run(
    course: Course,
    lab: str,
    question: str,
    student: str | None,
    score: float | None,
    reason: str,
    undo: bool,
    dry_run: bool,
) -> int:
    if not (undo or reason.strip()):
        raise CourseError("Give a --reason. Students see it beside the mark.")
    if (score is None) != (student is None or undo):
        raise CourseError("--score goes with --student. With --everyone, all get full marks.")
    students = [student] if student else None
    with Book(course, lab) as book, book.changing(students, trial=dry_run):
        before = book.submissions(students)
        if student:
            book.add(_override(before[0], question, score, reason), student)
        else:
            asked = [q for release in book.lab.releases.values() for q in release.questions]
            found = _named(question, asked[::-1])
            book.add(Gift(found.id, "" if undo else reason, **signature()))
        after = book.submissions(students)
        print(movement(before, after))
        if student:
            was, now = before[0].after_penalty, after[0].after_penalty
            print(printable(f"{after[0].label}: the total goes from {was:g} to {now:g}."))
    print("Nothing was changed." if dry_run else f"Saved. Next: bayeslabs feedback {lab}")
    return 0


def _named(key: str, questions: Sequence[Question]) -> Question:
    for question in questions:
        if key in (question.key, question.cell, *exercise_numbers(question.title)):
            return question
    keys = ", ".join(sorted({question.key for question in questions}))
    raise CourseError(f"There is no question {key!r}. The questions are: {keys}.")


def _override(submission: Submission, key: str, score: float | None, reason: str) -> Judgement:
    """With no score, whatever stood before any override stands again."""
    if submission.grading is None:
        raise CourseError(f"{submission.student} has no graded work. {submission.cause}")
    marks = {mark.question: mark for mark in submission.marks}
    mark = marks[_named(key, list(marks))]
    fresh, weight = submission.judgement(mark), mark.question.weight
    if score is None:
        if not (mark.marker and mark.marker.override):
            raise CourseError(f"{key} has no override for {submission.student}.")
        same = (j for j in submission.record.judgements if j.subject == fresh.subject)
        return [Judgement(*fresh.subject), *(j for j in same if not j.override)][-1]
    if not 0 <= score <= weight:
        raise CourseError(f"Give a score from 0 to {weight:g} for {key}.")
    share = score / (weight or 1)
    return Judgement(*fresh.subject, share, comment=reason, override=True, **signature())
