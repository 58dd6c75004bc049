"""Changing the roster: taking in a sheet, and linking Moodle's hand-ins to people."""

import re
import unicodedata
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from itertools import starmap

from nbgrader.api import Gradebook, Student
from sqlalchemy import select

from bayeslabs import printable
from bayeslabs.files import digest
from bayeslabs.model.lateness import Timing
from bayeslabs.model.problem import Cause
from bayeslabs.model.roster import IS_FOR_ONE_LAB, Entry, Person, Place, Roster, number_in
from bayeslabs.store import rows
from bayeslabs.store.arrival import attempt_of
from bayeslabs.store.book import Book
from bayeslabs.store.course import Course, log
from bayeslabs.store.receipt import Attempt, Receipt, copies, receipt_reader
from bayeslabs.store.roster import read_roster, write_roster
from bayeslabs.store.sheet import Line, Sheet


@contextmanager
def editing(book: Book, students: Collection[str] | None = None) -> Iterator[Roster]:
    with book.changing(students):
        yield read_roster(book.ledger, book.name)


def take_in(book: Book, roster: Roster, sheet: Sheet) -> tuple[Roster, list[str]]:
    """Store what a sheet says, inside `editing`. Also returns the person on each of its lines."""
    roster, listed = with_sheet(roster, sheet)
    if book.name:
        _refuse_another_labs_worksheet(book, sheet)
        roster = _with_times(book, linked(book, roster), sheet, listed)
    else:
        roster = Roster(roster.people)
    write_roster(book.ledger, book.name, roster)
    names = {who: roster.people[who].name for who in listed if who in roster.people}
    record_names(book.gradebook, names, overwrite=True)
    return roster, listed


def _refuse_another_labs_worksheet(book: Book, sheet: Sheet) -> None:
    """Moodle numbers students anew in each assignment, so the uploads show whose it is."""
    if sheet.system != "moodle":
        return
    senders = _senders_by({str(n): line for n, line in enumerate(sheet.lines)})

    def has_its_uploads(lab: str) -> bool:
        attempts = (a for each in copies(book.ledger, lab).values() for a in each.attempts.values())
        return any(map(senders, attempts))

    if has_its_uploads(book.name):
        return
    for other in book.course.labs():
        if other != book.name and has_its_uploads(other):
            raise sheet.fault(f"It is the worksheet of {other}. Give that of {book.name}.")


def with_sheet(roster: Roster, sheet: Sheet) -> tuple[Roster, list[str]]:
    """People are matched by id, login or address, and never by name."""
    people, places, listed = dict(roster.people), dict(roster.places), []
    participants = {number_in(n): who for who, p in places.items() for n in p.participants}
    lines: dict[str, Line] = {}
    for line in sheet.lines:
        number = number_in(line.participant)
        earlier = participants.get(number, "") if number else ""
        if person := _person(roster, line):
            name = (person.name or line.name) if sheet.guessed else (line.name or person.name)
            known_as = person.known_as | {*line.known_as, line.id.casefold()} - {""}
            people[person.id] = replace(person, name=name, known_as=known_as)
        who = person.id if person else earlier or f"participant-{number}"
        if lines.setdefault(who, line) != line:
            both = f"{lines[who].name or who} and {line.name or who}"
            raise sheet.fault(f"The rows of {both} are both {who} on the roster. Mend one.")
        place = places.get(who, Place())
        if earlier != who and earlier in places and IS_FOR_ONE_LAB(earlier):
            place = place.over(places.pop(earlier))
        if line.group not in (None, place.group) and (line.group or not place.is_grouped_by_hand):
            place = replace(place, group=line.group or "", filed=(), chosen="")
            place = replace(place, informal=bool(line.group) and sheet.has_informal_groups)
        if line.participant:
            numbers = tuple(dict.fromkeys([*place.participants, line.participant]))
            place = replace(place, name=line.name, participants=numbers, granted=line.due)
        if place != Place():
            places[who] = place
        listed.append(who)
    return Roster(people, places), listed


def _person(roster: Roster, line: Line) -> Person | None:
    """None if the line has nothing that would tell them from a namesake in another lab."""
    keys = [key for key in (line.id, *line.known_as) if key]
    for person in map(roster.person, keys):
        if person.id in roster.people:
            return person
    return Person(student_id(keys[0], {})) if keys else None


