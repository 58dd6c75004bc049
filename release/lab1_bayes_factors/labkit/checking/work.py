"""Reading a student's variables and calling their functions, as plain values."""

import contextlib
import io
import warnings
from typing import Any, Protocol

from .arguments import revive
from .history import error_text
from .values import Plain, kind_of, plain

__all__ = ["Namespace", "Plain", "Unavailable", "Work"]


class Unavailable(Exception):
    """There is no value to compare. `blank` if that is because nothing was attempted.

    `error` is what the student's function raised, as "Type: message".
    """

    def __init__(self, message: str, blank: bool = False, error: str = "") -> None:
        super().__init__(message)
        self.blank, self.error = blank, error


class Work(Protocol):
    def value(self, name: str) -> Plain: ...

    def call(self, name: str, arguments: list[Any]) -> Plain: ...

    def given(self, function: str, name: str) -> Plain:
        """The arguments with which `function` was called on the way to `name`, if that is sure."""


class Namespace:
    """Work that lives in this process."""

    def __init__(self, names: dict[str, Any]) -> None:
        self.names = names

    def value(self, name: str) -> Plain:
        value = _read(self._defined(name), f"`{name}`")
        if kind_of(value) == "plot" and not any(
            len(value[k]) for k in ("curves", "bars", "heights")
        ):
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
                result = function(*map(revive, arguments))
        except NotImplementedError:
            stub = f"`{name}` still has its `raise NotImplementedError()` line."
            raise Unavailable(stub, blank=True) from None
        except (Exception, SystemExit) as error:
            raise Unavailable(f"Calling `{name}`", error=error_text(error)) from None
        return _read(result, f"What `{name}` returns")

    def given(self, function: str, name: str) -> Plain:
        from ..diagnosing.calls_made import arguments_behind  # only now, since it loads Matplotlib

        return arguments_behind(name, function, self.names)

    def _defined(self, name: str) -> Any:
        if self.names.get(name, ...) is ...:
            raise Unavailable(f"`{name}` is not defined.", blank=True)
        return self.names[name]


def _read(value: Any, what: str) -> Plain:
    try:
        with warnings.catch_warnings(action="ignore"):
            return plain(value)
    except Exception:  # an object can do anything when it is looked at
        raise Unavailable(f"{what} is a {type(value).__name__} that cannot be read.") from None
