"""Filling in a Canvas gradebook or a Moodle worksheet, as downloaded or as Excel saved it."""

import csv
import io
import re
from dataclasses import dataclass
from itertools import zip_longest

from bayeslabs import CourseError
from bayeslabs.export.table import number
from bayeslabs.model.standing import Submission

Row = list[str]

# Both systems look for these headings letter for letter.
CANVAS_HEADINGS = ["Student", "LastName", "FirstName", "ID", "SIS User ID", "SIS Login ID"]
CANVAS_HEADINGS += ["Integration ID", "Root Account", "Section"]
MOODLE_HEADINGS = ["Identifier", "Full name", "Grade", "Last modified (grade)", "Feedback comments"]


@dataclass(frozen=True)
class Filled:
    rows: list[Row]
    notes: list[str]  # what was filled in, then whatever was not


def fill_canvas(text: str, submissions: list[Submission], lab: str, column: str | None) -> Filled:
    table = _read(text, "ID", "Section", CANVAS_HEADINGS, "a Canvas gradebook export")
    first = [table[0].index(heading) for heading in CANVAS_HEADINGS if heading in table[0]]
    order = dict.fromkeys([*first, *range(len(table[0]))])  # Canvas goes by position
    header, *rows = [[row[index] for index in order] for row in table]
    if header[0] == "ID":
        raise CourseError("It has no Student column. Export the gradebook again.")
    marks, ids = _canvas_column(header, lab, column), header.index("ID")
    points = next((row for row in rows if row[0].strip().casefold() == "points possible"), None)
    if points is None:
        raise CourseError("It has no Points Possible row. Export the gradebook again.")
    points[0] = "    Points Possible"
    maximum = _maximum(points[marks], f"Points Possible for {header[marks]}")
    places = []
    for row in rows:
        if student := row[ids].strip().removesuffix(".0"):
            if not student.isdecimal():  # Canvas would read 1.2E+14 as user 1
                raise CourseError(
                    f"The ID of {row[0]} is {student!r}, not a whole number. Excel rewrites long "
                    "ids like this. Export the gradebook again and use it without saving it."
                )
            places.append((student, row, maximum))
    return Filled([header, *rows], _fill(places, header[marks], marks, submissions, capped=False))


def fill_moodle(text: str, submissions: list[Submission]) -> Filled:
    kind = "a Moodle grading worksheet in English"
    header, *rows = _read(text, "Identifier", "Grade", MOODLE_HEADINGS, kind)
    headings = [heading.casefold() for heading in header]
    if "maximum grade" not in headings:
        raise CourseError("It has no Maximum Grade column. Set the grade type in Moodle to Point.")
    ids, marks, maxima = map(headings.index, ["identifier", "grade", "maximum grade"])
    places = []
    for row in rows:
        if found := re.fullmatch(r"participant\s*(\d+)", row[ids].strip(), re.IGNORECASE):
            row[ids] = f"Participant {found[1]}"
            row[marks] = _decimal_point(row[marks])  # in English, Moodle reads 7,5 as 7
            maximum = _maximum(row[maxima], f"The Maximum Grade of {row[ids]}")
            places.append((f"moodle-{found[1]}", row, maximum))
    notes = _fill(places, "Grade", marks, submissions, capped=True)
    if "Last modified (grade)" not in header:
        notes.append("Moodle will refuse a sheet without Last modified (grade). Download it again.")
    elif any(re.match(r"\s*[\d#]", row[header.index("Last modified (grade)")]) for row in rows):
        notes.append(
            "A spreadsheet has rewritten the dates in Last modified (grade), so Moodle may skip "
            "those rows. When you upload, allow updating records modified more recently in Moodle."
        )
    return Filled([header, *rows], notes)


