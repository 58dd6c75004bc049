"""Who is in the class, and whose each hand-in is.

A hand-in keeps the id that it was filed under. The roster says which people it counts for, so
linking an id, forming a group or mending a mistake moves no file and no mark.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property

from bayeslabs.model.lateness import Timing
from bayeslabs.model.standing import Submission

# Canvas and Moodle give these out for one assignment, so they say nothing about another lab.
IS_FOR_ONE_LAB = re.compile(r"(moodle|participant)-\d+$|anon-").match


@dataclass(frozen=True)
class Person:
    id: str
    name: str = ""
    known_as: frozenset[str] = frozenset()  # logins, addresses and other ids, case-folded
    left: bool = False

    def __str__(self) -> str:
        return f"{self.id} {self.name}".strip()


@dataclass(frozen=True)
class Place:
    """One person in one lab."""

    name: str = ""  # these six are as a sheet gave them
    participants: tuple[str, ...] = ()  # such as Participant 78; a resit adds another
    group: str = ""
    listed: Timing | None = None
    granted: datetime | None = None  # their own due date in Moodle
    exempt: bool = False  # EX in Canvas
    filed: tuple[str, ...] = ()  # their hand-ins under ids that are not their own
    chosen: str = ""  # the hand-in that counts, if there are several
    typed: Timing | None = None  # these four are the instructor's own word
    extension: datetime | None = None
    waived: bool = False
    excused: bool = False
    listed_before: tuple[Timing, ...] = ()  # by earlier sheets

    @property
    def is_excused(self) -> bool:
        return self.excused or self.exempt

    @property
    def timings(self) -> tuple[Timing, ...]:
        """All that sheets have given, the latest last."""
        return (*self.listed_before, self.listed) if self.listed else ()

    @property
    def is_grouped_by_hand(self) -> bool:
        return self.group.startswith("group ") and "+" in self.group

    def with_timing(self, new: Timing) -> "Place":
        """A time that is given again is known as of the later of its two sheets."""
        same = [each for each in self.timings if replace(each, as_of=new.as_of) == new]
        as_of = max(filter(None, (each.as_of for each in (*same, new))), default=None)
        before = tuple(each for each in self.timings if each not in same)
        return replace(self, listed=replace(new, as_of=as_of), listed_before=before)

    def over(self, earlier: "Place") -> "Place":
        """With its gaps filled from `earlier`."""
        return replace(earlier, **{name: value for name, value in vars(self).items() if value})


@dataclass(frozen=True)
class Entry:
    """What one person has to show for one lab."""

    person: Person
    place: Place
    hand_ins: tuple[Submission, ...]

    @property
    def work(self) -> Submission | None:
        """The hand-in that counts. Of several that differ, a person must choose."""
        is_one = len({each.record.work for each in self.hand_ins}) == 1
        return max(self.hand_ins, key=_preference) if is_one else None

    @property
    def total(self) -> float | None:
        return self.work.total if self.work and not self.place.is_excused else None

    @property
    def status(self) -> str:
        if self.place.is_excused:
            return "excused"
        if self.work:
            return self.work.status
        return "needs attention" if self.cause else "missing"

    @property
    def cause(self) -> str:
        if self.place.is_excused:
            return ""
        if self.work:
            return self.work.cause
        if not self.hand_ins:
            uncollected = "The sheet shows an upload that is not here. Collect a fresh download."
            return uncollected if self.place.listed else ""
        filed = " and ".join(each.student for each in self.hand_ins)
        return f"Work was handed in as {filed}. Choose one with `bayeslabs group`."


@dataclass(frozen=True)
class Roster:
    """The class, and its places in one lab. Both are by the person's id."""

    people: Mapping[str, Person] = field(default_factory=dict)
    places: Mapping[str, Place] = field(default_factory=dict)

    def person(self, known_as: str) -> Person:
        """Someone who is on no list stands for themselves."""
        listed = self.people.get(known_as) or self._known.get(known_as.casefold())
        return listed or Person(known_as, self.place(known_as).name)

    def place(self, person: str) -> Place:
        return self.places.get(person) or Place()

    def with_places(self, changed: Mapping[str, Place]) -> "Roster":
        places, empty = {**self.places, **changed}, Place()
        return Roster(self.people, {who: p for who, p in places.items() if p != empty})

    def members(self, person: str) -> list[str]:
        """Their group, or just them."""
        return self._groups.get(self.place(person).group) or [person]

    def makers(self, hand_in: str) -> list[str]:
        senders = self._filed.get(hand_in) or [self.person(hand_in).id]
        return sorted({member for sender in senders for member in self.members(sender)})

    def owners(self, hand_in: str) -> list[str]:
        """The people that it counts for."""
        return [who for who in self.makers(hand_in) if self.place(who).chosen in ("", hand_in)]

    def in_place_of(self, hand_in: str) -> str:
        """The hand-in that counts for those who made this one, which is itself unless set aside."""
        chosen = {self.place(who).chosen or hand_in for who in self.makers(hand_in)}
        return chosen.pop() if len(chosen) == 1 else hand_in

    def hand_ins(self, every: Iterable[str]) -> dict[str, list[str]]:
        """Those that count for each person."""
        return _index((who, hand_in) for hand_in in every for who in self.owners(hand_in))

    def strangers(self, hand_ins: Iterable[str]) -> list[str]:
        """Those that are from nobody on a list. With no list, a lasting id stands for itself."""
        listed = {*self.people, *(who for who, place in self.places.items() if place.participants)}
        unlisted = [each for each in hand_ins if listed.isdisjoint(self.makers(each))]
        return [each for each in unlisted if self.people or IS_FOR_ONE_LAB(each)]

    def name_on(self, hand_in: str, otherwise: str) -> str:
        people = [self.person(who) for who in self.makers(hand_in)]
        if len(people) == 1:
            return people[0].name or otherwise
        *names, last = (person.name or person.id for person in people)
        return f"{', '.join(names)} and {last}"

    def entries(self, submissions: Iterable[Submission]) -> list[Entry]:
        """One for everyone who handed in, and for everyone in the class who did not."""
        by_id = {submission.student: submission for submission in submissions}
        handed_in = self.hand_ins(by_id)
        expected = [who for who in [*self.people, *self.places] if not self.person(who).left]
        expected += [who for who, place in self.places.items() if place.is_excused]
        entries = []
        for who in sorted({*handed_in, *expected}):
            person, own = self.person(who), [by_id[each] for each in handed_in.get(who, [])]
            if own and not person.name and len(self.members(who)) == 1:
                person = replace(person, name=own[0].name)
            entries.append(Entry(person, self.place(who), tuple(own)))
        return entries

    def settled(self, submissions: Iterable[Submission]) -> "Roster":
        """With one chosen wherever all of a person's hand-ins are the same work."""
        copied = (entry for entry in self.entries(submissions) if entry.hand_ins[1:])
        chosen = {e.person.id: replace(e.place, chosen=e.work.student) for e in copied if e.work}
        return self.with_places(chosen)

    def behind_moodle(self, name: str, number: str) -> list[str]:
        """Whose a Moodle folder `name_number` is. The number is a group's or a participant's."""
        if groups := self._groups_in_files.get(_as_in_files(name)):
            return self._groups[groups[0]] if len(groups) == 1 else []
        numbered = self._participants.get(number, [])
        return [who for who in numbered if _could_be(name, self.place(who))]

    @cached_property
    def _known(self) -> dict[str, Person]:
        people = self.people.values()
        by_other_names = {name: person for person in people for name in person.known_as}
        return by_other_names | {person.id.casefold(): person for person in people}

    @cached_property
    def _groups(self) -> dict[str, list[str]]:
        return _index((place.group, who) for who, place in self.places.items() if place.group)

    @cached_property
    def _groups_in_files(self) -> dict[str, list[str]]:
        return _index((_as_in_files(group), group) for group in self._groups)

    @cached_property
    def _filed(self) -> dict[str, list[str]]:
        return _index((each, who) for who, place in self.places.items() for each in place.filed)

    @cached_property
    def _participants(self) -> dict[str, list[str]]:
        places = self.places.items()
        return _index((number_in(each), who) for who, p in places for each in p.participants)


def group_of(members: Iterable[str]) -> str:
    """The name of a group that is made by hand."""
    return "group " + "+".join(sorted(members))


def number_in(participant: str) -> str:
    return re.sub(r"\D", "", participant)


def _preference(copy: Submission) -> tuple[int, int, float]:
    """Among copies of the same work. The one that markers have worked on stays the one."""
    return len(copy.record.judgements), -len(copy.problems), copy.after_penalty


def _index(pairs: Iterable[tuple[str, str]]) -> dict[str, list[str]]:
    found = defaultdict(list)
    for key, value in pairs:
        found[key].append(value)
    return dict(found)


def _as_in_files(name: str) -> str:
    """Without what Moodle leaves out of a file's name."""
    return re.sub(r"""[&<>"`|':\\/_\s]""", "", name).casefold()


def _could_be(name: str, place: Place) -> bool:
    """Words with accents are passed over, since a spreadsheet may have changed them."""
    folder = _as_in_files(name)
    is_anonymous = any(_as_in_files(each).startswith(folder) for each in place.participants)
    words = [word for word in map(_as_in_files, place.name.split()) if word.isascii()]
    return is_anonymous or all(word in folder for word in words if word.isalpha())
