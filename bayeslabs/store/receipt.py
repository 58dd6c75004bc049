"""receipt.json: the attempts that were collected for a submission, and which one counts."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path

from bayeslabs import CourseError
from bayeslabs.files import COLLECTED, SECRET, write_whole

FORMAT = 1
FILE_NAME = "receipt.json"


@dataclass(frozen=True)
class Attempt:
    fingerprint: str
    system: str = "files"  # or canvas, or moodle
    prefix: str = ""  # how that system names the student's files, and wants their feedback named
    late: bool = False
    order: int = 0  # rises with time within one system; 0 if the download does not say


@dataclass(frozen=True)
class Receipt:
    attempts: dict[str, Attempt] = field(default_factory=dict)  # by folder, as they were collected
    current: str = ""  # the attempt that counts
    laid_out: str = ""  # fingerprint of its files for grading; empty until all are in place

    @property
    def late(self) -> bool:
        return self.current in self.attempts and self.attempts[self.current].late

    def newest(self, system: str) -> Attempt | None:
        """The attempt that `system` now holds, as far as we know."""
        found = [attempt for attempt in self.attempts.values() if attempt.system == system]
        return max(reversed(found), key=lambda attempt: attempt.order, default=None)

    def write(self, submission: Path) -> None:
        text = json.dumps({"format": FORMAT, **asdict(self)}, indent=1)
        write_whole(submission / COLLECTED / FILE_NAME, text.encode() + b"\n")

    @classmethod
    def read(cls, submission: Path) -> "Receipt | None":
        path = submission / COLLECTED / FILE_NAME
        if (submission / SECRET).exists():
            return None  # it came through nbgrader's exchange, so any receipt is the student's own
        try:
            stored = json.loads(path.read_bytes())
            if stored["format"] > FORMAT:
                raise CourseError(f"A newer bayeslabs wrote {path}. Upgrade this one.")
            attempts = {name: Attempt(**fields) for name, fields in stored["attempts"].items()}
            return cls(attempts, str(stored["current"]), str(stored["laid_out"]))
        except (OSError, ValueError, LookupError, TypeError, AttributeError):
            return None  # not collected
