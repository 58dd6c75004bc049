"""The courses and classes that the benchmark grades."""

import json
import shutil
import subprocess
import sysconfig
from pathlib import Path

from nbgrader.api import Gradebook

from bayeslabs.notebooks.cells import exercise_key, grade_id, is_test, read_notebook
from bayeslabs.records import rows
from demo.work import LAB1, filled, random_answers

ORDINARY = "ordinary"
ASSERTS = {
    "summary": "np.allclose([x_mean, x_sd], [3.3167, 1.2956], rtol=1e-3)",
    "histogram": "hist_ax.patches and hist_ax.get_xlabel()",
    "simple_setup": "np.allclose([l0, l1, n, S], [0.5, 0.6, 30, 99.5])",
    "simple_test": "np.allclose([B01, p0], [88.266, 0.9888], rtol=1e-3)",
    "density_test": "np.isclose(B01_density, 88.266, rtol=1e-3)",
    "f": "np.isclose(f(np.array([1.0, 2, 4]), 0.5, 0.2), -1.29774)",
    "grid": "len(grid1) == len(logB10) == 100",
    "rejection": "np.isclose(minl1, 0.1717, rtol=1e-3)",
    "grid_plot": "grid_ax.has_data() and grid_ax.get_title()",
    "f2": "np.isclose(f2(x, 0.5, 2, 4), 0.0500714)",
    "composite_p0": "np.isclose(p0, 0.836484)",
    "f3": "np.isclose(f3(x, 0.3, 2, 4, 0.7), 0.922699)",
    "prior_odds": "np.isclose(p0_odds, 0.922699)",
    "wide_prior": "p0_wide > 0.84",
    "all_customers": "0 < p0_all < 1e-30",
}


def command_line(program: str, *arguments: str | Path) -> list[str | Path]:
    return [Path(sysconfig.get_path("scripts"), program), *arguments]


def make_templates(folder: Path) -> tuple[Path, Path]:
    """Our course, and one with a bare config. Each has the labs and an ordinary assignment."""
    ours, stock = folder / "ours", folder / "stock"
    subprocess.run(command_line("bayeslabs", "init", ours), check=True, capture_output=True)
    _write_ordinary(ours)
    shutil.copytree(ours / "source", stock / "source")
    (stock / "nbgrader_config.py").touch()
    for course in ours, stock:
        for lab in [ORDINARY] if course == ours else [p.name for p in (stock / "source").iterdir()]:
            line = command_line("nbgrader", "generate_assignment", lab)
            subprocess.run(line, cwd=course, check=True, capture_output=True)
    return ours, stock


def _write_ordinary(course: Path) -> None:
    """Lab 1 as an instructor would write it for plain nbgrader, with asserts."""
    notebook = read_notebook(course / "source" / LAB1 / f"{LAB1}.ipynb")
    for cell in notebook["cells"]:
        if is_test(cell):
            test = ASSERTS[exercise_key(grade_id(cell))]
            cell["source"] = f"### BEGIN HIDDEN TESTS\nassert {test}\n### END HIDDEN TESTS"
        elif grade_id(cell) in ("setup", "hand_in"):
            cell["source"] = cell["source"].partition("from helpers")[0].replace("hand_in()", "")
    (course / "source" / ORDINARY).mkdir()
    (course / "source" / ORDINARY / f"{ORDINARY}.ipynb").write_text(json.dumps(notebook))


def with_class(template: Path, releases: Path, lab: str, size: int, folder: Path) -> Path:
    """A copy of the course with `size` submissions, no two alike."""
    shutil.rmtree(folder, ignore_errors=True)
    shutil.copytree(template, folder)
    released = read_notebook(releases / "release" / lab / f"{lab}.ipynb")
    for number in range(size):
        answers = random_answers(LAB1 if lab == ORDINARY else lab, number)
        answers = {key: f"{text}\n# {number}" for key, text in answers.items()}
        path = folder / "submitted" / f"s{number:04}" / lab / f"{lab}.ipynb"
        path.parent.mkdir(parents=True)
        path.write_text(json.dumps(filled(released, answers)))
    return folder


def marks_and_figures(course: Path) -> dict[tuple[str, str], object]:
    """Each score in the gradebook, and each graded notebook's pictures."""
    found: dict[tuple[str, str], object] = {}
    with Gradebook(f"sqlite:///{course / 'gradebook.db'}") as gradebook:
        for student, stored in rows.read(gradebook, ORDINARY).items():
            found |= {(student, name): row[-4:] for (_, name), row in stored.grades.items()}
            graded = read_notebook(course / "autograded" / student / ORDINARY / f"{ORDINARY}.ipynb")
            shown = [o.get("data", {}) for c in graded["cells"] for o in c.get("outputs", [])]
            found[student, "figures"] = [d["image/png"].strip() for d in shown if "image/png" in d]
    return found
