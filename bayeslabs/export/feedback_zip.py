"""The zip of feedback pages that Canvas or Moodle takes back."""

import re
import zipfile
from collections import defaultdict
from collections.abc import Iterable
from itertools import product
from pathlib import Path

from bayeslabs.export.sheets import Listed
from bayeslabs.model.roster import number_in
from bayeslabs.store.book import Book
from bayeslabs.store.receipt import Receipt, receipt_reader
from bayeslabs.store.sheet import Line, Sheet


def write_feedback_zip(
    path: Path,
    book: Book,
    sheet: Sheet,
    listed: Listed,
    pages: dict[str, list[Path]],
) -> list[str]:
    """Zip the `pages` of each hand-in under the names that reach its owners. Returns a report."""
    receipt_of = receipt_reader(book.course, book.ledger, book.name)
    owners: dict[str, list[Line]] = defaultdict(list)
    sent = {hand_in: {hand_in} for hand_in in pages}  # with its owners' other hand-ins
    for line, entry in listed:
        if entry.work and entry.work.student in pages:
            owners[entry.work.student].append(line)
    roster = book.settled_roster()
    for hand_in in book.students():
        sent.get(roster.in_place_of(hand_in), set()).add(hand_in)
    partial, returned, notes = path.with_name(f".{path.name}.partial"), 0, []
    with zipfile.ZipFile(partial, "w", zipfile.ZIP_DEFLATED) as archive:
        for hand_in, own_pages in pages.items():
            prefixes = _prefixes(sheet, owners[hand_in], map(receipt_of, sorted(sent[hand_in])))
            for prefix, page in product(prefixes, own_pages):
                archive.write(page, f"{prefix}{page.stem}_feedback.html")
            returned += bool(prefixes and own_pages)
            folder = book.course.folder("feedback", book.name, hand_in)
            if not prefixes:
                notes.append(f"{hand_in}: no file came from this assignment. Send {folder}.")
            elif rest := _without_an_upload(sheet, owners[hand_in], prefixes):
                notes.append(f"{hand_in}: unless they are a group in Canvas, send {rest} {folder}.")
    partial.replace(path)
    step = "Upload it last." if returned else "There is nothing to upload yet."
    return [f"Wrote {path}, with feedback on {returned} hand-ins. {step}", *notes]


def _prefixes(sheet: Sheet, owners: list[Line], receipts: Iterable[Receipt]) -> list[str]:
    if sheet.system == "moodle" and not any(line.group for line in owners):
        return list(map(_for_participant, owners))
    attempts = filter(None, (receipt.newest(sheet.system) for receipt in receipts))
    prefixes = (prefix for attempt in attempts for prefix in (attempt.prefix, *attempt.partners))
    return list(dict.fromkeys(filter(None, prefixes)))


def _without_an_upload(sheet: Sheet, owners: list[Line], prefixes: list[str]) -> str:
    """Canvas takes a feedback file only as the answer to a file of that student's own."""
    rest = [line for line in owners if not any(f"_{line.id}_" in prefix for prefix in prefixes)]
    return " and ".join(line.name or line.id for line in rest) if sheet.system == "canvas" else ""


def _for_participant(line: Line) -> str:
    """Moodle goes by the number alone."""
    name = re.sub(r"[_/\\]|^[.~]", " ", line.name) or "Participant"
    return f"{name}_{number_in(line.participant)}_assignsubmission_file_/"
