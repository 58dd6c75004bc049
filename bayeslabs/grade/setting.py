"""What all of a lab's grading jobs share."""

import importlib
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from pathlib import Path

from bayeslabs.files import CHECKS
from bayeslabs.grade.choose import Given
from bayeslabs.judging.displays import displays_in
from bayeslabs.sandbox.launcher import launcher
from bayeslabs.sandbox.limits import Limits
from bayeslabs.sandbox.session import Display
from bayeslabs.sandbox.shared import Shared, libraries_of, share


@dataclass(frozen=True)
class Setting:
    lab: str
    releases: Sequence[Given]  # the latest last
    limits: Limits
    students_own: tuple[str, ...] = ()  # the lab's files that the student's copies replace
    _shared: dict[tuple[str, Path], Shared] = field(default_factory=dict)

    @property
    def latest(self) -> Given:
        return self.releases[-1]

    def shared(self, given: Given) -> Shared:
        """Made once for each release, and again if the fork server has had to be replaced."""
        key = given.release.id, launcher().kits
        if key not in self._shared:
            self._shared[key] = _prepare(given, self.limits)
        return replace(self._shared[key], limits=self.limits)


def load_libraries(given: Given) -> None:
    """Have this process's server start loading what a release uses."""
    suites = [sheet.suite for sheet in given.release.sheets.values()]
    solutions = [solution for suite in suites for solution in suite.solutions.values()]
    launcher(libraries_of(given.notebooks.values(), solutions, given.files))


def _prepare(given: Given, limits: Limits) -> Shared:
    load_libraries(given)
    if CHECKS in given.files:  # a lab's tests will need it, and the server is busy loading
        importlib.import_module("helpers.reference")
    shared = share(given.files, limits)
    displays: dict[str, Display | None] = {}
    for name, notebook in given.notebooks.items():
        solutions = given.release.sheets[name].suite.solutions
        with closing(shared.session(given.files, seed=0)) as session:
            displays |= displays_in(notebook, solutions, session)
    return replace(shared, displays=displays)
