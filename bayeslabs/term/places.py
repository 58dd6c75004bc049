"""What the commands that name students have in common."""

from collections.abc import Callable
from difflib import get_close_matches

from bayeslabs import CourseError, printable
from bayeslabs.model.rivals import are_copies
from bayeslabs.model.roster import Entry, Place, Roster
from bayeslabs.store.book import Book
from bayeslabs.store.course import Course
from bayeslabs.store.enrolment import editing, linked
from bayeslabs.store.roster import write_roster

# Gives the new places, from the people who were named.
Change = Callable[[Book, Roster, list[str]], dict[str, Place]]


def change_places(course: Course, lab: str, students: list[str], change: Change) -> None:
    """Store the change, and show how it leaves each student that it touches."""
    course.require(lab)
    with Book(course, lab) as book:
        every = book.students()
        with editing(book, students=[]) as before:
            people = [who for name in students for who in _named(before, every, name)]
            changed = change(book, before, list(dict.fromkeys(people)))
            roster = linked(book, before.with_places(changed))
            write_roster(book.ledger, lab, roster)
        touched = set().union(*map(before.members, changed), *map(roster.members, changed))
        hand_ins = [one for one in every if touched & {*before.makers(one), *roster.makers(one)}]
        with book.changing(hand_ins):  # which brings the formgrader's penalties up to date
            submissions = book.submissions(hand_ins) if hand_ins else []
    for entry in roster.entries(submissions):
        if entry.person.id in touched:
            print(printable(describe(entry)))
    settled, work = roster.settled(submissions), {each.student: each for each in submissions}
    for hand_in in (each for each in hand_ins if not settled.owners(each)):
        counting = work.get(settled.in_place_of(hand_in))
        is_copy = counting and are_copies([work[hand_in], counting])
        how = "is a copy, so is marked once" if is_copy else "differs. It is kept, but set aside"
        print(f"The work filed as {hand_in} {how}.")


def _named(roster: Roster, hand_ins: list[str], name: str) -> list[str]:
    """A hand-in such as moodle-78 stands for its people. With no roster, any id is taken."""
    person = roster.person(name).id
    if person in roster.people or person in roster.places:
        return [person]
    if name in hand_ins:
        return roster.makers(name)
    if not roster.people:
        return [name]
    labels = {f"{p.name} {p.id}".casefold(): p for p in roster.people.values()}
    close = [label for label in labels if name.casefold() in label]
    close = close[:3] or get_close_matches(name.casefold(), labels, cutoff=0.4)
    hint = f" Is it {' or '.join(str(labels[label]) for label in close)}?" if close else ""
    raise CourseError(printable(f"{name!r} is not an id on the roster.{hint}"))


def describe(entry: Entry) -> str:
    work, place, said = entry.work, entry.place, [f"{entry.person}: {entry.status}"]
    if work and entry.total is not None:
        said.append(f"{entry.total:g} of {work.maximum:g}")
        said += [f"after a late penalty of {work.penalty:g}"] if work.penalty else []
    elif work and work.late:
        said.append("late")
    if work and work.student != entry.person.id:
        said.append(f"filed as {work.student}")
    said += [f"in {place.group}"] if place.group else []
    said += [f"due {place.extension:%Y-%m-%d %H:%M}"] if place.extension else []
    said += ["lateness waived"] if place.waived else []
    return f"{', '.join(said)}. {entry.cause}".strip()
