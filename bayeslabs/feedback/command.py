"""`bayeslabs feedback`: a page for each student, with a reason for every lost mark."""

from fnmatch import fnmatchcase

from bayeslabs import CourseError, printable
from bayeslabs.model.standing import Status
from bayeslabs.pages.feedback import work_to_return, write_feedback
from bayeslabs.store.book import Book
from bayeslabs.store.course import Course


def run(course: Course, lab: str) -> int:
    summary, _ = give_feedback(course, lab)
    print(summary)
    return 0


def give_feedback(course: Course, lab: str, pattern: str = "*") -> tuple[str, bool]:
    """For the students who match `pattern`. Returns what to say, and whether each has a page."""
    with Book(course, lab) as book:
        chosen = [student for student in book.require_hand_ins() if fnmatchcase(student, pattern)]
        if not chosen:
            raise CourseError(f"No hand-in of {lab} has the id {pattern!r}.")
        work = work_to_return(book, chosen)
        pages = write_feedback(book, work)
    lines = [f"Wrote feedback for {len(pages)} in {course.folder('feedback', lab, '<student>')}."]
    if waiting := sum(submission.status is Status.WAITING for submission in work.values()):
        lines += [f"Provisional totals: {waiting}. Run `bayeslabs mark {lab}`, then this again."]
    without = {s.label: s.cause for hand_in, s in work.items() if hand_in not in pages}
    lines += [f"No page for {who}: {cause}" for who, cause in without.items()]
    return "\n".join(map(printable, lines)), not without
