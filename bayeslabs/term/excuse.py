"""`bayeslabs excuse`: leave a lab out of a student's course total."""

from dataclasses import replace

from bayeslabs.model.roster import Place, Roster
from bayeslabs.store.book import Book
from bayeslabs.store.course import Course
from bayeslabs.term.places import change_places


def run(course: Course, lab: str, students: list[str], undo: bool) -> int:
    def decide(_: Book, roster: Roster, people: list[str]) -> dict[str, Place]:
        return {who: replace(roster.place(who), excused=not undo, exempt=False) for who in people}

    change_places(course, lab, students, decide)
    return 0
