"""The final sheet: a row for each student, a column for each lab, and the course total."""

import time
from collections import Counter
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from bayeslabs import CourseError
from bayeslabs.export.table import Cell, write_cells
from bayeslabs.model.roster import IS_FOR_ONE_LAB, Entry, Person, Place, Roster
from bayeslabs.store import rows
from bayeslabs.store.book import Book
from bayeslabs.store.course import Course
from bayeslabs.store.lateness import due_date
from bayeslabs.store.roster import read_roster


@dataclass(frozen=True)
class Column:
    lab: str
    maximum: float
    due: datetime | None
    roster: Roster
    entries: dict[tuple[str, str], Entry]
    has_unowned_work: bool  # from nobody on the roster, so it may be anybody's

    def cell(self, person: Person) -> float | str:
        """Work on an earlier release is scaled to the lab's present maximum."""
        entry = self.entries.get(_row_of(person)) or Entry(person, Place(), ())
        if entry.work and entry.total is not None:
            return round(entry.total * self.maximum / (entry.work.maximum or 1), 4)
        if entry.status != "missing":
            return "excused" if entry.place.is_excused else "unmarked"
        if not entry.place.participants and (self.has_unowned_work or IS_FOR_ONE_LAB(person.id)):
            return "unknown"
        group = map(self.roster.place, self.roster.members(person.id))
        own_dates = [date for place in group for date in (place.extension, place.granted)]
        dates = filter(None, [self.due, *own_dates])
        return "not due" if any(due.timestamp() > time.time() for due in dates) else "missing"


def write_final_sheet(course: Course, path: Path) -> list[str]:
    """Returns what to report."""
    columns, report = [], []
    for lab in course.labs():
        with Book(course, lab) as book:
            if book.students():
                columns.append(_column(book))
            else:
                report.append(f"{lab} is left out, as nobody has handed it in.")
    if not columns:
        raise CourseError("Nobody has handed in any lab. Run `bayeslabs collect` first.")
    with Book(course, columns[0].lab) as book:
        roster = read_roster(book.ledger, book.name).people
        enrolled = {} if roster else rows.student_names(book.gradebook)  # nbgrader's own list
    people = {(w, ""): Person(w, name) for w, name in enrolled.items() if not IS_FOR_ONE_LAB(w)}
    people |= {row: entry.person for column in columns for row, entry in column.entries.items()}

    header = ["student", "name", *(column.lab for column in columns)]
    table: list[list[Cell]] = [[*header, "total", "maximum", "percent", "note"]]
    for _, person in sorted(people.items()):
        cells = [column.cell(person) for column in columns]
        note = "not on the roster" if roster and person.id not in roster else ""
        note = "left the course" if person.left else note
        table.append([person.id, person.name, *cells, *_totals(columns, cells), note])
    write_cells(path, table)

    for column in columns:
        words = Counter(filter(_is_open, map(column.cell, people.values())))
        for word, count in words.items():
            step = f"See `bayeslabs status {column.lab}`."
            report.append(f"{column.lab}: {word} for {count}, who have no total. {step}")
    if strangers := [who for who, _ in people if roster and who not in roster]:
        report.append(f"Not on the roster: {', '.join(strangers)}. See `bayeslabs status`.")
    maxima = ", ".join(f"{column.lab} is out of {column.maximum:g}" for column in columns)
    return [f"Wrote {path}, with {len(people)} students. {maxima}.", *report]


def _is_open(cell: float | str) -> bool:
    return isinstance(cell, str) and cell not in ("missing", "excused")


def _column(book: Book) -> Column:
    roster = read_roster(book.ledger, book.name)
    found = roster.entries(book.submissions())
    maximum = round(sum(question.weight for question in book.lab.latest.questions), 6)
    counted = [entry.person.id for entry in found if entry.hand_ins and not entry.place.is_excused]
    unowned = bool(roster.strangers(counted)) or any(map(IS_FOR_ONE_LAB, counted))
    due = due_date(book.course, book.gradebook, book.name)
    return Column(book.name, maximum, due, roster, {_row_of(e.person): e for e in found}, unowned)


def _row_of(person: Person) -> tuple[str, str]:
    """In another lab, the same number may be someone else's."""
    return person.id, person.name if IS_FOR_ONE_LAB(person.id) else ""


def _totals(columns: list[Column], cells: list[float | str]) -> list[Cell]:
    """A missing lab counts as 0. An excused one is left out of the maximum too."""
    maximum = sum(c.maximum for c, cell in zip(columns, cells, strict=True) if cell != "excused")
    if any(map(_is_open, cells)):
        return [None, maximum, None]
    total = sum(cell for cell in cells if not isinstance(cell, str))
    return [total, maximum, round(100 * total / maximum, 2) if maximum else None]
