"""The answers that await marking, handed out so that two markers never hold the same one."""

import fcntl
import hashlib
import os
from collections import Counter, defaultdict
from typing import NamedTuple

from bayeslabs.notebooks.cells import read_notebook
from bayeslabs.notebooks.sections import Section, sections
from bayeslabs.records import manual, rows
from bayeslabs.records.manual import Place
from bayeslabs.records.marks import Status, class_marks, exercises
from bayeslabs.store.course import Course


class Answer(NamedTuple):
    place: Place
    student: str

    @property
    def alias(self) -> str:
        """Stands for the student's name, and shuffles the class anew for each question."""
        return hashlib.sha256(ascii(self).encode()).hexdigest()[:16]


class Pile:
    def __init__(self, course: Course, lab: str) -> None:
        self.course, self.lab, self.gradebook = course, course.lab(lab), course.gradebook()
        self.exercises = {(e.notebook, e.grade_id): e for e in exercises(self.lab)}
        self.held: int | None = None
        self.read_class()

    def read_class(self) -> None:
        self.submissions = {s.student: s for s in class_marks(self.course, self.lab)}
        self.attention = [s for s in self.submissions.values() if s.status is Status.ATTENTION]
        self.answers = {
            Answer(place, s.student)
            for s in self.submissions.values()
            for place in self.exercises
            if s.result
        }
        # What looks blank in these may be in a file that could not be read.
        for student in (s.student for s in self.attention if s.result):
            self.answers -= {Answer(p, student) for p, s in self.work(student).items() if s.blank}
        self.comments: dict[Place, Counter[str]] = defaultdict(Counter)
        for stored in rows.read(self.gradebook, self.lab.name).values():
            for place, row in stored.comments.items():
                self.comments[place].update([row.manual_comment] if row.manual_comment else [])

    def work(self, student: str) -> dict[Place, Section]:
        folder = self.course.folder("autograded", self.lab.name, student)
        return {
            (stem, name): section
            for stem, released in self.lab.notebooks.items()
            for notebook in (released, read_notebook(folder / f"{stem}.ipynb"))
            for name, section in sections(notebook).items()
        }

    def waiting(self) -> dict[Place, list[Answer]]:
        """As the gradebook stands now, by question. A test is listed only if it needs a marker."""
        found: dict[Place, list[Answer]] = {place: [] for place in self.exercises}
        for place, student in manual.unmarked(self.gradebook, self.lab.name) & self.answers:
            found[place].append(Answer(place, student))
        return {
            place: sorted(answers, key=lambda answer: answer.alias)
            for place, answers in found.items()
            if answers or self.exercises[place].by_hand
        }

    def take(self, answer: Answer) -> bool:
        """False if another marker holds it. The lock ends with the kernel, however that ends."""
        self.put_down()
        folder = self.course.root / "marking" / ".held" / self.lab.name
        folder.mkdir(parents=True, exist_ok=True)
        self.held = os.open(folder / answer.alias, os.O_RDWR | os.O_CREAT, 0o666)
        try:
            fcntl.flock(self.held, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
        return True

    def put_down(self) -> None:
        if self.held is not None:
            os.close(self.held)
            self.held = None
