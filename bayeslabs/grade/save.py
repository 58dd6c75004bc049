"""Recording a graded submission: the gradebook, then the notebooks, then result.json.

A submission counts as graded only once its result.json is in step with the other two, so a run
that is killed at any point simply does that submission again.
"""

import json
import re
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from dateutil.parser import parse
from nbgrader.api import Comment, Grade, Gradebook, SubmittedAssignment, SubmittedNotebook
from nbgrader.utils import parse_utc
from sqlalchemy import update

from bayeslabs.files import files_under, submitted_files, write_whole
from bayeslabs.grade.job import Graded, Job
from bayeslabs.judging.run import Run
from bayeslabs.judging.scores import score
from bayeslabs.notebooks import cells
from bayeslabs.notebooks.cells import Notebook, grade_id, read_notebook
from bayeslabs.notebooks.rebuild import rebuild
from bayeslabs.records import rows
from bayeslabs.records.result import Result
from bayeslabs.store.course import Course

# The exchange needs the first two to return feedback; Markdown cells may show the pictures.
COPIED = re.compile(r"timestamp\.txt|submission_secret\.txt|.*\.(png|jpe?g|gif)", re.IGNORECASE)


def save(course: Course, gradebook: Gradebook, job: Job, graded: Graded) -> None:
    lab, folder = job.lab, course.folder("autograded", job.lab.name, job.student)
    attention, earlier = graded.attention, Result.read(folder)
    rows.add_submission(gradebook, lab.name, job.student)
    stored = rows.read(gradebook, lab.name, [job.student])[job.student]
    try:
        if timestamp := read_timestamp(job.folder / "timestamp.txt"):
            gradebook.db.execute(
                update(SubmittedAssignment), [{"id": stored.id, "timestamp": timestamp}]
            )
    except (ValueError, OverflowError):
        attention.append("timestamp.txt does not hold a date, so lateness is unknown. Correct it.")

    hit_limit = any(run.hit_limit for run in graded.runs.values())
    limits = repr(job.limits) if hit_limit else ""
    result = Result(graded.fingerprint, lab.fingerprint, attention, graded.notes, limits)
    notebooks = {}
    for stem, released in lab.notebooks.items():
        path = folder / f"{stem}.ipynb"
        old = {name: row.auto_score for (nb, name), row in stored.grades.items() if nb == stem}
        if stem not in graded.runs and path.exists() and (any(old.values()) or _has_answers(path)):
            attention.append(f"The earlier {stem} and its marks are kept.")
            result.scores[stem] = old
            result.findings[stem] = earlier.findings.get(stem, {}) if earlier else {}
            continue
        run = graded.runs.get(stem) or Run(rebuild(released, released).notebook)
        scores = score(run, attention)
        if stem not in graded.runs:
            # As in nbgrader, one notebook left out of several earns 0. Anything else is unknown.
            scores = dict.fromkeys(scores, 0 if graded.runs and graded.all_readable else None)
        _save_marks(gradebook, stored, stem, scores, run.notebook, path)
        result.scores[stem], result.findings[stem], notebooks[path] = (
            scores,
            run.findings,
            run.notebook,
        )

    # The formgrader's flag stays up until a marker has dealt with the cause.
    same_work = earlier and earlier.submission == result.submission
    if (earlier.attention if earlier else []) != attention or (attention and not same_work):
        flags = [{"id": row.id, "flagged": bool(attention)} for row in stored.notebooks.values()]
        gradebook.db.execute(update(SubmittedNotebook), flags)
    gradebook.db.commit()

    for path, notebook in notebooks.items():
        write_whole(path, json.dumps(notebook, indent=1).encode() + b"\n")
    wanted = {
        n: p for n, p in (submitted_files(job.folder) | lab.files).items() if COPIED.fullmatch(n)
    }
    for name, path in files_under(folder).items():
        if name not in wanted and COPIED.fullmatch(name):
            path.unlink()
    for name, path in wanted.items():
        write_whole(folder / name, path.read_bytes())
    result.write(folder)


def _has_answers(graded: Path) -> bool:
    answers = filter(cells.is_answer, read_notebook(graded)["cells"])
    return not all(cells.ours(cell).get("blank") for cell in answers)


def read_timestamp(path: Path) -> datetime | None:
    """In UTC. nbgrader alone would take the offset +0100 to be 100 seconds."""
    if not path.is_file() or not (text := path.read_text(encoding="utf-8-sig").strip()):
        return None
    if re.search(r" [+-]\d\d:?\d\d$", text):
        text = parse(text).astimezone(UTC).isoformat()
    timestamp: datetime = parse_utc(text)
    return timestamp


def _save_marks(
    gradebook: Gradebook,
    stored: rows.Stored,
    stem: str,
    scores: dict[str, float | None],
    notebook: Notebook,
    earlier: Path,
) -> None:
    """Manual marks and comments are never touched, even those that arrive while this runs."""
    ids = {name: stored.grades[stem, name].id for name in scores}
    run = gradebook.db.execute
    run(update(Grade), [{"id": ids[name], "auto_score": scores[name]} for name in scores])
    mine = (
        update(Grade).where(Grade.id.in_(ids.values())).execution_options(synchronize_session=False)
    )
    run(
        mine.where(Grade.manual_score.is_(None)).values(
            needs_manual_grade=Grade.auto_score.is_(None)
        )
    )
    if earlier.exists():
        before, now = _work(read_notebook(earlier)), _work(notebook)
        if changed := [ids[name] for name in scores if before.get(name) != now[name]]:
            marked = mine.where(Grade.id.in_(changed), Grade.manual_score.is_not(None))
            run(marked.values(needs_manual_grade=True))
    comments: list[dict[str, Any]] = [
        {"id": row.id, "auto_comment": "No response." if cells.ours(cell).get("blank") else None}
        for cell in notebook["cells"]
        if cells.is_answer(cell) and (row := stored.comments.get((stem, grade_id(cell))))
    ]
    run(update(Comment), comments)


def _work(notebook: Notebook) -> dict[str, str]:
    """For each graded cell, what the student wrote for it."""
    work, since_last = {}, ""
    for cell in notebook["cells"]:
        text = " ".join(cells.own_text(cell).split())
        if cells.is_marked_by_hand(cell) and cells.is_answer(cell):
            work[grade_id(cell)] = text
        elif cells.is_test(cell) or cells.is_marked_by_hand(cell):
            work[grade_id(cell)], since_last = since_last, ""
        elif cells.is_answer(cell):
            since_last += text
    return work
