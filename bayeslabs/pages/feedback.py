"""Writing each student's feedback pages."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from secrets import token_hex

from rapidfuzz import fuzz

from bayeslabs.files import FOR_EXCHANGE, SECRET, TIMESTAMP, submitted_files, write_whole
from bayeslabs.model.marks import Mark
from bayeslabs.model.release import Release
from bayeslabs.model.standing import Status, Submission
from bayeslabs.notebooks.cells import (
    Cell,
    Notebook,
    is_answer,
    is_test,
    is_untouched,
)
from bayeslabs.notebooks.sections import Section, is_students, sections
from bayeslabs.pages import templates
from bayeslabs.pages.reasons import Reason, reasons, sums, verdict
from bayeslabs.store.book import Book

SYNTAX_ERRORS = ("SyntaxError", "IndentationError", "TabError")


@dataclass(frozen=True)
class Entry:
    mark: Mark
    verdict: str
    reasons: list[Reason]
    cells: list[tuple[str, Cell]]  # each with its role: question, answer or given


def work_to_return(book: Book, hand_ins: Collection[str]) -> dict[str, Submission]:
    """For each hand-in, the work that its senders are marked on, which may be a partner's."""
    roster = book.settled_roster()
    counting = {hand_in: roster.in_place_of(hand_in) for hand_in in hand_ins}
    work = book.submissions(set(counting.values()))
    found = {each.student: each for each in [*work, *roster.counting(work, book.students())]}
    return {hand_in: found[counting[hand_in]] for hand_in in hand_ins}


def write_feedback(book: Book, work: Mapping[str, Submission]) -> dict[str, list[Path]]:
    """Each hand-in's pages. Work that needs attention gets none, and loses any that it had."""
    written: dict[str, list[Path]] = {}
    released: dict[str, dict[str, Notebook]] = {}
    for hand_in, submission in work.items():
        release = submission.release
        if submission.status is Status.ATTENTION:
            _replace_folder(book, hand_in, {})
            continue
        if release.id not in released:
            released[release.id] = book.notebooks(release)
        pages, files = _pages(book, submission, released[release.id])
        if hand_in != submission.student:
            sent = submitted_files(book.course.folder("submitted", book.name, hand_in))
            files = {name: sent[name].read_bytes() for name in FOR_EXCHANGE if name in sent}
        folder = _replace_folder(book, hand_in, pages | _for_exchange(book, hand_in, pages, files))
        written[hand_in] = [folder / name for name in pages]
    return written


def has_current_pages(book: Book, hand_in: str, submission: Submission) -> bool:
    """Whether feedback/ holds the pages that would be written now."""
    if submission.status is Status.ATTENTION:
        return False
    folder = book.course.folder("feedback", book.name, hand_in)
    pages, _ = _pages(book, submission, book.notebooks(submission.release))
    return pages.items() <= {(path.name, path.read_bytes()) for path in folder.glob("*.html")}


def _pages(
    book: Book, submission: Submission, released: Mapping[str, Notebook]
) -> tuple[dict[str, bytes], dict[str, bytes]]:
    """By name, and the files that stood beside the student's notebooks."""
    assert submission.grading
    latest, digests = book.lab.latest, submission.grading.files
    graded = book.notebooks(submission.grading)
    files = book.files({n: key for n, key in digests.items() if not n.endswith(".ipynb")})
    pages = {
        f"{name}.html": page(submission, latest, name, graded.get(name, given), given, files)
        for name, given in released.items()
    }
    return pages, files


def page(
    submission: Submission,
    latest: Release,
    name: str,
    graded: Notebook,
    released: Notebook,
    pictures: Mapping[str, bytes],
) -> bytes:
    """The page for the notebook called `name`."""
    given = sections(released)
    done = given | sections(graded)
    entries = [
        _entry(mark, done[mark.question.cell], given[mark.question.cell].graded)
        for mark in submission.marks
        if mark.question.notebook == name
    ]
    elsewhere = [mark for mark in submission.marks if mark.question.notebook != name]
    questions = submission.release.questions
    asked = {successor for question in questions for successor, _ in question.worth}
    return templates.page(
        "pages/feedback",
        submission.release.sheets[name].title,
        submission=submission,
        entries=entries,
        elsewhere=elsewhere,
        sums=sums(submission, elsewhere),
        not_asked=[question for question in latest.questions if question.id not in asked],
        replaced=[each for each in questions if each.present_id not in dict(each.worth)],
        dropped=[question for question in submission.release.asked if question.dropped],
        pictures=pictures,
    )


def _entry(mark: Mark, section: Section, released_test: Cell) -> Entry:
    cells, found = [], reasons(mark, section.graded)
    tells_of_syntax = any("syntax error" in reason.text for reason in found)
    for cell in section.cells:
        if is_test(cell):
            if not released_test["source"].startswith("check("):  # the marks stand in its place
                cells.append(("given", _visible_test(cell, released_test)))
        elif not is_students(cell):
            cells.append(("question" if cell["cell_type"] == "markdown" else "given", cell))
        elif not is_untouched(cell):
            is_told = tells_of_syntax and is_answer(cell)
            cells.append(("answer", _without_syntax_error(cell) if is_told else cell))
    return Entry(mark, verdict(mark), found, cells)


def _without_syntax_error(cell: Cell) -> Cell:
    outputs = [o for o in cell.get("outputs", []) if o.get("ename") not in SYNTAX_ERRORS]
    return {**cell, "outputs": outputs}


def _visible_test(graded: Cell, released: Cell) -> Cell:
    """The test as the student had it. Its outputs are kept only if none of it is hidden."""
    is_whole = graded["source"].split() == released["source"].split()
    outputs = graded["outputs"] if is_whole else []
    return {"cell_type": "code", "metadata": {}, "source": released["source"], "outputs": outputs}


def _for_exchange(
    book: Book, student: str, pages: Mapping[str, bytes], files: Mapping[str, bytes]
) -> dict[str, bytes]:
    """What `nbgrader release_feedback` needs beside the pages."""
    # Work that came another way gets a secret that nobody holds.
    needed = {TIMESTAMP: b"", SECRET: token_hex().encode()}
    needed |= {name: files[name] for name in FOR_EXCHANGE if name in files}
    if SECRET not in files:
        return needed
    # Fetch Feedback asks for a page under the name of each notebook that the student submitted.
    notebooks = book.course.folder("submitted", book.name, student).glob("*.ipynb")
    asked_for = {f"{path.stem}.html" for path in notebooks}
    spare = sorted(asked_for - pages.keys())
    for name in sorted(pages.keys() - asked_for)[: len(spare)]:
        spare.sort(key=lambda other: fuzz.ratio(other, name))
        needed[spare.pop()] = pages[name]
    return needed


def _replace_folder(book: Book, student: str, files: Mapping[str, bytes]) -> Path:
    folder = book.course.folder("feedback", book.name, student)
    for name, content in files.items():
        write_whole(folder / name, content)
    for path in [*folder.glob("*.html"), *(folder / name for name in FOR_EXCHANGE)]:
        if path.name not in files:
            path.unlink(missing_ok=True)
    if files:
        book.course.set_permissions("feedback", book.name, student)
    return folder
