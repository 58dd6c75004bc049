"""Comparing a student's work with rules. `check` and the grader share all of it."""

import sys

from . import history  # noqa: F401  (it starts to note how each cell ends)


def check(key: str, hint: int = 0) -> None:
    """Say whether exercise `key` is right. For help, add hint=1, then hint=2."""
    from .verdict import show_verdict  # only now, so that `import helpers` is quick

    show_verdict(key, hint, sys._getframe(1).f_globals)
