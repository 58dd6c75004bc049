"""`bayeslabs group`: let one hand-in count for several students."""

from dataclasses import replace

from bayeslabs.model.roster import IS_FOR_ONE_LAB, Place, Roster
from bayeslabs.store.book import Book
from bayeslabs.store.course import Course
from bayeslabs.term.places import change_places


def run(course: Course, lab: str, students: list[str], undo: bool) -> int:
    def together(book: Book, roster: Roster, named: list[str]) -> dict[str, Place]:
        """A hand-in from nobody on the roster is given to those who are named with it."""
        every = book.students()
        unowned = [who for who in named if who in every and _is_nobody(roster, who)]
        members = [who for who in named if who not in unowned] or named
        # A name that is in use would draw in those who still have it.
        name = "group " + "+".join(sorted(members)) if members[1:] else ""
        places = {}
        for who in members:
            filed = tuple(dict.fromkeys([*roster.place(who).filed, *unowned]))
            places[who] = replace(roster.place(who), group=name, filed=filed, chosen="")
        for who in (each for each, place in roster.places.items() if name and place.group == name):
            places.setdefault(who, replace(roster.place(who), group=""))
        own = roster.with_places(places).hand_ins(every).get(members[0], [])
        if own[1:]:
            alone = Roster(
                roster.people, {w: replace(p, group="") for w, p in roster.places.items()}
            )
            theirs = alone.hand_ins(every)
            ranked = [
                h for s in students for h in [s, *theirs.get(roster.person(s).id, [])] if h in own
            ]
            places = {
                who: replace(place, chosen=(ranked or own)[0]) for who, place in places.items()
            }
        return places

    def apart(_: Book, roster: Roster, named: list[str]) -> dict[str, Place]:
        return {who: replace(roster.place(who), group="", filed=(), chosen="") for who in named}

    change_places(course, lab, students, apart if undo else together)
    return 0


def _is_nobody(roster: Roster, who: str) -> bool:
    return who not in roster.people and bool(roster.people or IS_FOR_ONE_LAB(who))
