"""What lateness costs, by our settings or by nbgrader's due dates and its late plugin."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta, timezone
from functools import cache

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
from bayeslabs.model.standing import Lateness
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


class Charges:
    """What lateness costs each hand-in of a lab. `every` lists the hand-ins."""

    def __init__(
        self,
        course: Course,
        ledger: Ledger,
        lab: str,
        rows: Mapping[str, Rows],
        roster: Roster,
        every: Callable[[], list[str]],
    ) -> None:
        self.course, self.ledger, self.lab = course, ledger, lab
        self.rows, self.roster = rows, roster
        self.due, self.policy = due_date(course, ledger.gradebook, lab), Policy.of(course)
        self.receipt_of = receipt_reader(course, ledger, lab, rows if len(rows) < 100 else None)
        self.sent = cache(lambda: roster.sent(every()))

    def __call__(self, hand_in: str, marks: Sequence[Mark], earlier: Grading | None) -> Lateness:
        """Work was in once any of its group had sent it, so a partner's copy can give its time."""
        own = self._alone(hand_in, marks, earlier)
        makers = self.roster.makers(hand_in)
        sent = {each for who in makers for each in self.sent().get(who, [])} if makers[1:] else ()
        others = {each: self._alone(each, marks, None) for each in sorted(sent) if each != hand_in}
        if not others:
            return own
        copies = [] if earlier else [others[each] for each in self._copies(hand_in, [*others])]
        newer = max(each.newer_upload for each in (own, *others.values()))
        return replace(min([own, *copies], key=_cost), newer_upload=newer)

    def _copies(self, hand_in: str, others: list[str]) -> list[str]:
        gradings = self.ledger.read(Grading, self.lab, [hand_in, *others])
        content = {each: own[-1].content for each, own in gradings.items() if own}
        return [
            each for each in others if each in content and content[each] == content.get(hand_in)
        ]

    def _alone(self, hand_in: str, marks: Sequence[Mark], earlier: Grading | None) -> Lateness:
        policy, clocks = self.policy, self._clocks(hand_in)
        clock = clocks[0]
        newer = clocks[-1].newer_upload()  # on the clock by which it is earliest
        if any(place.waived for place in clock.group):
            return Lateness(newer_upload=newer)
        found = earlier and earlier_attempt(self.ledger, clock.folder, clock.receipt, earlier)
        is_per_day = bool(policy.settings.percent_per_day)
        try:
            timed = found or clock.latest_attempt()
            arrivals = [each.arrival(timed, self.due, is_per_day) for each in clocks]
        except (ValueError, OverflowError):
            return Lateness(unknown=f"{TIMESTAMP} does not hold a date. Correct it.")
        least, *_, most = sorted(bound for each in arrivals for bound in seconds_late(each))
        penalty = policy.penalty(hand_in, marks, least)
        is_known = least == most or penalty == policy.penalty(hand_in, marks, most)
        unknown = "" if is_known else _next_step(self.lab, arrivals[0], timed.attempt.system)
        return Lateness(policy.is_late(least), penalty, unknown, bool(earlier and not found), newer)

    def _clocks(self, hand_in: str) -> list[Clock]:
        """One for each end of the time zones that the course could be in."""
        makers, zone = self.roster.makers(hand_in), self.policy.settings.zone
        sent = self.sent() if makers[1:] else {}
        group = [self.roster.place(who) for who in makers]
        # A member who has a hand-in of their own has times for that, and not for this.
        senders = [self.roster.place(w) for w in makers if hand_in in sent.get(w, [hand_in])]
        folder = self.course.folder("submitted", self.lab, hand_in)
        receipt, rows = self.receipt_of(hand_in), self.rows.get(hand_in) or Rows("", None, None)
        zones = [zone] if zone else EVERY_ZONE
        return [Clock(folder, receipt, rows, group, senders, each) for each in zones]


def _cost(lateness: Lateness) -> tuple[bool, bool, float, bool]:
    """Nothing comes first. Then an unknown time, since that could be the earliest."""
    is_free = not (lateness.penalty or lateness.unknown)
    return not is_free, not lateness.unknown, lateness.penalty, lateness.late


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
