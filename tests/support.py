"""Making submissions, and grading them."""

import functools
import json
import subprocess
import sysconfig
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

from bayeslabs.grade.job import Graded, Job, grade_submission
from bayeslabs.judging.scores import score
from bayeslabs.notebooks.cells import exercise_key, grade_id, is_test, points, read_notebook
from bayeslabs.records.marks import class_marks
from bayeslabs.store.course import Course
from bayeslabs.store.settings import limits_for
from demo.work import LAB1, filled, right_answers

REPOSITORY = Path(__file__).parents[1]


def command(course, program, *arguments, **options):
    """Run an installed command in the course folder, as an instructor would."""
    line = [Path(sysconfig.get_path("scripts"), program), *arguments]
    return subprocess.run(line, cwd=course.root, capture_output=True, text=True, **options)


def finished(course, lab=LAB1, **answers):
    """A notebook with everything right, except for `answers`."""
    released = read_notebook(course.folder("release", lab) / f"{lab}.ipynb")
    return filled(released, right_answers(lab) | answers)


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
    return {submission.student: submission for submission in class_marks(course, course.lab(lab))}


@dataclass
class Outcome:
    graded: Graded
    lab: str

    @functools.cached_property
    def scores(self):
        """Of the automatically marked exercises, by key."""
        scores = score(self.run, [])
        tests = filter(is_test, self.run.notebook["cells"])
        return {exercise_key(grade_id(test)): scores[grade_id(test)] for test in tests}

    @property
    def run(self):
        return self.graded.runs[self.lab]

    @property
    def lost(self):
        """The marks lost in each exercise that lost any."""
        most = {key: points(cell(self.run.notebook, f"{key}_test")) for key in self.scores}
        return {key: most[key] - got for key, got in self.scores.items() if got != most[key]}

    def messages(self, key):
        return " ".join(finding.message for finding in self.run.findings[f"{key}_test"])

    def printed(self):
        """What the student's own cells printed."""
        own = [c for c in self.run.notebook["cells"] if c.get("id", "").startswith("own-")]
        return "".join(o.get("text", "") for c in own for o in c.get("outputs", []))


@functools.cache
def _lab(root, name):
    return Course.open(root).lab(name)


def grade_one(course, notebook, lab=LAB1, student="ada", **limits):
    """Run one real grading job in this process, leaving the course as it is."""
    files = {f"{lab}.ipynb": notebook} if "cells" in notebook else notebook
    with tempfile.TemporaryDirectory() as folder:
        write_files(Path(folder), files)
        job = Job(
            _lab(course.root, lab), student, Path(folder), replace(limits_for(course), **limits)
        )
        return Outcome(grade_submission(job), lab)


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
