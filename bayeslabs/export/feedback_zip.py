"""The zip of feedback pages that Canvas or Moodle takes back."""

import zipfile
from pathlib import Path

from bayeslabs.store.course import Course
from bayeslabs.store.receipt import Receipt


def write_feedback_zip(
    path: Path, course: Course, lab: str, system: str, pages: dict[str, list[Path]]
) -> list[str]:
    """Zip each student's `pages` under the prefix of their download. Returns what to report."""
    returned, notes = 0, []
    partial = path.with_name(f".{path.name}.partial")
    with zipfile.ZipFile(partial, "w", zipfile.ZIP_DEFLATED) as archive:
        for student, own_pages in pages.items():
            receipt = Receipt.read(course.folder("submitted", lab, student))
            attempt = receipt.newest(system) if receipt else None
            if attempt is None or not attempt.prefix:
                folder = course.folder("feedback", lab, student)
                notes.append(f"{student}: no file came from {system.title()}. Send {folder}.")
                continue
            for page in own_pages:
                archive.write(page, f"{attempt.prefix}{page.stem}_feedback.html")
            returned += bool(own_pages)
    partial.replace(path)
    return [f"Wrote {path}, with feedback for {returned}. Upload it after the marks.", *notes]
