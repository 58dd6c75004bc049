"""Running a variation of the student's code, so that it leaves no trace and soon ends.

It works on copies of their values, draws off screen, and calls only the numerical libraries, the
lab's helpers and the student's own functions. This guards against accidents, not against malice.
"""

import ast
import builtins
import contextlib
import copy
import inspect
import io
import random
import sys
import time
import warnings
from collections.abc import Iterator, Sequence
from functools import lru_cache, partial
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy import special

from .program import COSMETIC

LIBRARIES = {"numpy", "scipy", "math", "statistics", "random", "fractions", "decimal", "itertools",
             "functools", "pandas", "matplotlib", "helpers", "labkit", "builtins"}  # fmt: skip
WITH_EFFECTS = ("open", "input", "exec", "eval", "exit", "quit", "save", "tofile", "to_csv", "dump",
                "write", "hand_in", "explore", "seterr", "setattr", "breakpoint")  # fmt: skip
LARGEST_COUNT = 200_000
LARGEST_POWER = 1000


class OutOfTime(BaseException):
    """Not an Exception, so that the student's own `except Exception` lets it through."""


class Canvas(Axes):
    """Axes that skip the slow work which no test looks at."""

    def _skip(self, *_: Any, **__: Any) -> Any:
        return None

    legend = fill_between = set = set_title = autoscale_view = _skip


class Rehearsal:
    def __init__(self, names: dict[str, Any], seconds: float) -> None:
        self.names, self.deadline = names, time.process_time() + seconds
        self.canvases: list[Canvas] = []
        self.in_use = 0

    def run(self, statements: Sequence[str]) -> "Copies":
        """The names after these statements. Like a cell, they stop at the first error."""
        self.check_time()
        self.in_use = 0
        names = Copies(self)
        with contextlib.suppress(Exception):
            for statement in statements:
                exec(_guarded(statement), names)
        return names

    def check_time(self) -> None:
        if time.process_time() > self.deadline:
            raise OutOfTime

    def canvas(self) -> Canvas:
        """Blank Axes. They are slow to make, so each run takes over those of the last."""
        if self.in_use == len(self.canvases):
            self.canvases.append(Canvas(Figure(), (0, 0, 1, 1)))
        canvas = self.canvases[self.in_use]
        self.in_use += 1
        for artist in [*canvas.lines, *canvas.patches, *canvas.collections]:
            artist.remove()
        return canvas

    @contextlib.contextmanager
    def quietly(self) -> Iterator[None]:
        states, tracer = (random.getstate(), np.random.get_state()), sys.gettrace()
        with (
            warnings.catch_warnings(action="ignore"),
            np.errstate(all="ignore"),
            contextlib.redirect_stdout(io.StringIO()),
            contextlib.redirect_stderr(io.StringIO()),
        ):
            sys.settrace(self._on_call)
            try:
                yield
            except OutOfTime:
                pass
            finally:
                sys.settrace(tracer)
                random.setstate(states[0])
                np.random.set_state(states[1])

    def _on_call(self, frame: Any, *_: Any) -> Any:
        return self._on_line if type(frame.f_globals) is Copies else None

    def _on_line(self, *_: Any) -> Any:
        self.check_time()
        return self._on_line


class Copies(dict[str, Any]):
    """The student's names, each copied when it is first used."""

    def __init__(self, rehearsal: Rehearsal) -> None:
        self.rehearsal, self.pyplot = rehearsal, Pyplot(rehearsal)
        super().__init__(__builtins__=builtins, _call=self._call, _tame=_tame)
        self.update(_np=np, _special=special)

    def __missing__(self, name: str) -> Any:
        self[name] = self._copy(self.rehearsal.names[name])
        return self[name]

    def get(self, name: str, default: Any = None) -> Any:
        return self[name] if name in self or name in self.rehearsal.names else default

    def _copy(self, value: Any) -> Any:
        if isinstance(value, Axes):
            return self.rehearsal.canvas()
        if isinstance(value, Figure) or value is sys.modules.get("matplotlib.pyplot", self):
            return self.pyplot
        if isinstance(value, FunctionType) and value.__globals__ is self.rehearsal.names:
            own = FunctionType(value.__code__, self, None, value.__defaults__, value.__closure__)
            own.__kwdefaults__ = value.__kwdefaults__
            return own
        return value if isinstance(value, ModuleType) or callable(value) else copy.deepcopy(value)

    def _call(self, function: Any, /, *arguments: Any, **named: Any) -> Any:
        name = getattr(function, "__name__", "")
        is_own = getattr(function, "__globals__", None) is self
        owner = getattr(function, "__self__", function)
        library = getattr(function, "__module__", None) or type(owner).__module__
        if not is_own and COSMETIC.fullmatch(name) and name != "set":
            return None
        if not is_own and (library.split(".")[0] not in LIBRARIES or name.startswith(WITH_EFFECTS)):
            raise PermissionError(name)
        if name == "arange" and _span(*arguments, **named) > LARGEST_COUNT:
            raise MemoryError
        if (
            library.startswith(("helpers", "labkit"))
            and "ax" in inspect.signature(function).parameters
        ):
            named["ax"] = named.get("ax") or self.pyplot.subplots()[1]
        named = {key: _tame(value) for key, value in named.items()}
        return function(*map(_tame, arguments), **named)


class Pyplot:
    """Stands in for `plt` and for any figure."""

    def __init__(self, rehearsal: Rehearsal) -> None:
        self.rehearsal = rehearsal
        self.current: Canvas | None = None

    def subplots(self, nrows: int = 1, ncols: int = 1, **_: Any) -> tuple["Pyplot", Any]:
        made = [self.rehearsal.canvas() for _ in range(min(nrows * ncols, 6))]
        self.current = made[-1]
        return self, np.reshape(np.array(made), (nrows, ncols)).squeeze()[()]

    def figure(self, *_: Any, **__: Any) -> "Pyplot":
        return self.subplots()[0]

    def gca(self) -> Any:
        return self.current or self.subplots()[1]

    def __getattr__(self, name: str) -> Any:
        return self.gca()._skip if COSMETIC.fullmatch(name) else getattr(self.gca(), name)


def _tame(value: Any, most: int = LARGEST_COUNT) -> Any:
    """As a float, a huge whole number can neither size an array nor start an exact power."""
    return float(value) if isinstance(value, int | np.integer) and abs(value) > most else value


def _span(start: float = 0, stop: float = 0, step: float = 1, **_: Any) -> float:
    return abs((stop - start) / step)


@lru_cache(maxsize=64)
def _guarded(statement: str) -> CodeType:
    """Every call goes through `Copies._call`, and every power and repetition is tamed."""
    tree = ast.parse(statement)
    for node in list(ast.walk(tree)):
        if isinstance(node, ast.Call | ast.BinOp):
            place = {"lineno": node.lineno, "col_offset": 0}
            name = partial(ast.Name, ctx=ast.Load(), **place)
            if isinstance(node, ast.Call):
                node.func, node.args = name("_call"), [node.func, *node.args]
            elif isinstance(node.op, ast.Pow) or isinstance(node.left, ast.List):
                most = LARGEST_POWER if isinstance(node.op, ast.Pow) else LARGEST_COUNT
                given = [node.right, ast.Constant(most, **place)]
                node.right = ast.Call(name("_tame"), given, [], **place)
    return compile(tree, "<rehearsal>", "exec")
