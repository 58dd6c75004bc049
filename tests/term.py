"""An instructor at the command line, with the tiny lab and made-up Canvas and Moodle files."""

import csv
import io
import json
import shutil
import zipfile
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import replace
from pathlib import Path

from bayeslabs.build.command import build
from bayeslabs.cli import main
from bayeslabs.grade import command as grading
from bayeslabs.grade.job import grade_submission
from bayeslabs.store.course import Course
from demo.work import filled
from tests import tiny_lab
from tests.support import released
from tests.tiny_lab import TINY

OTHER = "other"
# With the written answers blank nothing waits for a marker. These earn their key, of 10.
ANSWERS = {3: {}, 2: {"double": "double = 1"}, 0: {"total": None, "double": None}}
WORKSHEET = [
    "Identifier",
    "Full name",
    "Email address",
    "Status",
    "Grade",
    "Maximum grade",
    "Grade can be changed",
    "Last modified (submission)",
    "Last modified (grade)",
]
ON_TIME = "Monday, 2 March 2026, 4:59 PM"
POLICY = {"timezone": "Europe/Berlin", "due": {TINY: "2026-03-02 17:00"}, "percent_per_day": 10}


class Instructor:
    def __init__(self, course, monkeypatch):
        def in_turn(setting, folders, _workers):  # with the same limits, one fork server does all
            limits = replace(setting.limits, private=(str(course.root.parents[1]),))
            setting = replace(setting, limits=limits)
            yield [grade_submission(setting, student, each) for student, each in folders.items()]

        monkeypatch.setattr(grading, "in_batches", in_turn)
        monkeypatch.chdir(course.root)

    @property
    def course(self):
        return Course.open(Path.cwd())

    def run(self, *arguments, code=0):
        said = io.StringIO()
        with redirect_stdout(said), redirect_stderr(said):
            ended = main(list(arguments))
        assert code in (ended, None), said.getvalue()
        return said.getvalue()

    def set(self, line="", **settings):
        with Path("nbgrader_config.py").open("a") as config:
            config.writelines(f"c.Bayeslabs.{key} = {value!r}\n" for key, value in settings.items())
            config.write(line + "\n")

    def add_a_lab(self):
        Path("source", OTHER).mkdir()
        shutil.copy(f"source/{TINY}/{TINY}.ipynb", f"source/{OTHER}/{OTHER}.ipynb")
        build(self.course, OTHER, lambda _: None)

    def work(self, earning=3, lab=TINY, **answers):
        given = tiny_lab.RIGHT | {"why": None, "how": None} | ANSWERS[earning] | answers
        written = {key: answer for key, answer in given.items() if answer is not None}
        return json.dumps(filled(released(self.course, lab), written))

    def download(self, files, name="download.zip", day=20, lab=TINY):
        """`files` has, under each prefix, the marks that its notebook earns, or the notebook."""
        with zipfile.ZipFile(name, "w") as archive:
            for prefix, work in files.items():
                entry = zipfile.ZipInfo(f"{prefix}work.ipynb", (2026, 3, day, 9, 0, 0))
                archive.writestr(entry, self.work(work, lab) if work in ANSWERS else work)
        return name

    def hand_in(self, files, *options, lab=TINY, day=20):
        said = self.run("collect", lab, self.download(files, day=day, lab=lab), *options)
        return said + self.run("grade", lab, code=None)

    def table(self, *lab):
        self.run("export", *lab, "--to", "out.csv")
        header, *rows = read("out.csv")
        return {row[header.index("student")]: dict(zip(header, row, strict=True)) for row in rows}

    def totals(self, lab=TINY):
        return {who: row["total"] or row["status"] for who, row in self.table(lab).items()}

    def final(self):
        return {who: list(row.values())[1:] for who, row in self.table().items()}


def read(path):
    return list(csv.reader(io.StringIO(Path(path).read_text("utf-8-sig"))))


def write(name, rows):
    with Path(name).open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(rows)
    return name


def folder(name, number):
    return f"{name}_{number}_assignsubmission_file/"


def participant(number, name, time=ON_TIME, status="Submitted for grading", email=None):
    email = f"{name.split()[0].lower()}@example.org" if email is None else email
    return [f"Participant {number}", name, email, status, "", "100.00", "Yes", time, "-"]


def worksheet(*rows, groups=None, name="worksheet.csv"):
    table = [WORKSHEET, *rows]
    if groups:
        table = [[*r[:4], g, *r[4:]] for r, g in zip(table, ["Group", *groups], strict=True)]
    return write(name, table)


def gradebook(people, marks=None, name="gradebook.csv"):
    header = ["Student", "ID", "SIS User ID", "SIS Login ID", "Section", "Tiny (41)"]
    rows = [
        [f"Example, {first}", number, number + 1, first.lower(), "A", (marks or {}).get(number, "")]
        for number, first in people.items()
    ]
    return write(name, [header, ["    Points Possible", "", "", "", "", "100.00"], *rows])


def returned(path="filled-feedback.zip"):
    with zipfile.ZipFile(path) as archive:
        pages = {name: archive.read(name).decode() for name in archive.namelist()}
    return {name.removesuffix(f"{TINY}_feedback.html"): page for name, page in pages.items()}
