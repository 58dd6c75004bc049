"""Who has what open. A claim is a lock on a file, so it cannot outlive its process."""

import stat
from contextlib import suppress
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout

from bayeslabs.store.course import Course


def marking_folder(course: Course) -> Path:
    """Whoever may write in the course folder may write here, whatever the first marker's umask."""
    folder = course.root / "marking"
    for each in folder, folder / ".claims":
        each.mkdir(exist_ok=True)
        with suppress(PermissionError):  # it is another marker's, who has done the same
            each.chmod(stat.S_IMODE(course.root.stat().st_mode))
    return folder


class Claim:
    """On one thing at a time."""

    def __init__(self, course: Course) -> None:
        self.folder = marking_folder(course) / ".claims"
        self.lock: BaseFileLock | None = None

    def take(self, name: str) -> bool:
        """False if somebody else has it."""
        if self.lock and self.lock.is_locked and Path(self.lock.lock_file).name == name:
            return True
        self.drop()
        self.lock = FileLock(self.folder / name, mode=0o666, thread_local=False)
        with suppress(Timeout):
            self.lock.acquire(blocking=False)
        return self.lock.is_locked

    def drop(self) -> None:
        if self.lock:
            self.lock.release()