def student_id(wanted: str, taken: dict[str, str]) -> str:
    """An id that is safe in paths, globs and pages, and is nobody else's on any disk.

    `taken` maps each id in use, case-folded, to its spelling. The new id is added to it.
    """
    wanted = unicodedata.normalize("NFC", wanted)
    safe = re.sub(r"[^\w.@ -]+", "-", wanted)[:50].strip(". -")
    if not safe or safe != wanted or taken.get(safe.casefold(), safe) != safe:
        safe = f"{safe or 'student'}-{digest(wanted)[:8]}"
    return taken.setdefault(safe.casefold(), safe)


def linked(book: Book, roster: Roster) -> Roster:
    """With each hand-in that is filed under one of Moodle's numbers given to its people."""
    places, receipt_of = dict(roster.places), receipt_reader(book.course, book.ledger, book.name)
    names = rows.student_names(book.gradebook)
    for hand_in in book.students():
        if found := re.fullmatch(r"moodle-(\d+)", hand_in):
            attempt = receipt_of(hand_in).newest("moodle")
            name = attempt.moodle_senders[0][0] if attempt else names.get(hand_in, "")
            people = roster.behind_moodle(name, found[1])
            decided = places.pop(hand_in, Place()) if people else Place()  # before it had an owner
            for who in people:
                filed = tuple(dict.fromkeys([*places[who].filed, hand_in]))
                places[who] = replace(places[who].over(decided), filed=filed)
    return Roster(roster.people, places)


def _with_times(book: Book, roster: Roster, sheet: Sheet, listed: list[str]) -> Roster:
    """A worksheet's time is for the attempt that came from it, and not for a resit or an email."""
    receipt_of = receipt_reader(book.course, book.ledger, book.name)
    receipts = {hand_in: receipt_of(hand_in) for hand_in in book.students()}
    lines = dict(zip(listed, sheet.lines, strict=True))
    senders = _senders_by(lines)
    from_moodle = [a for each in receipts.values() for a in each.attempts.values() if a.number]
    if sheet.system == "moodle" and from_moodle and not any(map(senders, from_moodle)):
        raise sheet.fault(
            f"It lists none of those who handed in {book.name} through Moodle. Is it for another "
            "assignment? If it is a resit's, collect that download first. If they handed in as "
            "groups, it needs its Group column."
        )
    changed, with_new_times, homes = {}, [], roster.homes(receipts)
    shared = roster.hand_ins(receipts)
    for who, line in lines.items():
        hand_in = homes.get(who) or shared.get(who, [""])[0]
        receipt = receipts.get(hand_in, Receipt())
        is_for_it = (
            not hand_in or sheet.system != "moodle" or who in senders(receipt.current_attempt)
        )
        if not hand_in and sheet.shows_no_upload(line):
            changed[who] = replace(roster.place(who), listed=None, listed_before=())
        elif is_for_it and (line.handed_in or line.late):
            folder = book.course.folder("submitted", book.name, hand_in or who)
            timing = Timing(attempt_of(folder, receipt), line.handed_in, line.late, sheet.saved)
            place = roster.place(who)
            with_new_times += [] if timing.at in {t.at for t in place.timings} else [hand_in]
            changed[who] = place.with_timing(timing)
    book.hold_again(with_new_times, {Cause.NEWER_UPLOAD})
    return roster.with_places(changed)


def _senders_by(lines: Mapping[str, Line]) -> Callable[[Attempt], set[str]]:
    """Who made an attempt, going by this worksheet alone."""
    places = {who: Place(ln.name, (ln.participant,), ln.group or "") for who, ln in lines.items()}
    whose = Roster({}, places).behind_moodle
    return lambda attempt: set().union(*starmap(whose, attempt.moodle_senders))


def record_names(gradebook: Gradebook, names: Mapping[str, str], overwrite: bool = False) -> None:
    """In nbgrader's own list of students, which the formgrader shows without escaping."""
    known = {student.id: student for student in gradebook.db.scalars(select(Student))}
    for who, name in names.items():
        student = known.get(who) or Student(id=who)
        if name and (overwrite or not (student.first_name or student.last_name)):
            first, _, student.last_name = re.sub("[<>]", "", name).strip().rpartition(" ")
            student.first_name = first or None
        gradebook.db.add(student)
    gradebook.db.flush()


def entries(book: Book) -> list[Entry]:
    return read_roster(book.ledger, book.name).entries(book.submissions())


def filed_as(course: Course, lab: str, student: str) -> str:
    """The id of the hand-in that counts for a person."""
    with Book(course, lab) as book:
        roster, every = book.settled_roster(), book.students()
    own = roster.hand_ins(every).get(roster.person(student).id, [])
    hand_in = own[0] if len(own) == 1 and student not in every else roster.in_place_of(student)
    if roster.owners(hand_in)[1:]:
        log.info("This is the shared work of %s.", printable(roster.name_on(hand_in, "")))
    return hand_in
