"""Running a notebook's hidden tests: in the grader, and not in the student's process."""

import contextlib
import functools
import tempfile
import traceback
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from bayeslabs import CourseError
from bayeslabs.expect.expectation import Unconcerned, judging
from bayeslabs.expect.judge import Judge
from bayeslabs.model.suite import Suite
from bayeslabs.notebooks.python_source import judged_tests
from bayeslabs.sandbox.libraries import KIT_PACKAGES
from bayeslabs.sandbox.session import Files, GivenUp


class FaultyTest(Exception):
    """The test itself stopped, which leaves the mark unknown."""


class HiddenTests:
    """The tests share their names, so each must run once, in order, before any later one."""

    def __init__(self, suite: Suite, folder: Path) -> None:
        self.sources, self.folder = judged_tests(suite.tests), folder
        self.not_yet_run = list(self.sources)
        self.names: dict[str, Any] = {}
        self._run(suite.prelude, "numbers", Unconcerned())

    def judge(self, name: str, previous: Judge) -> Judge:
        """Judge one exercise, given the judge of the one before."""
        while name in self.not_yet_run and (skipped := self.not_yet_run.pop(0)) != name:
            with contextlib.suppress(FaultyTest):  # any test that needs its names will say so
                self._run(self.sources[skipped], skipped, Unconcerned())
        judge = previous.for_next_exercise()
        self._run(self.sources[name], name, judge)
        if not judge.findings:
            raise FaultyTest("no result: it never reaches a method of `expect`")
        return judge

    def _run(self, source: str, name: str, judge: Judge) -> None:
        try:
            with judging(judge), contextlib.chdir(self.folder):
                exec(_compiled(source, name), self.names)
        except (GivenUp, CourseError):
            raise
        except Exception as error:
            frames = traceback.walk_tb(error.__traceback__)
            lines = [line for frame, line in frames if frame.f_code.co_filename == name]
            raise FaultyTest(f"{error!r} on line {lines[-1]}" if lines else repr(error)) from error


@functools.cache
def _compiled(source: str, name: str) -> Any:
    return compile(source, name, "exec")


@contextlib.contextmanager
def folder_of(files: Files, within: Path) -> Iterator[Path]:
    """A private copy of the lab's files, for tests to open by their relative names."""
    with tempfile.TemporaryDirectory(dir=within) as folder:
        for name, content in files.items():
            if name.partition("/")[0] not in KIT_PACKAGES:  # imported, never opened
                path = Path(folder, name)
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(content if isinstance(content, bytes) else content.read_bytes())
        yield Path(folder)
