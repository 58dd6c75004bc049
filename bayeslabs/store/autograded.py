"""autograded/<student>/<lab>/: a copy of the attempt that counts, which the formgrader shows.

The gradebook holds the original, so this folder can be deleted. `grade` writes it again.
"""

import json
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from bayeslabs import CourseError
from bayeslabs.files import digest, files_under, write_whole
from bayeslabs.model.grading import Grading
from bayeslabs.model.judgement import Answer
from bayeslabs.model.marks import Mark
from bayeslabs.model.release import Lab
from bayeslabs.model.standing import Submission
from bayeslabs.notebooks.answers import answers_in
from bayeslabs.notebooks.cells import Notebook, flags, grade_id, read_notebook
from bayeslabs.notebooks.sanitise import show_findings
from bayeslabs.store.formgrader import OnShow

FORMAT = 2
RESULT = "result.json"


def read_result(folder: Path) -> dict[str, Any]:
    """Empty if there is none of ours: stock nbgrader copies a student's own files here."""
    try:
        stored = json.loads((folder / RESULT).read_bytes())
    except (FileNotFoundError, ValueError):
        return {}
    if not isinstance(stored, dict) or not {"format", "submission", "lab"} <= set(stored):
        return {}
    if stored["format"] > FORMAT:
        raise CourseError(f"A newer bayeslabs wrote {folder / RESULT}. Upgrade this one.")
    return stored


def on_show(folder: Path, lab: Lab, last: Submission | None) -> OnShow:
    """After a backup is restored, this may be later work than the gradebook knows of."""
    result = read_result(folder)
    if "answers" in result:
        return OnShow(result["submission"], result["version"], result["answers"])
    if last and last.grading:
        return _shown(last, last.grading)
    answers: dict[str, Answer] = {}  # stock nbgrader graded it
    for path in folder.glob("*.ipynb"):
        answers |= answers_in(path.stem, read_notebook(path), {})
    return OnShow("", lab.latest.version, {name: a.fingerprint for name, a in answers.items()})


def _shown(submission: Submission, grading: Grading) -> OnShow:
    answers = {name: answer.fingerprint for name, answer in grading.answers.items()}
    return OnShow(submission.record.gradings[-1].work, submission.release.version, answers)


def show(
    folder: Path, submission: Submission, load: Callable[[Mapping[str, str]], dict[str, bytes]]
) -> bool:
    """Bring the folder up to date, result.json last. False if it already was."""
    assert submission.grading
    names, result = submission.grading.files, _result(submission, submission.grading)
    if read_result(folder) == result and all((folder / name).exists() for name in names):
        return False
    for name, path in files_under(folder, ignore=[RESULT]).items():
        if name not in names:
            path.unlink()
    for name, content in load(names).items():
        if name.removesuffix(".ipynb") in submission.release.sheets:
            marks = [m for m in submission.marks if f"{m.question.notebook}.ipynb" == name]
            content = json.dumps(_with_marks(json.loads(content), marks)).encode() + b"\n"
        write_whole(folder / name, content)
    write_whole(folder / RESULT, json.dumps(result, indent=1).encode() + b"\n")
    return True


def _with_marks(notebook: Notebook, marks: list[Mark]) -> Notebook:
    by_cell = {mark.question.cell: mark for mark in marks}
    for cell in notebook["cells"]:
        mark = by_cell.get(grade_id(cell))
        if "points" in flags(cell):
            cell["metadata"]["nbgrader"]["points"] = mark.question.weight if mark else 0
        if mark and mark.findings:
            show_findings(cell, round(sum(f.earned for f in mark.findings), 4), mark.findings)
    return notebook


def _result(submission: Submission, grading: Grading) -> dict[str, Any]:
    shown = _shown(submission, grading)
    scores: dict[str, dict[str, float | None]] = {name: {} for name in submission.release.sheets}
    findings: dict[str, dict[str, Any]] = {name: {} for name in submission.release.sheets}
    for mark in submission.marks:
        question = mark.question
        scores[question.notebook][question.cell] = replace(mark, marker=None, gift=None).earned
        if mark.findings:
            findings[question.notebook][question.cell] = [vars(f) for f in mark.findings]
    return {
        "format": FORMAT,
        "submission": shown.work,
        "lab": grading.release,
        "version": shown.version,
        "copy": digest(repr([grading.files, [m.question.weight for m in submission.marks]])),
        "answers": shown.answers,
        "attention": list(dict.fromkeys(map(str, grading.problems))),
        "notes": list(grading.notes),
        "scores": scores,
        "findings": findings,
    }
