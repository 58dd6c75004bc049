"""`bayeslabs build`: make each lab's release in memory, check it, and only then put it in place."""

import io
import json
import shutil
import zipfile
from dataclasses import replace
from pathlib import Path

import nbformat
from nbgrader.converters import GenerateAssignment
from nbgrader.preprocessors import SaveCells

from bayeslabs import CourseError
from bayeslabs.build.kit import student_kit
from bayeslabs.build.layout import slips
from bayeslabs.build.leaks import leaks
from bayeslabs.build.strip import Stripped, resources, strip
from bayeslabs.build.trial import try_out
from bayeslabs.files import CHECKS, files_under, write_whole
from bayeslabs.notebooks.cells import is_answer, is_python
from bayeslabs.notebooks.python_source import judged_tests
from bayeslabs.records.marks import exercises
from bayeslabs.sandbox.confine import why_unavailable
from bayeslabs.sandbox.launcher import launcher_for
from bayeslabs.store.course import Course
from bayeslabs.store.settings import Bayeslabs, limits_for

LEAK_ADVICE = "Correct that cell's type or its markers, or move that file out of source/."


def run(course: Course, lab: str | None, check: bool) -> int:
    if not course.labs():
        raise CourseError(
            "There is no lab to build: source/ holds no folder with a notebook in it."
        )
    stale = False
    for name in [lab] if lab else course.labs():
        if not check:
            build(course, name)
            print(_announcement(course, name))
        elif differing := differences(course, name):
            stale = True
            print(f"{name} is out of date ({', '.join(differing)}). Run `bayeslabs build`.")
        else:
            print(f"{name} is up to date.")
    return int(stale)


def _announcement(course: Course, lab: str) -> str:
    """Points are easy to leave at 0 by accident, so such exercises are named."""
    marked = exercises(course.lab(lab))
    total, free = sum(e.maximum for e in marked), ", ".join(e.key for e in marked if not e.maximum)
    built = f"Built {course.folder('release', lab).relative_to(course.root)} and its zip"
    return f"{built}: {total:g} marks" + (f", with none for {free}." if free else ".")


def build(course: Course, lab: str) -> None:
    stock = GenerateAssignment(coursedir=course.directory, config=course.config)
    with course.lock():
        stock.run_pre_convert_hook()
        notebooks, files = prepare(course, lab)
        if not stock.no_database:
            _record(course, lab, notebooks)
        release = course.folder("release", lab)
        fresh, old = (release.with_name(f".{release.name}.{end}") for end in ("new", "old"))
        for leftover in fresh, old:
            shutil.rmtree(leftover, ignore_errors=True)
        for name, content in files.items():
            write_whole(fresh / name, content)
        if release.exists():
            release.rename(old)
        fresh.rename(release)
        shutil.rmtree(old, ignore_errors=True)
        write_whole(_zip_path(release), _zipped(lab, files))
        stock.set_permissions(lab, ".")
        stock.run_post_convert_hook()


def differences(course: Course, lab: str) -> list[str]:
    files, release = prepare(course, lab)[1], course.folder("release", lab)
    wanted = {release / name: content for name, content in files.items()}
    wanted[_zip_path(release)] = _zipped(lab, files)
    paths = sorted({*wanted, *files_under(release).values()})
    return [p.name for p in paths if not p.exists() or p.read_bytes() != wanted.get(p)]


def prepare(course: Course, lab: str) -> tuple[dict[str, Stripped], dict[str, bytes]]:
    """The stripped notebooks and every file of the release, if they pass all the checks."""
    course.require(lab)
    limits = limits_for(course)
    limits = replace(limits, confine=limits.confine and not why_unavailable())  # it is our own code
    launcher_for(limits)  # it loads its libraries while the notebooks are stripped
    sources = sorted(course.folder("source", lab).glob("*.ipynb"))
    notebooks = {path.stem: strip(course, lab, path) for path in sources}
    files = {name: path.read_bytes() for name, path in course.source_files(lab).items()}
    is_lab = any(judged_tests(stripped.suite.tests) for stripped in notebooks.values())
    if is_lab:
        files = student_kit(lab, {s: nb.source for s, nb in notebooks.items()}, files) | files
        for cell in (
            cell for stripped in notebooks.values() for cell in stripped.released["cells"]
        ):
            if cell["cell_type"] == "markdown" and not is_answer(cell):
                cell["metadata"].update(editable=False, deletable=False)
    written = {
        f"{s}.ipynb": nbformat.writes(nb.released).encode() + b"\n" for s, nb in notebooks.items()
    }
    _refuse(lab, [*leaks(notebooks, files | written, sure=True)], LEAK_ADVICE)
    _refuse(lab, [slip for stripped in notebooks.values() for slip in slips(stripped)])
    if is_lab or lab not in Bayeslabs(config=course.config).unchecked:
        way_out = "" if is_lab else f"If that is intended, set c.Bayeslabs.unchecked = [{lab!r}]."
        if all(is_python(stripped.released) for stripped in notebooks.values()):
            checks, problems = try_out(notebooks, dict(files), limits)
            _refuse(lab, problems, way_out)
            if is_lab:
                files[CHECKS] = json.dumps(checks, indent=0).encode() + b"\n"
        _refuse(lab, [*leaks(notebooks, files | written, sure=False)], f"{LEAK_ADVICE} {way_out}")
    return notebooks, dict(sorted((files | written).items()))


def _refuse(lab: str, problems: list[str], advice: str = "") -> None:
    if problems:
        listed = "".join(f"\n  {problem}" for problem in problems)
        raise CourseError(
            f"{lab} was not built; its release is unchanged.{listed}\n{advice}".strip()
        )


def _record(course: Course, lab: str, notebooks: dict[str, Stripped]) -> None:
    """Put the questions and their hidden tests in the gradebook, as nbgrader does."""
    refusal = (
        f"{lab} was not built: work has been graded against it, and nbgrader cannot then add or "
        "remove a question. Undo that change, or give the changed lab a new name."
    )
    with course.gradebook() as gradebook:
        assignment = gradebook.update_or_create_assignment(lab)
        recorded = {notebook.name for notebook in assignment.notebooks}
        if assignment.submissions and recorded != set(notebooks):
            raise CourseError(refusal)
        for name in recorded - set(notebooks):
            gradebook.remove_notebook(name, lab)
    for stem, stripped in notebooks.items():
        try:
            SaveCells(config=course.config)(stripped.for_gradebook, resources(course, lab, stem))
        except RuntimeError:
            raise CourseError(refusal) from None


def _zip_path(release: Path) -> Path:
    return release.with_name(f"{release.name}.zip")


def _zipped(lab: str, files: dict[str, bytes]) -> bytes:
    """Undated and uncompressed, so that every machine makes the same bytes."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in files.items():
            entry = zipfile.ZipInfo(f"{lab}/{name}")
            entry.external_attr = 0o100644 << 16
            archive.writestr(entry, content)
    return buffer.getvalue()
