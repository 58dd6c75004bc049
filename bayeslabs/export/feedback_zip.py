"""The zip of feedback pages that Canvas or Moodle takes back."""

import re
import zipfile
from pathlib import Path

from bayeslabs.export.sheets import Listed
from bayeslabs.model.roster import number_in
from bayeslabs.store.book import Book
from bayeslabs.store.receipt import receipt_reader
from bayeslabs.store.sheet import Line, Sheet


def write_feedback_zip(
    path: Path, book: Book, sheet: Sheet, listed: Listed, pages: dict[str, list[Path]]
) -> list[str]:
    """Zip the `pages` of each hand-in under the names that reach its owners. Returns a report."""
    receipt_of, returned, notes = receipt_reader(book.course, book.ledger, book.name), 0, []
    lines: dict[str, list[Line]] = {hand_in: [] for hand_in in pages}
    for line, entry in listed:
        if entry.work and entry.work.student in pages:
            lines[entry.work.student].append(line)
    partial = path.with_name(f".{path.name}.partial")
    with zipfile.ZipFile(partial, "w", zipfile.ZIP_DEFLATED) as archive:
        for hand_in, own_pages in pages.items():
            attempt = receipt_of(hand_in).newest(sheet.system)
            prefixes = (
                [each for each in (attempt.prefix, *attempt.partners) if each] if attempt else []
            )
            if sheet.system == "moodle" and "group" not in sheet.columns:
                prefixes = list(map(_for_participant, lines[hand_in]))
            folder = book.course.folder("feedback", book.name, hand_in)
            if not prefixes:
                notes.append(f"{hand_in}: no file came from this assignment. Send {folder}.")
            elif sheet.system == "canvas" and len(prefixes) < len(lines[hand_in]):
                notes.append(
                    f"{hand_in}: unless they are a group in Canvas, send the rest {folder}."
                )
            for prefix in prefixes:
                for page in own_pages:
                    archive.write(page, f"{prefix}{page.stem}_feedback.html")
            returned += bool(prefixes and own_pages)
    partial.replace(path)
    return [f"Wrote {path}, with feedback on {returned}. Upload it after the marks.", *notes]


def _for_participant(line: Line) -> str:
    """Moodle goes by the number alone."""
    name = re.sub(r"[_/\\]|^[.~]", " ", line.name) or "Participant"
    return f"{name}_{number_in(line.participant)}_assignsubmission_file_/"
