"""Judging answers with the real runner and sandbox, and without a gradebook."""

import copy
import functools
import json
from contextlib import closing
from dataclasses import dataclass, field, replace

import scipy.stats  # noqa: F401 - once, and not in each process that answer_sets.py forks

from bayeslabs.build.strip import strip
from bayeslabs.files import files_under
from bayeslabs.judging.run import Run, Runner
from bayeslabs.judging.scores import shares_in
from bayeslabs.notebooks.cells import exercise_key, grade_id, is_test, points, read_notebook
from bayeslabs.notebooks.rebuild import rebuild
from bayeslabs.sandbox.launcher import launcher
from bayeslabs.sandbox.session import Session
from bayeslabs.store.course import Course
from bayeslabs.store.settings import limits_for
from demo.work import filled
from labkit.checking.verdict import verdict
from tests.support import insert_after, new_cell, setting_of

# Plots are judged by what is on their Axes. Turning them into pictures is half of a run's time.
NO_PICTURES = "%config InlineBackend.figure_formats = []"


@dataclass
class Attempt:
    run: Run = None
    said: dict = field(default_factory=dict)  # by `check`, for each exercise
    listed: dict = field(default_factory=dict)  # the mistakes that each test lists
    repeated: list = field(default_factory=list)  # the cells of the second run
    files: list = field(default_factory=list)  # those that a later notebook would find

    @functools.cached_property
    def scores(self):
        shares, _ = shares_in(self.run)
        return {exercise_key(n): round(shares[n] * most, 4) for n, most in self.most.items()}

    @property
    def most(self):
        return {grade_id(c): points(c) for c in self.run.notebook["cells"] if is_test(c)}

    @property
    def lost(self):
        lost = {key: round(self.most[f"{key}_test"] - got, 4) for key, got in self.scores.items()}
        return {key: marks for key, marks in lost.items() if marks}

    def findings(self, key):
        return self.run.findings[f"{key}_test"]

    def messages(self, key):
        return " ".join(dict.fromkeys(f.message for f in self.findings(key) if f.message))


@functools.cache
def _built(root, lab):
    course = Course.open(root)
    release = course.folder("release", lab)
    suite = strip(course, lab, course.folder("source", lab) / f"{lab}.ipynb").suite
    return read_notebook(release / f"{lab}.ipynb"), suite, files_under(release), limits_for(course)


def session_for(course, lab):
    """A shell beside the lab's released files, as a student has."""
    *_, files, limits = _built(course.root, lab)
    launcher(["scipy"])
    return closing(Session(files, 1, limits))


def attempt(course, lab, answers, added=None, own_files=None, without=(), **limits):
    """`added` has cells to put after others. `without` names cells that the release lacked."""
    released, suite, files, usual = _built(course.root, lab)
    released = copy.deepcopy(released)
    released["cells"] = [cell for cell in released["cells"] if grade_id(cell) not in without]
    checks, made = json.loads(files["helpers/checks.json"].read_bytes()), Attempt()

    def ask_check(test, judge):
        key = exercise_key(grade_id(test))
        made.said[key] = verdict(checks[key], judge.work)
        made.listed[key] = {m.message for part in judge.parts for m in part.mistakes}

    work = filled(released, answers)
    work["cells"].insert(0, new_cell(NO_PICTURES))
    for name, source in (added or {}).items():
        insert_after(work, name, source)
    setting = setting_of(course.root, lab)
    shared = replace(setting.shared(setting.latest), limits=replace(usual, **limits))
    session = shared.session(setting.latest.files | (own_files or {}), 1)
    second = session.for_values()
    session.for_values = lambda: second
    with closing(session):
        made.run = Runner(session, suite, ask_check, files).run(rebuild(released, work).notebook)
        made.files = session.run("import os; print(os.listdir())").outputs
    made.repeated = [cell.source for cell in second.history]
    assert not made.run.problems
    return made
