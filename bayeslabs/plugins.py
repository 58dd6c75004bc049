"""What nbgrader_config.py names, so that nbgrader and the formgrader run our stages.

nbgrader's converters delete the old output before any hook runs, and pass over a renamed notebook.
The exporter is the one part that they make before that. So each exporter here does the whole job
as it is made, and leaves the converter with nothing to do. The exchange's steps are nbgrader's own,
with a check added.
"""

from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path
from typing import Any

from nbconvert.exporters import NotebookExporter
from nbgrader.api import Gradebook
from nbgrader.converters import NbGraderException
from nbgrader.exchange.default import ExchangeCollect, ExchangeReleaseFeedback
from nbgrader.plugins import ExportPlugin
from traitlets.config import Application

from bayeslabs import CourseError, printable
from bayeslabs.files import COLLECTED, SECRET, files_under, write_whole
from bayeslabs.model.standing import Status, Submission
from bayeslabs.store import receipt
from bayeslabs.store.book import Book
from bayeslabs.store.course import Course
from bayeslabs.store.roster import read_roster

REPLACED = f"{COLLECTED}/replaced/"


class Stage(NotebookExporter):
    def __init__(self, parent: Any, **options: Any) -> None:
        super().__init__(parent=parent, **options)
        course = Course(parent.coursedir, parent.config)
        self.converter, parent.assignments = parent, {}
        pattern = course.directory.assignment_id
        try:
            for lab in course.labs(pattern) or [pattern]:
                self.run(course, lab)
        except CourseError as error:
            parent.log.error("%s", error)
            raise NbGraderException(str(error)) from None

    def run(self, course: Course, lab: str) -> None:
        raise NotImplementedError


class Build(Stage):
    def run(self, course: Course, lab: str) -> None:
        from bayeslabs.build.command import build

        build(course, lab, partial(self.converter.log.info, "%s"))


class Grade(Stage):
    def run(self, course: Course, lab: str) -> None:
        from bayeslabs.grade.command import grade_class
        from bayeslabs.grade.summary import summary

        outcome = grade_class(course, lab, course.directory.student_id, self.converter.force)
        if outcome.needs_attention:
            raise CourseError(summary(lab, outcome))
        self.converter.log.info("%s", summary(lab, outcome))


class Feedback(Stage):
    def run(self, course: Course, lab: str) -> None:
        from bayeslabs.feedback.command import give_feedback

        summary, everyone_has_a_page = give_feedback(course, lab, course.directory.student_id)
        if not everyone_has_a_page:
            raise CourseError(summary)
        self.converter.log.info("%s", summary)


class Collect(ExchangeCollect):
    """nbgrader takes whatever is there, and calls that a success even if it took nothing."""

    def copy_files(self) -> None:
        # In a terminal, nbgrader's own warning is seen, and a script should go on.
        if not self.src_records and not isinstance(self.parent, Application):
            self.fail(f"Nobody has submitted {self.coursedir.assignment_id} through the exchange.")
        refused = {record["username"]: self._fault(record) for record in self.src_records}
        self.src_records[:] = [each for each in self.src_records if not refused[each["username"]]]
        self.left_out = {}
        for record in self.src_records:
            filed = self._filed(record)
            if self.coursedir.get_existing_timestamp(str(filed)) != record["timestamp"]:
                self.left_out[filed] = _left_out(filed, self._sent(record))
        super().copy_files()
        if lines := [printable(f"Not collected, {fault}") for fault in refused.values() if fault]:
            self.fail("\n".join(lines))

    def _sent(self, record: dict[str, Any]) -> Path:
        return Path(self.inbound_path, record["filename"])

    def _filed(self, record: dict[str, Any]) -> Path:
        step, lab = self.coursedir.submitted_directory, self.coursedir.assignment_id
        return Path(self.coursedir.format_path(step, record["username"], lab))

    def _fault(self, record: dict[str, Any]) -> str:
        student, folder, filed = record["username"], self._sent(record), self._filed(record)
        # nbgrader follows a link with the marker's rights, which reach the source and others' work.
        if folder.is_symlink() or any(path.is_symlink() for path in folder.rglob("*")):
            return f"as it holds a link: {student}. Ask them to submit again."
        if self.check_owner and _is_anothers(folder, student):
            return f"as another account sent it: {student}. Move {folder} away, and collect again."
        collected = self.coursedir.get_existing_timestamp(str(filed))
        if filed.is_dir() and not collected:  # nbgrader would delete that work, or skip this
            return f"as their work also came another way: {student}. To take it, move {filed} away."
        replaces = self.update or self.before_duedate
        if collected and collected < record["timestamp"] and not replaces:
            return f"as it would replace earlier work: {student}. Add --update."
        return ""

    def do_copy(self, src: str, dest: str, log: Any = None) -> None:
        from bayeslabs.collect.filing import PLACEHOLDER

        super().do_copy(src, dest, log)
        if not any(Path(dest).glob("*.ipynb")):
            Path(dest, PLACEHOLDER).mkdir()
        for name, content in self.left_out[Path(dest)].items():
            write_whole(Path(dest, REPLACED + name), content)


