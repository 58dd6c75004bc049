"""The roster in the gradebook: one record of the class, and one of each lab's places."""

from dataclasses import dataclass

from bayeslabs.model.roster import Person, Place, Roster
from bayeslabs.store.ledger import Ledger


@dataclass(frozen=True)
class People:
    by_id: dict[str, Person]


@dataclass(frozen=True)
class Places:
    by_person: dict[str, Place]


def read_roster(ledger: Ledger, lab: str) -> Roster:
    if not ledger.exists():
        return Roster()
    (people,) = ledger.read(People, "")[""] or [People({})]
    (stored,) = ledger.read(Places, lab)[""] or [Places({})]
    roster, places = Roster(people.by_id), dict[str, Place]()
    for known_as, place in stored.by_person.items():  # a login may since have joined the roster
        who = roster.person(known_as).id
        places[who] = place.over(places[who]) if who in places else place
    return Roster(people.by_id, places)


def write_roster(ledger: Ledger, lab: str, roster: Roster) -> None:
    before = read_roster(ledger, lab)
    if roster.people != before.people:
        ledger.add(People(dict(roster.people)), "", slot="latest")
    if roster.places != before.places:
        ledger.add(Places(dict(roster.places)), lab, slot="latest")
