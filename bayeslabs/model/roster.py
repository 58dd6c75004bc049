"""Who is in the class, and whose each hand-in is.

A hand-in keeps the id that it was filed under. The roster says which people it counts for, so
linking an id, forming a group or mending a mistake moves no file and no mark.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property

from bayeslabs.model.lateness import Timing
from bayeslabs.model.rivals import hand_in_that_counts, rivalry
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
    passed_over: tuple[str, ...] = ()  # the `work` of those that were set aside for `chosen`
    informal: bool = False  # their group is from a typed list, and unknown to Canvas or Moodle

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
        return self.hand_ins[0] if len(self.hand_ins) == 1 else None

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
        return str(rivalry([each.student for each in self.hand_ins]))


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

    def sharing_a_folder(self, person: str) -> list[str]:
        """A group in Canvas or Moodle has one upload. In any other, each has their own."""
        place = self.place(person)
        return [person] if place.is_grouped_by_hand or place.informal else self.members(person)

    def senders(self, hand_in: str) -> list[str]:
        return self._filed.get(hand_in) or [self.person(hand_in).id]

    def makers(self, hand_in: str) -> list[str]:
        return sorted({who for sender in self.senders(hand_in) for who in self.members(sender)})

    def sent(self, every: Iterable[str]) -> dict[str, list[str]]:
        """Each person's own hand-ins, whatever their group."""
        return _index((who, hand_in) for hand_in in every for who in self.senders(hand_in))

    def timed_by(self, hand_in: str, sent: Mapping[str, list[str]]) -> list[str]:
        """Its makers, but for any who `sent` another: their times are for that one."""
        return [who for who in self.makers(hand_in) if hand_in in sent.get(who, [hand_in])]

    def homes(self, every: Collection[str]) -> dict[str, str]:
        """Where each person's uploads and their times go: their own hand-in, else their group's."""
        sent, homes = self.sent(every), {}
        for who, counting in self.hand_ins(every).items():
            if own := sent.get(who, counting if self.sharing_a_folder(who)[1:] else []):
                homes[who] = next((each for each in own if each in counting), own[0])
        return homes

    def owners(self, hand_in: str) -> list[str]:
        """The people that it counts for."""
        return [who for who in self.makers(hand_in) if self._chosen(who) in ("", hand_in)]

    def in_place_of(self, hand_in: str) -> str:
        """The hand-in that counts for those who made this one, which is itself unless set aside."""
        chosen = {self._chosen(who) or hand_in for who in self.makers(hand_in)}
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
        handed_in = self.settled(by_id.values()).hand_ins(by_id)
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
        """With each person's `chosen` as it stands for today's work. It is not to be stored."""
        by_id, places = {submission.student: submission for submission in submissions}, {}
        for who, own in self.rivals(by_id).items():
            place, rivals = self.place(who), [by_id[each] for each in own]
            counting = hand_in_that_counts(rivals, place.chosen, place.passed_over)
            places[who] = replace(place, chosen=counting)
        return self.with_places(places)

    def counting(self, submissions: Iterable[Submission], every: list[str]) -> list[Submission]:
        """Those that count for somebody. Each is held while it has a rival that counts too."""
        unchosen = [own for own in self.hand_ins(every).values() if own[1:]]
        holds = {hand_in: (rivalry(own),) for own in unchosen for hand_in in own}
        owned = (each for each in submissions if self.owners(each.student))
        return [replace(s, problems=holds.get(s.student, ()) + s.problems) for s in owned]

    def rivals(self, every: Iterable[str]) -> dict[str, list[str]]:
        """The hand-ins of each person who has several, whether or not one is chosen."""
        made = _index((who, hand_in) for hand_in in sorted(every) for who in self.makers(hand_in))
        return {who: own for who, own in made.items() if own[1:]}

    def behind_moodle(self, name: str, number: str) -> list[str]:
        """Whose a Moodle folder `name_number` is. The number is a group's or a participant's."""
        if groups := self._groups_in_files.get(_as_in_files(name)):
            return self._groups[groups[0]] if len(groups) == 1 else []
        numbered = self._participants.get(number, [])
        return [who for who in numbered if _could_be(name, self.place(who))]

    def _chosen(self, person: str) -> str:
        """A choice ends when its hand-in is no longer theirs, as when their partner leaves."""
        chosen = self.place(person).chosen
        return chosen if chosen and person in self.makers(chosen) else ""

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
