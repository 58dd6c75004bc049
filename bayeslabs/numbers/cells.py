"""The cells that hold a lab's numbers. Each begins `### NUMBERS: KIND`, and none is released."""

import ast
import re
import traceback
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from bayeslabs import CourseError
from bayeslabs.notebooks.cells import Cell, Notebook, grade_id

MARKER = re.compile(r"\s*### NUMBERS: *(\w*)")
KINDS = ("DECLARED", "DERIVED", "CONDITIONS", "DRAW")

Names = dict[str, Any]


class UnmetCondition(CourseError):
    """The numbers would make something in the lab untrue."""


@dataclass(frozen=True)
class Code:
    source: str
    place: str  # as messages name it


def place(position: int, cell: Cell) -> str:
    """How messages name a cell. JupyterLab's status bar counts cells from 1 in the same way."""
    first_line = cell["source"].strip().partition("\n")[0]
    return f"cell {position + 1} ({grade_id(cell) or first_line[:40]})"


def kind_of(cell: Cell) -> str | None:
    marker = MARKER.match(cell["source"])
    return marker[1] if marker else None


def numbers_cells(notebook: Notebook) -> dict[str, Code]:
    """By kind. Empty if the lab declares no numbers."""
    found: dict[str, Code] = {}
    for position, cell in enumerate(notebook["cells"]):
        kind, where = kind_of(cell), place(position, cell)
        if kind is None:
            continue
        if kind not in KINDS:
            raise CourseError(f"{where}: after NUMBERS: comes one of {', '.join(KINDS)}.")
        if kind in found:
            raise CourseError(f"{where}: join this to {found[kind].place}. A notebook has one.")
        found[kind] = Code(cell["source"], where)
    if found and "DECLARED" not in found:
        raise CourseError("no cell begins with ### NUMBERS: DECLARED.")
    return found


def declarations(declared: Code) -> Iterator[tuple[str, ast.expr]]:
    """Each name with its value. Only plain values will mean the same when read in a year's time."""
    try:
        statements = ast.parse(declared.source).body
    except SyntaxError as error:
        raise CourseError(f"{declared.place}, line {error.lineno}: {error.msg}") from None
    for statement in statements:
        match statement:
            case ast.Assign([ast.Name(name)], value) if name.isupper() and _is_plain(value):
                yield name, value
            case _:
                raise CourseError(
                    f"{declared.place}, line {statement.lineno}: declare one name in capitals and "
                    "a plain value, as in RATE = 0.5. Calculations go in ### NUMBERS: DERIVED."
                )


def _is_plain(value: ast.expr) -> bool:
    try:
        ast.literal_eval(value)
    except (ValueError, TypeError):
        return False
    return True


def evaluate(cells: dict[str, Code], numbers: str | None = None) -> Names:
    """Every declared and derived name. `numbers` overrides what the source declares."""
    overrides = [Code(numbers, "the numbers of an earlier release")] if numbers else []
    names: Names = {}
    for declared in cells["DECLARED"], *overrides:
        names |= {name: ast.literal_eval(value) for name, value in declarations(declared)}
    return derive(cells, names)


def derive(cells: dict[str, Code], declared: Names) -> Names:
    return run(cells["DERIVED"], declared) if "DERIVED" in cells else declared


def check_conditions(cells: dict[str, Code], names: Names) -> None:
    if "CONDITIONS" in cells:
        run(cells["CONDITIONS"], names)


def run(code: Code, given: Names) -> Names:
    """The given names, and those that the code adds."""
    names = dict(given)
    try:
        exec(compile(code.source, code.place, "exec", optimize=0), names)
    except Exception as error:
        raise explained(error, code) from None
    return names


def explained(error: Exception, code: Code) -> CourseError:
    if isinstance(error, SyntaxError):
        return CourseError(f"{code.place}, line {error.lineno}: {error.msg}")
    frames = traceback.walk_tb(error.__traceback__)
    lines = [line for frame, line in frames if frame.f_code.co_filename == code.place]
    where = f"{code.place}, line {lines[-1]}" if lines else code.place
    if isinstance(error, AssertionError) and lines:
        condition = str(error) or code.source.splitlines()[lines[-1] - 1].strip()
        return UnmetCondition(f"{where}: the numbers do not meet this condition: {condition}")
    return CourseError(f"{where}: {type(error).__name__}: {error}")
