"""Filling in a Canvas gradebook or a Moodle worksheet."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from bayeslabs.export.table import number
from bayeslabs.model.roster import Entry, number_in
from bayeslabs.store.settings import Bayeslabs
from bayeslabs.store.sheet import Line, Row, Sheet

Listed = list[tuple[Line, Entry]]

# Both systems look for these headings letter for letter.
CANVAS_HEADINGS = ["Student", "LastName", "FirstName", "ID", "SIS User ID", "SIS Login ID"]
CANVAS_HEADINGS += ["Integration ID", "Root Account", "Section"]
MOODLE_HEADINGS = ["Identifier", "Full name", "Grade", "Last modified (grade)", "Feedback comments"]
MOODLE_MOST = 10_000  # the highest maximum that a site can allow


@dataclass(frozen=True)
class Filled:
    rows: list[Row]
    heading: str  # of the column that was filled
    done: int  # how many marks were put in
    notes: list[str]
    withheld: Collection[str] = ()  # the people whose marks are known, but must wait
    upload: Sequence[Row] = ()  # what to upload, if the whole sheet would undo newer marks


def fill_canvas(
    sheet: Sheet, listed: Listed, lab: str, column: str | None, settings: Bayeslabs
) -> Filled:
    header = _spelt(sheet.header, CANVAS_HEADINGS)
    if not {"Student", "LastName"} & set(header):
        raise sheet.fault("It has no Student column. Export the gradebook again.")
    first = [header.index(heading) for heading in CANVAS_HEADINGS if heading in header]
    marks = _canvas_column(sheet, lab, column)
    points, maximum = _points_possible(sheet, first[0], marks)
    done, notes, at_risk = 0, [], []
    decided = []
    for line, entry in listed:
        line.row[header.index("ID")], held = line.id, line.row[marks].strip()
        is_charged = entry.total and entry.work and entry.work.penalty
        if held.upper() in ("EX", "N/A"):  # excused, or not open to a mark
            notes += _left_alone(entry, f"the sheet's {held} is left as it is")
            continue
        if is_charged and not settings.canvas_late_policy_is_off:
            at_risk.append(entry.person.id)
        if entry.place.is_excused:
            line.row[marks] = "EX"
            decided.append(line.row)
        elif entry.person.id in at_risk and settings.percent_per_day:
            notes += _left_alone(entry, "late, and not filled in")
        elif _fill(line.row, marks, entry, maximum, notes, capped=False):
            done += 1
            decided.append(line.row)
    if at_risk:
        notes.append(
            f"Canvas applies its own late policy to imported marks, so {', '.join(at_risk)} could "
            "be charged twice. Switch that policy off in Canvas, set "
            "c.Bayeslabs.canvas_late_policy_is_off = True in nbgrader_config.py, and export again."
        )
    order = dict.fromkeys([*first, *range(len(header))])  # Canvas goes by position
    rows = [[row[index] for index in order] for row in [header, *sheet.rows]]
    upload = [[row[index] for index in (*first, marks)] for row in [header, points, *decided]]
    withheld = at_risk if settings.percent_per_day else ()
    return Filled(rows, header[marks], done, notes, withheld, upload)


def _points_possible(sheet: Sheet, names: int, marks: int) -> tuple[Row, float]:
    """That row, given back the indent that Canvas looks for, and the lab's maximum."""
    found = [row for row in sheet.rows if row[names].strip().casefold() == "points possible"]
    if not found:
        raise sheet.fault("It has no Points Possible row. Export the gradebook again.")
    row, what = found[0], f"Points Possible for {sheet.header[marks]}"
    row[names] = "    Points Possible"
    if re.fullmatch(r"\s*[1-9]\d{0,2}[.,]\d{3}\s*", row[marks]):  # Canvas writes two decimals
        raise sheet.fault(f"{what} is {row[marks]!r}, which may mean thousands. Rewrite it.")
    return row, _maximum(sheet, row[marks], what)


def fill_moodle(sheet: Sheet, listed: Listed, column: str | None) -> Filled:
    header, (marks, maxima) = _spelt(sheet.header, MOODLE_HEADINGS), _moodle_columns(sheet, column)
    done, notes = 0, list[str]()
    for line, entry in listed:
        row = line.row
        is_english = "Identifier" in header  # Moodle counts the letters before the number
        english = f"Participant {number_in(line.participant)}"
        row[sheet.columns["id"]] = english if is_english else line.participant
        row[marks] = re.sub(r"^\s*(\d+),(\d+)\s*$", r"\1.\2", row[marks])  # 7,5 may be read as 7
        what = f"The maximum grade of {line.participant}"
        if (maximum := _maximum(sheet, row[maxima], what)) > MOODLE_MOST:
            raise sheet.fault(f"{what} is {row[maxima]!r}. A spreadsheet may have rewritten it.")
        if sheet.cell(row, "open").casefold() in ("no", "nein"):
            notes += _left_alone(entry, "skipped, as Moodle has locked or overridden the grade")
        elif entry.place.is_excused:
            notes.append(f"{entry.person}: excused, so exclude the grade in Moodle's gradebook.")
        else:
            done += _fill(row, marks, entry, maximum, notes, capped=True)
            if entry.work and re.match("(?i)draft|entwurf", sheet.cell(row, "status")):
                notes.append(f"{entry.person}: in Moodle this is a draft, and was never submitted.")
    if "graded" not in sheet.columns and not column:
        notes.append("Moodle will refuse a sheet without Last modified (grade). Download it again.")
    elif any(re.match(r"#|\d+[-/.]\d", sheet.cell(row, "graded")) for row in sheet.rows):
        notes.append(
            "A spreadsheet has rewritten the dates in Last modified (grade), so Moodle may skip "
            "those rows. When you upload, allow updating records modified more recently in Moodle."
        )
    return Filled([header, *sheet.rows], header[marks], done, notes)


