"""One student's running notebook, seen from the grader.

After a fault the process is killed. A new one then runs the cells again, without the statement
that was at fault, so that the rest of the notebook finds everything else in place.
"""

import copy
import json
import shutil
import socket
import tempfile
import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from bayeslabs import CourseError
from bayeslabs.sandbox import wire
from bayeslabs.sandbox.launcher import launcher
from bayeslabs.sandbox.limits import MEGABYTE, Limits
from bayeslabs.sandbox.watch import TICK, Fault, Watch
from labkit.checking.work import Plain, Unavailable
from labkit.diagnosing.asking import Stated

LONGEST_REPLY = 100 * MEGABYTE
LONGEST_DIAGNOSIS = 600

Files = Mapping[str, Path | bytes]  # by relative name; a Path may be a whole folder


@dataclass(frozen=True)
class Display:
    """What a cell shows when the variables that it reads hold these numbers."""

    outputs: list[dict[str, Any]]
    inputs: Mapping[str, Plain]


# The cells that only show something, by source. One with no Display is run for each student.
Displays = Mapping[str, Display | None]


class GivenUp(Exception):
    """The notebook has had all the time that it may. The message completes "The code ..."."""


@dataclass
class CellRun:
    source: str
    test: bool
    resume: bool  # after a fault, go on with the cell's later statements
    skip: list[int] = field(default_factory=list)
    stop: int | None = None
    fault: str = ""
    outputs: list[dict[str, Any]] = field(default_factory=list)
    cut: bool = False  # some output was dropped
    complained: bool = False  # the test itself wrote to stderr


