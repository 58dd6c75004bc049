"""Which cells the student has run, and how each ended. Variables outlive the code that set them."""

import re
import sys
from collections import deque
from collections.abc import Iterable
from functools import lru_cache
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
        return not _names_set(self.source).isdisjoint(names)


@lru_cache(maxsize=1000)
def _names_set(source: str) -> frozenset[str]:
    targets = map("".join, re.findall(TARGETS, source, re.MULTILINE))
    not_calls = [text for text in targets if not re.search(r"\w\(", text)]
    return frozenset(re.findall(r"\w+", " ".join(not_calls)))


runs: deque[CellRun] = deque(maxlen=1000)


def last_to_set(names: Iterable[str]) -> CellRun | None:
    wanted = set(names)
    return next((run for run in reversed(runs) if run.sets(wanted)), None)


def taken_over(own: set[str], later: set[str]) -> set[str]:
    """Those of an exercise's names that were set again once work had moved on to `later` ones.

    Its answer is taken to be the last of the cells that set the most of its names.
    """
    set_by_each = [{name for name in own if run.sets([name])} for run in runs]
    most = max(map(len, set_by_each), default=0)
    taken, has_moved_on = set[str](), False
    for run, names in zip(runs, set_by_each, strict=True):
        has_moved_on |= run.sets(later - own)
        if len(names) == most:
            taken, has_moved_on = set(), False
        elif has_moved_on:
            taken |= names
    return taken if len(own) > 1 else set()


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
