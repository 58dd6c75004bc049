"""`bayeslabs group`: let one hand-in count for several students."""

from dataclasses import replace
from functools import partial

from bayeslabs.model.roster import IS_FOR_ONE_LAB, Place, Roster, group_of
from bayeslabs.store.book import Book
from bayeslabs.store.course import Course
from bayeslabs.term.places import change_places


def run(course: Course, lab: str, students: list[str], undo: bool) -> int:
    change_places(course, lab, students, _apart if undo else partial(_together, students))
    return 0


def _apart(_: Book, roster: Roster, named: list[str]) -> dict[str, Place]:
    return {who: replace(roster.place(who), group="", filed=(), chosen="") for who in named}


def _together(typed: list[str], book: Book, roster: Roster, named: list[str]) -> dict[str, Place]:
    """A hand-in from nobody on the roster is given to those who are named with it."""
    every = book.students()
    unowned = [who for who in named if who in every and _is_nobody(roster, who)]
    members = [who for who in named if who not in unowned] or named
    group = group_of(members) if members[1:] else ""
    # Anyone else who still has that name for their group would be drawn in.
    others = [who for who, place in roster.places.items() if group and place.group == group]
    places = {who: replace(roster.place(who), group="") for who in others}
    for who in members:
        filed = tuple(dict.fromkeys([*roster.place(who).filed, *unowned]))
        places[who] = replace(roster.place(who), group=group, filed=filed, chosen="")
    rivals = roster.with_places(places).hand_ins(every).get(members[0], [])
    if not rivals[1:]:
        return places
    chosen = _first_named(typed, roster, rivals)
    return places | {who: replace(places[who], chosen=chosen) for who in members}


def _first_named(typed: list[str], roster: Roster, rivals: list[str]) -> str:
    ungrouped = {who: replace(place, group="") for who, place in roster.places.items()}
    sent = Roster(roster.people, ungrouped).hand_ins(rivals)
    for name in typed:
        own = [name] if name in rivals else sent.get(roster.person(name).id)
        if own:
            return own[0]
    return rivals[0]


def _is_nobody(roster: Roster, who: str) -> bool:
    return who not in roster.people and bool(roster.people or IS_FOR_ONE_LAB(who))
