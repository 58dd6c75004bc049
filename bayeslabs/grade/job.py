"""Grading one submission. A job reads only its own inputs and writes nothing to the course."""

import json
import os
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from pathlib import Path

from bayeslabs import CourseError
from bayeslabs.files import CHECKS, FOR_EXCHANGE, digest, fingerprint, submitted_files
from bayeslabs.grade.account import account, losses_in, unused_files
from bayeslabs.grade.choose import Chosen, Copy, Given, choose
from bayeslabs.grade.unpack import unpack
from bayeslabs.judging.displays import displays_in
from bayeslabs.judging.run import Run, Runner
from bayeslabs.judging.scores import score
from bayeslabs.model.grading import Grading
from bayeslabs.model.judgement import Answer, Judgement
from bayeslabs.model.problem import Cause, Problem
from bayeslabs.model.question import Question
from bayeslabs.notebooks.answers import Elsewhere, answers_in, pictures_in
from bayeslabs.notebooks.cells import Notebook, flags, grade_id
from bayeslabs.notebooks.rebuild import rebuild
from bayeslabs.notebooks.sanitise import sanitise
from bayeslabs.sandbox.launcher import launcher
from bayeslabs.sandbox.limits import Limits
from bayeslabs.sandbox.session import Display, Session
from bayeslabs.sandbox.shared import Shared, libraries_of, share


@dataclass(frozen=True)
class Setting:
    """What all of a lab's jobs share."""

    lab: str
    releases: Sequence[Given]  # the latest last
    limits: Limits
    students_own: tuple[str, ...] = ()  # the lab's files that the student's copies replace
    _shared: dict[tuple[str, Limits, Path], Shared] = field(default_factory=dict)

    def warm_up(self, given: Given) -> None:
        """Have this process's server start loading what a release uses."""
        suites = [sheet.suite for sheet in given.release.sheets.values()]
        solutions = [solution for suite in suites for solution in suite.solutions.values()]
        libraries = libraries_of(given.notebooks.values(), solutions, given.files)
        launcher(libraries)

    def shared(self, given: Given) -> Shared:
        key = given.release.id, self.limits, launcher().kits
        if key not in self._shared:
            self.warm_up(given)
            shared, displays = share(given.files, self.limits), dict[str, Display | None]()
            for name, notebook in given.notebooks.items():
                solutions = given.release.sheets[name].suite.solutions
                with closing(shared.session(given.files, seed=0)) as session:
                    displays |= displays_in(notebook, solutions, session)
            self._shared[key] = replace(shared, displays=displays)
        return self._shared[key]


@dataclass
class Graded:
    """A grading as it is put together."""

    student: str
    work: str
    release: str
    answers: dict[str, Answer] = field(default_factory=dict)
    judgements: dict[str, Judgement] = field(default_factory=dict)
    problems: list[Problem] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    limits: str = ""
    files: dict[str, bytes] = field(default_factory=dict)  # the graded notebooks and their pictures

    def grading(self, digests: dict[str, str]) -> Grading:
        problems, notes = tuple(self.problems), tuple(self.notes)
        found = self.answers, self.judgements, problems, notes, self.limits, digests
        return Grading(self.work, self.release, *found)

    def keep(self, name: str, notebook: Notebook, beside: dict[str, bytes]) -> None:
        # The mark keeps two students' blank notebooks apart in the gradebook.
        mark = {"graded": digest(self.student + self.work)[:16]}
        self.files[f"{name}.ipynb"] = json.dumps(
            {**notebook, "metadata": {**notebook["metadata"], "bayeslabs": mark}}
        ).encode()
        shown = (picture for cell in notebook["cells"] for picture in pictures_in(cell))
        self.files |= {picture: beside[picture] for picture in shown if picture in beside}


def grade_submission(setting: Setting, student: str, folder: Path) -> Graded:
    files = submitted_files(folder)
    graded = Graded(student, fingerprint(files), setting.releases[-1].release.id)
    try:
        _grade(setting, files, graded)
    except CourseError:
        raise
    except Exception as error:  # whatever one submission does, the class goes on
        graded = Graded(student, graded.work, setting.releases[-1].release.id)
        for name in setting.releases[-1].notebooks:
            _leave_unread(graded, setting.releases[-1], name, f"Grading stopped with {error!r}.")
    graded.files |= {name: files[name].read_bytes() for name in FOR_EXCHANGE if name in files}
    return graded


