"""What lateness costs, by our settings or by nbgrader's due dates and its late plugin."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, timezone

from nbgrader.api import Assignment, Gradebook
from nbgrader.plugins import LateSubmissionPlugin
from nbgrader.preprocessors import AssignLatePenalties
from sqlalchemy import select

from bayeslabs import CourseError
from bayeslabs.files import TIMESTAMP
from bayeslabs.model.grading import Grading
from bayeslabs.model.lateness import (
    Arrival,
    per_day,
    seconds_late,
)
from bayeslabs.model.marks import Mark
from bayeslabs.model.roster import Roster
from bayeslabs.model.standing import Charge, Lateness
from bayeslabs.store.arrival import Clock, earlier_attempt
from bayeslabs.store.course import Course, importing_from
from bayeslabs.store.ledger import Ledger
from bayeslabs.store.receipt import receipt_reader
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
    is_per_day = bool(policy.settings.percent_per_day)

    def charge(student: str, marks: Sequence[Mark], earlier: Grading | None) -> Lateness:
        places = [roster.place(who) for who in roster.makers(student)]
        folder, receipt = course.folder("submitted", lab, student), receipt_of(student)
        own = rows.get(student) or Rows("", None, None)
        clocks = [Clock(folder, receipt, own, places, zone) for zone in zones]
        newer = clocks[-1].newer_upload()  # on the clock by which it is earliest
        if any(place.waived for place in places):
            return Lateness(newer_upload=newer)
        found = earlier_attempt(ledger, receipt, earlier) if earlier else None
        try:
            timed = found or clocks[0].latest_attempt()
            arrivals = [clock.arrival(timed, due, is_per_day) for clock in clocks]
        except (ValueError, OverflowError):
            return Lateness(unknown=f"{TIMESTAMP} does not hold a date. Correct it.")
        least, *_, most = sorted(bound for each in arrivals for bound in seconds_late(each))
        penalty = policy.penalty(student, marks, least)
        is_known = least == most or penalty == policy.penalty(student, marks, most)
        unknown = "" if is_known else _next_step(lab, arrivals[0], timed.attempt.system)
        return Lateness(policy.is_late(least), penalty, unknown, bool(earlier and not found), newer)

    return charge


def _next_step(lab: str, arrival: Arrival, system: str) -> str:
    if not arrival.due:
        return f"{lab} has no due date. Set c.Bayeslabs.due."
    if arrival.at:
        return "the sheet's times have no zone. Set c.Bayeslabs.timezone."
    typed = f"give the time with `bayeslabs late {lab} STUDENT --handed-in TIME`"
    if system == "moodle":
        fresh = f"give a fresh grading worksheet to `bayeslabs roster --lab {lab}`"
        return f"{fresh}. If it shows only a time that an earlier attempt had, {typed}."
    return f"{typed}, or --waive."
