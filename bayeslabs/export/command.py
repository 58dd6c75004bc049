"""`bayeslabs export`."""

import re
from pathlib import Path

from bayeslabs import CourseError
from bayeslabs.export.feedback_zip import write_feedback_zip
from bayeslabs.export.sheets import fill_canvas, fill_moodle
from bayeslabs.export.table import write_csv, write_table
from bayeslabs.model.standing import Status
from bayeslabs.store.book import Book, class_marks
from bayeslabs.store.course import Course


def run(
    course: Course,
    lab: str,
    to: Path,
    canvas: Path | None = None,
    moodle: Path | None = None,
    column: str | None = None,
) -> int:
    if column and not canvas:
        raise CourseError("--column chooses a column of a Canvas gradebook. Add --canvas CSV.")
    if to.is_dir() or to.suffix.lower() in (".xlsx", ".xls", ".zip", ".db", ".ipynb"):
        raise CourseError(f"The marks are written as CSV, which {to} is not. Try --to marks.csv.")
    submissions = class_marks(course, lab)
    sheet = canvas or moodle
    if sheet is None:
        if to.exists() and re.search(b"(?i)points possible|maximum grade", to.read_bytes()):
            raise CourseError(
                f"{to} is a Canvas or Moodle sheet. To fill it in, add --canvas or --moodle."
            )
        write_table(to, {lab: submissions})
        print(f"Wrote {to}, with {len(submissions)} who handed in.")
        for s in submissions:
            if s.total is None:
                print(f"{s.student} {s.name}".strip() + f": {s.status}, no total. {s.cause}")
        return 0

    if not submissions:
        raise CourseError(f"Nobody has handed in {lab}. Run `bayeslabs collect` first.")
    try:
        text = sheet.read_bytes().decode("utf-8-sig")
        filled = (
            fill_canvas(text, submissions, lab, column)
            if canvas
            else fill_moodle(text, submissions)
        )
    except UnicodeDecodeError:
        advice = 'Give the CSV as you downloaded it, or in Excel save it as "CSV UTF-8".'
        raise CourseError(f"{sheet} is not UTF-8 text. {advice}") from None
    except CourseError as error:
        raise CourseError(f"{sheet}: {error}") from None
    # Moodle drops a byte-order mark, but Canvas may take it for part of the first heading.
    write_csv(to, filled.rows, "utf-8" if canvas else "utf-8-sig")
    print(f"Wrote {to}.", *filled.notes, sep="\n")

    from bayeslabs.pages.feedback import write_feedback  # slow to import, and often not needed

    with Book(course, lab) as book:
        pages = write_feedback(book, [s for s in submissions if s.status is Status.GRADED])
    archive = to.with_name(f"{to.stem}-feedback.zip")
    system = "canvas" if canvas else "moodle"
    print(*write_feedback_zip(archive, course, lab, system, pages), sep="\n")
    return 0
