"""What the student passed to a function, for a mistake that its result is too rough to show.

Their statements are run again, and each call is noted before it is made. So a slow simulation is
seen as surely as a quick one. This can cost a mark, so an argument that is in doubt is left out.
"""

import ast
import inspect
from typing import Any

import numpy as np

from ..checking.values import Plain, plain
from . import program
from .rehearsal import WATCHED, Call, Rehearsal

SECONDS = 1.0
REPEATING = ast.For, ast.While, ast.comprehension, ast.FunctionDef, ast.Lambda


class Unknown:
    """Stands for a variable that has changed since. It can be passed on, but not worked with."""

    def __bool__(self) -> bool:
        raise TypeError


def arguments_behind(name: str, function: str, names: dict[str, Any]) -> Plain:
    """Those that every call which could have given `name` agrees on, by parameter."""
    try:
        signature = inspect.signature(names[function])
        made = _calls_behind(name, function, names)
        first, *others = (signature.bind(*c.positional, **c.named).arguments for c in made)
        known = {key: value for key, value in first.items() if not isinstance(value, Unknown)}
        return plain({k: v for k, v in known.items() if all(_has(c, k, v) for c in others)})
    except (KeyError, TypeError, ValueError):  # there was no call, or it would have failed
        return None


def _has(arguments: dict[str, Any], key: str, value: Any) -> bool:
    return key in arguments and np.array_equal(arguments[key], value)


def _calls_behind(name: str, function: str, names: dict[str, Any]) -> list[Call]:
    """Those that could have given its value. Empty if more might have followed a stop."""
    cells = program.cells_run()
    statements = program.behind(name, program.answer_cell(cells, name), [function], plot=False)
    changed = program.inputs(statements) & program.bound_since(cells, name) - {name, function}
    callers = [statement for statement in statements if function in program.read(statement)]
    if not callers:
        return []
    texts = program.as_text(statements)
    texts.insert(statements.index(callers[0]), f"{WATCHED} = {function}")
    rehearsal = Rehearsal(names, SECONDS)
    calls = rehearsal.watched_calls
    with rehearsal.quietly():
        after = rehearsal.run([*texts, f"_value = {name}"], **dict.fromkeys(changed, Unknown()))
        if "_value" in after:
            return [call for call in calls if _returned(call, after["_value"])] or calls
    return calls if _is_called_once(function, callers) else []


def _returned(call: Call, value: Any) -> bool:
    results = call.result if isinstance(call.result, tuple) else (call.result,)
    return any(result is value for result in results)


def _is_called_once(function: str, callers: list[ast.stmt]) -> bool:
    nodes = [node for statement in callers for node in ast.walk(statement)]
    mentions = sum(isinstance(node, ast.Name) and node.id == function for node in nodes)
    return mentions == 1 and not any(isinstance(node, REPEATING) for node in nodes)
