"""Grading one submission. A job reads only its own inputs and writes nothing to the course."""

import json
import os
from contextlib import closing
from dataclasses import dataclass, field, replace
from pathlib import Path

from bayeslabs import CourseError
from bayeslabs.files import CHECKS, FOR_EXCHANGE, digest, fingerprint, submitted_files
from bayeslabs.grade.account import account, losses_in
from bayeslabs.grade.choose import Chosen, Copy, Given, choose
from bayeslabs.grade.setting import Setting
from bayeslabs.grade.unpack import Unpacked, unpack, unused_files
from bayeslabs.judging.run import Run, Runner
from bayeslabs.judging.scores import shares_in
from bayeslabs.model.grading import Grading
from bayeslabs.model.judgement import Answer, Judgement
from bayeslabs.model.problem import Cause, Problem
from bayeslabs.model.question import Question
from bayeslabs.notebooks.answers import Elsewhere, answers_in, pictures_in
from bayeslabs.notebooks.cells import Notebook
from bayeslabs.notebooks.rebuild import rebuild
from bayeslabs.notebooks.sanitise import sanitise
from bayeslabs.sandbox.session import Session

MOST_FILES_NOTED, MOST_FILES_HELD_FOR = 20, 5

Files = dict[str, bytes]


@dataclass
class Graded:
    """A grading as it is put together, one notebook after another."""

    student: str
    grading: Grading
    files: Files = field(default_factory=dict)  # the graded notebooks and their pictures

    def add(
        self, answers: dict[str, Answer], judgements: dict[str, Judgement] | None = None
    ) -> None:
        self.grading = replace(
            self.grading,
            answers={**self.grading.answers, **answers},
            judgements={**self.grading.judgements, **(judgements or {})},
        )

    def report(self, problems: list[Problem], notes: list[str] | None = None) -> None:
        self.grading = replace(
            self.grading,
            problems=(*self.grading.problems, *problems),
            notes=(*self.grading.notes, *(notes or ())),
        )

    def keep(self, name: str, notebook: Notebook, beside: Files) -> None:
        # The stamp keeps two students' blank notebooks apart in the gradebook.
        stamp = {"graded": digest(self.student + self.grading.work)[:16]}
        stamped = {**notebook, "metadata": {**notebook["metadata"], "bayeslabs": stamp}}
        self.files[f"{name}.ipynb"] = json.dumps(stamped).encode()
        shown = (picture for cell in notebook["cells"] for picture in pictures_in(cell))
        self.files |= {picture: beside[picture] for picture in shown if picture in beside}


def grade_submission(setting: Setting, student: str, folder: Path) -> Graded:
    files = submitted_files(folder)
    empty = Grading(fingerprint(files), setting.latest.release.id, answers={}, judgements={})
    graded = Graded(student, empty)
    try:
        _grade(graded, setting, unpack(files, set(setting.latest.files)))
    except CourseError:
        raise
    except Exception as error:  # whatever one submission does, the class goes on
        graded = Graded(student, empty)
        for name in setting.latest.notebooks:
            _leave_unread(graded, setting.latest, name, f"Grading stopped with {error!r}.")
    graded.files |= {name: files[name].read_bytes() for name in FOR_EXCHANGE if name in files}
    return graded


def _grade(graded: Graded, setting: Setting, unpacked: Unpacked) -> None:
    chosen = choose(setting.lab, setting.releases, unpacked)
    given = chosen.given
    graded.grading = replace(graded.grading, release=given.release.id)
    graded.report(chosen.problems, chosen.notes)
    beside, own = _files_to_run_with(setting, chosen, unpacked)
    unused = unused_files(own, [copy.rebuilt.notebook for copy in chosen.copies.values()])
    # Any written answer may be on a scan, and any code in the student's own module.
    modules = [content for name, content in own.items() if name.endswith(".py")]
    elsewhere = Elsewhere(writing=[own[name] for name in unused], code=modules)
    seed = int(digest(os.fsencode(graded.student))[:15], 16)
    with closing(setting.shared(given).session(beside, seed)) as session:
        for name in given.notebooks:
            if name in chosen.copies:
                _run(graded, given, name, chosen.copies[name], session, beside, elsewhere)
            else:
                _leave_out(graded, chosen, name)
    _report_unused(graded, chosen, unused)


