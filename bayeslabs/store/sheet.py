"""Reading a Canvas gradebook, a Moodle worksheet or a class list, even after Excel saved it."""

import csv
import io
import re
import unicodedata
from collections import Counter
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cached_property
from itertools import chain, zip_longest
from pathlib import Path

from charset_normalizer import from_bytes
from dateutil import parser

from bayeslabs import CourseError, printable

Row = list[str]

LARGEST = 50_000_000  # bytes
# Eight-bit encodings cannot be told apart by a few names, so any other has to be asked for.
ENCODINGS = ["utf_8", "utf_16", "cp1252"]
# What a column holds, and its headings in Canvas, in Moodle (English, German) and in plain lists.
HEADINGS = {
    "id": ["Identifier", "ID", "canvas_user_id", "Student ID"],
    "name": ["Student", "Full name", "Vollständiger Name", "name"],
    "first": ["FirstName", "Vorname"],
    "last": ["LastName", "Surname", "Nachname"],
    "login": ["SIS Login ID", "login_id", "Username", "Anmeldename", "login"],
    "email": ["Email address", "E-Mail-Adresse", "email"],
    "number": ["ID number", "ID-Nummer", "Matrikelnummer"],
    "section": ["Section"],
    "group": ["Group", "Gruppe", "group_name"],
    "status": ["Status"],
    "due": ["Due date", "Fälligkeitsdatum"],
    "handed in": ["Last modified (submission)", "Zuletzt geändert (Abgabe)", "handed in"],
    "grade": ["Grade", "Bewertung"],
    "maximum": ["Maximum grade", "Bestwertung"],
    "open": ["Grade can be changed", "Bewertung kann geändert werden"],
    "graded": ["Last modified (grade)", "Zuletzt geändert (Bewertung)"],
}
PARTICIPANT = re.compile(r"\s*([^\W\d][^\d,;\t]*?\s?)\s*(\d+)\s*")
UNSENT = re.compile("no submission|keine abgabe|draft|entwurf", re.IGNORECASE)
GERMAN_MONTHS = "Januar Februar März April Mai Juni Juli August September Oktober November Dezember"
MONTHS = {
    name.casefold(): english[0]
    for english, german in zip(parser.parserinfo.MONTHS, GERMAN_MONTHS.split(), strict=True)
    for name in (*english, german)
}
TIME = re.compile(
    r"(?P<date>\d{4}[-/]\d\d?[-/]\d\d?|\d\d?\.? \w+\.? \d{4}|\w+ \d\d?, \d{4})[,T ]+"
    r"(?P<clock>\d\d?:\d\d(:\d\d(\.\d+)?)?( ?[AP]M)?( ?(Z|UTC|[+-]\d\d:?\d\d))?)(?=$| - )",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Line:
    """One person's row."""

    id: str  # empty in Moodle, which has no lasting id but those below
    name: str
    known_as: tuple[str, ...]
    participant: str
    group: str | None  # None if the sheet does not say
    handed_in: datetime | None
    due: datetime | None
    late: bool
    row: Row = field(compare=False)


@dataclass(frozen=True)
class Sheet:
    path: Path
    system: str  # canvas, moodle or list
    header: Row
    rows: list[Row]
    columns: dict[str, int]  # by what they hold
    guessed: bool  # it is not Unicode, and nobody said what it is

    def cell(self, row: Row, holding: str) -> str:
        return " ".join(row[self.columns[holding]].split()) if holding in self.columns else ""

    @cached_property
    def saved(self) -> datetime | None:
        """A worksheet was downloaded no later. Another sheet's times are the instructor's word."""
        is_worksheet = self.system == "moodle"
        return datetime.fromtimestamp(self.path.stat().st_mtime, UTC) if is_worksheet else None

    @property
    def has_informal_groups(self) -> bool:
        """The instructor typed them. Canvas's own file of groups says group_name."""
        heading = self.header[self.columns["group"]] if "group" in self.columns else ""
        return self.system == "list" and _plain(heading) != "groupname"

    def fault(self, cause: str) -> CourseError:
        return CourseError(f"{self.path}: {cause}")

    @cached_property
    def lines(self) -> list[Line]:
        """The same row twice is one person. Two rows under one id are refused."""
        rows = [row for row in self.rows if self._is_a_person(row)]
        by_id = {self._id(row): row for row in rows}
        shared = Counter(key for row in by_id.values() for key in self._known_as(row))
        unique = {key for key, count in shared.items() if count == 1}
        lines = [self._line(row, unique) for row in rows]
        first: dict[str, Line] = {}
        for line in lines:
            if first.setdefault(self._id(line.row), line) != line:
                raise self.fault(f"Two different rows have the id {self._id(line.row)}. Mend one.")
        return lines

    @property
    def notes(self) -> list[str]:
        notes = []
        accented = [line.name for line in self.lines if not line.name.isascii()]
        if self.guessed and accented:
            notes.append(
                f"{self.path} was read as Western Windows text. If {accented[0]!r} is misspelt, "
                "add --encoding, such as mac_roman, cp850 or cp1250."
            )
        times = [self.cell(line.row, "handed in") for line in self.lines if not line.handed_in]
        if unread := [time for time in times if time not in ("", "-")]:
            notes.append(
                f"{self.path}: {len(unread)} times such as {unread[0]!r} are not used, as they "
                "could be misread. Give it as downloaded, in English, or write 2027-03-01 17:00."
            )
        return notes

    def shows_no_upload(self, line: Line) -> bool:
        """Moodle also gives a time for a draft, or for an upload that was taken back."""
        is_unsent = UNSENT.match(self.cell(line.row, "status"))
        return "handed in" in self.columns and bool(is_unsent or not (line.handed_in or line.late))

    def _is_a_person(self, row: Row) -> bool:
        """Not one of Canvas's rows above the class, its test student, or a sum at the foot."""
        if self.system == "list" and self.cell(row, "id").casefold() in ("total", "sum", "count"):
            return False
        is_test = re.fullmatch(r"[0-9a-f]{40}", self.cell(row, "login"))
        if not self.cell(row, "id") and any(self._known_as(row)):
            raise self.fault(f"The row of {self._name(row) or self._known_as(row)[0]} has no id.")
        return bool(_as_typed(self.cell(row, "id"))) and not is_test

    def _id(self, row: Row) -> str:
        text = self.cell(row, "id")
        if self.system == "moodle":
            if not (found := PARTICIPANT.fullmatch(text)):
                raise self.fault(f"{text!r} is not an Identifier such as 'Participant 78'.")
            return "".join(found.groups())
        text = _as_typed(text)
        is_rewritten = re.fullmatch(r"\d+[.,]\d+([Ee]\+?\d+)?", text)
        if is_rewritten or (self.system == "canvas" and not text.isdecimal()):
            raise self.fault(  # Canvas would read 1.2E+14 as user 1
                f"The ID of {self._name(row)} is {text!r}, not a whole number. Excel rewrites long "
                "ids like this. Download the sheet again and use it without saving it."
            )
        return text

    def _name(self, row: Row) -> str:
        last, _, first = self.cell(row, "name").partition(", ")
        if self.system == "moodle" or "," in first:
            last, first = self.cell(row, "name"), ""
        if not last:
            first, last = self.cell(row, "first"), self.cell(row, "last")
        return printable(unicodedata.normalize("NFC", f"{first} {last}".strip()))

    def _known_as(self, row: Row) -> list[str]:
        """Numbers are kept apart, or one student's could be taken for another's Canvas id."""
        cells = (self.cell(row, holding).casefold() for holding in ("login", "email", "number"))
        usable = [c for c in map(_as_typed, cells) if c and not re.search(r"e\+\d+$", c)]
        return [*dict.fromkeys(re.sub(r"^0*(\d+)$", r"no.\1", cell) for cell in usable)]

    def _line(self, row: Row, unique: set[str]) -> Line:
        is_moodle, status = self.system == "moodle", self.cell(row, "status")
        # Moodle shows those who are in no group as one, even when they cannot hand in together.
        group = _as_typed(self.cell(row, "group")) if self.cell(row, "handed in") != "-" else ""
        return Line(
            id="" if is_moodle else self._id(row),
            name=self._name(row),
            known_as=tuple(key for key in self._known_as(row) if key in unique),
            participant=self._id(row) if is_moodle else "",
            group=group if "group" in self.columns else None,
            handed_in=time_in(self.cell(row, "handed in")),
            due=time_in(status) or time_in(self.cell(row, "due")),  # an extension comes first
            late=bool(re.search(r"\d \w+ (late|zu spät)\b", status)),
            row=row,
        )


def _as_typed(cell: str) -> str:
    """Without a spreadsheet's decimal point. Empty for what only says that there is nothing."""
    if re.fullmatch(r"(?i)\W*(n/a|none|no group|tb[acd])?\W*", cell):
        return ""
    return re.sub(r"^(\d+)[.,]0+$", r"\1", cell)


def time_in(text: str) -> datetime | None:
    """Only with the month in words or the year first: 01/03/2027 could be in January or March."""
    if not (found := TIME.search(text)):
        return None
    date = re.sub(r"[^\W\d]+", lambda word: MONTHS.get(word[0].casefold(), "?"), found["date"])
    try:
        time: datetime = parser.parse(f"{date.replace('.', '')} {found['clock']}")
    except ValueError:
        return None
    return time.astimezone(UTC) if time.tzinfo else time


def read_sheet(path: Path, encoding: str | None = None) -> Sheet:
    if path.stat().st_size > LARGEST:
        raise CourseError(f"{path} is over {LARGEST // 10**6} MB. Is it the right file?")
    decoded = from_bytes(
        path.read_bytes(), cp_isolation=[encoding] if encoding else ENCODINGS, threshold=10
    ).best()
    if decoded is None or "\0" in str(decoded):
        raise CourseError(
            f'{path} is not text that can be read. Save it as "CSV UTF-8", or give its --encoding.'
        )
    header, *rows = _table(path, str(decoded))
    columns = _columns(path, header)
    if "id" not in columns:  # Moodle in another language
        addresses = [i for i, _ in enumerate(header) if all("@" in row[i] for row in rows)]
        columns = {"id": 0, "name": 1} | dict(zip(["email"], addresses, strict=False)) | columns
        system = "moodle"
    elif {"sisloginid", "pointspossible"} & set(map(_plain, chain(header, *rows[:3]))):
        system = "canvas"
        columns.pop("group", None)  # it can only be an instructor's own notes
    elif {"maximum", "graded"} & set(columns) or _plain(header[columns["id"]]) == "identifier":
        system = "moodle"
    else:
        system = "list"
    if "group" in columns and not any(_as_typed(row[columns["group"]]) for row in rows):
        del columns["group"]  # it says nothing
    guessed = not encoding and decoded.encoding == "cp1252"
    return Sheet(path, system, header, rows, columns, guessed)


def _table(path: Path, text: str) -> list[Row]:
    """The header and the rows below it, all of one width."""
    ids = set(map(_plain, HEADINGS["id"]))
    csv.field_size_limit(LARGEST)  # Moodle includes online text
    tables = []
    for delimiter in ",;\t":
        read = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter)
        tables.append([row for row in read if "".join(row).strip()])
    starts = [(rows, i) for rows in tables for i, row in enumerate(rows[:20]) if row[1:]]
    found = [rows[i:] for rows, i in starts if ids & set(map(_plain, rows[i]))]
    found += [rows for rows in tables if _is_a_worksheet(rows)]
    if not found:
        raise CourseError(
            f"{path} has no column headed ID or Identifier. Give a Canvas gradebook export, "
            "a Moodle grading worksheet, or a list with the columns id and name."
        )
    header, *body = found[0]
    body = [row for row in body if row != header]  # as when two sheets are pasted together
    columns = [c for c in zip_longest(map(str.strip, header), *body, fillvalue="") if any(c)]
    return [list(row) for row in zip(*columns, strict=True)]


def _is_a_worksheet(rows: list[Row]) -> bool:
    """In every language, each row starts with the same word and a number."""
    found = [PARTICIPANT.fullmatch(row[0]) if row[3:] else None for row in rows[1:]]
    words = {each and each[1] for each in found}
    return len(words) == 1 and None not in words


def _columns(path: Path, header: Row) -> dict[str, int]:
    plain, columns = list(map(_plain, header)), {}
    for holding, headings in HEADINGS.items():
        if found := [heading for heading in headings if _plain(heading) in plain]:
            if plain.count(_plain(found[0])) > 1:
                raise CourseError(f"{path} has two columns headed {found[0]}. Remove one.")
            columns[holding] = plain.index(_plain(found[0]))
    return columns


def _plain(heading: str) -> str:
    return re.sub(r"[^a-z0-9]", "", unicodedata.normalize("NFC", heading).casefold())
