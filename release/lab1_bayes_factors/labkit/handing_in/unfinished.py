"""What is left to do in a notebook that has just been run."""

import re
from collections.abc import Iterator
from itertools import takewhile
from typing import Any

from ..cells import Cell, flags, is_added

STUB = "YOUR ANSWER HERE"
STATES = {"blank": "is not answered", "wrong": "is not right yet"}


def unfinished(cells: list[Cell]) -> list[str]:
    """One line for each problem, in the notebook's order, with the heading above it."""
    outputs = (output for cell in cells for output in cell.get("outputs", []))
    told = filter(None, (output.get("metadata", {}).get("bayeslabs") for output in outputs))
    checks = {check["key"]: check for check in told}  # the last check of an exercise counts
    problems, section = [], ""
    for index, cell in enumerate(cells):
        problems += [section + text for text in _problems(cell, cells[index + 1 :], checks)]
        if cell["cell_type"] == "markdown" and not flags(cell).get("solution"):
            headings = re.findall(r"^#{1,3} +(.+)", cell["source"], re.MULTILINE)
            section = f"{headings[-1]}: " if headings else section
    return list(dict.fromkeys(problems))


def _problems(cell: Cell, later: list[Cell], checks: dict[str, Any]) -> Iterator[str]:
    key = flags(cell).get("grade_id", "") if flags(cell).get("solution") else ""
    for output in cell.get("outputs", []):
        if output["output_type"] == "error" and output["ename"] != "NotImplementedError":
            where = f'the cell for "{key}"' if key else "a cell"
            message = output["evalue"].partition("\n")[0][:100]
            yield f"{where} ends in an error ({output['ename']}: {message})"
    if key and cell["cell_type"] == "markdown":
        added = takewhile(_is_added_text, later)
        written = any(part["source"].replace(STUB, "").strip() for part in (cell, *added))
        if not written and flags(cell).get("points"):
            yield "the written answer is empty"  # unlike a check's key, its key is never on show
    elif key and key not in checks:
        yield f'"{key}" could not be checked: its check cell is missing or failed'
    elif key and checks[key]["state"] in STATES:
        state, optional = checks[key]["state"], checks[key].get("optional")
        if not (optional and state == "blank"):
            yield f'"{key}"{" (optional)" if optional else ""} {STATES[state]}'


def _is_added_text(cell: Cell) -> bool:
    return is_added(cell) and cell["cell_type"] == "markdown"
