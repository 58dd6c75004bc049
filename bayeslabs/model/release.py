"""A lab is every release that was built of it, and what has been decided for the whole class."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property

from bayeslabs.model.question import Point, Question
from bayeslabs.model.suite import Suite


@dataclass(frozen=True)
class ReleasedNotebook:
    title: str
    suite: Suite
    numbers: str = ""  # the code that declares its data and numbers


@dataclass(frozen=True)
class Release:
    """What students were given never changes. Each build updates its weights and tests."""

    id: str  # fingerprint of what students were given
    version: str  # fingerprint of its numbers, which releases that differ only in wording share
    sheets: Mapping[str, ReleasedNotebook]  # by the notebook's name
    asked: tuple[Question, ...]
    files: Mapping[str, str]  # the digest of each notebook, and of each file beside them
    withdrawn: bool = False  # its numbers are public, and were replaced before any work came in

    @property
    def questions(self) -> tuple[Question, ...]:
        """Those that count."""
        return tuple(question for question in self.asked if not question.dropped)


@dataclass(frozen=True)
class Gift:
    """Full marks in one question for everybody. A later one with no reason takes it back."""

    question: str
    reason: str
    by: str
    at: datetime


@dataclass(frozen=True)
class PointEdit:
    """A scheme point as a marker added or changed it."""

    question: str
    point: Point
    replaces: Point | None = None  # as it stood in the source; a change there ends this edit

    def applied_to(self, own: Point | None) -> Point:
        """Words that the marker left alone stay a release's own, since they quote its numbers."""
        if own is None or self.replaces is None:
            return self.point
        text = own.text if self.point.text == self.replaces.text else self.point.text
        note = own.note if self.point.note == self.replaces.note else self.point.note
        return replace(self.point, text=text, note=note)


@dataclass(frozen=True)
class Lab:
    name: str
    releases: Mapping[str, Release]  # by id, the latest last
    gifts: tuple[Gift, ...] = ()
    edits: tuple[PointEdit, ...] = ()

    @property
    def latest(self) -> Release:
        return self.releases[list(self.releases)[-1]]

    def gift(self, question: Question) -> Gift | None:
        """Of the question itself, or of all those that have taken its place."""
        given = {self._present_ids.get(gift.question): gift for gift in self.gifts}
        standing = {name: gift for name, gift in given.items() if gift.reason}
        of_successors = [standing.get(name) for name, _ in question.worth]
        inherited = of_successors[0] if of_successors and all(of_successors) else None
        return standing.get(question.present_id, inherited)

    def questions(self, release: Release) -> tuple[Question, ...]:
        """With their schemes as the markers now have them."""
        return tuple(map(self._with_edits, release.questions))

    def _with_edits(self, question: Question) -> Question:
        edits = self._standing_edits.get(question.present_id)
        if not edits:
            return question
        points = {point.id: point for point in question.scheme}
        points |= {name: edit.applied_to(points.get(name)) for name, edit in edits.items()}
        return replace(question, scheme=tuple(points.values()))

    @cached_property
    def _asked(self) -> list[Question]:
        return [question for release in self.releases.values() for question in release.asked]

    @cached_property
    def _present_ids(self) -> dict[str, str]:
        return {question.id: question.present_id for question in self._asked}

    @cached_property
    def _standing_edits(self) -> dict[str | None, dict[str, PointEdit]]:
        """By the question's present id, and then by the point's."""
        in_source = {point for question in self._asked for point in question.scheme}
        edits: dict[str | None, dict[str, PointEdit]] = defaultdict(dict)
        for edit in self.edits:
            if edit.replaces is None or edit.replaces in in_source:
                edits[self._present_ids.get(edit.question)][edit.point.id] = edit
        return edits
