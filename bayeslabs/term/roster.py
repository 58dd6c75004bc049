"""`bayeslabs roster`: take the class from the sheets that an instructor already has."""

from dataclasses import replace
from pathlib import Path

from bayeslabs import CourseError, printable
from bayeslabs.model.roster import Roster
from bayeslabs.store.book import Book
from bayeslabs.store.course import Course
from bayeslabs.store.enrolment import editing, take_in
from bayeslabs.store.roster import read_roster, write_roster
from bayeslabs.store.sheet import Sheet, read_sheet


def run(course: Course, sheets: list[Path], lab: str | None, encoding: str | None) -> int:
    if lab:
        course.require(lab)
    read = [read_sheet(path, encoding) for path in sheets]
    with Book(course, lab or "") as book:
        report = _take(book, read) if read else _listing(read_roster(book.ledger, book.name))
    print(*map(printable, report), sep="\n")
    return 0


def _listing(roster: Roster) -> list[str]:
    lines = []
    for who, person in sorted(roster.people.items()):
        note = "left the course" if person.left else roster.place(who).group
        lines.append(f"{who:<12} {person.name:<30} {note}".rstrip())
    return lines or ["There is no roster yet. Give this command a Canvas or Moodle sheet."]


def _take(book: Book, sheets: list[Sheet]) -> list[str]:
    """Without a lab the sheets are the whole class, so anybody else has left."""
    listed, report = set[str](), []
    with editing(book) as before:
        roster = before
        for sheet in sheets:
            roster, people = take_in(book, roster, sheet)
            if not people:
                raise sheet.fault("It lists nobody.")
            listed |= set(people)
            report += sheet.notes
        nameless = listed - set(roster.people)
        if nameless:
            cause = (
                f"{len(nameless)} rows have no email address, username or ID number of their own, "
                "and names alone cannot follow a student from lab to lab."
            )
            if not book.name and nameless == listed:
                raise CourseError(f"{cause} Add one of those columns to the sheet.")
            report.append(cause)
        if not book.name:
            everyone = {who: replace(p, left=who not in listed) for who, p in roster.people.items()}
            roster = Roster(everyone)
            write_roster(book.ledger, "", roster)
    return _summary(book.name, before, roster, sheets) + report


def _summary(lab: str, before: Roster, roster: Roster, sheets: list[Sheet]) -> list[str]:
    present = {who for who, person in roster.people.items() if not person.left}
    were_present = {who for who, person in before.people.items() if not person.left}
    summary = [f"The roster has {len(present)} students."]
    for word, changed in ("Joined", present - were_present), ("Left", were_present - present):
        if before.people and changed:
            summary.append(f"{word}: {', '.join(str(roster.people[w]) for w in sorted(changed))}.")
    if lab:
        groups = {place.group for place in roster.places.values()} - {""}
        times = sum(bool(place.listed and place.listed.at) for place in roster.places.values())
        summary.append(f"For {lab}, groups: {len(groups)}; hand-in times: {times}.")
    elif any(sheet.system == "moodle" for sheet in sheets):
        summary.append("Moodle's numbers belong to one lab. Give this to `collect --roster` too.")
    elif any(line.group or line.handed_in for sheet in sheets for line in sheet.lines):
        summary.append("Groups and times belong to one lab. To take them too, add --lab LAB.")
    return summary
