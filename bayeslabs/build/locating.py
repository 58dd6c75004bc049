"""From a cell that ran, back to the cell and the line that the instructor wrote."""

import re
from difflib import SequenceMatcher

from bayeslabs.build.strip import Stripped, positions
from bayeslabs.notebooks.cells import Cell, grade_id
from bayeslabs.numbers.cells import place

FRAME = re.compile(r", line (\d+)")  # the first in a traceback is that of the cell itself


def where(stripped: Stripped, ran: Cell, traceback: str = "") -> str:
    """Such as "cell 12 (summary), line 3"."""
    for position, filled in zip(positions(stripped.written), stripped.source["cells"], strict=True):
        if _identity(filled) == _identity(ran):
            written = stripped.written["cells"][position]
            if frame := FRAME.search(traceback):
                line = _written_line(int(frame[1]), filled["source"], written["source"])
                return f"{place(position, written)}, line {line}"
            return place(position, written)
    return "a cell of the header or footer"


def _identity(cell: Cell) -> str:
    return str(grade_id(cell) or cell.get("id") or cell["source"])


def _written_line(line: int, filled: str, written: str) -> int:
    """A long list takes more lines than its name did."""
    blocks = SequenceMatcher(None, filled.splitlines(), written.splitlines()).get_opcodes()
    for _, start, end, written_start, written_end in blocks:
        if start < line <= end:
            return min(written_start + line - start, written_end)
    return line
