"""Noticing when a student's cell changes a variable that the lab set, such as its data."""

from collections.abc import Iterable
from typing import Any

from bayeslabs.judging.flow import changed_by, statements
from bayeslabs.sandbox import wire
from labkit.checking.work import Unavailable, Work


class GivenVariables:
    def __init__(self, work: Work, solutions: Iterable[str]) -> None:
        self.work = work
        self.meant_to_change = {name for solution in solutions for name in changed_by(solution)}
        self.names: set[str] = set()
        self.imported: set[str] = set()

    def note(self, given_cell: str) -> None:
        for statement in statements(given_cell):
            self.imported |= statement.changes if statement.is_import else set()
            self.names |= statement.replaces

    def at_risk(self, students_cell: str) -> dict[str, Any]:
        """The present values of those that the cell may change."""
        names = changed_by(students_cell) - self.imported - self.meant_to_change
        names |= {name for s in statements(students_cell) for name in s.replaces & self.imported}
        return {name: self._value(name) for name in sorted(names & self.names)}

    def changed_since(self, values: dict[str, Any]) -> frozenset[str]:
        return frozenset(name for name, value in values.items() if self._value(name) != value)

    def _value(self, name: str) -> Any:
        try:
            return wire.encode(self.work.value(name))
        except Unavailable:
            return None
