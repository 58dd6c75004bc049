"""One lab's records in the gradebook. Every stage reads and changes marks through this."""

import getpass
import json
import os
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import TypedDict

from nbgrader.api import Gradebook

from bayeslabs import CourseError
from bayeslabs.files import CHECKS, TIMESTAMP, digest, fingerprint, submitted_files, write_whole
from bayeslabs.model.grading import Grading, Record, Resolution
from bayeslabs.model.judgement import Judgement
from bayeslabs.model.problem import Cause
from bayeslabs.model.release import Gift, Lab, PointEdit, Release
from bayeslabs.model.roster import Roster
from bayeslabs.model.standing import Charge, Submission, as_last_graded, standing
from bayeslabs.notebooks.cells import Notebook, join_sources
from bayeslabs.store import autograded, formgrader, rows
from bayeslabs.store.arrival import read_timestamp
from bayeslabs.store.course import Course
from bayeslabs.store.formgrader import Mirrored
from bayeslabs.store.lateness import Charges
from bayeslabs.store.ledger import Ledger
from bayeslabs.store.roster import read_roster
from bayeslabs.store.upgrade import recover_gradebook, upgrade


@dataclass(frozen=True)
class Reading:
    """The gradebook at one moment."""

    lab: Lab
    records: dict[str, Record]
    charge: Charge
    mirrored: dict[str, Mirrored]
    typed: dict[str, list[Judgement | Resolution]]  # in the records, but not yet in our tables

    def submissions(self) -> list[Submission]:
        return [standing(self.lab, record, self.charge) for record in self.records.values()]


