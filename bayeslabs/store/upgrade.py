"""Taking over a lab that has only nbgrader's rows and files: format 1, or stock nbgrader's.

It is one transaction, after a backup, so a killed run leaves the course as it was.
"""

import json
import shutil
import sqlite3
import zipfile
from collections.abc import Mapping
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from bayeslabs import CourseError
from bayeslabs.files import digest, files_under, write_whole
from bayeslabs.model.finding import Finding
from bayeslabs.model.grading import Grading, Resolution
from bayeslabs.model.judgement import Answer, Judgement
from bayeslabs.model.problem import Cause, Problem
from bayeslabs.model.question import Question
from bayeslabs.model.release import Release, Sheet
from bayeslabs.model.suite import Suite
from bayeslabs.notebooks.answers import answers_in
from bayeslabs.notebooks.cells import (
    Notebook,
    grade_id,
    is_answer,
    is_locked,
    is_test,
    ours,
    points,
    read_notebook,
)
from bayeslabs.notebooks.questions import meaning, questions_in, with_tests
from bayeslabs.notebooks.sections import heading
from bayeslabs.store import formgrader, rows
from bayeslabs.store.autograded import RESULT, read_result
from bayeslabs.store.course import Course, log
from bayeslabs.store.ledger import Ledger

BACKUP = "before-upgrade.zip"
KEPT = " and its marks are kept."  # how format 1 said that an earlier attempt was on show


def recover_gradebook(course: Course) -> None:
    """Under a folder with ? in its name, format 1 put the gradebook at the part before the ?."""
    strayed, found, _ = str(course.root).partition("?")
    if found and Path(strayed).is_file() and not course.has_gradebook():
        write_whole(course.root / "gradebook.db", Path(strayed).read_bytes())


def upgrade(course: Course, ledger: Ledger, lab: str) -> None:
    if not _is_due(ledger, lab):
        return
    try:
        stored = rows.read(ledger.gradebook, lab, None)
        results = {s: read_result(course.folder("autograded", lab, s)) for s in stored}
        if not any(course.folder("release", lab).glob("*.ipynb")):
            if any(results.values()):
                folder = course.folder("release", lab)
                raise CourseError(f"To upgrade the marks of {lab}, put {folder} back.")
            return
        _back_up(course, ledger)
        ledger.lock()
        if _is_due(ledger, lab):  # another command may have got there first
            release, released = _release(course, ledger, lab)
            ledger.add(release, lab, slot=release.id)
            for student, own in rows.read(ledger.gradebook, lab, None).items():
                if result := results.get(student):
                    folder = course.folder("autograded", lab, student)
                    for record, slot in _records(ledger, folder, result, own, release, released):
                        ledger.add(record, lab, student, slot)
            ledger.gradebook.db.commit()
            log.warning("Upgraded the records of %s. The old ones are in %s.", lab, BACKUP)
    finally:
        ledger.gradebook.db.rollback()


def _is_due(ledger: Ledger, lab: str) -> bool:
    taken_over = ledger.exists() and ledger.last_change([Release], lab)
    return not taken_over and rows.has_assignment(ledger.gradebook, lab)


def _back_up(course: Course, ledger: Ledger) -> None:
    """Once, before the first lab is upgraded. A database on a server has its own backups."""
    backup, url = course.root / BACKUP, ledger.gradebook.engine.url
    if backup.exists() and ledger.exists():
        return
    with TemporaryDirectory(dir=course.root, prefix=".upgrade-") as scratch:
        with zipfile.ZipFile(Path(scratch, BACKUP), "w", zipfile.ZIP_DEFLATED) as archive:
            if url.get_backend_name() == "sqlite":
                with closing(sqlite3.connect(Path(scratch, "copy"))) as copy:
                    ledger.gradebook.db.connection().connection.backup(copy)
                archive.write(Path(scratch, "copy"), Path(url.database).name)
            for path in course.root.glob(f"{course.directory.autograded_directory}/*/*/{RESULT}"):
                archive.write(path, path.relative_to(course.root))
        shutil.move(Path(scratch, BACKUP), backup)


def _release(course: Course, ledger: Ledger, lab: str) -> tuple[Release, dict[str, Notebook]]:
    """Format 1 kept the tests in the gradebook, and the schemes only in source/."""
    folder, released, sources, sheets = course.folder("release", lab), {}, {}, {}
    for row in ledger.gradebook.find_assignment(lab).notebooks:
        released[row.name] = notebook = read_notebook(folder / f"{row.name}.ipynb")
        sources[row.name] = notebook
        with suppress(OSError, ValueError):
            sources[row.name] = read_notebook(course.folder("source", lab) / f"{row.name}.ipynb")
        saved = {cell.name: cell.source for cell in row.source_cells}
        tests = {grade_id(c): saved[grade_id(c)] for c in notebook["cells"] if is_test(c)}
        solved = {grade_id(c): c["source"] for c in sources[row.name]["cells"] if is_answer(c)}
        sheets[row.name] = Sheet(heading(notebook, row.name), Suite(tests, solved))
    files = {
        name: path.read_bytes()
        for name, path in files_under(folder, course.directory.ignore).items()
    }
    digests = ledger.keep_release(files)
    release = Release("format-1", digest("")[:16], sheets, questions_in(released, sources), digests)
    return with_tests(release, released), released


