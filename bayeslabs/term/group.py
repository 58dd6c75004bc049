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
    alone = partial(replace, group="", filed=(), chosen="", passed_over=(), informal=False)
    return _left_behind(roster, named) | {who: alone(roster.place(who)) for who in named}


def _left_behind(roster: Roster, leaving: list[str]) -> dict[str, Place]:
    """A group that was made by hand is named after its members, so the rest need a new name."""
    places: dict[str, Place] = {}
    for who in (each for each in leaving if roster.place(each).is_grouped_by_hand):
        rest = [member for member in roster.members(who) if member not in leaving]
        group = group_of(rest) if rest[1:] else ""
        places |= {member: replace(roster.place(member), group=group) for member in rest}
    return places


def _together(typed: list[str], book: Book, roster: Roster, named: list[str]) -> dict[str, Place]:
    """A hand-in from nobody on the roster is given to those who are named with it."""
    every = book.students()
    unowned = [who for who in named if who in every and _is_nobody(roster, who)]
    members = [who for who in named if who not in unowned] or named
    group = group_of(members) if members[1:] else ""
    present = roster.members(members[0])
    if not members[1:] or set(members) == set(present):  # this is about work, so the group stays
        group, members = roster.place(members[0]).group, present
    # Anyone else who still has that name for their group would be drawn in.
    others = [who for who, place in roster.places.items() if group and place.group == group]
    places = {who: replace(roster.place(who), group="") for who in others}
    places |= _left_behind(roster, members)
    for who in members:
        filed = tuple(dict.fromkeys([*roster.place(who).filed, *unowned]))
        places[who] = replace(roster.place(who), group=group, filed=filed, chosen="")
    rivals = roster.with_places(places).rivals(every).get(members[0], [])
    if not rivals:
        return places
    work = book.submissions(rivals) if book.is_built else []
    chosen = _first_named(typed, roster, rivals)
    others_work = tuple(each.record.work for each in work if each.student != chosen)
    decided = partial(replace, chosen=chosen, passed_over=others_work)
    return places | {who: decided(places[who]) for who in members}


def _first_named(typed: list[str], roster: Roster, rivals: list[str]) -> str:
    sent = roster.sent(rivals)
    for name in typed:
        own = [name] if name in rivals else sent.get(roster.person(name).id)
        if own:
            return own[0]
    return rivals[0]


def _is_nobody(roster: Roster, who: str) -> bool:
    return who not in roster.people and bool(roster.people or IS_FOR_ONE_LAB(who))
