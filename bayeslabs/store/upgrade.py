"""Taking over a lab that has only nbgrader's rows and files: format 1, or stock nbgrader's.

It is one transaction, after a backup, so a killed run leaves the course as it was.
"""

import shutil
import sqlite3
import zipfile
from contextlib import closing, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from bayeslabs import CourseError
from bayeslabs.files import digest, files_under, write_whole
from bayeslabs.model.release import Release, ReleasedNotebook
from bayeslabs.model.suite import Suite
from bayeslabs.notebooks.cells import Notebook, grade_id, is_answer, is_test, read_notebook
from bayeslabs.notebooks.questions import questions_in, with_tests
from bayeslabs.notebooks.sections import heading
from bayeslabs.store import rows
from bayeslabs.store.autograded import RESULT, read_result
from bayeslabs.store.course import Course, log
from bayeslabs.store.format1 import Format1
from bayeslabs.store.ledger import Ledger

BACKUP = "before-upgrade.zip"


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
                    earlier = Format1(folder, result, own, release, released)
                    for record, slot in earlier.records(ledger):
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
        sheets[row.name] = ReleasedNotebook(heading(notebook, row.name), Suite(tests, solved))
    paths = files_under(folder, course.directory.ignore)
    digests = ledger.keep_release({name: path.read_bytes() for name, path in paths.items()})
    release = Release("format-1", digest("")[:16], sheets, questions_in(released, sources), digests)
    return with_tests(release, released), released
