"""Timing a command from outside, and printing a row of a Markdown table."""

import contextlib
import os
import re
import sysconfig
import tempfile
import time
from pathlib import Path

import psutil


class Failed(Exception):
    """A part could not be measured."""


def timed(folder: Path, program: str, *arguments: object, memory: list[int] | None = None) -> float:
    """Wall-clock seconds. `memory` gets samples of the megabytes that all its processes use."""
    line = [Path(sysconfig.get_path("scripts"), program), *map(str, arguments)]
    started = time.perf_counter()
    with tempfile.TemporaryFile() as log:
        process = psutil.Popen(line, cwd=folder, stdout=log, stderr=log)
        while memory is not None and process.poll() is None:
            with contextlib.suppress(psutil.Error, ProcessLookupError):
                memory.append(sum(m.memory_full_info().pss for m in _family(process)) // 2**20)
            with contextlib.suppress(psutil.TimeoutExpired):
                process.wait(1)
        status, seconds = process.wait(), time.perf_counter() - started
        log.seek(0)
        said = log.read().decode()
    if held := re.findall(r"Held for .*\)", said):  # the work was done, though the status is 1
        print(f"({'; '.join(held)})", flush=True)
    elif status:
        raise Failed(f"{program} {' '.join(map(str, arguments))} failed:\n{said[-2000:]}")
    return seconds


def _family(process: psutil.Process) -> set[psutil.Process]:
    """A copy of the fork server is nobody's child, but it stays in the original's session."""
    family = {process, *process.children(recursive=True)}
    sessions = {os.getsid(member.pid) for member in family} - {os.getsid(0)}
    for other in psutil.process_iter():
        if other not in family and os.getsid(other.pid) in sessions:
            family |= {other, *other.children(recursive=True)}
    return family


def row(*columns: str | float) -> None:
    """Numbers are seconds."""
    shown = [column if isinstance(column, str) else f"{column:.2f} s" for column in columns]
    print(f"| {' | '.join(shown)} |", flush=True)
