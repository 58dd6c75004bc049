"""What the student passed to a function, for a mistake that its result is too rough to show.

This can cost a mark, so the answer is None unless running their statements again is sure to
repeat the call.
"""

import ast
import inspect
from typing import Any

from . import program
from .rehearsal import Rehearsal

SECONDS = 2.0


def arguments_behind(name: str, function: str, names: dict[str, Any]) -> dict[str, Any] | None:
    """Those of the last call of `function` on the way to `name`, by their parameters' names."""
    cells = program.cells_run()
    statements = program.behind(name, program.answer_cell(cells, name), [function], plot=False)
    if _inputs(statements) & program.bound_since(cells, name) - {name, function}:
        return None
    rehearsal = Rehearsal(names, SECONDS)
    with rehearsal.quietly():
        copies = rehearsal.run([*program.as_text(statements), "_has_finished = True"])
        calls = [given for called, *given in copies.calls if called is copies.get(function)]
        if calls and "_has_finished" in copies:
            positional, named = calls[-1]
            return inspect.signature(names[function]).bind(*positional, **named).arguments
    return None


def _inputs(statements: list[ast.stmt]) -> set[str]:
    """The names that they read before they set them."""
    inputs, own = set[str](), set[str]()
    for statement in statements:
        loops = [n for n in ast.walk(statement) if isinstance(n, ast.For | ast.comprehension)]
        inputs |= program.read(statement) - own - program.all_bound(loop.target for loop in loops)
        own |= program.bound(statement)
    return inputs