def _fill(row: Row, column: int, entry: Entry, most: float, notes: list[str], capped: bool) -> bool:
    """Put a total in its student's row, scaled to the sheet's maximum. False if there is none."""
    held = row[column].strip()
    if entry.work is None or entry.total is None:
        left = f"the sheet's {held} is left as it is" if held else "left empty"
        notes += _left_alone(entry, f"{entry.status}, {left}")
        return False
    mark = round(entry.total / (entry.work.maximum or 1) * most, 2)
    if capped and mark > most:
        notes.append(f"{entry.person}: {mark:g} is cut to the maximum, as Moodle takes no more.")
        mark = most
    if held and _value(held) != mark:
        notes.append(f"{entry.person}: {mark:g} replaces the sheet's {held}.")
    row[column] = number(mark)
    return True


def _left_alone(entry: Entry, why: str) -> list[str]:
    has_work = entry.hand_ins or entry.cause
    return [f"{entry.person}: {why}. {earned(entry)}".strip()] if has_work else []


def earned(entry: Entry) -> str:
    if entry.work is None or entry.total is None:
        return entry.cause
    return f"The work earned {entry.total:g} of {entry.work.maximum:g}."


def excused_in_canvas(sheet: Sheet, lab: str, column: str | None) -> list[bool]:
    """For each of its lines."""
    marks = _canvas_column(sheet, lab, column)
    return [line.row[marks].strip().upper() == "EX" for line in sheet.lines]


def _spelt(header: Row, headings: list[str]) -> Row:
    spelling = {heading.casefold(): heading for heading in headings}
    return [spelling.get(cell.casefold(), cell) for cell in header]


def _canvas_column(sheet: Sheet, lab: str, column: str | None) -> int:
    """`Lab 1: Bayes factors (42)` suits lab1_bayes_factors, and failing that `Lab 01 (42)`."""
    header = sheet.header
    matches = (re.fullmatch(r"(?s)(.*)\((\d+)\)", heading) for heading in header)
    titles = {index: match for index, match in enumerate(matches) if match}  # a name and an id
    wanted = _words(column or lab)
    found = [i for i, title in titles.items() if wanted in map(_words, title.group(0, 1, 2))]
    if not found and not column:
        starts = [wanted[:length] for length in range(2, len(wanted))]
        found = [i for i, title in titles.items() if _words(title[1]) in starts]
    if len(found) != 1:
        raise sheet.fault(
            f"{'Several assignments are' if found else 'No assignment is'} named like "
            f"{column or lab!r}. Choose with --column: "
            f"{', '.join(repr(header[i]) for i in found or titles) or 'the sheet has none'}."
        )
    return found[0]


def _moodle_columns(sheet: Sheet, column: str | None) -> tuple[int, int]:
    """The grade and its maximum, which follows it in every language."""
    named = [i for i, h in enumerate(sheet.header[:-1]) if column and _words(h) == _words(column)]
    if len(named) == 1:
        return named[0], sheet.columns.get("maximum", named[0] + 1)
    if column or "grade" not in sheet.columns:
        headings = ", ".join(map(repr, sheet.header))
        raise sheet.fault(f"Say which column is the grade, with --column: {headings}.")
    if "maximum" not in sheet.columns:
        raise sheet.fault("It has no Maximum Grade column. Set the grade type in Moodle to Point.")
    return sheet.columns["grade"], sheet.columns["maximum"]


def _words(title: str) -> list[str]:
    return [word.lstrip("0") for word in re.findall(r"\d+|[^\W\d_]+", title.casefold())]


def _value(cell: str) -> float | None:
    """As in Canvas, the last comma or point is the decimal one."""
    cell = re.sub(r"\s|[.,](?=.*[.,])", "", cell).replace(",", ".")
    return float(cell) if re.fullmatch(r"\d+(\.\d+)?([Ee][-+]?\d\d?)?", cell) else None


def _maximum(sheet: Sheet, cell: str, what: str) -> float:
    if not (maximum := _value(cell)):
        raise sheet.fault(f"{what} is {cell!r}. Marks are scaled to it, so it must be above 0.")
    return maximum
