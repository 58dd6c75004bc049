"""Code that puts the lab's own values in place of some of the student's variables."""

import ast
from collections.abc import Collection, Sequence

from bayeslabs.judging.flow import statements

# Runs in the student's process. The lab's code works on a copy of their names, so that only the
# variables wanted come back: the student keeps every choice and every scratch variable.
PROGRAM = """
import builtins, contextlib
scope = {name: value for name, value in student.items() if name not in vars(builtins)}
for statement in statements:
    with contextlib.suppress(Exception):
        exec(statement, scope)
student.update({name: scope[name] for name in wanted if name in scope})
"""
SHELL = "__import__('IPython').get_ipython()"
# Cells to put round a trial, so that the student's variables are as they were after it.
SAVE = f"{SHELL}.meta.saved = {SHELL}.user_ns.copy()"
RESTORE = f"{SHELL}.user_ns.update({SHELL}.meta.saved)"


def stand_in(wanted: set[str], cells: Sequence[tuple[str, Collection[str]]]) -> str:
    """A cell that gives `wanted` their values from the lab's `cells`.

    Beside each of those are the variables for which the student's values are to be used.
    """
    needed, chosen = set(wanted), []
    for source, students_own in reversed(cells):
        for statement in reversed(statements(source)):
            needed -= set(students_own)
            if statement.changes & needed:
                needed = (needed - statement.replaces) | statement.reads
                chosen.append(ast.unparse(statement.node))
        needed -= set(students_own)
    given = f"student=b.vars(shell.user_module), statements={chosen[::-1]}, wanted={sorted(wanted)}"
    # The student may have given any builtin's name to something else.
    run = f"lambda b, shell: b.exec({PROGRAM!r}, b.dict({given}))"
    return f"({run})(__import__('builtins'), {SHELL})"
