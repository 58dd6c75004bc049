"""`bayeslabs mark`: open the marking view in JupyterLab."""

import getpass
import os
import sys
from pathlib import Path
from urllib.parse import quote

import nbformat
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from bayeslabs import CourseError
from bayeslabs.files import write_whole
from bayeslabs.store.course import Course

START = """\
# Press Shift+Enter to start marking.
from bayeslabs.mark.view import Marking

Marking({lab!r}, course_folder="..")"""
AFTERWARDS = """\
Each mark is saved as you give it, so you can stop at any time. \
When you have finished, run `bayeslabs feedback {lab}`."""
KERNEL = {"name": "python3", "display_name": "Python 3", "language": "python"}


def run(course: Course, lab: str) -> int:
    notebook = write_notebook(course, lab).relative_to(course.root).as_posix()
    print(f"Opening {notebook}. Press Ctrl+C here when you have finished.", flush=True)
    os.chdir(course.root)  # the formgrader works only from there
    options = [
        f"--ServerApp.root_dir={course.root}",
        f"--LabApp.default_url=/lab/tree/{quote(notebook)}",
    ]
    os.execv(sys.executable, [sys.executable, "-P", "-m", "jupyterlab", *options])


def write_notebook(course: Course, lab: str) -> Path:
    course.lab(lab)  # refuses a lab that is not built
    if not course.students(lab):
        raise CourseError(f"Nobody has handed in {lab}. Run `bayeslabs collect` first.")
    cells = [new_code_cell(START.format(lab=lab)), new_markdown_cell(AFTERWARDS.format(lab=lab))]
    path = course.root / "marking" / f"{lab}-{getpass.getuser()}.ipynb"
    notebook = new_notebook(cells=cells, metadata={"kernelspec": KERNEL})
    write_whole(path, nbformat.writes(notebook).encode())
    return path
