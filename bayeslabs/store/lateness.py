"""What lateness costs, by our settings or by nbgrader's due dates and its late plugin."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from pathlib import Path

from dateutil.parser import parse
from nbgrader.api import Assignment, Gradebook
from nbgrader.plugins import LateSubmissionPlugin
from nbgrader.preprocessors import AssignLatePenalties
from nbgrader.utils import parse_utc
from sqlalchemy import select

from bayeslabs import CourseError
from bayeslabs.files import TIMESTAMP
from bayeslabs.model.lateness import Arrival, per_day, seconds_late
from bayeslabs.model.marks import Mark
from bayeslabs.model.roster import Place, Roster
from bayeslabs.model.standing import Charge, Lateness
from bayeslabs.store.course import Course, importing_from
from bayeslabs.store.ledger import Ledger
from bayeslabs.store.receipt import Receipt, receipt_reader
from bayeslabs.store.rows import Rows
from bayeslabs.store.settings import Bayeslabs

EVERY_ZONE = timezone(timedelta(hours=-12)), timezone(timedelta(hours=14))


def due_date(course: Course, gradebook: Gradebook, lab: str) -> datetime | None:
    """Our setting, or else the formgrader's."""
    settings = Bayeslabs(config=course.config)
    for name in settings.due:
        if not course.folder("source", name).is_dir():
            raise CourseError(f"{name!r} is no lab. Mend c.Bayeslabs.due in nbgrader_config.py.")
    if lab in settings.due:
        return settings.moment(settings.due[lab])
    due: datetime | None = gradebook.db.scalar(select(Assignment.duedate).filter_by(name=lab))
    return due and due.replace(tzinfo=UTC)


@dataclass(frozen=True)
class Policy:
    settings: Bayeslabs
    plugin: LateSubmissionPlugin

    @classmethod
    def of(cls, course: Course) -> "Policy":
        try:
            with importing_from(course.root):
                plugin = AssignLatePenalties(config=course.config).plugin_class
        except (ImportError, SyntaxError) as error:
            raise CourseError(f"The late plugin cannot be loaded: {error}. Mend it.") from error
        return cls(Bayeslabs(config=course.config), plugin(config=course.config))

    def is_late(self, seconds: float) -> bool:
        return seconds > 60 * self.settings.grace_minutes

    def penalty(self, student: str, marks: Sequence[Mark], seconds: float) -> float:
        if not self.is_late(seconds):
            return 0
        scores: dict[str, float] = defaultdict(float)
        for mark in marks:
            scores[mark.question.notebook] += mark.score or 0
        if percent := self.settings.percent_per_day:
            maximum = sum(mark.question.weight for mark in marks)
            return per_day(percent, seconds, list(scores.values()), maximum)
        asked = self.plugin.late_submission_penalty
        return sum(min(max(asked(student, s, seconds) or 0, 0), s) for s in scores.values())


def charge_for(
    course: Course, ledger: Ledger, lab: str, rows: Mapping[str, Rows], roster: Roster
) -> Charge:
    due, policy = due_date(course, ledger.gradebook, lab), Policy.of(course)
    receipt_of = receipt_reader(course, ledger, lab, rows if len(rows) < 100 else None)
    zones = [policy.settings.zone] if policy.settings.zone else EVERY_ZONE

    def charge(student: str, marks: Sequence[Mark]) -> Lateness:
        places = [roster.place(who) for who in roster.makers(student)]
        if any(place.waived for place in places):
            return Lateness()
        folder, receipt = course.folder("submitted", lab, student), receipt_of(student)
        own = rows.get(student) or Rows("", None, None)
        try:
            arrivals = [_arrival(folder, receipt, own, places, due, z, policy) for z in zones]
        except (ValueError, OverflowError):
            return Lateness(unknown=f"{TIMESTAMP} does not hold a date. Correct it.")
        least, *_, most = sorted(bound for each in arrivals for bound in seconds_late(each))
        penalty = policy.penalty(student, marks, least)
        is_known = least == most or penalty == policy.penalty(student, marks, most)
        unknown = "" if is_known else _next_step(lab, arrivals[0], receipt.latest.system)
        return Lateness(policy.is_late(least), penalty, unknown)

    return charge


def _arrival(
    folder: Path,
    receipt: Receipt,
    own: Rows,
    places: Sequence[Place],
    due: datetime | None,
    zone: tzinfo,
    policy: Policy,
) -> Arrival:
    """A group has the latest due date of any member."""

    def latest(*times: datetime | None) -> datetime | None:
        return max((t if t.tzinfo else t.replace(tzinfo=zone) for t in times if t), default=None)

    attempt, name = receipt.latest, attempt_of(folder, receipt)
    typed = latest(*(p.typed.at for p in places if p.typed and p.typed.attempt == name))
    stamp = read_timestamp(folder / TIMESTAMP) or own.timestamp
    stamp = stamp and stamp.replace(tzinfo=UTC)
    extensions = [place.extension for place in places]
    due = latest(due and due + (own.extension or timedelta()), *extensions)
    # Canvas does not say when, so an extension is taken to cover what it calls late.
    is_extended = bool(own.extension or any(extensions))
    flagged = attempt.late and not (is_extended or typed)

    if not (attempt.collected or policy.settings.percent_per_day):
        # Once its folder is cleared, a penalty in nbgrader's rows is all that is left of the flag.
        was_charged = any(row.late_submission_penalty for row in own.notebooks.values())
        flagged |= was_charged and not (folder.exists() or stamp or is_extended)
        return _as_in_nbgrader(due, typed or stamp, flagged)

    if attempt.system != "files" and len(receipt.attempts) > 1:
        stamp = None  # it is that of an earlier attempt
    listed = [p.listed for p in places if p.listed and p.listed.attempt == name]
    at = typed or latest(*(timing.at for timing in listed)) or stamp
    late = flagged if attempt.system == "canvas" else any(t.late for t in listed) or None
    if attempt.late and not due and typed:
        late = True
    return Arrival(latest(due, *(p.granted for p in places)), at, attempt.collected, late)


def _as_in_nbgrader(due: datetime | None, at: datetime | None, flagged: bool) -> Arrival:
    """Work with no time is on time. Canvas's flag counts as one second."""
    if flagged:
        due = due or datetime.now(UTC)
        at = at if at and at > due else due + timedelta(seconds=1)
    return Arrival(due, at, None, late=False)


def _next_step(lab: str, arrival: Arrival, system: str) -> str:
    if not arrival.due:
        return f"{lab} has no due date. Set c.Bayeslabs.due."
    if arrival.at:
        return "the sheet's times have no zone. Set c.Bayeslabs.timezone."
    if system == "moodle":
        return f"give a fresh grading worksheet to `bayeslabs roster --lab {lab}`."
    return f"give the time with `bayeslabs late {lab} STUDENT --handed-in TIME`, or --waive."


def attempt_of(folder: Path, receipt: Receipt) -> str:
    """A name for the attempt that counts, or for the first if none has come yet."""
    with suppress(ValueError, OverflowError):
        if not receipt.current and (stamp := read_timestamp(folder / TIMESTAMP)):
            return stamp.isoformat()
    return receipt.current or "attempt-1"


def read_timestamp(path: Path) -> datetime | None:
    """In UTC. nbgrader alone would take the offset +0100 to be 100 seconds."""
    if not path.is_file() or not (text := path.read_text(encoding="utf-8-sig").strip()):
        return None
    if re.search(r" [+-]\d\d:?\d\d$", text):
        text = parse(text).astimezone(UTC).isoformat()
    timestamp: datetime = parse_utc(text)
    return timestamp
