"""What each student wrote for each question, ready to be compared."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from bayeslabs.model.release import Release
from bayeslabs.model.standing import Submission
from bayeslabs.notebooks.cells import (
    Cell,
    Notebook,
    grade_id,
    is_answer,
    is_edited,
    is_untouched,
    own_text,
)
from bayeslabs.notebooks.schemes import DELIMITER
from bayeslabs.notebooks.sections import sections_by_question
from bayeslabs.report.likeness import Reply, Work
from bayeslabs.report.phrases import Text
from bayeslabs.store.book import Book


def class_work(book: Book, submissions: Iterable[Submission]) -> dict[str, Work]:
    """By student, for all whose work could be read."""
    unanswered: dict[str, Work] = {}
    works = {}
    for submission in submissions:
        release, grading = submission.release, submission.grading
        if grading and not grading.unread:
            if release.id not in unanswered:
                unanswered[release.id] = questions_of(release, book.notebooks(release))
            works[submission.student] = work_in(book.notebooks(grading), unanswered[release.id])
    return works


def questions_of(release: Release, released: Mapping[str, Notebook]) -> Work:
    """The replies of a student who wrote nothing."""
    found, replies = sections_by_question(released), {}
    for question in release.questions:
        section, solutions = found[question.id], release.sheets[question.notebook].suite.solutions
        answers = list(filter(is_answer, section.cells))
        solved = "\n".join(solutions.get(grade_id(cell), "") for cell in answers)
        is_code = bool(answers) and answers[-1]["cell_type"] == "code"
        given = Text("\n".join(cell["source"] for cell in section.cells), is_code).phrases
        model = Text(DELIMITER.sub("", solved) if is_code else question.model_answer, is_code)
        replies[question.id] = Reply(question.title, Text("", is_code), given, model)
    return replies


def work_in(graded: Mapping[str, Notebook], unanswered: Work) -> Work:
    found, work = sections_by_question(graded), dict(unanswered)
    for name in unanswered.keys() & found.keys():
        is_code = unanswered[name].text.is_code
        written = [own_text(cell) for cell in found[name].nearby if _counts(cell, is_code)]
        work[name] = replace(unanswered[name], text=Text("\n".join(written), is_code))
    return work


def _counts(cell: Cell, is_code: bool) -> bool:
    """An edited copy of a given cell is mostly the lab's own."""
    is_theirs = not (is_untouched(cell) or is_edited(cell))
    return is_theirs and (cell["cell_type"] == "code") == is_code