class Session:
    def __init__(
        self, files: Files, seed: int, limits: Limits, displays: Displays | None = None
    ) -> None:
        self.files, self.seed, self.limits = files, seed, limits
        self.displays = displays or {}
        self.values_only = False
        self.launcher = launcher()
        self.scratch: tempfile.TemporaryDirectory[str] | None = None
        self.connection: socket.socket | None = None
        self.start_notebook()

    def for_values(self) -> "Session":
        """Another session, in a fresh folder, that renders no figure and keeps no output."""
        skipped = dict.fromkeys(self.displays, Display(outputs=[], inputs={}))
        second = Session(self.files, self.seed, self.limits, skipped)
        second.values_only = True
        return second

    def start_notebook(self) -> None:
        """A fresh process. Files that an earlier notebook wrote stay, as they do in nbgrader."""
        self._kill()
        self.history: list[CellRun] = []
        self.values: dict[str | tuple[str, str], Plain] = {}  # until the next cell runs
        self.stuck: dict[str, str] = {}  # why each name must not be asked for again
        self.faults, self.seconds = 0, 0.0

    def close(self) -> None:
        self._kill()
        if self.scratch:
            self.scratch.cleanup()
        self.scratch = None

    def run(self, source: str, test: bool = False, resume: bool = False) -> CellRun:
        display = self.displays.get(source)
        if display and all(self._holds(*each) for each in display.inputs.items()):
            return CellRun(source, test, resume, outputs=copy.deepcopy(display.outputs))
        self.history.append(CellRun(source, test, resume))
        self.values.clear()
        self._catch_up()
        return self.history[-1]

    def value(self, name: str) -> Plain:
        if name not in self.values:
            self.values[name] = self._ask(name)
        return self.values[name]

    def call(self, name: str, arguments: list[Any]) -> Plain:
        return self._ask(name, arguments=arguments)

    def given(self, function: str, name: str) -> Plain:
        if (function, name) not in self.values:
            self.values[function, name] = self._ask(name, function=function)
        return self.values[function, name]

    def diagnose(
        self, parts: list[list[dict[str, Any]]], wanted: list[int], stated: Stated
    ) -> list[list[str]]:
        """As `labkit.diagnosing.misses.diagnose`. It counts towards no limit, even if it fails."""
        self._catch_up()
        try:
            reply = self._request(parts=parts, wanted=wanted, stated=stated)
        except Fault:
            self.close()
            reply = None
        self.watch.seconds = 0
        if not isinstance(reply, list) or len(reply) != len(parts):
            return [[] for _ in parts]
        return [
            [str(text)[:LONGEST_DIAGNOSIS] for text in told[:2]]
            if isinstance(told, list) and len(told) > 1
            else []
            for told in reply
        ]

    def _holds(self, name: str, numbers: Plain) -> bool:
        try:
            value = self.value(name)
        except Unavailable:
            return False
        same_shape = isinstance(value, np.ndarray) and value.shape == numbers.shape
        return same_shape and np.allclose(value, numbers, rtol=1e-9, atol=0)

    def _ask(self, name: str, **question: Any) -> Plain:
        if name in self.stuck:
            raise Unavailable(self.stuck[name])
        self._catch_up()
        try:
            reply = self._request(name=name, **question)
        except Fault as fault:
            self._recover()
            self.stuck[name] = f"`{name}` {fault}."
            raise Unavailable(self.stuck[name]) from None
        if "unavailable" in reply:
            raise Unavailable(str(reply["unavailable"]), bool(reply["blank"]), str(reply["error"]))
        return wire.decode(reply["value"])

    def _catch_up(self) -> None:
        """Have a live process that has run every cell so far."""
        while not self.connection or self.done < len(self.history):
            if not self.connection:
                self._launch()
                continue
            cell = self.history[self.done]
            try:
                if cell.stop != 0:
                    ran = self._request(
                        source=cell.source, test=cell.test, skip=cell.skip, stop=cell.stop
                    )
                    cell.outputs, cell.cut = ran["outputs"], ran["cut"]
                    cell.complained = ran["complained"]
                self.done += 1
            except Fault as fault:
                cell.fault = str(fault)
                if cell.resume and self.step is not None and len(cell.skip) < 2:
                    cell.skip.append(self.step)
                else:
                    cell.stop = (self.step or 0) if cell.stop is None else 0
                self._recover()

    def _recover(self) -> None:
        self.close()
        self.faults += 1
        if self.faults > self.limits.faults:
            raise GivenUp(f"crashed or ran into a limit over {self.limits.faults} times")

    def _launch(self) -> None:
        if not self.scratch:
            self.scratch = tempfile.TemporaryDirectory(
                dir=self.launcher.home, ignore_cleanup_errors=True
            )
            fill(Path(self.scratch.name), self.files, link=self.limits.confine)
        folder = Path(self.scratch.name)
        try:
            self.group, self.connection = self.launcher.start(
                folder, self.seed, self.limits, self.values_only
            )
            self.watch = Watch(self.group, folder, self.limits)
            self.received, self.done, self.looked = bytearray(), 0, time.monotonic()
            self.connection.settimeout(TICK)
            self._receive()
        except (Fault, OSError) as error:
            raise CourseError(f"A process for students' code could not start: {error}") from None

    def _kill(self) -> None:
        if self.connection:
            self.launcher.stop(self.group)
            self.connection.close()
        self.connection = None

    def _request(self, **request: Any) -> Any:
        assert self.connection
        self.step: int | None = None
        self.seconds += self.watch.seconds
        if self.seconds > (most := self.limits.seconds * self.limits.slow_cells):
            raise GivenUp(f"ran for over {most:g} seconds in all")
        self.watch.seconds = 0
        started = time.monotonic()
        unsent = memoryview(json.dumps(request).encode() + b"\n")
        try:
            while unsent:
                unsent = unsent[self._patiently(self.connection.send, unsent) :]
            while "reply" not in (message := self._receive()):
                self.step = int(message["step"])
        except (OSError, ValueError, LookupError, TypeError, RecursionError):
            raise Fault("crashed Python") from None
        if time.monotonic() - started > TICK / 10:  # long enough to have left something behind
            self.watch.look(0)
        return message["reply"]

    def _receive(self) -> Any:
        assert self.connection
        searched = 0
        while (end := self.received.find(b"\n", searched)) < 0:
            searched = len(self.received)
            if searched > LONGEST_REPLY:
                raise Fault("sent far too much output")
            if not (more := self._patiently(self.connection.recv, MEGABYTE // 4)):
                raise Fault("crashed Python")
            self.received += more
        message = json.loads(self.received[:end])
        del self.received[: end + 1]
        if fault := message.get("fault"):
            known = {"memory": self.watch.out_of_memory(), "exit": Fault("told Python to exit")}
            raise known.get(fault, Fault(f"crashed Python ({str(fault)[:200]})"))
        return message

    def _patiently(self, transfer: Any, argument: Any) -> Any:
        """Send or receive, keeping watch while it takes."""
        while True:
            if (waited := time.monotonic() - self.looked) >= TICK:
                self.looked += waited
                self.watch.look(waited)
            try:
                return transfer(argument)
            except TimeoutError:
                continue


def fill(folder: Path, files: Files, link: bool) -> None:
    """Whole folders may be linked to only if confinement will keep the code from changing them."""
    for name, content in sorted(files.items()):
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, bytes):
            path.write_bytes(content)
        elif not content.is_dir():
            shutil.copy(content, path)
        elif link and not any(other.startswith(f"{name}/") for other in files):
            path.symlink_to(content)
        else:
            shutil.copytree(content, path)
