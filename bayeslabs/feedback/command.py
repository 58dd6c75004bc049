"""`bayeslabs feedback`: a page for each student, with a reason for every lost mark."""

from fnmatch import fnmatchcase

from bayeslabs import CourseError, printable
from bayeslabs.model.standing import Status
from bayeslabs.pages.feedback import write_feedback
from bayeslabs.store.book import Book
from bayeslabs.store.course import Course


def run(course: Course, lab: str) -> int:
    summary, _ = give_feedback(course, lab)
    print(summary)
    return 0


def give_feedback(course: Course, lab: str, pattern: str = "*") -> tuple[str, bool]:
    """For the students who match `pattern`. Returns what to say, and whether each has a page."""
    with Book(course, lab) as book:
        chosen = [student for student in book.students() if fnmatchcase(student, pattern)]
        submissions = book.submissions(None if pattern == "*" else chosen)
        if not submissions:
            raise CourseError(f"Nobody has handed in {lab}. Run `bayeslabs collect` first.")
        pages = write_feedback(book, submissions)
    lines = [f"Wrote feedback for {len(pages)} in {course.folder('feedback', lab, '<student>')}."]
    if waiting := sum(submission.status is Status.WAITING for submission in submissions):
        lines += [f"Provisional totals: {waiting}. Run `bayeslabs mark {lab}`, then this again."]
    without = [submission for submission in submissions if submission.student not in pages]
    lines += [f"No page for {s.student} {s.name}".strip() + f": {s.cause}" for s in without]
    return "\n".join(map(printable, lines)), not without
