"""`bayeslabs accept`: let the marks of everyone held for one cause stand as they are."""

from dataclasses import replace

from bayeslabs import CourseError, printable
from bayeslabs.model.problem import INSTEAD_OF_ACCEPTING, Cause
from bayeslabs.store.book import Book, signature
from bayeslabs.store.course import Course


def run(course: Course, lab: str, cause: str, student: str | None, undo: bool) -> int:
    if cause not in list(Cause):
        raise CourseError(f"{cause!r} is not a cause. `bayeslabs grade {lab}` lists them.")
    students, chosen = [student] if student else None, Cause(cause)
    if chosen in INSTEAD_OF_ACCEPTING:
        raise CourseError(INSTEAD_OF_ACCEPTING[chosen].format(lab=lab))
    with Book(course, lab) as book, book.changing(students):
        changed = []
        for submission in (s for s in book.counting(book.submissions(students)) if s.grading):
            made = submission.resolution
            if chosen in (made.accepted if undo else submission.causes):
                accepted = made.accepted ^ {chosen}
                book.add(replace(made, accepted=accepted, **signature()), submission.student)
                changed.append(submission.student)
        if not changed:
            state = "was accepted" if undo else "that has been graded is held"
            raise CourseError(f"No work {state} for {cause}.")
        for after in book.submissions(changed):
            marks = f"{after.after_penalty:g} of {after.maximum:g}"
            marks += f" after a late penalty of {after.penalty:g}" if after.penalty else ""
            print(printable(f"{after.label}: {after.status}, with {marks}. {after.cause}"))
    return 0