def _left_out(filed: Path, sent: Path) -> dict[str, bytes]:
    """Files that a resubmission lacks, such as a scan. nbgrader deletes the earlier folder."""
    earlier, new = files_under(filed, ignore=[receipt.FILE_NAME, "feedback"]), files_under(sent)
    lacking = (name for name in earlier if name not in new)
    return {name.removeprefix(REPLACED): earlier[name].read_bytes() for name in lacking}


def _is_anothers(folder: Path, student: str) -> bool:
    """Where students have no accounts of their own on this machine, it cannot be told."""
    import pwd  # like the exchange itself, it is not on Windows

    try:
        return folder.stat().st_uid != pwd.getpwnam(student).pw_uid
    except KeyError:
        return False


class ReleaseFeedback(ExchangeReleaseFeedback):
    """nbgrader copies whatever pages there are, and calls that a success even if there are none."""

    def copy_files(self) -> None:
        from bayeslabs.pages.feedback import work_to_return

        super().copy_files()
        course, lab = Course(self.coursedir, self.config), self.coursedir.assignment_id
        try:
            with Book(course, lab) as book:
                work = work_to_return(book, self._through_exchange(book))
                faults = {who: _fault_in_feedback(book, who, each) for who, each in work.items()}
        except CourseError as error:
            self.fail(str(error))
        if not work:
            self.fail("No feedback was released, as none of this work came through the exchange.")
        if lines := [printable(f"{who}: {fault}") for who, fault in faults.items() if fault]:
            self.fail("\n".join(["Feedback was released, except as follows.", *lines]))

    def _through_exchange(self, book: Book) -> list[str]:
        pattern = self.coursedir.student_id or "*"
        excluded = self.coursedir.student_id_exclude.split(",")
        chosen = [s for s in book.students() if fnmatchcase(s, pattern) and s not in excluded]
        sent = [
            s for s in chosen if (book.course.folder("submitted", book.name, s) / SECRET).exists()
        ]
        roster = read_roster(book.ledger, book.name)
        owners = {who for hand_in in chosen for who in roster.owners(hand_in)}
        if others := sorted(owners - {roster.person(student).id for student in sent}):
            said = "Submitted nothing to the exchange, so cannot fetch feedback here: %s"
            self.log.warning(said, printable(", ".join(others)))
        return sent


def _fault_in_feedback(book: Book, hand_in: str, submission: Submission) -> str:
    from bayeslabs.pages.feedback import has_current_pages

    again = "Generate feedback, and release it again."
    if not any(book.course.folder("feedback", book.name, hand_in).glob("*.html")):
        return f"No page. {submission.cause if submission.status is Status.ATTENTION else again}"
    if submission.record.gradings and not has_current_pages(book, hand_in, submission):
        return f"The page that went out differs from the work and marks as they now stand. {again}"
    return ""


class Export(ExportPlugin):
    def export(self, gradebook: Gradebook) -> None:
        from bayeslabs.export.table import write_every_lab

        course = Course(self.parent.coursedir, self.config)
        labs = list(map(str, self.assignment)) or [each.name for each in gradebook.assignments]
        try:
            write_every_lab(Path(self.to or "grades.csv"), course, labs, [*map(str, self.student)])
        except CourseError as error:
            self.parent.fail("%s", error)
