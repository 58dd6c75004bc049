"""Plain values: what is left of a student's object once it has no behaviour of their making.

A plain value is None, a string, an array of floats, a list of plain values, or a dict with a
`kind`. That describes a plot, a function, something with labels, or some other object.
"""

import contextlib
import numbers
import sys
from collections.abc import Iterable
from typing import Any

import numpy as np

from .drawing import describe_axes

Plain = Any

LABELLED = ("dict", "Series", "DataFrame")
MOST_NUMBERS = 5_000_000
MOST_ENTRIES = 100_000
DEEPEST = 3

# What NumPy, SciPy and pandas raise when a value is not of the form that a formula expects.
MISFITS = (ValueError, TypeError, LookupError, AttributeError, ArithmeticError, MemoryError)


def plain(value: Any, depth: int = 0) -> Plain:
    if value is None or isinstance(value, str):
        return value and str(value)[:1000]
    if _is_a(value, "matplotlib.axes", "Axes"):
        return describe_axes(value)
    if callable(value):
        return {"kind": "function"}
    if isinstance(value, tuple) and len(value) == 1 and isinstance(value[0], numbers.Real):
        return {"kind": "tuple that holds a number"}  # as from x.shape, or a stray comma
    if depth < DEEPEST and (labelled := _labelled(value, depth)):
        return labelled
    with contextlib.suppress(Exception):  # ragged, or not numbers
        if isinstance(value, range) and len(value) > MOST_NUMBERS:
            return {"kind": "range"}
        found = np.asarray(value)
        if found.size > MOST_NUMBERS:
            return {"kind": f"list of over {MOST_NUMBERS:,} numbers"}
        if found.dtype.kind in "biuf":
            return found.astype(float)
        if found.dtype.kind == "O":  # fractions and decimals
            return np.reshape([item.__float__() for item in found.flat], found.shape)
    if isinstance(value, list | tuple) and len(value) <= 100 and depth < DEEPEST:
        return [plain(item, depth + 1) for item in value]
    kind = type(value).__name__
    return {"kind": f"{kind}, too large or too deeply nested" if kind in LABELLED else kind}


def _is_a(value: Any, module: str, name: str) -> bool:
    """Without importing a library that the student has not."""
    return module in sys.modules and isinstance(value, getattr(sys.modules[module], name))


def _labelled(value: Any, depth: int) -> Plain:
    if isinstance(value, dict) and len(value) <= MOST_ENTRIES:
        entries = [plain(entry, depth + 1) for entry in value.values()]
        return {"kind": "dict", "labels": _labels(value), "entries": entries}
    if _is_a(value, "pandas", "DataFrame") and value.size <= MOST_ENTRIES:
        columns = [_series(column) for _, column in value.items()]
        return {"kind": "DataFrame", "labels": _labels(value.columns), "entries": columns}
    if _is_a(value, "pandas", "Series") and value.size <= MOST_ENTRIES:
        only_positions = list(value.index) == list(range(value.size))
        return None if only_positions and value.dtype.kind in "biuf" else _series(value)
    return None


def _series(series: Any) -> Plain:
    entries = plain(series.to_numpy(), DEEPEST)
    if not isinstance(entries, np.ndarray):
        entries = [plain(e if isinstance(e, numbers.Real) else str(e)) for e in series]
    return {"kind": "Series", "labels": _labels(series.index), "entries": entries}


def _labels(labels: Iterable[Any]) -> list[str | float]:
    """1, 1.0 and np.int64(1) are one label. A MultiIndex's levels are joined with commas."""

    def simple(label: Any) -> str | float:
        if isinstance(label, tuple):
            return ", ".join(label_text(simple(level)) for level in label)
        return float(label) if isinstance(label, numbers.Real | np.bool_) else str(label)

    return [simple(label) for label in labels]


def label_text(label: str | float) -> str:
    return label if isinstance(label, str) else f"{label:.12g}"


def kind_of(value: Plain) -> str:
    return str(value.get("kind")) if isinstance(value, dict) else ""


def without_labels(value: Plain) -> Plain:
    """Where a question asks for numbers, a Series or a DataFrame of them will do."""
    if kind_of(value) == "Series":
        return value["entries"]
    if kind_of(value) == "DataFrame":
        columns = [column["entries"] for column in value["entries"]]
        if all(isinstance(column, np.ndarray) for column in columns):
            return np.transpose(columns)
    return value


def has_vanished(value: Any) -> bool:
    """Whether it is a single 0, inf or nan, such as an overflow leaves."""
    is_one_number = isinstance(value, float | np.ndarray) and np.size(value) == 1
    return is_one_number and not 0 < abs(value) < np.inf


def renumbered(table: Plain) -> Plain:
    """A table with its rows labelled 0, 1, 2 and so on, as `reset_index(drop=True)` leaves it."""
    columns = [{**c, "labels": _labels(range(len(c["labels"])))} for c in table["entries"]]
    return {**table, "entries": columns}


def usable(value: Plain) -> Any:
    """A plain value as a hidden test's lambdas and conditions get it."""
    if isinstance(value, np.ndarray):
        return value.squeeze()[()]
    if isinstance(value, list):
        return [usable(item) for item in value]
    if kind_of(value) not in LABELLED:
        return value
    labels, entries = value["labels"], value["entries"]
    if value["kind"] == "dict":
        return dict(zip(labels, usable(entries), strict=True))
    if value["kind"] == "Series" and not any(isinstance(label, str) for label in labels):
        return usable(entries)
    import pandas  # the student has used it, so it is there

    if value["kind"] == "Series":
        return pandas.Series(np.ravel(usable(entries)), index=labels)
    columns = [np.ravel(usable(column["entries"])) for column in entries]
    return pandas.DataFrame(dict(zip(labels, columns, strict=True)), index=entries[0]["labels"])


def describe(value: Plain) -> str:
    """What sort of thing a value is, in a few words."""
    if isinstance(value, np.ndarray):
        return count_of_numbers(value.size)
    if isinstance(value, dict):
        return f"an object of type {kind_of(value)}"
    return "text" if isinstance(value, str) else "None" if value is None else "a mixed list"


def count_of_numbers(size: int) -> str:
    return "one number" if size == 1 else f"{size:,} numbers"


def show(value: Plain, digits: int = 6) -> str:
    """The value itself if it is short, and otherwise what sort of thing it is."""
    if isinstance(value, str) and len(value) <= 40:
        return f'"{value}"'
    if isinstance(value, np.ndarray) and value.size <= 10:
        shown = ", ".join(f"{number:.{digits}g}" for number in np.ravel(value))
        return f"[{shown}]" if value.ndim else shown
    if isinstance(value, list) and len(value) <= 5:
        return f"({', '.join(show(item, digits) for item in value)})"
    if kind_of(value) in ("dict", "Series") and len(value["labels"]) <= 5:
        pairs = zip(value["labels"], value["entries"], strict=True)
        shown = ", ".join(f"{label_text(k)}: {show(as_plain(v), digits)}" for k, v in pairs)
        return f"{{{shown}}}"
    return describe(value)


def as_plain(entry: Any) -> Plain:
    """One element taken from an array is no longer an array."""
    return np.asarray(entry) if isinstance(entry, np.floating) else entry
