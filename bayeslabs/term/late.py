"""`bayeslabs late`: an extension, a waiver, or the time that work came."""

from dataclasses import replace
from datetime import datetime

from bayeslabs import CourseError
from bayeslabs.model.lateness import Timing
from bayeslabs.model.roster import Place, Roster
from bayeslabs.model.standing import timed_apart
from bayeslabs.store.arrival import attempt_of, earlier_attempts
from bayeslabs.store.book import Book
from bayeslabs.store.course import Course
from bayeslabs.store.lateness import due_date
from bayeslabs.store.receipt import Receipt, receipt_reader
from bayeslabs.store.settings import Bayeslabs
from bayeslabs.term.places import change_places


def run(
    course: Course,
    lab: str,
    students: list[str],
    until: str | None,
    waive: bool,
    handed_in: str | None,
    undo: bool,
) -> int:
    settings = Bayeslabs(config=course.config)

    def decide(book: Book, roster: Roster, people: list[str]) -> dict[str, Place]:
        places = {who: roster.place(who) for who in people}
        if handed_in is not None:
            return _with_time(book, roster, people, settings.moment(handed_in))
        if until is not None:
            return {who: replace(p, extension=settings.moment(until)) for who, p in places.items()}
        if waive:
            return {who: replace(place, waived=True) for who, place in places.items()}
        partners = [partner for who in people for partner in roster.members(who)]
        untimed = {who: replace(roster.place(who), typed=None) for who in partners}
        return untimed | {
            who: replace(untimed[who], extension=None, waived=False) for who in people
        }

    change_places(course, lab, students, decide)
    return 0


def _with_time(book: Book, roster: Roster, people: list[str], time: datetime) -> dict[str, Place]:
    course, lab = book.course, book.name
    if not due_date(course, book.gradebook, lab):
        raise CourseError(f"{lab} has no due date. Set c.Bayeslabs.due in nbgrader_config.py.")
    every = book.students()
    hand_ins, places = book.settled_roster(roster).hand_ins(every), {}
    receipt_of, sent = receipt_reader(course, book.ledger, lab), roster.sent(every)
    for who in people:
        if who not in hand_ins:
            raise CourseError(f"{who} has handed in nothing. Collect the work first.")
        hand_in = hand_ins[who][0]
        attempt = _attempt_to_time(book, hand_in, receipt_of(hand_in))
        for member in roster.timed_by(hand_in, sent):
            places[member] = replace(roster.place(member), typed=Timing(attempt, time))
    return places


def _attempt_to_time(book: Book, hand_in: str, receipt: Receipt) -> str:
    (submission,) = book.submissions([hand_in])
    earlier = timed_apart(submission.record, submission.grading)
    folder = book.course.folder("submitted", book.name, hand_in)
    if earlier and (timed := earlier_attempts(book.ledger, folder, receipt, earlier)):
        return timed[0].name
    return attempt_of(folder, receipt)