def _files_to_run_with(setting: Setting, chosen: Chosen, unpacked: Unpacked) -> tuple[Files, Files]:
    """All that stands beside the notebooks, and those handed in that no release had."""
    handed_in: Files = {}
    for copy in chosen.copies.values():
        handed_in |= unpacked.beside(copy.name, is_lab=CHECKS in chosen.given.files)
    replacing = {name: handed_in[name] for name in setting.students_own if name in handed_in}
    released = {key for given in setting.releases for key in given.release.files.values()}
    own = {name: content for name, content in handed_in.items() if digest(content) not in released}
    return handed_in | chosen.given.files | replacing, own


def _report_unused(graded: Graded, chosen: Chosen, unused: list[str]) -> None:
    unsaid = [name for name in unused if not any(name in said for said in chosen.passed_over)]
    notes = [f"{name} was not used." for name in unsaid[:MOST_FILES_NOTED]]
    details = [*chosen.passed_over, *(f"{name} went unused." for name in unsaid)]
    problems = [Problem(Cause.UNUSED_FILE, detail=what) for what in details[:MOST_FILES_HELD_FOR]]
    is_complete = len(chosen.copies) == len(chosen.given.notebooks)  # or it is held already
    graded.report(problems if is_complete else [], [*chosen.passed_over, *notes])


def _run(
    graded: Graded,
    given: Given,
    name: str,
    copy: Copy,
    session: Session,
    beside: Files,
    elsewhere: Elsewhere,
) -> None:
    notebook, questions = copy.rebuilt.notebook, _asked(given, name)
    run = Runner(session, given.release.sheets[name].suite, files=given.files).run(notebook)
    sanitise(notebook)
    answers = answers_in(name, notebook, beside, elsewhere)
    judgements, unscored = _judgements(run, questions, answers)
    losses = losses_in(notebook, questions, answers, judgements)
    doubts = account(copy.rebuilt, copy.submitted, losses, judgements)
    graded.add(answers, judgements)
    graded.report([*unscored, *run.problems, *doubts], run.notes)
    if run.hit_limit:
        graded.grading = replace(graded.grading, limits=repr(session.limits))
    graded.keep(name, notebook, beside)


def _judgements(
    run: Run, questions: list[Question], answers: dict[str, Answer]
) -> tuple[dict[str, Judgement], list[Problem]]:
    shares, unscored = shares_in(run, {each.cell: each.test_out_of for each in questions})
    judgements = {}
    for question in questions:
        if question.cell in shares:
            answer, share = answers[question.id].fingerprint, shares[question.cell]
            findings = tuple(run.findings.get(question.cell, ()))
            judgements[question.id] = Judgement(question.id, answer, question.test, share, findings)
    return judgements, unscored


def _leave_out(graded: Graded, chosen: Chosen, name: str) -> None:
    """As in nbgrader, one notebook left out of several earns 0. Anything else is unknown."""
    cause = " ".join(chosen.passed_over) or f"{name}.ipynb was not handed in."
    _leave_unread(graded, chosen.given, name, cause)
    if chosen.copies and not chosen.passed_over:
        for question in _asked(chosen.given, name):
            nothing = Judgement(question.id, "", question.test, 0)
            graded.add({question.id: Answer("", blank=True)}, {question.id: nothing})


def _leave_unread(graded: Graded, given: Given, name: str, cause: str) -> None:
    unread = Answer(graded.grading.work[:16], unread=True)
    graded.add({question.id: unread for question in _asked(given, name)})
    graded.report([Problem(Cause.UNREADABLE, detail=cause)])
    graded.keep(name, rebuild(given.notebooks[name], given.notebooks[name]).notebook, given.files)


def _asked(given: Given, notebook: str) -> list[Question]:
    return [question for question in given.release.asked if question.notebook == notebook]
