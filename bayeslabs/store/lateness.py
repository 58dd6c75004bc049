"""What lateness costs, by our settings or by nbgrader's due dates and its late plugin."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta, timezone
from functools import cache

from nbgrader.api import Assignment, Gradebook
from nbgrader.plugins import LateSubmissionPlugin
from nbgrader.preprocessors import AssignLatePenalties
from sqlalchemy import select

from bayeslabs import CourseError
from bayeslabs.files import TIMESTAMP
from bayeslabs.model.grading import Grading, Record
from bayeslabs.model.lateness import (
    Arrival,
    per_day,
    seconds_late,
)
from bayeslabs.model.marks import Mark
from bayeslabs.model.roster import Roster
from bayeslabs.model.standing import Lateness
from bayeslabs.store.arrival import Clock, Timed, earlier_attempts
from bayeslabs.store.course import Course, importing_from
from bayeslabs.store.ledger import Ledger
from bayeslabs.store.receipt import receipt_reader
from bayeslabs.store.rows import Rows
from bayeslabs.store.rows import read as read_rows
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
        self.course, self.ledger, self.lab, self.roster = course, ledger, lab, roster
        self.due, self.policy = due_date(course, ledger.gradebook, lab), Policy.of(course)
        self.sent = cache(lambda: roster.sent(every()))
        unread = {partner for each in rows for partner in self._partners(each)} - rows.keys()
        self.rows = {**rows, **(read_rows(ledger.gradebook, lab, unread) if unread else {})}
        few = self.rows if len(rows) < 100 else None
        self.receipt_of = cache(receipt_reader(course, ledger, lab, few))
        self.clocks_of = cache(self._clocks)

    def __call__(self, record: Record, marks: Sequence[Mark], earlier: Grading | None) -> Lateness:
        """Answers were in once they were first sent, by the student or by one of their group."""
        sendings = self._sendings(record.student, earlier) if earlier else []
        own = self._cost(record.student, marks, sendings[0] if sendings else None)
        own = replace(own, is_borrowed=bool(earlier and not sendings))
        copies = self._copies(record, earlier) if own.late or own.unknown else ()
        soonest = _soonest([own, *(self._cost(hand_in, marks, timed) for hand_in, timed in copies)])
        # The last clock is the one by which an upload is earliest.
        hand_ins = record.student, *self._partners(record.student)
        clocks = [self.clocks_of(each)[-1] for each in hand_ins]
        return replace(soonest, newer_upload=max(clock.newer_upload() for clock in clocks))

    def _partners(self, hand_in: str) -> list[str]:
        """The other hand-ins of its group."""
        makers = self.roster.makers(hand_in)
        sent = self.sent() if makers[1:] else {}
        return sorted({each for who in makers for each in sent.get(who, [])} - {hand_in})

    def _sendings(self, hand_in: str, grading: Grading) -> list[Timed]:
        folder = self.course.folder("submitted", self.lab, hand_in)
        return earlier_attempts(self.ledger, folder, self.receipt_of(hand_in), grading)

    def _copies(
        self, record: Record, earlier: Grading | None
    ) -> Iterator[tuple[str, Timed | None]]:
        """Each sending of the answers that count, with its hand-in. None stands for its latest."""
        if not record.gradings or record.gradings[-1].work != record.work:
            return
        content, partners = (earlier or record.gradings[-1]).content, self._partners(record.student)
        theirs = self.ledger.read(Grading, self.lab, partners) if partners else {}
        for hand_in, gradings in {**theirs, record.student: record.gradings}.items():
            current = self.receipt_of(hand_in).current
            for grading in (each for each in gradings if each.content == content):
                sendings = self._sendings(hand_in, grading)
                if grading is gradings[-1]:
                    yield hand_in, None
                    sendings = [s for s in sendings if s.attempt.fingerprint and s.name != current]
                yield from ((hand_in, timed) for timed in sendings)

    def _cost(self, hand_in: str, marks: Sequence[Mark], earlier: Timed | None) -> Lateness:
        policy, clocks = self.policy, self.clocks_of(hand_in)
        if any(place.waived for place in clocks[0].group):
            return Lateness()
        is_per_day = bool(policy.settings.percent_per_day)
        try:
            timed = earlier or clocks[0].latest_attempt()
            arrivals = [clock.arrival(timed, self.due, is_per_day) for clock in clocks]
        except (ValueError, OverflowError):
            return Lateness(unknown=f"{TIMESTAMP} does not hold a date. Correct it.")
        least, *_, most = sorted(bound for each in arrivals for bound in seconds_late(each))
        penalty = policy.penalty(hand_in, marks, least)
        is_known = least == most or penalty == policy.penalty(hand_in, marks, most)
        unknown = "" if is_known else _next_step(self.lab, arrivals[0], timed.attempt.system)
        return Lateness(policy.is_late(least), penalty, unknown)

    def _clocks(self, hand_in: str) -> list[Clock]:
        """One for each end of the time zones that the course could be in."""
        roster, partners = self.roster, self._partners(hand_in)
        group = [roster.place(who) for who in roster.makers(hand_in)]
        timed = roster.timed_by(hand_in, self.sent() if partners else {})
        senders = [roster.place(who) for who in timed]
        granted = [self.rows[each].extension for each in (hand_in, *partners) if each in self.rows]
        rows = self.rows.get(hand_in) or Rows("", None, None)
        rows = replace(rows, extension=max(filter(None, granted), default=None))
        folder, zone = self.course.folder("submitted", self.lab, hand_in), self.policy.settings.zone
        receipt, zones = self.receipt_of(hand_in), [zone] if zone else EVERY_ZONE
        return [Clock(folder, receipt, rows, group, senders, each) for each in zones]


def _soonest(times: list[Lateness]) -> Lateness:
    """Unless one is surely free, an unknown time must be asked for, as it may be the soonest."""
    free = [each for each in times if not (each.penalty or each.unknown)]
    unknown = [each for each in times if each.unknown]
    return min(free or unknown or times, key=lambda each: (each.penalty, each.late))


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