def _grade(setting: Setting, files: dict[str, Path], graded: Graded) -> None:
    unpacked = unpack(files, set(setting.releases[-1].files))
    chosen = choose(setting.lab, setting.releases, unpacked)
    given, own = chosen.given, dict[str, bytes]()
    graded.release, graded.notes, graded.problems = given.release.id, chosen.notes, chosen.problems
    for copy in chosen.copies.values():
        own |= unpacked.beside(copy.name, is_lab=CHECKS in given.files)
    beside = own | given.files | {name: own[name] for name in setting.students_own if name in own}
    seed = int(digest(os.fsencode(graded.student))[:15], 16)
    released = {key for each in setting.releases for key in each.release.files.values()}
    own = {name: content for name, content in own.items() if digest(content) not in released}
    unused = unused_files(own, [copy.rebuilt.notebook for copy in chosen.copies.values()])
    # Any written answer may be on a scan, and any code in the student's own module.
    elsewhere = Elsewhere(
        [own[name] for name in unused], [own[n] for n in own if n.endswith(".py")]
    )
    with closing(setting.shared(given).session(beside, seed)) as session:
        for name in given.notebooks:
            if name in chosen.copies:
                _run(graded, given, name, chosen.copies[name], session, beside, elsewhere)
            else:
                _leave_out(graded, chosen, name)

    unused = [name for name in unused if not any(name in said for said in chosen.passed_over)]
    graded.notes += [*chosen.passed_over, *(f"{name} was not used." for name in unused[:20])]
    if len(chosen.copies) == len(given.notebooks):
        for what in [*chosen.passed_over, *(f"{name} went unused." for name in unused)][:5]:
            graded.problems.append(Problem(Cause.UNUSED_FILE, detail=what))


def _run(
    graded: Graded,
    given: Given,
    name: str,
    copy: Copy,
    session: Session,
    beside: dict[str, bytes],
    elsewhere: Elsewhere,
) -> None:
    notebook = copy.rebuilt.notebook
    questions = [question for question in given.release.asked if question.notebook == name]
    cells = {grade_id(cell): cell for cell in notebook["cells"]}
    for question in questions:  # so that no share depends on the question's weight
        cell = cells[question.cell]
        cell["metadata"]["nbgrader"] = {**flags(cell), "points": question.test_out_of}
    run = Runner(session, given.release.sheets[name].suite, files=given.files).run(notebook)
    sanitise(notebook)
    answers = answers_in(name, notebook, beside, elsewhere)
    judgements = _judgements(run, questions, answers, graded.problems)
    losses = losses_in(notebook, questions, answers, judgements)
    graded.problems += [*run.problems, *account(copy.rebuilt, copy.submitted, losses, judgements)]
    graded.answers |= answers
    graded.judgements |= judgements
    graded.notes += run.notes
    graded.limits = repr(session.limits) if run.hit_limit else graded.limits
    graded.keep(name, notebook, beside)


def _judgements(
    run: Run, questions: list[Question], answers: dict[str, Answer], problems: list[Problem]
) -> dict[str, Judgement]:
    faults: list[str] = []
    scores, found = score(run, faults), {}
    problems += [Problem(Cause.NO_SCORE, detail=fault) for fault in faults]
    for question in questions:
        if (earned := scores[question.cell]) is None:
            continue
        findings = tuple(run.findings.get(question.cell, ()))
        share = earned / question.test_out_of
        if findings:
            share = sum(f.earned for f in findings) / sum(f.available for f in findings)
        answer = answers[question.id].fingerprint
        found[question.id] = Judgement(
            question.id, answer, question.test, round(share, 9), findings
        )
    return found


def _leave_out(graded: Graded, chosen: Chosen, name: str) -> None:
    """As in nbgrader, one notebook left out of several earns 0. Anything else is unknown."""
    cause = " ".join(chosen.passed_over) or f"{name}.ipynb was not handed in."
    _leave_unread(graded, chosen.given, name, cause)
    if chosen.copies and not chosen.passed_over:
        for question in (q for q in chosen.given.release.asked if q.notebook == name):
            graded.answers[question.id] = Answer("", blank=True)
            graded.judgements[question.id] = Judgement(question.id, "", question.test, 0)


def _leave_unread(graded: Graded, given: Given, name: str, cause: str) -> None:
    for question in (q for q in given.release.asked if q.notebook == name):
        graded.answers[question.id] = Answer(graded.work[:16], unread=True)
    graded.problems.append(Problem(Cause.UNREADABLE, detail=cause))
    graded.keep(name, rebuild(given.notebooks[name], given.notebooks[name]).notebook, given.files)
