"""The docs' commands and worked examples, run as they stand."""

import ast
import os
import re
import subprocess
import sysconfig

import pytest

from bayeslabs.store.course import Course
from demo.downloads import canvas_download
from demo.work import LAB1, right_answers
from tests.support import REPOSITORY

DOCS = REPOSITORY / "docs"


def blocks(page, section=""):
    text = (DOCS / page).read_text()
    text = text.partition(f"## {section}\n")[2].partition("\n## ")[0] if section else text
    return re.findall(r"```\w+\n(.*?)\n *```", text, re.S)


def test_running_a_class(built_course, tmp_path):
    work = {
        "exampleada_101": {k: v for k, v in right_answers(LAB1).items() if "conclusion" not in k}
    }
    download = canvas_download(built_course.root, LAB1, work).rename(tmp_path / "submissions.zip")
    script = "\n".join(blocks("running-a-class.md")).replace("submissions.zip", str(download))
    script = re.sub("bayeslabs mark .*", "", script)  # it waits for a person; see test_mark.py
    path = f"{sysconfig.get_path('scripts')}{os.pathsep}{os.environ['PATH']}"
    subprocess.run(
        ["sh", "-ec", script], cwd=tmp_path, env={**os.environ, "PATH": path}, check=True
    )
    course = Course.open(tmp_path / "my course")
    assert ",34,46,graded," in (course.root / "marks.csv").read_text()
    assert (course.folder("feedback", LAB1, "101") / f"{LAB1}.html").exists()
    assert (course.root / "reports" / f"{LAB1}.html").exists()


@pytest.mark.parametrize(
    "page", [REPOSITORY / "README.md", *sorted(DOCS.glob("*.md"))], ids=lambda page: page.name
)
def test_links_lead_somewhere(page):
    prose = re.sub(r"`!?\[[^`]*`", "", page.read_text())  # Markdown that is shown as code
    for target, anchor in re.findall(r"\]\(([^)#:]+)(?:#([^)]*))?\)", prose):
        assert (page.parent / target).exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", (page.parent / target).read_text(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


# Lowest first. Any other folder is a stage, which only the ways in may import.
ROOMS = "files model notebooks numbers sandbox expect diagnose judging store pages"
WAYS_IN = "plugins cli __main__"


def imported_by(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import | ast.ImportFrom):
            for alias in node.names:
                yield f"{getattr(node, 'module', None) or alias.name}.{alias.name}".split(".")[:2]


def test_imports_run_one_way_and_stages_do_not_import_each_other():
    parts = {path.stem for path in (REPOSITORY / "bayeslabs").iterdir()}
    level = dict.fromkeys(parts, 50) | {name: n for n, name in enumerate(ROOMS.split())}
    level |= {name: n for n, name in enumerate(WAYS_IN.split(), 100)}
    for path in (REPOSITORY / "bayeslabs").rglob("*.py"):
        own = path.relative_to(REPOSITORY).with_suffix("").parts[1]
        for top, part in imported_by(path):
            if top == "bayeslabs" and part in level and part != own:
                assert level[part] < level[own], f"{path} imports {part}"


def test_the_students_packages_stand_alone_and_the_model_is_pure():
    for package in "helpers", "labkit":
        for path in (REPOSITORY / package).rglob("*.py"):
            assert not {top for top, _ in imported_by(path)} & {"bayeslabs", "nbgrader"}, path
    pure = {
        "bayeslabs",
        "collections",
        "dataclasses",
        "datetime",
        "enum",
        "functools",
        "math",
        "re",
        "typing",
    }
    for path in (REPOSITORY / "bayeslabs" / "model").glob("*.py"):
        assert {top for top, _ in imported_by(path)} <= pure, path
        assert ["typing", "Any"] not in imported_by(path), path
