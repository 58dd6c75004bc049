"""Which wrong answers each variable was worked out from, followed cell by cell.

This only spares second runs that could change nothing. A link too many costs time, never a mark.
"""

from collections.abc import Iterable

from bayeslabs.judging.flow import read_by, statements


class Reliance:
    def __init__(self) -> None:
        self.wrong_sources: dict[str, frozenset[str]] = {}  # by variable
        self.read_when_called: dict[str, frozenset[str]] = {}  # by function
        self.imported: set[str] = set()

    def follow(self, source: str) -> frozenset[str]:
        """Note a cell that has run. Returns the wrong answers that it relies on."""
        relies_on = self._behind(read_by(source))
        for statement in statements(source):
            if statement.is_import:
                self.imported |= statement.changes
            for name in statement.replaces:
                self.wrong_sources[name] = frozenset() if statement.is_import else relies_on
            for name in statement.changes - self.imported:  # plt.plot(...) leaves plt as it was
                self.wrong_sources[name] = relies_on | self.wrong_sources.get(name, frozenset())
                if statement.defines_function:
                    self.read_when_called[name] = statement.reads
        return relies_on

    def note_wrong(self, names: Iterable[str]) -> None:
        self.wrong_sources |= {name: frozenset([name]) for name in names}

    def note_right(self, names: Iterable[str]) -> None:
        self.wrong_sources |= dict.fromkeys(names, frozenset())

    def _behind(self, names: set[str]) -> frozenset[str]:
        while more := {n for f in names for n in self.read_when_called.get(f, ())} - names:
            names = names | more
        return frozenset[str]().union(*(self.wrong_sources.get(name, ()) for name in names))
