"""Watching the time, memory, processes and disk that a student's process group uses."""

import contextlib
import os
from pathlib import Path

import psutil

from bayeslabs.sandbox.limits import MEGABYTE, Limits

TICK = 0.1  # seconds between looks
BUSY = (psutil.STATUS_RUNNING, psutil.STATUS_DISK_SLEEP)


class Fault(Exception):
    """The student's process had to be stopped. The message completes "The code ..."."""


class Watch:
    def __init__(self, group: int, folder: Path, limits: Limits) -> None:
        self.group, self.folder, self.limits = group, folder, limits
        self.disk_at_start = _disk_use(folder, limits.files)
        self.cpu_seen: dict[int, float] = {}
        self.seconds = 0.0  # since the session last set it to 0

    def look(self, waited: float) -> None:
        """Raise Fault if a limit is passed."""
        limits, members = self.limits, self._members()
        if len(members) > limits.processes:
            raise Fault(f"started more than {limits.processes} processes")
        cpu, memory, busy = 0.0, 0, False
        for member in members:
            with contextlib.suppress(psutil.Error), member.oneshot():
                used = sum(member.cpu_times()[:2])
                cpu += used - self.cpu_seen.get(member.pid, 0)
                self.cpu_seen[member.pid] = used
                busy |= member.status() in BUSY
                memory += member.memory_info().rss
        # Working and sleeping both count. Waiting for a core on a loaded machine does not.
        self.seconds += cpu if busy else max(cpu, min(waited, TICK))
        if self.seconds > limits.seconds:
            raise Fault(f"was still running after the limit of {limits.seconds:g} seconds")
        if memory > limits.memory_mb * MEGABYTE and len(members) > 1:
            memory = sum(map(_unshared_memory, members))  # slow to find, so only when it matters
        if memory > limits.memory_mb * MEGABYTE:
            raise self.out_of_memory()
        size, count = _disk_use(self.folder, self.disk_at_start[1] + limits.files)
        if size - self.disk_at_start[0] >= limits.disk_mb * MEGABYTE:
            raise Fault(f"wrote {limits.disk_mb} MB of files, which is the limit")
        if count - self.disk_at_start[1] > limits.files:
            raise Fault(f"made more than {limits.files:,} files")

    def out_of_memory(self) -> Fault:
        return Fault(f"needed more than the limit of {self.limits.memory_mb} MB of memory")

    def _members(self) -> list[psutil.Process]:
        members = []
        for pid in psutil.pids():
            try:
                if os.getpgid(pid) == self.group:
                    members.append(psutil.Process(pid))
            except (OSError, psutil.Error):  # it has just ended
                continue
        if not any(m.pid == self.group and m.status() != psutil.STATUS_ZOMBIE for m in members):
            raise Fault("crashed Python")
        return members


def _unshared_memory(process: psutil.Process) -> int:
    with contextlib.suppress(psutil.Error):
        return int(process.memory_full_info().uss)
    return 0


def _disk_use(folder: Path, most_files: int) -> tuple[int, int]:
    size = count = 0
    for parent, folders, names in os.walk(folder):
        count += len(folders) + len(names)
        if count > most_files:
            break
        for name in names:
            with contextlib.suppress(OSError):
                size += os.lstat(f"{parent}/{name}").st_size
    return size, count
