"""What nbgrader's metadata says about a cell. The grader reads it from here too."""

from typing import Any

Cell = dict[str, Any]
Notebook = dict[str, Any]


def flags(cell: Cell) -> dict[str, Any]:
    return dict(cell["metadata"].get("nbgrader") or {})


def is_added(cell: Cell) -> bool:
    """Whether the student added the cell. The build makes a lab's own text read-only."""
    return cell["metadata"].get("editable") is not False and not flags(cell)
