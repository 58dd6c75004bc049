"""receipt.json: the attempts that were collected for a submission, and which is current."""

from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from pathlib import Path

import msgspec

from bayeslabs import CourseError
from bayeslabs.files import COLLECTED, SECRET, fingerprint, submitted_files, write_whole
from bayeslabs.model.lateness import Timing
from bayeslabs.store.course import Course
from bayeslabs.store.ledger import Ledger

FORMAT = 2
FILE_NAME = "receipt.json"
UNDATED = 2000_01_01_000000  # a zip with no dates says 1980
ZONES_DIFFER = timedelta(hours=14)  # a zip's dates have no time zone
TOGETHER = timedelta(minutes=15)  # a worksheet and its zip are downloaded one after the other


@dataclass(frozen=True)
class Attempt:
    fingerprint: str
    system: str = "files"  # or canvas, quiz (Canvas's) or moodle
    prefix: str = ""  # how that system names the student's files, and wants their feedback named
    late: bool = False
    order: int = 0  # rises with time within one assignment; 0 if the download does not say
    partners: tuple[str, ...] = ()  # the prefixes of other members who handed it in too
    collected: datetime | None = None  # it was handed in no later. Format 1 did not note this
    laid_out: str = ""  # fingerprint of its files when they were last laid out for grading
    is_duplicated: bool = False  # each of its partners handed in the very same files
    first_order: int = 0  # its `order` in the first download that held it
    downloaded: datetime | None = None  # when that zip was saved, by the file's own date

    @property
    def moodle_senders(self) -> list[tuple[str, str]]:
        """The name and the number on each of its folders."""
        prefixes = [self.prefix, *self.partners] if self.system == "moodle" else []
        return [(name, number) for name, number, *_ in (each.split("_") for each in prefixes)]

    @property
    def came_by(self) -> datetime | None:
        """No upload after Moodle made its zip is in it."""
        made = self._zip_date(self.order)
        bounds = [self.collected, made and made + ZONES_DIFFER, self._true_download]
        return self.collected and min(filter(None, bounds))

    @property
    def zipped_after(self) -> datetime | None:
        made = self._zip_date(self.order)
        return made and made - ZONES_DIFFER

    def is_covered_by(self, timing: Timing) -> bool:
        """A worksheet that was saved before the zip was made may not know of these files."""
        made = self._zip_date(self.first_order)
        if not (made and timing.as_of):
            return True
        downloaded = self._true_download
        return timing.as_of >= (downloaded - TOGETHER if downloaded else made - ZONES_DIFFER)

    @property
    def _true_download(self) -> datetime | None:
        """None if the dates inside the zip show that the file's date is that of a later copy."""
        made = self._zip_date(self.first_order)
        is_true = made and self.downloaded and abs(self.downloaded - made) <= ZONES_DIFFER
        return self.downloaded if is_true else None

    def _zip_date(self, order: int) -> datetime | None:
        with suppress(ValueError):
            if self.system == "moodle" and order > UNDATED:
                return datetime.strptime(str(order), "%Y%m%d%H%M%S").replace(tzinfo=UTC)
        return None

    @property
    def number(self) -> int:
        """Moodle's. It is higher in a later assignment, such as a resit."""
        return min((int(number) for _, number in self.moodle_senders), default=0)


@dataclass(frozen=True)
class Receipt:
    attempts: dict[str, Attempt] = field(default_factory=dict)  # by folder, as they were collected
    current: str = ""  # the attempt that is laid out for grading
    laid_out: str = ""  # fingerprint of its files for grading; empty until all are in place

    @property
    def current_attempt(self) -> Attempt:
        return self.attempts.get(self.current) or Attempt("")

    def newest(self, system: str) -> Attempt | None:
        """The attempt that `system` now holds, as far as we know."""
        found = [attempt for attempt in self.attempts.values() if attempt.system == system]
        if self.current_attempt.system == system:
            return self.current_attempt
        return max(reversed(found), key=lambda each: (each.number, each.order), default=None)

    def work_of(self, name: str, submission: Path) -> str:
        """The `work` that a grading of that attempt has."""
        folder = submission / COLLECTED / name
        return self.attempts[name].laid_out or fingerprint(submitted_files(folder))

    def others(self, submission: Path) -> dict[str, Path]:
        """The folders of all but the current attempt, by their `work`."""
        folders = {name: submission / COLLECTED / name for name in self.attempts}
        return {
            self.work_of(name, submission): folder
            for name, folder in folders.items()
            if name != self.current and folder.is_dir()
        }

    def write(self, submission: Path) -> None:
        text = msgspec.json.format(msgspec.json.encode({"format": FORMAT, **vars(self)}), indent=1)
        write_whole(submission / COLLECTED / FILE_NAME, text + b"\n")

    @classmethod
    def read(cls, submission: Path, copy: "Receipt | None" = None) -> "Receipt | None":
        """`copy` is the gradebook's, which stands in once the folder has been cleared away."""
        path = submission / COLLECTED / FILE_NAME
        try:
            stored = msgspec.json.decode(path.read_bytes())
            is_newer = stored["format"] > FORMAT
            receipt = msgspec.convert(stored, cls) if not is_newer else None
        except (OSError, ValueError, LookupError, TypeError, msgspec.MsgspecError):
            return None if any(submission.glob("*")) else copy  # not collected
        if (submission / SECRET).exists() and (receipt is None or receipt != copy):
            return None  # a student can send a receipt of their own through nbgrader's exchange
        if is_newer:
            raise CourseError(f"A newer bayeslabs wrote {path}. Upgrade this one.")
        return receipt


def copies(ledger: Ledger, lab: str, students: Collection[str] | None = None) -> dict[str, Receipt]:
    kept = ledger.read(Receipt, lab, students) if ledger.exists() else {}
    return {student: own[-1] for student, own in kept.items()}


def receipt_reader(
    course: Course, ledger: Ledger, lab: str, students: Collection[str] | None = None
) -> Callable[[str], Receipt]:
    """Gives a hand-in's receipt, which is empty if `collect` did not file it."""
    kept = copies(ledger, lab, students)

    def receipt_of(student: str) -> Receipt:
        folder = course.folder("submitted", lab, student)
        return Receipt.read(folder, kept.get(student)) or Receipt()

    return receipt_of
