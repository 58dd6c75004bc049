"""Random terms, against a model that is simple enough to be plainly right."""

import copy
import os
import shutil
from contextlib import chdir
from dataclasses import dataclass, field

import pytest
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from bayeslabs import CourseError, cli
from tests import tiny_lab
from tests.support import type_in_formgrader, write_files
from tests.tiny_lab import TINY, edit, give, grade, marks, reweight, work

TERMS = int(os.environ.get("TERMS", "6"))
STUDENTS = st.sampled_from(["ada", "ben"])
WRITTEN = st.sampled_from(["why", "how"])
ANSWERS = st.fixed_dictionaries(
    {
        "double": st.sampled_from(["double = 24", "double = 5"]),
        "why": st.sampled_from(["First thoughts.", "Second thoughts.", None]),
        "how": st.sampled_from(["One way.", "Another way."]),
    }
)


@dataclass
class Gradebook:
    """What a backup holds."""

    weights: dict = field(default_factory=lambda: {"total": 2, "why": 3, "double": 1, "how": 4})
    built: tuple = ()
    graded: dict = field(default_factory=dict)  # student: their answers, as last graded
    shares: dict = field(default_factory=dict)  # (student, question, answer): a marker's share


class Term(RuleBasedStateMachine):
    def __init__(self, course):
        super().__init__()
        self.course, self.book, self.backup = course, Gradebook(), None
        self.weights = dict(self.book.weights)  # as the source has them
        self.first_release = work(course)  # what is handed in, however the lab changes
        self.handed_in, self.attempts, self.rewordings = {}, 0, 0
        self.note_build()

    @initialize(answers=ANSWERS)
    def start(self, answers):
        self.collect("ada", answers)
        self.grade()
        self.back_up()

    @rule(student=STUDENTS, answers=ANSWERS)
    def collect(self, student, answers):
        self.attempts += 1
        self.handed_in[student] = answers | {"attempt": self.attempts}
        notebook = copy.deepcopy(self.first_release)
        notebook["metadata"]["attempt"] = self.attempts
        for cell in (cell for cell in notebook["cells"] if cell["id"] in answers):
            cell["source"] = answers[cell["id"]] or "YOUR ANSWER HERE"
        write_files(self.course.root.parent, {"upload.ipynb": notebook})
        with chdir(self.course.root):
            assert cli.main(["collect", TINY, "../upload.ipynb", "--student", student]) == 0

    @rule()
    def grade(self):
        if self.book.built != self.built():
            with pytest.raises(CourseError, match="restored from a backup"):
                grade(self.course)
            tiny_lab.rebuild(self.course)
            self.note_build()
        grade(self.course)
        self.book.graded = dict(self.handed_in)

    @rule(student=STUDENTS, key=WRITTEN, share=st.sampled_from([0, 0.5, 1]), typed=st.booleans())
    def mark(self, student, key, share, typed):
        self.grade()
        if student not in self.handed_in or not self.book.weights[key]:
            return
        score = share * self.book.weights[key]
        (type_in_formgrader if typed else give)(self.course, student, key, score, lab=TINY)
        self.book.shares[student, key, self.handed_in[student][key]] = share

    @rule(key=st.sampled_from(["why", "how", "double"]), points=st.sampled_from([0, 1, 6]))
    def reweight(self, key, points):
        reweight(self.course, "double_test" if key == "double" else key, points)
        self.weights[key] = points
        self.note_build()

    @rule()
    def reword_and_rebuild(self):
        edit(self.course, "title", "minutes", "long minutes")
        tiny_lab.rebuild(self.course)
        self.rewordings += 1
        self.note_build()

    def built(self):
        return self.rewordings, dict(self.weights)

    def note_build(self):
        self.book.weights, self.book.built = dict(self.weights), self.built()

    @rule()
    def delete_autograded(self):
        shutil.rmtree(self.course.root / "autograded", ignore_errors=True)

    @rule()
    def back_up(self):
        self.backup = (self.course.root / "gradebook.db").read_bytes(), copy.deepcopy(self.book)

    @precondition(lambda self: self.backup)
    @rule()
    def restore(self):
        (self.course.root / "gradebook.db").write_bytes(self.backup[0])
        self.book = copy.deepcopy(self.backup[1])

    def expected(self, student, key):
        answers, weight = self.handed_in[student], self.book.weights[key]
        if key in ("total", "double"):
            return weight * (answers.get(key) != "double = 5")
        share = self.book.shares.get((student, key, answers[key]), None if answers[key] else 0)
        return 0 if not weight else None if share is None else share * weight

    @invariant()
    def every_mark_is_there_and_on_its_own_answer(self):
        found = marks(self.course)
        assert found.keys() == self.handed_in.keys()
        for student, submission in found.items():
            assert submission.so_far <= submission.maximum == sum(self.book.weights.values())
            if self.book.graded.get(student) != self.handed_in[student]:
                assert submission.total is None and submission.so_far == 0
                continue
            wanted = {key: self.expected(student, key) for key in self.book.weights}
            assert {mark.question.key: mark.score for mark in submission.marks} == wanted
            whole = None if None in wanted.values() else pytest.approx(sum(wanted.values()))
            assert submission.total == whole


def test_random_terms(tmp_path_factory):
    run_state_machine_as_test(
        lambda: Term(tiny_lab.tiny_course(tmp_path_factory)),
        settings=settings(
            max_examples=TERMS, stateful_step_count=20, suppress_health_check=list(HealthCheck)
        ),
    )
