"""The copy of an exercise's test that students' `check` gets."""

from typing import Any

from bayeslabs.expect.marker import Marker, inputs
from bayeslabs.notebooks.cells import Cell, points
from labkit.checking.rules import to_json


def public_copy(test: Cell, marker: Marker) -> dict[str, Any]:
    """An exercise's entry in checks.json. A slip in one of its lambdas raises here."""
    marker.work.value("check")  # the lab must import it
    rules = []
    for part in marker.parts:
        mistakes = [] if part.examples else list(filter(callable, part.mistakes.values()))
        for function in *part.follows, *mistakes:
            for name in inputs(function):
                marker.work.value(name)
            if marker.resolve(function) is None and function in part.follows:
                raise ValueError(f"its `follows` for `{part.subject}` fails on the solution.")
        rules += part.public_rules(marker.resolve(part.right) if part.is_own else part.right)
    return {"optional": not points(test), "hints": marker.hints, "rules": list(map(to_json, rules))}
