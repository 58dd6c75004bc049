"""`bayeslabs build`: make each lab's release in memory, check it, and only then put it in place."""

import io
import shutil
import zipfile
from pathlib import Path

from nbgrader.converters import GenerateAssignment

from bayeslabs import CourseError
from bayeslabs.build.prepare import Prepared, prepare
from bayeslabs.build.releases import Say, record_build
from bayeslabs.files import files_under, write_whole
from bayeslabs.store.book import Book
from bayeslabs.store.course import Course, log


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
                    record_build(book, prepared, say)
                book.note_build()
        release = course.folder("release", lab)
        _replace_folder(release, prepared.files)
        write_whole(_zip_path(release), _zipped(lab, prepared.files))
        course.set_permissions("release", lab)
        stock.run_post_convert_hook()
    say(_announcement(release.relative_to(course.root), prepared))


def _replace_folder(release: Path, files: dict[str, bytes]) -> None:
    fresh, old = (release.with_name(f".{release.name}.{end}") for end in ("new", "old"))
    for leftover in fresh, old:
        shutil.rmtree(leftover, ignore_errors=True)
    for name, content in files.items():
        write_whole(fresh / name, content)
    if release.exists():
        release.rename(old)
    fresh.rename(release)
    shutil.rmtree(old, ignore_errors=True)


def _announcement(folder: Path, prepared: Prepared) -> str:
    """Points are easy to leave at 0 by accident, so such exercises are named."""
    total = sum(question.weight for question in prepared.questions)
    free = ", ".join(question.key for question in prepared.questions if not question.weight)
    ending = f", with none for {free}." if free else "."
    return f"Built {folder} and its zip: {total:g} marks{ending}"


def differences(course: Course, lab: str, say: Say = log.info) -> list[str]:
    """The files that a build would change. It also says what that would do to the marks."""
    prepared, release = prepare(course, lab), course.folder("release", lab)
    if course.has_gradebook():
        with Book(course, lab) as book, book.changing(trial=True):
            record_build(book, prepared, say)
    wanted = {release / name: content for name, content in prepared.files.items()}
    wanted[_zip_path(release)] = _zipped(lab, prepared.files)
    paths = sorted({*wanted, *files_under(release).values()})
    return [p.name for p in paths if not p.exists() or p.read_bytes() != wanted.get(p)]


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
