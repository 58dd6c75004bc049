"""`bayeslabs build`: make each lab's release in memory, check it, and only then put it in place."""

import io
import shutil
import zipfile
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from pathlib import Path

from nbgrader.converters import GenerateAssignment

from bayeslabs import CourseError
from bayeslabs.build.prepare import Prepared, prepare
from bayeslabs.build.releases import Change, carried_back, new_release, unchanged_questions
from bayeslabs.build.strip import Stripped, strip
from bayeslabs.files import files_under, write_whole
from bayeslabs.model.problem import Cause
from bayeslabs.model.release import Release
from bayeslabs.model.standing import Submission, movement
from bayeslabs.store import rows
from bayeslabs.store.book import Book
from bayeslabs.store.course import Course, log

Say = Callable[[str], None]


def run(course: Course, lab: str | None, check: bool) -> int:
    if not course.labs():
        raise CourseError(
            "There is no lab to build: source/ holds no folder with a notebook in it."
        )
    stale = False
    for name in [lab] if lab else course.labs():
        if not check:
            build(course, name, print)
        elif differing := differences(course, name, print):
            stale = True
            print(f"{name} is out of date ({', '.join(differing)}). Run `bayeslabs build`.")
        else:
            print(f"{name} is up to date.")
    return int(stale)


def build(course: Course, lab: str, say: Say = log.info) -> None:
    stock = GenerateAssignment(coursedir=course.directory, config=course.config)
    with course.lock():
        stock.run_pre_convert_hook()
        prepared = prepare(course, lab)
        if not stock.no_database:
            with Book(course, lab) as book:
                with book.changing():
                    _record(book, prepared, say)
                book.note_build()
        release = course.folder("release", lab)
        fresh, old = (release.with_name(f".{release.name}.{end}") for end in ("new", "old"))
        for leftover in fresh, old:
            shutil.rmtree(leftover, ignore_errors=True)
        for name, content in prepared.files.items():
            write_whole(fresh / name, content)
        if release.exists():
            release.rename(old)
        fresh.rename(release)
        shutil.rmtree(old, ignore_errors=True)
        write_whole(_zip_path(release), _zipped(lab, prepared.files))
        course.set_permissions("release", lab)
        stock.run_post_convert_hook()
    say(_announcement(release.relative_to(course.root), prepared))


def _announcement(folder: Path, prepared: Prepared) -> str:
    """Points are easy to leave at 0 by accident, so such exercises are named."""
    total = sum(question.weight for question in prepared.questions)
    free = ", ".join(question.key for question in prepared.questions if not question.weight)
    return f"Built {folder} and its zip: {total:g} marks" + (
        f", with none for {free}." if free else "."
    )


def differences(course: Course, lab: str, say: Say = log.info) -> list[str]:
    """The files that a build would change. It also says what that would do to the marks."""
    prepared, release = prepare(course, lab), course.folder("release", lab)
    if course.has_gradebook():
        with Book(course, lab) as book, book.changing(trial=True):
            _record(book, prepared, say)
    wanted = {release / name: content for name, content in prepared.files.items()}
    wanted[_zip_path(release)] = _zipped(lab, prepared.files)
    paths = sorted({*wanted, *files_under(release).values()})
    return [p.name for p in paths if not p.exists() or p.read_bytes() != wanted.get(p)]


def _record(book: Book, prepared: Prepared, say: Say) -> None:
    """Add the release, bring the earlier ones up to date, and say what that does to the marks."""
    earlier = list(book.releases.values())
    before = book.submissions() if book.is_built else []
    files, last = book.ledger.keep_release(prepared.files), earlier[-1] if earlier else None
    new = new_release(prepared.id, prepared.notebooks, files, earlier)
    if last:
        change = _change(book, prepared, last, new)
        worked_on = {submission.release.id for submission in before if submission.grading}
        for old in (release for release in earlier if release.id != new.id):
            updated, kept = carried_back(old, book.notebooks(old), book.lab_files(old), change)
            book.add(updated, slot=old.id)
            if kept and (old.id in worked_on or old is last):
                say(
                    f"Work on release {old.id} keeps its own test of {', '.join(kept)}, "
                    "since a right answer to it would fail the new one."
                )
        for name in sorted(last.sheets.keys() - new.sheets.keys()):
            say(f"{name}.ipynb is gone, so later corrections will not reach work done on it.")
        if new.id in book.releases:
            new = replace(new, version=book.releases[new.id].version)
    book.add(new, slot=new.id)
    counting = (question for release in book.releases.values() for question in release.questions)
    in_use = {(q.notebook, cell) for q in counting for cell in (q.cell, *q.comment_cells)}
    with_tests = {name: stripped.for_gradebook for name, stripped in prepared.notebooks.items()}
    rows.record_cells(book.gradebook, book.name, with_tests, in_use)
    if graded := {submission.student for submission in before if submission.grading}:
        _hold_again_for_old_tests(book, before)
        after = book.submissions(graded)
        say(movement(before, after))
        if stale := sum(submission.grading is None for submission in after):
            say(f"A test has changed for {stale}. Run `bayeslabs grade {book.name}`.")


def _hold_again_for_old_tests(book: Book, before: list[Submission]) -> None:
    """Accepting an attempt under old tests does not cover the next correction."""
    for submission in before:
        made, was = submission.resolution, submission.release
        tests = [[q.test for q in release.asked] for release in (was, book.releases[was.id])]
        if Cause.OLD_TESTS in made.accepted and tests[0] != tests[1]:
            book.add(replace(made, accepted=made.accepted - {Cause.OLD_TESTS}), submission.student)


def _change(book: Book, prepared: Prepared, last: Release, new: Release) -> Change:
    @cache
    def today(name: str, numbers: str) -> Stripped:
        if numbers in ("", prepared.notebooks[name].numbers):
            return prepared.notebooks[name]
        path = book.course.folder("source", book.name) / f"{name}.ipynb"
        return strip(book.course, book.name, path, numbers)

    shared = last.sheets.keys() & new.sheets.keys()
    now = {name: today(name, last.sheets[name].numbers).released for name in shared}
    return Change(last, new, unchanged_questions(book.notebooks(last), now), today, prepared.limits)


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
