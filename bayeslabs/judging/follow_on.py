"""The steps of an answer cell that build on a wrong variable from the same cell."""

import ast
from collections.abc import Collection
from dataclasses import dataclass

from bayeslabs.judging.flow import statements


@dataclass(frozen=True)
class FollowOn:
    wrong: str  # a variable that the exercise asks for
    rest: str  # the student's code below the statement that last sets it
    affected: frozenset[str]  # the variables that this code works out from it


def follow_ons(source: str, missed: Collection[str]) -> list[FollowOn]:
    """In the order in which the cell sets the `missed` variables."""
    steps = statements(source)
    last_set = {name: n for n, step in enumerate(steps) for name in step.changes if name in missed}
    found = []
    for wrong in sorted(last_set, key=lambda name: (last_set[name], name)):
        below = steps[last_set[wrong] + 1 :]
        tainted = {wrong}
        for step in below:
            tainted = tainted | step.changes if step.reads & tainted else tainted - step.replaces
        rest = "\n".join(ast.unparse(step.node) for step in below)
        found.append(FollowOn(wrong, rest, frozenset(tainted - {wrong})))
    return found
