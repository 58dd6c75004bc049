"""`bayeslabs feedback`: a page for each student, with a reason for every lost mark."""

from dataclasses import dataclass
from pathlib import Path
from secrets import token_hex

from bayeslabs import CourseError
from bayeslabs.feedback.reasons import Reason, reasons, verdict, visible_test
from bayeslabs.files import write_whole
from bayeslabs.lab import Lab
from bayeslabs.mark.schemes import Scheme, schemes
from bayeslabs.notebooks.cells import Cell, Notebook, is_test, ours, read_notebook
from bayeslabs.notebooks.sections import Section, heading, is_students, sections
from bayeslabs.pages import templates
from bayeslabs.records import rows
from bayeslabs.records.marks import Mark, Status, Submission, class_marks
from bayeslabs.store.course import Course

FOR_EXCHANGE = ("timestamp.txt", "submission_secret.txt")  # `nbgrader release_feedback` reads them


@dataclass(frozen=True)
class Entry:
    title: str
    mark: Mark
    verdict: str
    cells: list[tuple[str, Cell]]  # each with its role: question, answer or given
    reasons: list[Reason]
    comments: list[str]


def run(course: Course, lab: str) -> int:
    built = course.lab(lab)
    submissions = class_marks(course, built)
    if not submissions:
        raise CourseError(f"Nobody has handed in {lab}. Run `bayeslabs collect` first.")
    pages = write_feedback(course, built, submissions)
    print(f"Wrote feedback for {len(pages)} in {course.folder('feedback', lab, '<student>')}.")
    if waiting := sum(s.status is Status.WAITING for s in submissions):
        print(f"{waiting} have a provisional total. Run `bayeslabs mark {lab}`, then this again.")
    for s in submissions:
        if s.student not in pages:
            print(f"No page for {s.student} {s.name}".strip() + f": {s.cause}")
    return 0


def write_feedback(
    course: Course, lab: Lab, submissions: list[Submission]
) -> dict[str, list[Path]]:
    """Each student's pages. Work that needs attention gets none, and loses any that it had."""
    with course.gradebook() as gradebook:
        stored = rows.read(gradebook, lab.name)
    released = {stem: sections(notebook) for stem, notebook in lab.notebooks.items()}
    scheme_for, written = schemes(course, lab), dict[str, list[Path]]()
    for submission in submissions:
        student = submission.student
        graded, folder = (course.folder(s, lab.name, student) for s in ("autograded", "feedback"))
        for stale in [*folder.glob("*.html"), *(folder / name for name in FOR_EXCHANGE)]:
            stale.unlink(missing_ok=True)
        if submission.status is Status.ATTENTION:
            continue
        for stem, notebook in lab.notebooks.items():
            theirs = released[stem] | sections(_graded_notebook(graded / f"{stem}.ipynb", lab))
            entries = [
                _entry(mark, theirs[name], released[stem][name], scheme_for, stored[student])
                for mark in submission.marks
                if mark.exercise.notebook == stem and (name := mark.exercise.grade_id)
            ]
            page = templates.page(
                "feedback",
                heading(notebook, stem),
                submission=submission,
                entries=entries,
                folder=graded,
            )
            write_whole(folder / f"{stem}.html", page)
            written.setdefault(student, []).append(folder / f"{stem}.html")
        # Work that came another way has neither file, so it gets a secret that nobody holds.
        for name, default in zip(FOR_EXCHANGE, (b"", token_hex().encode()), strict=True):
            own = graded / name
            write_whole(folder / name, own.read_bytes() if own.is_file() else default)
    return written


def _graded_notebook(path: Path, lab: Lab) -> Notebook:
    try:
        return read_notebook(path)
    except (OSError, ValueError):
        again = f"bayeslabs grade {lab.name} --force"
        raise CourseError(f"{path} is missing or damaged. Run `{again}`.") from None


def _entry(
    mark: Mark,
    section: Section,
    released: Section,
    scheme_for: dict[tuple[str, str], Scheme],
    stored: rows.Stored,
) -> Entry:
    stem, cells = mark.exercise.notebook, []
    for cell in section.cells:
        if is_test(cell):
            if not released.graded["source"].startswith("check("):  # the marks stand in its place
                cells.append(("given", visible_test(cell, released.graded)))
        elif not is_students(cell):
            cells.append(("question" if cell["cell_type"] == "markdown" else "given", cell))
        elif not ours(cell).get("blank"):
            cells.append(("answer", cell))
    # Until an answer is marked, any comment on it may be about an earlier version.
    commented = section.commentable if mark.score is not None else []
    comments = [stored.comments.get((stem, name)) for name in commented]
    return Entry(
        released.title,
        mark,
        verdict(mark, section),
        cells,
        reasons(mark, section, scheme_for.get((stem, mark.exercise.grade_id))),
        [row.manual_comment for row in comments if row and row.manual_comment],
    )
