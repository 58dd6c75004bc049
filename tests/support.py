"""Making submissions, and grading them."""

import functools
import json
import multiprocessing
import os
import runpy
import subprocess
import sys
import sysconfig
import tempfile
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

from bayeslabs.grade.command import setting_for
from bayeslabs.grade.job import Graded, grade_submission
from bayeslabs.grade.setting import Setting
from bayeslabs.model.grading import Record
from bayeslabs.model.problem import in_words
from bayeslabs.model.release import Lab
from bayeslabs.model.standing import Lateness, standing
from bayeslabs.notebooks.cells import grade_id, read_notebook
from bayeslabs.store.book import Book, class_marks, signature
from bayeslabs.store.course import Course
from bayeslabs.store.settings import limits_for
from demo.work import LAB1, filled, right_answers

REPOSITORY = Path(__file__).parents[1]
WARM = multiprocessing.get_context("forkserver")
WARM.set_forkserver_preload(["tests.warm_start"])


def command(course, program, *arguments, **options):
    """Run an installed command in the course folder, as an instructor would.

    With `options` for subprocess, it starts from cold.
    """
    line = [str(Path(sysconfig.get_path("scripts"), program)), *map(str, arguments)]
    if options or program not in ("bayeslabs", "nbgrader"):
        return subprocess.run(line, cwd=course.root, capture_output=True, text=True, **options)
    with tempfile.NamedTemporaryFile("r") as stdout, tempfile.NamedTemporaryFile("r") as stderr:
        setting = course.root, dict(os.environ), stdout.name, stderr.name
        process = WARM.Process(target=run_script, args=(line, *setting))
        process.start()
        process.join()
        return subprocess.CompletedProcess(line, process.exitcode, stdout.read(), stderr.read())


def call_when_warm(function, *arguments):
    """In a process of its own, which has already imported what the tests use."""
    with ProcessPoolExecutor(1, WARM) as process:
        return process.submit(function, *arguments).result()


def run_script(line, folder, environment, stdout, stderr):
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    for descriptor, path in enumerate([stdout, stderr], 1):
        os.dup2(os.open(path, os.O_WRONLY), descriptor)
    sys.argv = line
    runpy.run_path(line[0], run_name="__main__")


def finished(course, lab=LAB1, **answers):
    """A notebook with everything right, except for `answers`."""
    return filled(released(course, lab), right_answers(lab) | answers)


def position(notebook, name):
    return next(i for i, c in enumerate(notebook["cells"]) if name in (c.get("id"), grade_id(c)))


def cell(notebook, name):
    return notebook["cells"][position(notebook, name)]


def new_cell(source, kind="code"):
    made = {"cell_type": kind, "metadata": {}, "source": source}
    return made | {"outputs": [], "execution_count": None} if kind == "code" else made


def insert_after(notebook, name, *cells):
    where = position(notebook, name) + 1
    notebook["cells"][where:where] = [new_cell(c) if isinstance(c, str) else c for c in cells]
    return notebook


def write_files(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        content = json.dumps(content) if isinstance(content, dict) else content
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


def submit(course, student, notebook, lab=LAB1):
    """`notebook` is a notebook, or several files by name."""
    files = {f"{lab}.ipynb": notebook} if "cells" in notebook else notebook
    return write_files(course.folder("submitted", lab, student), files)


def marks(course, lab=LAB1):
    return {submission.student: submission for submission in class_marks(course, lab)}


def released(course, lab=LAB1):
    return read_notebook(course.folder("release", lab) / f"{lab}.ipynb")


def give(course, student, key, score, comment="", lab=LAB1):
    """As a marker would."""
    with Book(course, lab) as book, book.changing([student]):
        (submission,) = book.submissions([student])
        mark = next(mark for mark in submission.marks if mark.question.key == key)
        made = submission.judgement(mark)
        share = score / mark.question.weight
        book.add(replace(made, share=share, ticks=None, comment=comment, **signature()), student)


@dataclass
class Outcome:
    """What one grading job found, with its marks worked out as the gradebook would."""

    graded: Graded
    setting: Setting

    @functools.cached_property
    def submission(self):
        lab = Lab(self.setting.lab, {g.release.id: g.release for g in self.setting.releases})
        record = Record("ada", "", self.graded.grading.work, False, (self.graded.grading,))
        return standing(lab, record, lambda *_: Lateness())

    @property
    def scores(self):
        """Of the automatically marked exercises, by key."""
        return {m.question.key: m.score for m in self.submission.marks if not m.question.by_hand}

    @property
    def lost(self):
        """The marks lost in each exercise that lost any."""
        most = {mark.question.key: mark.question.weight for mark in self.submission.marks}
        return {key: most[key] - got for key, got in self.scores.items() if got != most[key]}

    @property
    def held(self):
        """Why it needs attention, if it does."""
        return in_words(self.submission.problems)

    @functools.cached_property
    def notebook(self):
        return json.loads(self.graded.files[f"{self.setting.lab}.ipynb"])

    def findings(self, key):
        return next(m.automatic.findings for m in self.submission.marks if m.question.key == key)

    def messages(self, key):
        return " ".join(finding.message for finding in self.findings(key))

    def printed(self):
        """What the student's own cells printed."""
        own = [c for c in self.notebook["cells"] if c.get("id", "").startswith("own-")]
        return "".join(o.get("text", "") for c in own for o in c.get("outputs", []))


@functools.cache
def setting_of(root, lab):
    """`.releases[-1]` has the latest release, its notebooks and its files."""
    with Book(Course.open(root), lab) as book:
        return setting_for(book)


def grade_one(course, notebook, lab=LAB1, student="ada", **limits):
    """Run one real grading job in this process, leaving the course as it is."""
    files = {f"{lab}.ipynb": notebook} if "cells" in notebook else notebook
    setting = replace(setting_of(course.root, lab), limits=replace(limits_for(course), **limits))
    with tempfile.TemporaryDirectory() as folder:
        write_files(Path(folder), files)
        return Outcome(grade_submission(setting, student, Path(folder)), setting)


def edit_source(course, name, old, new, lab=LAB1):
    """Replace some text in one cell of a source notebook, or failing that, in its metadata."""
    path = course.folder("source", lab) / f"{lab}.ipynb"
    notebook = read_notebook(path)
    edited = cell(notebook, name)
    before = dict(edited)
    edited["source"] = edited["source"].replace(old, new, 1)
    edited["metadata"] = json.loads(json.dumps(edited["metadata"]).replace(old, new))
    assert edited != before
    path.write_text(json.dumps(notebook))


def typed(name, source, kind="code", **flags):
    """A cell as the Create Assignment panel leaves it."""
    plain = {"grade": False, "solution": False, "locked": False, "schema_version": 3}
    metadata = {"nbgrader": {**plain, "grade_id": name, **flags}}
    return {**new_cell(source, kind), "id": name, "metadata": metadata}


def type_in_formgrader(course, student, name, score, comment=None, extra=None, lab=LAB1):
    """What the formgrader's own handlers do to the gradebook."""
    with course.gradebook() as gradebook:
        grade = gradebook.find_grade(name, lab, lab, student)
        grade.manual_score, grade.extra_credit = score, extra
        grade.needs_manual_grade = score is None and grade.auto_score is None
        if comment is not None:
            cell_name = name.removesuffix("_test")
            gradebook.find_comment(cell_name, lab, lab, student).manual_comment = comment
        gradebook.db.commit()
