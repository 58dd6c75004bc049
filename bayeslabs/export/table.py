"""The plain CSV of marks."""

import csv
import io
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from nbgrader.api import Gradebook

from bayeslabs.files import write_whole
from bayeslabs.model.problem import Cause
from bayeslabs.model.roster import Entry
from bayeslabs.model.standing import Status
from bayeslabs.store.book import Book
from bayeslabs.store.course import Course
from bayeslabs.store.enrolment import entries

BEFORE = ["lab", "student", "name"]
AFTER = ["late", "penalty", "total", "maximum", "status", "cause"]
Cell = str | float | None


def write_every_lab(path: Path, course: Course, labs: list[str], students: list[str]) -> None:
    """For `nbgrader export`. With no `students`, it is for everyone."""
    built, others = {}, list[dict[str, Cell]]()
    for lab in labs:
        with Book(course, lab) as book:
            if book.is_built:
                built[lab] = [e for e in entries(book) if not students or _is_among(e, students)]
            else:
                others += _as_nbgrader_has_them(book.gradebook, lab, students)
    write_table(path, built, others)


def _is_among(entry: Entry, students: list[str]) -> bool:
    return any(name in students for name in [entry.person.id, *(s.student for s in entry.hand_ins)])


def _as_nbgrader_has_them(
    gradebook: Gradebook, lab: str, students: list[str]
) -> Iterable[dict[str, Cell]]:
    """An assignment that was never built here has only nbgrader's own totals."""
    for assignment in (each for each in gradebook.assignments if each.name == lab):
        for work in assignment.submissions:
            if students and work.student.id not in students:
                continue
            names = filter(None, [work.student.first_name, work.student.last_name])
            total = max(work.score - work.late_submission_penalty, 0)
            yield {
                "lab": lab,
                "student": work.student.id,
                "name": " ".join(names),
                "late": "yes" if work.total_seconds_late else "no",
                "penalty": work.late_submission_penalty,
                "total": None if work.needs_manual_grade else total,
                "maximum": work.max_score,
                "status": Status.WAITING if work.needs_manual_grade else Status.GRADED,
            }


def write_table(
    path: Path, labs: dict[str, list[Entry]], others: Iterable[dict[str, Cell]] = ()
) -> None:
    """One row per student, one column per exercise. What is unknown or unasked is empty."""
    work = [(lab, entry.work) for lab, found in labs.items() for entry in found if entry.work]
    keys = {(lab, m.question.id): m.question.key for lab, each in work for m in each.marks}
    uses = Counter([*BEFORE, *AFTER, *keys.values()])
    headings = {place: key if uses[key] == 1 else "/".join(place) for place, key in keys.items()}
    rows = [_row(lab, entry, headings) for lab, found in labs.items() for entry in found]
    header = [*BEFORE, *headings.values(), *AFTER]
    write_cells(path, [header, *([row.get(name) for name in header] for row in [*rows, *others])])


def _row(lab: str, entry: Entry, headings: dict[tuple[str, str], str]) -> dict[str, Cell]:
    row: dict[str, Cell] = {"lab": lab, "student": entry.person.id, "name": entry.person.name}
    row |= {"total": entry.total, "status": entry.status, "cause": entry.cause}
    if work := entry.work:
        row |= {headings[lab, mark.question.id]: mark.score for mark in work.marks}
        if_not_late = None if work.causes & {Cause.TIME_UNKNOWN, Cause.NEWER_UPLOAD} else "no"
        row |= {"late": "yes" if work.late else if_not_late, "maximum": work.maximum}
        row["penalty"] = None if entry.total is None else work.penalty
    return row


def write_cells(path: Path, rows: Iterable[Iterable[Cell]]) -> None:
    shown = ([as_text(c) if isinstance(c, str) else number(c) for c in row] for row in rows)
    write_csv(path, shown, "utf-8-sig")  # without the byte-order mark, Excel garbles accents


def number(value: float | None) -> str:
    return "" if value is None else f"{round(value, 6):.12g}"


def as_text(text: str) -> str:
    """A leading apostrophe stops a spreadsheet from running text as a formula."""
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


def write_csv(path: Path, rows: Iterable[list[str]], encoding: str) -> None:
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    write_whole(path, text.getvalue().encode(encoding))