def _fill(
    places: list[tuple[str, Row, float]],
    heading: str,
    column: int,
    submissions: list[Submission],
    capped: bool,
) -> list[str]:
    """Put each total in its student's row, scaled to that row's maximum."""
    ours = {submission.student: submission for submission in submissions}
    in_sheet = {student for student, _, _ in places}
    if not in_sheet & ours.keys():
        raise CourseError(
            f"It lists none of the students who handed in, such as {', '.join(list(ours)[:3])}. "
            "Is it for another assignment or course? Anonymous Canvas ids fit no sheet: "
            "export a plain CSV and enter those marks in SpeedGrader."
        )
    filled, notes = 0, []
    for student, row, maximum in places:
        if (submission := ours.get(student)) is None:
            continue
        who, held = f"{student} {submission.name}".strip(), row[column].strip()
        if submission.total is None:
            left = f"the sheet's {held} is left as it is" if held else "left empty"
            notes.append(f"{who}: {submission.status}, {left}. {submission.cause}")
        elif held.upper() in ("EX", "N/A"):  # excused, or not open to a mark
            notes.append(f"{who}: the sheet's {held} is left as it is. {_earned(submission)}")
        else:
            mark = round(submission.total / (submission.maximum or 1) * maximum, 2)
            if capped and mark > maximum:
                notes.append(f"{who}: {mark:g} is cut to the maximum, as Moodle takes no more.")
                mark = maximum
            if held and _value(held) != mark:
                notes.append(f"{who}: {mark:g} replaces the sheet's {held}.")
            row[column] = number(mark)
            filled += 1
    for student, submission in ours.items():
        if student not in in_sheet:
            who = f"{student} {submission.name}".strip()
            notes.append(f"{who}: not in the sheet, so enter it by hand. {_earned(submission)}")
    return [f"Filled in {heading} for {filled} of the {len(ours)} who handed in.", *notes]


def _earned(submission: Submission) -> str:
    if submission.total is None:
        return submission.cause
    return f"The work earned {submission.total:g} of {submission.maximum:g}."


def _read(text: str, first: str, second: str, headings: list[str], kind: str) -> list[Row]:
    """The header, which has `first` and `second` in it, and the rows below, all of one width."""
    spelling = {heading.casefold(): heading for heading in headings}
    csv.field_size_limit(max(len(text), csv.field_size_limit()))  # Moodle includes online text
    for delimiter in ",;\t":
        rows = list(csv.reader(io.StringIO(text, newline=""), delimiter=delimiter))
        for index, row in enumerate(rows):
            header = [spelling.get(cell.strip().casefold(), cell.strip()) for cell in row]
            if first in header and second in header:
                body = [row for row in rows[index + 1 :] if "".join(row).strip()]
                columns = [c for c in zip_longest(header, *body, fillvalue="") if any(c)]
                return [list(row) for row in zip(*columns, strict=True)]
    raise CourseError(f"No row has the headings {first} and {second}. Is it {kind}?")


def _canvas_column(header: Row, lab: str, column: str | None) -> int:
    """`Lab 1: Bayes factors (42)` suits lab1_bayes_factors, and failing that `Lab 1 (42)`."""
    titles = {i: m for i, h in enumerate(header) if (m := re.fullmatch(r"(.*)\((\d+)\)", h))}
    wanted = _words(column or lab)
    found = [i for i, m in titles.items() if wanted in map(_words, (m[0], m[1], m[2]))]
    if not found and not column:
        starts = [wanted[:length] for length in range(2, len(wanted))]
        found = [i for i, m in titles.items() if _words(m[1]) in starts]
    if len(found) != 1:
        raise CourseError(
            f"{'Several assignments are' if found else 'No assignment is'} named like "
            f"{column or lab!r}. Choose with --column: "
            f"{', '.join(repr(header[i]) for i in found or titles) or 'the sheet has none'}."
        )
    return found[0]


def _words(title: str) -> list[str]:
    return re.findall(r"\d+|[^\W\d_]+", title.casefold())


def _decimal_point(cell: str) -> str:
    return re.sub(r"^\s*(\d+),(\d+)\s*$", r"\1.\2", cell)


def _value(cell: str) -> float | None:
    """As in Canvas, the last comma or point is the decimal one."""
    cell = re.sub(r"\s|[.,](?=.*[.,])", "", cell).replace(",", ".")
    return float(cell) if re.fullmatch(r"\d+(\.\d+)?([Ee][-+]?\d\d?)?", cell) else None


def _maximum(cell: str, what: str) -> float:
    if re.fullmatch(r"\s*[1-9]\d{0,2}[.,]\d{3}\s*", cell):
        raise CourseError(f"{what} is {cell!r}, which may mean thousands. Give it two decimals.")
    if not (maximum := _value(cell)):
        raise CourseError(f"{what} is {cell!r}. Marks are scaled to it, so it must be above 0.")
    return maximum
