"""`bayeslabs mark`: open the marking view in JupyterLab."""

import getpass
import os
from itertools import count
from pathlib import Path
from urllib.parse import quote

import nbformat
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from bayeslabs.files import digest, write_whole
from bayeslabs.mark.claims import Claim, marking_folder
from bayeslabs.store.book import Book
from bayeslabs.store.course import Course

START = """\
from bayeslabs.mark.view import Marking  # Press Shift+Enter to start marking.
Marking({lab!r}, course_folder="..")"""
AFTERWARDS = "You can stop at any time. When all is marked, run `bayeslabs feedback {lab}`."
KERNEL = {"name": "python3", "display_name": "Python 3", "language": "python"}


def run(course: Course, lab: str) -> int:
    from jupyterlab.labapp import LabApp

    claim = Claim(course)
    notebook = write_notebook(course, lab, claim).relative_to(course.root).as_posix()
    print(f"Opening {notebook}. Press Ctrl+C here when you have finished.", flush=True)
    os.chdir(course.root)  # the formgrader works only from there
    options = [f"--ServerApp.root_dir={course.root}", f"--LabApp.default_url={address(notebook)}"]
    LabApp.launch_instance(options)
    return 0


def address(notebook: str) -> str:
    """In a workspace of its own, so that JupyterLab does not reopen another marker's notebook."""
    return f"/lab/workspaces/marking-{digest(notebook)[:8]}/tree/{quote(notebook)}"


def write_notebook(course: Course, lab: str, claim: Claim) -> Path:
    """One that nobody else has open, even under the same login, for as long as `claim` is held."""
    with Book(course, lab) as book:
        book.require_hand_ins()
    names = (f"{lab}-{getpass.getuser()}{f'-{n}' if n > 1 else ''}.ipynb" for n in count(1))
    path = marking_folder(course) / next(filter(claim.take, names))
    cells = [new_code_cell(START.format(lab=lab)), new_markdown_cell(AFTERWARDS.format(lab=lab))]
    notebook = new_notebook(cells=cells, metadata={"kernelspec": KERNEL})
    write_whole(path, nbformat.writes(notebook).encode())
    return path
