"""Reading a student's variables and calling their functions, as plain values.

A plain value is None, a string, an array of floats, a list of plain values, or a dict that
describes a plot, a function or some other object. It has no behaviour of the student's making.
"""

import contextlib
import io
import sys
import warnings
from collections.abc import Iterable
from typing import Any, Protocol

import numpy as np

from .drawing import describe_axes

Plain = Any
MOST_NUMBERS = 5_000_000


class Unavailable(Exception):
    """There is no value to compare. `blank` if that is because nothing was attempted."""

    def __init__(self, message: str, blank: bool = False) -> None:
        super().__init__(message)
        self.blank = blank


class Work(Protocol):
    def value(self, name: str) -> Plain: ...

    def call(self, name: str, arguments: list[Any]) -> Plain: ...


class Namespace:
    """Work that lives in this process."""

    def __init__(self, names: dict[str, Any]) -> None:
        self.names = names

    def value(self, name: str) -> Plain:
        value = plain(self._defined(name))
        if isinstance(value, dict) and value.get("curves") == [] and not len(value["bars"]):
            raise Unavailable(f"Nothing is drawn on `{name}`.", blank=True)
        return value

    def call(self, name: str, arguments: list[Any]) -> Plain:
        function = self._defined(name)
        if not callable(function):
            raise Unavailable(f"`{name}` should be a function. Was the name reused for a value?")
        try:
            with (
                warnings.catch_warnings(action="ignore"),
                contextlib.redirect_stdout(io.StringIO()),
            ):
                return plain(function(*map(_argument, arguments)))
        except NotImplementedError:
            raise Unavailable(f"`{name}` still raises NotImplementedError.", blank=True) from None
        except (Exception, SystemExit) as error:
            stopped = stopped_with(type(error).__name__, str(error))
            raise Unavailable(f"Calling `{name}` {stopped}") from None

    def _defined(self, name: str) -> Any:
        if self.names.get(name, ...) is ...:
            raise Unavailable(f"`{name}` is not defined.", blank=True)
        return self.names[name]


def stopped_with(error: str, message: str) -> str:
    wrote_r = "bitwise_xor" in message or "for ^" in message
    advice = " In Python a power is `**`, not `^`." if wrote_r else ""
    return f"stopped with `{error}: {message.partition(chr(10))[0][:120]}`.{advice}"


def as_arguments(values: Iterable[Any]) -> list[Any]:
    """Arguments for `call`, as JSON can hold them. A dict stands for a seeded generator."""
    return [value if isinstance(value, dict) else np.asarray(value).tolist() for value in values]


def _argument(value: Any) -> Any:
    if isinstance(value, dict):
        return np.random.default_rng(value["seed"])
    if isinstance(value, list):
        return np.array(value, dtype=float)
    return np.float64(value) if isinstance(value, float) else value


def plain(value: Any, nested: bool = False) -> Plain:
    if value is None or isinstance(value, str):
        return value and str(value)[:1000]
    axes = sys.modules.get("matplotlib.axes")
    if axes and isinstance(value, axes.Axes):
        return describe_axes(value)
    if callable(value):
        return {"kind": "function"}
    with contextlib.suppress(Exception):  # ragged, or not numbers
        numbers = np.asarray(value)
        if numbers.size > MOST_NUMBERS:
            return {"kind": f"list of over {MOST_NUMBERS:,} numbers"}
        if numbers.dtype.kind in "biuf":
            return numbers.astype(float)
        if numbers.dtype.kind == "O":  # fractions and decimals
            return np.reshape([item.__float__() for item in numbers.flat], numbers.shape)
    if isinstance(value, list | tuple) and len(value) <= 100 and not nested:
        return [plain(item, nested=True) for item in value]
    return {"kind": type(value).__name__}
