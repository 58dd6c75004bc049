"""`bayeslabs grade`: jobs on every core, and one writer for the gradebook."""

import fnmatch
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from nbgrader.converters import Autograde
from tqdm import tqdm

from bayeslabs import CourseError
from bayeslabs.grade.choose import Given
from bayeslabs.grade.job import Graded
from bayeslabs.grade.setting import Setting, load_libraries
from bayeslabs.grade.summary import Outcome, summary
from bayeslabs.grade.workers import in_batches
from bayeslabs.model.grading import Record
from bayeslabs.model.problem import WORTH_RETRYING, Cause
from bayeslabs.model.standing import Submission, has_met_todays_tests, movement
from bayeslabs.notebooks.cells import is_python
from bayeslabs.sandbox.confine import WAYS_TO_CONFINE, why_unavailable
from bayeslabs.store import rows
from bayeslabs.store.book import Book
from bayeslabs.store.course import Course, log
from bayeslabs.store.receipt import receipt_reader
from bayeslabs.store.settings import Bayeslabs, limits_for

STOCK = "nbgrader autograde {} --Autograde.exporter_class=nbconvert.NotebookExporter"


def run(course: Course, lab: str, force: bool, student: str) -> int:
    outcome = grade_class(course, lab, student, force, progress=True)
    print(summary(lab, outcome))
    return int(outcome.needs_attention)


def grade_class(
    course: Course, lab: str, pattern: str = "*", force: bool = False, progress: bool = False
) -> Outcome:
    """Grade what is new or changed, and what was held for a cause that may have been mended."""
    stock = Autograde(coursedir=course.directory, config=course.config)
    with course.lock(), Book(course, lab) as book:
        setting = setting_for(book, tuple(stock.exclude_overwriting.get(lab, ())))
        book.require_last_build()
        _refuse_what_we_cannot_do(course, setting)
        if course.is_edited_since_build(lab):
            log.warning("source/%s has changed. To use that, run `bayeslabs build`.", lab)
        before = book.submissions(_students(book, pattern, stock))
        due = [s for s in before if not s.record.cleared and (force or _is_due(book, s, setting))]
        folders = {s.student: course.folder("submitted", lab, s.student) for s in due}
        if settled := {s.student for s in before} - folders.keys():
            with book.changing(settled):
                pass  # which puts back anything that is missing from autograded/
        if not due:
            return Outcome(book.counting(before), 0, "", setting.latest.release.version)
        load_libraries(setting.latest)
        if setting.limits.confine:
            _require_confinement()
        stock.run_pre_convert_hook()
        regraded = book.as_last_graded(s.record for s in due)
        _grade_earlier(book, setting, _earlier_attempts(book, [s.record for s in due]))
        _grade_each(book, setting, folders, stock, progress)
        after = book.counting(book.submissions([submission.student for submission in before]))
    same_work = [s for s in regraded if s.record.gradings[-1].work == s.record.work]
    moved = movement(same_work, after) if same_work else ""
    return Outcome(after, len(due), moved, setting.latest.release.version)


def setting_for(book: Book, students_own: tuple[str, ...] = ()) -> Setting:
    one_copy: dict[bytes, bytes] = {}  # releases have most of their files in common
    releases = []
    for release in book.lab.releases.values():
        stored = book.lab_files(release).items()
        files = {name: one_copy.setdefault(content, content) for name, content in stored}
        releases.append(Given(release, book.notebooks(release), files))
    return Setting(book.name, releases, limits_for(book.course), students_own)


def _is_due(book: Book, submission: Submission, setting: Setting) -> bool:
    if submission.grading is None:
        return True
    causes = submission.causes
    if Cause.OLD_TESTS in causes and any(_earlier_attempts(book, [submission.record]).values()):
        return True
    other_limits = submission.record.gradings[-1].limits not in ("", repr(setting.limits))
    return other_limits or bool(causes & WORTH_RETRYING)


