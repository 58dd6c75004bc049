"""What the student passed to a function, for a mistake that its result is too rough to show.

Their statements are run again as far as the call, which is not made, so a slow simulation is seen
as surely as a quick one. This can cost a mark, so the answer is None if the call may have differed.
"""

import contextlib
import inspect
from typing import Any, NoReturn

from ..checking.values import Plain, plain
from . import program
from .rehearsal import Rehearsal

SECONDS = 2.0  # for the statements that lead up to the call


class Called(BaseException):
    """Not an Exception, so that the student's own `except Exception` lets it through."""


def arguments_behind(name: str, function: str, names: dict[str, Any]) -> Plain:
    """By their parameters' names. If several statements call `function`, the last one counts."""
    cells = program.cells_run()
    statements = program.behind(name, program.answer_cell(cells, name), [function], plot=False)
    if program.inputs(statements) & program.bound_since(cells, name) - {name, function}:
        return None
    callers = [n for n, statement in enumerate(statements) if function in program.read(statement)]
    texts = program.as_text(statements)
    texts.insert(max(callers, default=0), f"{function} = _report")
    rehearsal = Rehearsal(names, SECONDS)
    with contextlib.suppress(Exception), rehearsal.quietly():  # the arguments may not fit it
        try:
            rehearsal.run(texts, _report=_report)
        except Called as call:
            positional, named = call.args
            return plain(inspect.signature(names[function]).bind(*positional, **named).arguments)
    return None


def _report(*positional: Any, **named: Any) -> NoReturn:
    raise Called(positional, named)