class Book:
    def __init__(self, course: Course, name: str) -> None:
        self.course, self.name = course, name
        recover_gradebook(course)
        self.gradebook: Gradebook = course.gradebook()
        self.ledger = Ledger(self.gradebook)
        self._lab: tuple[int, Lab] = -1, Lab(name, {})
        self._writing = False
        self._fingerprints: dict[str, str] = {}  # of the work that one change has read
        upgrade(course, self.ledger, name)

    def __enter__(self) -> "Book":
        return self

    def __exit__(self, *_: object) -> None:
        self.gradebook.close()

    @property
    def is_built(self) -> bool:
        return bool(self.releases) and rows.has_assignment(self.gradebook, self.name)

    @property
    def releases(self) -> Mapping[str, Release]:
        return self._lab_now().releases

    @property
    def lab(self) -> Lab:
        if not self.is_built:
            self.course.require(self.name)
            raise CourseError(
                f"{self.name} is not built in this course. Run `bayeslabs build {self.name}`."
            )
        return self._lab_now()

    def _lab_now(self) -> Lab:
        if not self.ledger.exists():
            return Lab(self.name, {})
        change = self.ledger.last_change([Release, Gift, PointEdit], self.name)
        if change != self._lab[0]:
            read = partial(self.ledger.read, lab=self.name)
            releases = {release.id: release for release in read(Release)[""]}
            lab = Lab(self.name, releases, tuple(read(Gift)[""]), tuple(read(PointEdit)[""]))
            self._lab = change, lab
        return self._lab[1]

    def note_build(self) -> None:
        """Outside the gradebook, so that a restored backup can be seen to lack this build."""
        write_whole(self._build_note, self._latest_build())
        self._build_note.chmod(0o664)

    def require_last_build(self) -> None:
        if self._build_note.exists() and self._build_note.read_bytes() != self._latest_build():
            raise CourseError(
                f"The gradebook lacks the last build of {self.name}, so its tests may be out of "
                f"date. Was it restored from a backup? Run `bayeslabs build {self.name}`."
            )

    @property
    def _build_note(self) -> Path:
        return self.course.root / f".bayeslabs.{self.name}.built"

    def _latest_build(self) -> bytes:
        latest = self.lab.latest
        return digest(repr([latest.id, [question.test for question in latest.asked]])).encode()

    def students(self) -> list[str]:
        """Everyone who has handed in, even if their files have since been cleared away."""
        return sorted({*self.course.students(self.name), *rows.owners(self.gradebook, self.name)})

    def settled_roster(self, roster: Roster | None = None) -> Roster:
        """The stored roster, or this one, for telling which hand-ins count."""
        roster = roster or read_roster(self.ledger, self.name)
        rivals = set().union(*roster.rivals(self.students()).values())
        return roster.settled(self.submissions(rivals)) if rivals and self.is_built else roster

    def counting(self, submissions: Iterable[Submission]) -> list[Submission]:
        """Without any that is set aside, and with a hold on those that await a choice."""
        return self.settled_roster().counting(submissions, self.students())

    def require_hand_ins(self) -> list[str]:
        lab = self.lab.name  # which refuses one that is not built
        if not (students := self.students()):
            raise CourseError(f"Nobody has handed in {lab}. Run `bayeslabs collect` first.")
        return students

    def submissions(self, students: Collection[str] | None = None) -> list[Submission]:
        """Everyone who handed in, or just `students`. Outside `changing`, this writes nothing."""
        if self._writing:
            return self._read(students, typed=False).submissions()
        self.gradebook.db.begin_nested()
        self.gradebook.db.connection()  # one transaction, so that no change is seen by halves
        try:
            reading = self._read(students, typed=True)
        finally:
            self.gradebook.db.rollback()
        return reading.submissions()

    def changed_since(self, number: int) -> tuple[int, set[str]]:
        """The number to ask with next time, and whose records are new. "" is the whole class."""
        changes = self.ledger.latest_changes(self.name, number)
        return max(changes.values(), default=number), set(changes)

    def as_last_graded(self, records: Iterable[Record]) -> list[Submission]:
        """Whatever has been handed in or corrected since."""
        graded = {record.student: record for record in records if record.gradings}
        stored = rows.read(self.gradebook, self.name, graded)
        roster, lab = read_roster(self.ledger, self.name), self.lab
        charge = Charges(self.course, self.ledger, self.name, stored, roster, self.students)
        return [as_last_graded(lab, record, charge) for record in graded.values()]

    def files(self, digests: Mapping[str, str]) -> dict[str, bytes]:
        """The files of a release or a grading."""
        stored = self.ledger.files(digests.values())
        return {name: stored[key] for name, key in digests.items()}

    def notebooks(self, owner: Release | Grading) -> dict[str, Notebook]:
        """By name: as released, or as graded, with their outputs and hidden tests."""
        files = self.files({n: key for n, key in owner.files.items() if n.endswith(".ipynb")})
        return {n.removesuffix(".ipynb"): join_sources(json.loads(files[n])) for n in sorted(files)}

    def lab_files(self, release: Release) -> dict[str, bytes]:
        """What stands beside a release's notebooks when they run."""
        if CHECKS not in release.files:
            return {n: path.read_bytes() for n, path in self.course.source_files(self.name).items()}
        return self.files({n: key for n, key in release.files.items() if not n.endswith(".ipynb")})

    def add(self, record: object, student: str = "", slot: str = "") -> None:
        assert self._writing, "records are added inside `changing`"
        self.ledger.add(record, self.name, student, slot)

    def keep_gradings(self, gradings: Mapping[str, Grading]) -> None:
        """By student. Each replaces any earlier grading of the same work, and its notebooks."""
        earlier = self.ledger.read(Grading, self.name, gradings)
        released = {key for release in self.releases.values() for key in release.files.values()}
        for student, new in gradings.items():
            old = next((each for each in earlier[student] if each.work == new.work), new)
            kept = new if old is new else new.after(old)
            both = [*old.files.items(), *new.files.items()]
            notebooks = {key for name, key in both if name.endswith(".ipynb")}
            if replaced := notebooks - released - set(kept.files.values()):
                self.ledger.discard(replaced)
            if spread := kept.spread_since(old):
                self.hold_again([student], spread)
            self.add(kept, student, slot=kept.work)

    def hold_again(self, students: Collection[str], causes: set[Cause]) -> None:
        """An acceptance does not cover what has been found or corrected since."""
        for student, resolutions in self.ledger.read(Resolution, self.name, students).items():
            for made in {resolution.work: resolution for resolution in resolutions}.values():
                if made.accepted & causes:
                    self.add(replace(made, accepted=made.accepted - causes), student)

    @contextmanager
    def changing(
        self, students: Collection[str] | None = None, trial: bool = False
    ) -> Iterator[None]:
        """Add records for these students, or the whole class: all of them, or on an error none.

        Other writers wait. What the formgrader was told is taken in first, and its rows and
        autograded/ are brought up to date afterwards. A `trial` is undone at the end.
        """
        committed = False
        try:
            self.ledger.lock()
            self._writing = True
            if self.is_built:
                self._take_in_typed(students)
            yield
            if trial:
                return
            shown = self._mirror(students) if self.is_built else []  # a roster needs no build
            self.gradebook.db.commit()
            committed = True
        finally:
            self.gradebook.db.rollback()
            if not committed:
                self._lab = -1, self._lab[1]
            self._writing, self._fingerprints = False, {}
        for submission in shown:
            folder = self.course.folder("autograded", self.name, submission.student)
            if autograded.show(folder, submission, self.files):
                self.course.set_permissions("autograded", self.name, submission.student)

    def _take_in_typed(self, students: Collection[str] | None) -> None:
        for student, typed in self._read(students, typed=True, files=False).typed.items():
            for record in typed:
                self.add(record, student)

    def _read(self, students: Collection[str] | None, typed: bool, files: bool = True) -> Reading:
        lab, names = self.lab, rows.student_names(self.gradebook, students)
        read = partial(self.ledger.read, lab=self.name, students=students)
        gradings, judgements, resolutions = read(Grading), read(Judgement), read(Resolution)
        stored = rows.read(self.gradebook, self.name, students)
        roster = read_roster(self.ledger, self.name)
        charge = Charges(self.course, self.ledger, self.name, stored, roster, self.students)
        mirrored = {student: left[-1] for student, left in read(Mirrored).items()}
        reading = Reading(lab, {}, charge, mirrored, {})
        if students is None:
            students = self.students()
        for student in students:
            record = Record(
                student,
                roster.name_on(student, names.get(student, "")),
                *(self._handed_in(student, gradings[student]) if files else ("", False)),
                tuple(gradings[student]),
                tuple(judgements[student]),
                tuple(resolutions[student]),
            )
            if typed and student in stored:
                record = self._with_typed(record, stored[student], reading)
            reading.records[student] = record
        return reading

    def _handed_in(self, student: str, gradings: list[Grading]) -> tuple[str, bool]:
        """The fingerprint of a student's latest work, and whether it has been cleared away."""
        if student in self._fingerprints:
            return self._fingerprints[student], False
        folder = self.course.folder("submitted", self.name, student)
        files = submitted_files(folder)
        if files or (folder.is_dir() and not gradings):
            work = fingerprint(files)
            if self._writing:
                self._fingerprints[student] = work
            return work, False
        result = autograded.read_result(self.course.folder("autograded", self.name, student))
        return result.get("submission") or (gradings[-1].work if gradings else ""), True

    def _with_typed(self, record: Record, stored: rows.Rows, reading: Reading) -> Record:
        lab, left = reading.lab, reading.mirrored.get(record.student, Mirrored())

        def on_show() -> formgrader.OnShow:
            last = as_last_graded(lab, record, reading.charge) if record.gradings else None
            folder = self.course.folder("autograded", self.name, record.student)
            return autograded.on_show(folder, lab, last)

        releases = [lab.latest, *(lab.releases[grading.release] for grading in record.gradings)]
        questions = {question.id: question for each in releases for question in each.questions}
        judged = formgrader.typed_judgements(
            stored, left, tuple(questions.values()), record.judgements, on_show
        )
        resolved = formgrader.typed_resolutions(stored, left, record.resolutions, on_show)
        reading.typed[record.student] = [*judged, *resolved]
        return replace(
            record,
            judgements=(*record.judgements, *judged),
            resolutions=(*record.resolutions, *resolved),
        )

    def _mirror(self, students: Collection[str] | None) -> list[Submission]:
        """Update nbgrader's rows. Returns those whose copy in autograded/ may be replaced."""
        reading = self._read(students, typed=False)
        graded = {student: r for student, r in reading.records.items() if r.gradings}
        stored = rows.complete(self.gradebook, self.name, graded)
        updates, shown = list[rows.Update](), []
        for student, record in graded.items():
            submission = as_last_graded(reading.lab, record, reading.charge)
            left, now = reading.mirrored.get(student, Mirrored()), formgrader.mirrored(submission)
            # A flag that a marker raised for reasons of their own stays up.
            flagged = bool(now.held_by) if now.held_by or left.held_by else None
            updates += rows.changes(stored[student], submission, flagged)
            folder = self.course.folder("submitted", self.name, student)
            with suppress(ValueError, OverflowError):  # the submission is held for it
                updates += rows.time_changes(stored[student], read_timestamp(folder / TIMESTAMP))
            if now != left:
                self.add(now, student, slot="latest")
            if record.work == record.gradings[-1].work:  # else the folder may hold later work
                shown.append(submission)
        rows.write(self.gradebook, updates)
        return shown


class Signature(TypedDict):
    by: str
    at: datetime


def signature(name: str = "") -> Signature:
    """Who is deciding, and when."""
    name = name or os.environ.get("JUPYTERHUB_USER") or getpass.getuser()
    return {"by": name, "at": datetime.now(UTC)}


def class_marks(course: Course, lab: str) -> list[Submission]:
    with Book(course, lab) as book:
        return book.submissions()