def _earlier_attempts(book: Book, records: list[Record]) -> dict[str, list[tuple[str, Path]]]:
    """Those that were replaced before they met today's tests, each with its `work`.

    One of them may hold answers that the latest lacks, or be the one that a marker chose.
    """
    students, lab, found = [record.student for record in records], book.lab, {}
    receipt_of = receipt_reader(book.course, book.ledger, book.name, students)
    for record in records:
        folder = book.course.folder("submitted", book.name, record.student)
        graded = {each.work for each in record.gradings if has_met_todays_tests(lab, each)}
        others = receipt_of(record.student).others(folder).items()
        found[record.student] = [each for each in others if each[0] not in {record.work, *graded}]
    return found


def _grade_earlier(
    book: Book, setting: Setting, attempts: dict[str, list[tuple[str, Path]]]
) -> None:
    """In turns, since each student's gradings must stay in order."""
    for turn in range(max(map(len, attempts.values()))):
        now = {student: own[turn] for student, own in attempts.items() if turn < len(own)}
        folders = {student: folder for student, (_, folder) in now.items()}
        for batch in in_batches(setting, folders, Bayeslabs(config=book.course.config).jobs):
            for graded in batch:
                graded.grading = replace(graded.grading, work=now[graded.student][0])
            _save(book, batch)


def _grade_each(
    book: Book, setting: Setting, folders: dict[str, Path], stock: Autograde, progress: bool
) -> None:
    batches = in_batches(setting, folders, Bayeslabs(config=book.course.config).jobs)
    bar = tqdm(desc=book.name, total=len(folders), unit="student", disable=not progress)
    with closing(batches), bar:
        for batch in batches:
            _save(book, batch)
            for graded in batch:
                stock.notebooks = list(map(str, folders[graded.student].glob("*.ipynb")))
                stock.run_post_convert_hook()
            bar.update(len(batch))


def _save(book: Book, batch: list[Graded]) -> None:
    with book.changing([graded.student for graded in batch]):
        gradings = {
            graded.student: replace(graded.grading, files=book.ledger.keep(graded.files))
            for graded in batch
        }
        book.keep_gradings(gradings)


def _students(book: Book, pattern: str, stock: Autograde) -> list[str]:
    course, lab = book.course, book.name
    excluded = course.directory.student_id_exclude.split(",")
    everyone = book.students()
    students = [s for s in fnmatch.filter(everyone, pattern) if s not in excluded]
    if everyone and not students:
        raise CourseError(
            f"No student has the id {pattern!r}. The ids are the names in submitted/."
        )
    if not students:
        folder = course.folder("submitted", lab, pattern)
        raise CourseError(f"There is nothing in {folder}. Run `bayeslabs collect {lab} PATH`.")
    unknown = sorted(set(students) - set(rows.student_names(book.gradebook)))
    if unknown and not stock.create_student:
        raise CourseError(f"Not in the gradebook: {', '.join(unknown)}. Add them first.")
    return students


def _refuse_what_we_cannot_do(course: Course, setting: Setting) -> None:
    unconfined = f"`{STOCK.format(setting.lab)}` grades it as stock nbgrader does, unconfined."
    if not all(map(is_python, setting.latest.notebooks.values())):
        raise CourseError(f"{setting.lab} is not in Python. {unconfined}")
    replaced = {"sanitize_preprocessors", "autograde_preprocessors"} & set(course.config.Autograde)
    if replaced or course.config.Execute.get("enabled") is False:
        raise CourseError(
            f"bayeslabs cannot follow {min(replaced or ['--no-execute'])}. {unconfined}"
        )


def _require_confinement() -> None:
    if reason := why_unavailable():
        raise CourseError(
            f"Students' code cannot be confined here: {reason}. {WAYS_TO_CONFINE} Or let their "
            "code run with your own rights, as stock nbgrader does, by adding this line to "
            "nbgrader_config.py:\n    c.Bayeslabs.confine = False"
        )
