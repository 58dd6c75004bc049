"""What the student passed to a function, for a mistake that its result is too rough to show."""

import inspect
from typing import Any

from . import program
from .rehearsal import Rehearsal

SECONDS = 1.0


def arguments_behind(name: str, function: str, names: dict[str, Any]) -> list[Any] | None:
    """Those of the last call of `function` on the way to `name`, in the order of its parameters."""
    calls = []

    def note(*given: Any, **named: Any) -> None:
        calls.append(list(inspect.signature(names[function]).bind(*given, **named).args))

    cell = program.answer_cell(program.cells_run(), name)
    statements = program.behind(name, cell, [function], plot=False)
    rehearsal = Rehearsal({**names, function: note}, SECONDS)
    with rehearsal.quietly():
        rehearsal.run(program.as_text(statements))
    return calls[-1] if calls else None
