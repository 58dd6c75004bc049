"""The courses and classes that the benchmark grades."""

import base64
import io
import json
import shutil
from pathlib import Path

import nbformat
from nbgrader.api import Gradebook
from PIL import Image

from bayeslabs.notebooks.cells import Notebook, grade_id, read_notebook
from bench.measure import timed
from bench.ordinary import ORDINARY, ordinary_answers, source_notebook
from demo.work import filled, random_answers


def notebook_in(course: Path, step: str, lab: str) -> Path:
    return course / step / lab / f"{lab}.ipynb"


def write_source(course: Path, lab: str, notebook: Notebook) -> None:
    path = notebook_in(course, "source", lab)
    path.parent.mkdir(parents=True, exist_ok=True)
    nbformat.write(notebook, path)


def our_course(starter: Path, lab: str, folder: Path) -> Path:
    """A copy of a new course, with `lab` built."""
    shutil.copytree(starter, folder)
    if lab in ORDINARY:
        write_source(folder, lab, source_notebook(lab))
        timed(folder, "nbgrader", "generate_assignment", lab)
    return folder


def stock_course(ours: Path, lab: str, folder: Path) -> Path:
    """The same source, under an empty config."""
    shutil.copytree(ours / "source" / lab, folder / "source" / lab)
    (folder / "nbgrader_config.py").touch()
    timed(folder, "nbgrader", "generate_assignment", lab)
    return folder


def add_class(course: Path, released: Path, size: int, copy: str = "") -> None:
    """`size` submissions of a released notebook, no two alike. A `copy` goes beside each."""
    lab, notebook = released.stem, read_notebook(released)
    for number in range(size):
        answers = (ordinary_answers if lab in ORDINARY else random_answers)(lab, number)
        answers = {key: f"# {number}{copy}\n{text}" for key, text in answers.items()}
        path = notebook_in(course, f"submitted/s{number:04}", lab)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.with_stem(copy or lab).write_text(json.dumps(filled(notebook, answers)))


def double_points(course: Path, lab: str, name: str) -> None:
    notebook = nbformat.read(notebook_in(course, "source", lab), as_version=4)
    [cell] = [cell for cell in notebook.cells if grade_id(cell) == name]
    cell.metadata.nbgrader.points *= 2
    write_source(course, lab, notebook)


def marks(course: Path, lab: str) -> dict[tuple[str, str], object]:
    with Gradebook(f"sqlite:///{course / 'gradebook.db'}") as gradebook:
        return {
            (grade.student.id, grade.name): grade.score
            for notebook in gradebook.notebook_submissions(lab, lab)
            for grade in notebook.grades
        }


def figures(course: Path, lab: str) -> dict[tuple[str, str], object]:
    """A hash of the pixels of each picture in the graded notebooks."""
    found: dict[tuple[str, str], object] = {}
    for path in course.glob(f"autograded/*/{lab}/{lab}.ipynb"):
        shown = [
            o.get("data", {}) for c in read_notebook(path)["cells"] for o in c.get("outputs", [])
        ]
        for number, png in enumerate(data["image/png"] for data in shown if "image/png" in data):
            picture = Image.open(io.BytesIO(base64.b64decode(png)))
            found[path.parts[-3], str(number)] = picture.size, hash(picture.tobytes())
    return found
