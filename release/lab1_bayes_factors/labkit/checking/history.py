"""Which cells the student has run, and how each ended. Variables outlive the code that set them."""

import re
import sys
from collections import deque
from collections.abc import Iterable
from itertools import dropwhile, takewhile
from typing import Any, NamedTuple

TARGETS = r"(?:^|;)(?:def +(\w+)|for +([\w ,]+) in\b|([\w ,()\[\]*]+)=(?!=))"


class CellRun(NamedTuple):
    source: str
    error: str  # as "Type: message"

    @property
    def reached_stub(self) -> bool:
        return self.error.startswith("NotImplementedError:")

    def sets(self, names: Iterable[str]) -> bool:
        """Whether it assigns or defines one of them. This must work on code that does not parse."""
        targets = re.findall(TARGETS, self.source, re.MULTILINE)
        not_calls = [text for text in map("".join, targets) if not re.search(r"\w\(", text)]
        return not set(re.findall(r"\w+", " ".join(not_calls))).isdisjoint(names)


runs: deque[CellRun] = deque(maxlen=1000)


def last_to_set(names: Iterable[str]) -> CellRun | None:
    wanted = set(names)
    return next((run for run in reversed(runs) if run.sets(wanted)), None)


def is_taken_over(name: str, siblings: set[str], later: set[str]) -> bool:
    """Whether a cell set `name` by itself, after work had moved on to the `later` variables."""
    since_the_answer = list(takewhile(lambda run: not run.sets(siblings), reversed(runs)))
    up_to_its_setter = dropwhile(lambda run: not run.sets([name]), since_the_answer)
    return len(since_the_answer) < len(runs) and any(run.sets(later) for run in up_to_its_setter)


def error_text(error: BaseException) -> str:
    try:
        return f"{type(error).__name__}: {error}"[:500]
    except Exception:  # the student's own class of error may not print
        return f"{type(error).__name__}: "


def _record(result: Any) -> None:
    if result is not None:  # an interrupted cell may have none
        error = result.error_before_exec or result.error_in_exec
        runs.append(CellRun(result.info.raw_cell, "" if error is None else error_text(error)))


if "IPython" in sys.modules and (_shell := sys.modules["IPython"].get_ipython()):
    _shell.events.register("post_run_cell", _record)
