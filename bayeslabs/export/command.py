"""`bayeslabs export`."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from bayeslabs import CourseError, printable
from bayeslabs.export.feedback_zip import write_feedback_zip
from bayeslabs.export.final import write_final_sheet
from bayeslabs.export.sheets import (
    Filled,
    Listed,
    earned,
    excused_in_canvas,
    fill_canvas,
    fill_moodle,
)
from bayeslabs.export.table import write_csv, write_table
from bayeslabs.model.roster import Entry, Roster
from bayeslabs.store.book import Book
from bayeslabs.store.course import Course
from bayeslabs.store.enrolment import editing, entries, take_in
from bayeslabs.store.roster import write_roster
from bayeslabs.store.settings import Bayeslabs
from bayeslabs.store.sheet import Sheet, read_sheet

KINDS = {"canvas": "a Canvas gradebook export", "moodle": "a Moodle grading worksheet"}


def run(
    course: Course,
    lab: str | None,
    to: Path,
    canvas: Path | None = None,
    moodle: Path | None = None,
    column: str | None = None,
    encoding: str | None = None,
) -> int:
    if to.is_dir() or to.suffix.lower() in (".xlsx", ".xls", ".zip", ".db", ".ipynb", ".py"):
        raise CourseError(f"The marks are written as CSV, which {to} is not. Try --to marks.csv.")
    if path := canvas or moodle:
        if not lab:
            raise CourseError("A Canvas or Moodle sheet is filled in one lab at a time. Name one.")
        sheet, system = read_sheet(path, encoding), "canvas" if canvas else "moodle"
        if sheet.system not in (system, "list" if canvas else system):
            raise sheet.fault(f"Its headings are not those of {KINDS[system]}.")
        with Book(course, lab) as book:
            report = _fill_in(book, replace(sheet, system=system), to, column)
    elif column:
        raise CourseError("--column chooses a column of a sheet. Add --canvas or --moodle.")
    elif _is_a_sheet(to):
        raise CourseError(
            f"{to} is a Canvas or Moodle sheet. To fill it in, add --canvas or --moodle."
        )
    else:
        report = _plain(course, lab, to) if lab else write_final_sheet(course, to)
    print(*map(printable, report), sep="\n")
    return 0


def _is_a_sheet(path: Path) -> bool:
    with suppress(CourseError, OSError):
        return read_sheet(path).system != "list"
    return False


def _plain(course: Course, lab: str, to: Path) -> list[str]:
    with Book(course, lab) as book:
        found = entries(book)
    write_table(to, {lab: found})
    unfinished = [f"{e.person}: {e.status}, no total. {e.cause}" for e in found if e.cause]
    return [f"Wrote {to}, with {sum(bool(e.hand_ins) for e in found)} who handed in.", *unfinished]


def _fill_in(book: Book, sheet: Sheet, to: Path, column: str | None) -> list[str]:
    """The sheet is first taken into the roster, since its groups and times decide marks."""
    from bayeslabs.pages.feedback import write_feedback  # slow to import, and often not needed

    hand_ins = book.require_hand_ins()
    with editing(book) as roster:
        roster, people = take_in(book, roster, sheet)
        counted = [who for who in people if not roster.place(who).is_excused]
        if sheet.system == "canvas":
            excused = excused_in_canvas(sheet, book.name, column)
            roster = _with_excused(book, roster, dict(zip(people, excused, strict=True)))
        found = {entry.person.id: entry for entry in roster.entries(book.submissions())}
        listed = [
            (line, found.get(who) or Entry(roster.person(who), roster.place(who), ()))
            for who, line in zip(people, sheet.lines, strict=True)
        ]
        if not any(entry.hand_ins for _, entry in listed):
            raise sheet.fault(
                f"It lists none of those who handed in, such as {', '.join(hand_ins[:3])}. "
                "Is it for another assignment or course? Anonymous Canvas ids fit no sheet: "
                "export a plain CSV and enter those marks in SpeedGrader."
            )
        if sheet.system == "canvas":
            settings = Bayeslabs(config=book.course.config)
            filled = fill_canvas(sheet, listed, book.name, column, settings)
        else:
            filled = fill_moodle(sheet, listed, column)
    written = _write(to, filled)
    handed_in = [entry for entry in found.values() if entry.hand_ins]
    going_back = [entry for entry in handed_in if entry.person.id not in filled.withheld]
    graded = {e.work.student: e.work for e in going_back if e.work and e.total is not None}
    archive, pages = to.with_name(f"{to.stem}-feedback.zip"), write_feedback(book, graded)
    returned = write_feedback_zip(archive, book, sheet, listed, pages)
    counts = _counts(filled, listed, handed_in)
    if newly := [who for who in counted if roster.place(who).is_excused]:
        counts.append(f"Now excused, by EX in the sheet: {', '.join(newly)}.")
    return [written, *counts, *filled.notes, *sheet.notes, *returned]


def _write(to: Path, filled: Filled) -> str:
    if not filled.upload:
        write_csv(to, filled.rows, "utf-8-sig")
        return f"Wrote {to}."
    upload = to.with_name(f"{to.stem}-upload.csv")
    for path, rows in (to, filled.rows), (upload, filled.upload):
        write_csv(path, rows, "utf-8")  # Canvas may take a byte-order mark for part of a heading
    return f"Wrote {to}. Import {upload} into Canvas: it has only these marks, so undoes no other."


def _counts(filled: Filled, listed: Listed, handed_in: list[Entry]) -> list[str]:
    lines = [f"Filled in {filled.heading} for {filled.done} of the {len(handed_in)} who handed in."]
    if missing := sum(entry.status == "missing" for _, entry in listed):
        lines.append(f"Rows left unchanged, as nothing was handed in: {missing}.")
    in_sheet = {entry.person.id for _, entry in listed}
    for entry in (each for each in handed_in if each.person.id not in in_sheet):
        lines.append(f"{entry.person}: not in the sheet, so enter it by hand. {earned(entry)}")
    return lines


def _with_excused(book: Book, roster: Roster, excused: dict[str, bool]) -> Roster:
    places = {who: replace(roster.place(who), exempt=is_so) for who, is_so in excused.items()}
    roster = roster.with_places(places)
    write_roster(book.ledger, book.name, roster)
    return roster