def _records(
    ledger: Ledger,
    folder: Path,
    result: dict[str, Any],
    stored: rows.Rows,
    release: Release,
    released: Mapping[str, Notebook],
) -> list[tuple[object, str]]:
    """One student's, each with its slot."""
    work, said = result["submission"], result["attention"]
    files = {name: path.read_bytes() for name, path in files_under(folder, [RESULT]).items()}
    graded = {
        name: read_notebook(folder / f"{name}.ipynb")
        for name in released
        if f"{name}.ipynb" in files
    }
    for name, notebook in graded.items():
        _note_edits(notebook, released[name])
    answers = {k: a for name, nb in graded.items() for k, a in answers_in(name, nb, files).items()}
    unread = Answer(work[:16], unread=True)
    automatic, by_markers, in_step = {}, [], len(graded) == len(released)
    for question in (q for q in release.questions if q.id in answers):
        scores = result["scores"].get(question.notebook, {})
        row, score = stored.grades[question.notebook, question.cell], scores.get(question.cell)
        in_step &= row.auto_score == score
        if all(each is None for each in scores.values()) and answers[question.id].blank:
            answers[question.id] = unread
        notebook = graded[question.notebook]
        out_of = next(points(c) for c in notebook["cells"] if grade_id(c) == question.cell)
        answer = answers[question.id].fingerprint
        if score is not None:
            current = _was_graded_with(notebook, release.sheets[question.notebook].suite)
            automatic[question.id] = _automatic(question, answer, score, out_of, result, current)
        if (typed := formgrader.boxes(stored, question)) != formgrader.Boxes():
            outdated = row.needs_manual_grade and typed.score is not None  # the answer changed
            start = Judgement(question.id, "" if outdated else answer, release.version)
            made = formgrader.judgement(typed, out_of, replace(start, comment=typed.comment))
            by_markers.append(made)
            if outdated:
                automatic.pop(question.id, None)

    kept = any(KEPT in text for text in said)
    noted = " ".join(text for text in said if KEPT not in text)
    is_scan = kept or any(answer.unread for answer in answers.values())
    problems = (Problem(Cause.UNREADABLE if is_scan else Cause.NOTED, detail=noted),) * bool(noted)
    for name in graded:  # the mark keeps two students' blank notebooks apart in the gradebook
        graded[name]["metadata"]["bayeslabs"] = {"graded": stored.id}
        files[f"{name}.ipynb"] = json.dumps(graded[name]).encode()
    notes, digests = tuple(result["notes"]), ledger.keep(files)
    latest = Grading(
        work, release.id, answers, automatic, problems, notes, result["limits"], digests
    )
    gradings = [latest if in_step else replace(latest, work="unfinished")]
    if kept:
        blank = {f"{name}.ipynb": release.files[f"{name}.ipynb"] for name in released}
        nothing = Grading(
            work, release.id, dict.fromkeys(answers, unread), {}, problems, files=blank
        )
        gradings = [replace(latest, work=f"before {work}", problems=()), nothing]
    left = {q.id: formgrader.boxes(stored, q) for q in release.questions}
    held = frozenset(Cause) if said and stored.flagged else frozenset()
    accepted = [Resolution(work, frozenset(Cause))] if said and not stored.flagged else []
    return [
        *((grading, grading.work) for grading in gradings),
        *((record, "") for record in [*by_markers, *accepted]),
        (formgrader.Mirrored(left, held), "latest"),
    ]


def _note_edits(graded: Notebook, released: Notebook) -> None:
    """Format 1 did not note which unlocked given cells the student had changed."""
    given = (cell for cell in graded["cells"] if not ours(cell).get("own"))
    for cell, original in zip(given, released["cells"], strict=False):
        is_open = cell["cell_type"] == "code" and not (is_answer(cell) or is_locked(cell))
        if is_open and cell["source"] != original["source"]:
            cell["metadata"]["bayeslabs"] = {"edited": True}


def _automatic(
    question: Question, answer: str, score: float, out_of: float, result: Any, current: bool
) -> Judgement:
    stored = result["findings"].get(question.notebook, {}).get(question.cell, [])
    findings = tuple(Finding(**f, mistake=f["message"] if f["named"] else "") for f in stored)
    right = bool(findings) and all(finding.state == "right" for finding in findings)
    share = score / out_of if out_of else float(right)
    test = question.test if current or question.by_hand else "earlier"
    return Judgement(question.id, answer, test, share, findings)


def _was_graded_with(graded: Notebook, suite: Suite) -> bool:
    tests = filter(is_test, graded["cells"])
    return all(meaning(test["source"]) == meaning(suite.tests[grade_id(test)]) for test in tests)
