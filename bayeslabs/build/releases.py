"""Recording a build as a release, and bringing the earlier ones up to date."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cache

from bayeslabs.build.corrections import Change, carried_back, change_between
from bayeslabs.build.prepare import Prepared
from bayeslabs.build.strip import Stripped, strip
from bayeslabs.files import STARTER, digest
from bayeslabs.model.problem import Cause
from bayeslabs.model.question import Point
from bayeslabs.model.release import Release, ReleasedNotebook
from bayeslabs.model.standing import Submission, movement
from bayeslabs.model.weights import counterparts
from bayeslabs.notebooks.cells import read_notebook
from bayeslabs.notebooks.questions import meaning, questions_in, with_tests
from bayeslabs.notebooks.schemes import stable_ids, with_point_ids
from bayeslabs.notebooks.sections import heading
from bayeslabs.numbers.cells import numbers_cells
from bayeslabs.store import rows
from bayeslabs.store.book import Book

Say = Callable[[str], None]


def record_build(book: Book, prepared: Prepared, say: Say) -> None:
    """Inside `Book.changing`. It says what the build does to the marks."""
    earlier = dict(book.releases)
    handed_in = book.submissions() if book.is_built else []
    graded = [submission for submission in handed_in if submission.grading]
    new = _new_release(prepared, book.ledger.keep_release(prepared.files), earlier)
    if earlier:
        *_, last = earlier.values()
        change = _change(book, prepared, last, new)
        in_use = {last.id, *(submission.release.id for submission in graded)}
        for old in (release for release in earlier.values() if release.id != new.id):
            updated, kept = carried_back(old, book.notebooks(old), book.lab_files(old), change)
            is_withdrawn = old.withdrawn or (not handed_in and _is_public(book.name, old))
            withdrawn = is_withdrawn and old.version != new.version
            book.add(replace(updated, withdrawn=withdrawn), slot=old.id)
            for what in kept if old.id in in_use else ():
                say(f"Work on release {old.id} keeps its own {what}.")
    book.add(new, slot=new.id)
    _record_cells(book, prepared)
    _hold_again_for_old_tests(book, handed_in, earlier)
    if graded:
        after = book.submissions([submission.student for submission in graded])
        say(movement(graded, book.as_last_graded(submission.record for submission in after)))
        if stale := sum(submission.grading is None for submission in after):
            say(f"A test has changed for {stale} hand-ins. Run `bayeslabs grade {book.name}`.")
        if held := sum(Cause.OLD_TESTS in submission.causes for submission in after):
            say(f"A correction may not reach {held} hand-ins. `bayeslabs grade` will name any.")


def _is_public(lab: str, release: Release) -> bool:
    """Whether it has the numbers that bayeslabs comes with, whose answers anyone can look up."""
    path = STARTER / "source" / lab / f"{lab}.ipynb"
    declared = path.is_file() and numbers_cells(read_notebook(path)).get("DECLARED")
    numbers = [meaning(sheet.numbers) for sheet in release.sheets.values()]
    return bool(declared and meaning(declared.source) in numbers)


def _new_release(
    prepared: Prepared, files: Mapping[str, str], earlier: Mapping[str, Release]
) -> Release:
    notebooks = prepared.notebooks
    released = {name: each.released for name, each in notebooks.items()}
    sheets = {
        name: ReleasedNotebook(heading(each.released, name), each.suite, each.numbers)
        for name, each in notebooks.items()
    }
    questions = questions_in(released, {name: each.source for name, each in notebooks.items()})
    schemes: dict[str, tuple[Point, ...]] = {}
    for release in earlier.values():
        now = counterparts(release.asked, questions)
        schemes |= {now[each.id].id: each.scheme for each in release.asked if each.id in now}
    asked = [with_point_ids(q, stable_ids(q.scheme, schemes.get(q.id, ()))) for q in questions]
    version = digest("".join(meaning(sheet.numbers) for sheet in sheets.values()))[:16]
    if prepared.id in earlier:  # markers' judgements go by it
        version = earlier[prepared.id].version
    return with_tests(Release(prepared.id, version, sheets, tuple(asked), files), released)


def _change(book: Book, prepared: Prepared, last: Release, new: Release) -> Change:
    @cache
    def today(name: str, numbers: str) -> Stripped:
        if numbers in ("", prepared.notebooks[name].numbers):
            return prepared.notebooks[name]
        path = book.course.folder("source", book.name) / f"{name}.ipynb"
        return strip(book.course, book.name, path, numbers)

    return change_between(last, book.notebooks(last), new, today, prepared.limits)


def _record_cells(book: Book, prepared: Prepared) -> None:
    counting = (question for release in book.releases.values() for question in release.questions)
    in_use = {(q.notebook, cell) for q in counting for cell in (q.cell, *q.comment_cells)}
    notebooks = {name: stripped.for_gradebook for name, stripped in prepared.notebooks.items()}
    rows.record_cells(book.gradebook, book.name, notebooks, in_use)


def _hold_again_for_old_tests(
    book: Book, handed_in: list[Submission], earlier: Mapping[str, Release]
) -> None:
    def tests(release: Release) -> list[tuple[str, str]]:
        return [(question.test, question.missed_correction) for question in release.asked]

    now = book.releases
    corrected = {name for name in earlier if tests(earlier[name]) != tests(now[name])}
    concerned = [s for s in handed_in if any(g.release in corrected for g in s.record.gradings)]
    book.hold_again([submission.student for submission in concerned], {Cause.OLD_TESTS})
