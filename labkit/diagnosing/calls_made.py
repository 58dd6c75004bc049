"""What the student passed to a function, for a mistake that its result is too rough to show.

Their statements are run again, and the call is noted before it is made. So a slow simulation is
seen as surely as a quick one. This can cost a mark, so it is None if the call may have differed.
"""

import contextlib
import inspect
from typing import Any

from ..checking.values import Plain, plain
from . import program
from .rehearsal import WATCHED, Rehearsal

SECONDS = 1.0


def arguments_behind(name: str, function: str, names: dict[str, Any]) -> Plain:
    """Those of the last call of `function` on the way to `name`, by their parameters' names."""
    cells = program.cells_run()
    statements = program.behind(name, program.answer_cell(cells, name), [function], plot=False)
    if program.inputs(statements) & program.bound_since(cells, name) - {name, function}:
        return None
    callers = [n for n, statement in enumerate(statements) if function in program.read(statement)]
    texts = program.as_text(statements)
    texts.insert(max(callers, default=0), f"{WATCHED} = {function}")
    rehearsal = Rehearsal(names, SECONDS)
    with rehearsal.quietly():
        rehearsal.run(texts)
    if rehearsal.watched_call:
        positional, named = rehearsal.watched_call
        with contextlib.suppress(TypeError, ValueError):  # the call itself would have failed
            return plain(inspect.signature(names[function]).bind(*positional, **named).arguments)
    return None
