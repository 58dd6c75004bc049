"""Every file of a lab's release, made in memory, if the lab passes all the checks."""

import json
from contextlib import suppress
from dataclasses import dataclass, replace

import nbformat

from bayeslabs import CourseError
from bayeslabs.build.kit import student_kit
from bayeslabs.build.layout import scaled_schemes, slips
from bayeslabs.build.leaks import certain_leaks, likely_leaks
from bayeslabs.build.strip import Stripped, strip
from bayeslabs.build.trial import try_out
from bayeslabs.files import CHECKS, digest
from bayeslabs.model.question import Question
from bayeslabs.notebooks.cells import (
    Notebook,
    grade_id,
    is_answer,
    is_python,
    points,
    read_notebook,
)
from bayeslabs.notebooks.python_source import judged_tests
from bayeslabs.notebooks.questions import questions_in
from bayeslabs.notebooks.sections import write_marks_in_headings
from bayeslabs.sandbox.confine import why_unavailable
from bayeslabs.sandbox.launcher import launcher
from bayeslabs.sandbox.limits import Limits
from bayeslabs.sandbox.shared import libraries_of
from bayeslabs.store.course import Course, log
from bayeslabs.store.settings import Bayeslabs, limits_for

LEAK_ADVICE = "Correct that cell's type or its markers, or move that file out of source/."


@dataclass(frozen=True)
class Prepared:
    id: str
    notebooks: dict[str, Stripped]
    files: dict[str, bytes]
    limits: Limits | None  # under which its solutions were run, if they were

    @property
    def questions(self) -> tuple[Question, ...]:
        return questions_in({name: each.released for name, each in self.notebooks.items()}, {})


def prepare(course: Course, lab: str) -> Prepared:
    course.require(lab)
    limits = limits_for(course)
    limits = replace(limits, confine=limits.confine and not why_unavailable())  # it is our own code
    sources = sorted(course.folder("source", lab).glob("*.ipynb"))
    files = {name: path.read_bytes() for name, path in course.source_files(lab).items()}
    # The server loads its libraries while the notebooks are stripped, which names a damaged one.
    with suppress(ValueError, LookupError, TypeError):
        launcher(libraries_of(map(read_notebook, sources), [], files))
    notebooks = {path.stem: strip(course, lab, path) for path in sources}
    is_lab = any(judged_tests(stripped.suite.tests) for stripped in notebooks.values())
    for stripped in notebooks.values() if is_lab else ():
        _finish_text(stripped.released)
    name = _release_id(notebooks, files if is_lab else {})
    for stripped in notebooks.values():
        stripped.released["metadata"].setdefault("bayeslabs", {}).update(lab=lab, release=name)
    if is_lab:
        files = student_kit(lab, {stem: nb.source for stem, nb in notebooks.items()}, files) | files
    written = {
        f"{s}.ipynb": nbformat.writes(nb.released).encode() + b"\n" for s, nb in notebooks.items()
    }
    _refuse(lab, [*certain_leaks(files | written)], LEAK_ADVICE)
    _refuse(lab, [slip for stripped in notebooks.values() for slip in slips(stripped)])
    checked = is_lab or lab not in Bayeslabs(config=course.config).unchecked
    can_run = checked and all(is_python(stripped.released) for stripped in notebooks.values())
    way_out = "" if is_lab else f"If that is intended, set c.Bayeslabs.unchecked = [{lab!r}]."
    if can_run:
        checks, problems = try_out(notebooks, dict(files), limits)
        _refuse(lab, problems, way_out)
        if is_lab:
            files[CHECKS] = json.dumps(checks, indent=0).encode() + b"\n"
    if checked:
        _refuse(lab, [*likely_leaks(notebooks, files | written)], f"{LEAK_ADVICE} {way_out}")
    for stem, stripped in notebooks.items():
        for scaled in scaled_schemes(stripped):
            log.warning("Warning: %s.ipynb, %s", stem, scaled)
    every_file = dict(sorted((files | written).items()))
    return Prepared(name, notebooks, every_file, limits if can_run else None)


def _release_id(notebooks: dict[str, Stripped], data: dict[str, bytes]) -> str:
    """A fingerprint of what students are given. Hidden tests and hints are no part of it."""
    cells = {
        name: [(cell["source"], grade_id(cell), points(cell)) for cell in each.released["cells"]]
        for name, each in notebooks.items()
    }
    return digest(json.dumps([cells, {name: digest(data[name]) for name in sorted(data)}]))[:12]


def _finish_text(released: Notebook) -> None:
    write_marks_in_headings(released)
    for cell in released["cells"]:
        if cell["cell_type"] == "markdown" and not is_answer(cell):
            cell["metadata"].update(editable=False, deletable=False)


def _refuse(lab: str, problems: list[str], advice: str = "") -> None:
    if problems:
        listed = "".join(f"\n  {problem}" for problem in problems)
        raise CourseError(
            f"{lab} was not built; its release is unchanged.{listed}\n{advice}".strip()
        )
