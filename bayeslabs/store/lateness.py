"""What lateness costs, by nbgrader's due dates and its late plugin."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from dateutil.parser import parse
from nbgrader.api import Assignment, Gradebook
from nbgrader.preprocessors import AssignLatePenalties
from nbgrader.utils import parse_utc
from sqlalchemy import select

from bayeslabs.files import TIMESTAMP
from bayeslabs.model.marks import Mark
from bayeslabs.model.standing import Charge, Lateness
from bayeslabs.store.course import Course
from bayeslabs.store.receipt import Receipt
from bayeslabs.store.rows import Rows


def charge_for(course: Course, gradebook: Gradebook, lab: str, rows: Mapping[str, Rows]) -> Charge:
    due = gradebook.db.scalar(select(Assignment.duedate).filter_by(name=lab))
    plugin = AssignLatePenalties(config=course.config).plugin_class(config=course.config)

    def charge(student: str, marks: Sequence[Mark]) -> Lateness:
        folder, own = course.folder("submitted", lab, student), rows.get(student)
        try:
            handed_in = read_timestamp(folder / TIMESTAMP) or (own.timestamp if own else None)
        except (ValueError, OverflowError):
            return Lateness(unknown=f"{TIMESTAMP} does not hold a date. Correct it.")
        extension = (own.extension if own else None) or timedelta()
        seconds = (handed_in - due - extension).total_seconds() if handed_in and due else 0
        receipt = Receipt.read(folder)
        seconds = max(seconds, bool(receipt and receipt.late))  # Canvas does not say by how much
        if not seconds:
            return Lateness()
        scores: dict[str, float] = defaultdict(float)
        for mark in marks:
            scores[mark.question.notebook] += mark.score or 0
        penalty = 0.0
        for score in scores.values():
            asked: Any = plugin.late_submission_penalty(student, score, seconds)
            penalty += min(max(asked or 0, 0), score)
        return Lateness(True, penalty)

    return charge


def read_timestamp(path: Path) -> datetime | None:
    """In UTC. nbgrader alone would take the offset +0100 to be 100 seconds."""
    if not path.is_file() or not (text := path.read_text(encoding="utf-8-sig").strip()):
        return None
    if re.search(r" [+-]\d\d:?\d\d$", text):
        text = parse(text).astimezone(UTC).isoformat()
    timestamp: datetime = parse_utc(text)
    return timestamp
