"""Running a variation of the student's code, so that it leaves no trace and soon ends.

It works on copies of their values, draws off screen, and calls only the numerical libraries, the
lab's helpers and the student's own functions. This guards against accidents, not against malice.
"""

import ast
import builtins
import contextlib
import copy
import dis
import inspect
import io
import random
import sys
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy import special

from .program import COSMETIC

LIBRARIES = {"numpy", "scipy", "math", "statistics", "random", "fractions", "decimal", "itertools",
             "functools", "pandas", "matplotlib", "builtins"}  # fmt: skip
KIT = ("helpers", "labkit")
WITH_EFFECTS = ("open", "input", "exec", "eval", "exit", "quit", "save", "tofile", "to_csv", "dump",
                "write", "hand_in", "explore", "seterr", "setattr", "breakpoint")  # fmt: skip
LARGEST_COUNT = 200_000
LARGEST_POWER = 1000
WATCHED = "_watched"  # calls of the function that is given this name are noted
PLACE: dict[str, Any] = {"lineno": 1, "col_offset": 0}


class OutOfTime(BaseException):
    """Not an Exception, so that the student's own `except Exception` lets it through."""


@dataclass
class Call:
    positional: tuple[Any, ...]
    named: dict[str, Any]
    result: Any = None  # None until it has returned


class Canvas(Axes):
    """Axes that skip the slow work which no test looks at."""

    def _skip(self, *_: Any, **__: Any) -> Any:
        return None

    legend = fill_between = set = set_title = autoscale_view = _skip


class Rehearsal:
    def __init__(self, names: dict[str, Any], seconds: float) -> None:
        self.names, self.deadline = names, time.process_time() + seconds
        self.canvases: list[Canvas] = []
        self.in_use = self.ticks = 0
        self.watched_calls: list[Call] = []

    def run(self, statements: Sequence[str], **stand_ins: Any) -> "Copies":
        """The names after these statements. Like a cell, they stop at the first error."""
        self.check_time()
        self.in_use = 0
        names = Copies(self)
        names.update(stand_ins)
        with contextlib.suppress(Exception):
            for statement in statements:
                exec(_guarded(statement), names)
        return names

    def check_time(self) -> None:
        if time.process_time() > self.deadline:
            raise OutOfTime

    def tick(self) -> None:
        """For inner loops, where reading the clock each time would be most of the work."""
        self.ticks += 1
        if self.ticks % 100 == 0:
            self.check_time()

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
        states = random.getstate(), np.random.get_state()
        with (
            warnings.catch_warnings(action="ignore"),
            np.errstate(all="ignore"),
            contextlib.redirect_stdout(io.StringIO()),
            contextlib.redirect_stderr(io.StringIO()),
        ):
            try:
                yield
            except OutOfTime:
                pass
            finally:
                random.setstate(states[0])
                np.random.set_state(states[1])

    def watching(self, function: FunctionType) -> Callable[..., Any]:
        """A function from another cell has no guards in its loops, so it is traced instead."""

        def on_line(frame: Any, *_: Any) -> Any:
            self.tick()
            return on_line if frame.f_globals is function.__globals__ else None

        def watched(*arguments: Any, **named: Any) -> Any:
            tracer = sys.gettrace()
            sys.settrace(on_line)
            try:
                return function(*arguments, **named)
            finally:
                sys.settrace(tracer)

        return watched if _has_loop(function.__code__) else function


class Copies(dict[str, Any]):
    """The student's names, each copied when it is first used."""

    def __init__(self, rehearsal: Rehearsal) -> None:
        self.rehearsal, self.pyplot = rehearsal, Pyplot(rehearsal)
        super().__init__(__builtins__=builtins, _call=self._call, _tame=_tame)
        self.update(_tick=rehearsal.tick, _np=np, _special=special, _kept=[])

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
            return self.rehearsal.watching(own)
        return value if isinstance(value, ModuleType) or callable(value) else copy.deepcopy(value)

    def _call(self, function: Any, /, *arguments: Any, **named: Any) -> Any:
        self.rehearsal.tick()
        name, owner = getattr(function, "__name__", ""), getattr(function, "__self__", function)
        is_own = getattr(function, "__globals__", None) is self
        library = getattr(function, "__module__", None) or type(owner).__module__
        if not is_own and _is_skipped(name, library):
            return None
        if WATCHED in self and function is self[WATCHED]:
            call = Call(arguments, dict(named))
            self.rehearsal.watched_calls.append(call)
            call.result = self._make_call(function, name, library, arguments, named)
            return call.result
        return self._make_call(function, name, library, arguments, named)

    def _make_call(
        self, function: Any, name: str, library: str, arguments: Any, named: dict[str, Any]
    ) -> Any:
        if name == "arange" and _span(*arguments, **named) > LARGEST_COUNT:
            raise MemoryError
        if library.startswith(KIT) and "ax" in inspect.signature(function).parameters:
            named["ax"] = named.get("ax") or self.pyplot.subplots()[1]
            if not isinstance(named["ax"], Canvas):
                raise TypeError(name)
        named = {key: _tame(value) for key, value in named.items()} if named else named
        return function(*map(_tame, arguments), **named)


@lru_cache(maxsize=1000)
def _is_skipped(name: str, library: str) -> bool:
    """A call that is only for show is left out, and one that may leave a trace is refused."""
    if COSMETIC.fullmatch(name) and name != "set":
        return True
    if library.split(".")[0] not in (*LIBRARIES, *KIT) or name.startswith(WITH_EFFECTS):
        raise PermissionError(name)
    return False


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
    return (
        float(value) if isinstance(value, (int, np.integer)) and abs(int(value)) > most else value
    )


def _span(start: float = 0, stop: float = 0, step: float = 1, **_: Any) -> float:
    return abs((stop - start) / step)


@lru_cache(maxsize=64)
def _has_loop(code: CodeType) -> bool:
    return any("BACKWARD" in step.opname for step in dis.get_instructions(code))


@lru_cache(maxsize=64)
def _guarded(statement: str) -> CodeType:
    """Calls go through `Copies._call`, loops watch the time, and powers and repeats are tamed."""
    tree = ast.parse(statement)
    waiting: list[Any] = [tree]
    while waiting:  # a few times quicker than ast.walk, and this is done for every edit
        node = waiting.pop()
        kind = type(node)
        if kind is list:
            waiting += node
        elif kind not in (ast.Name, ast.Constant) and isinstance(node, ast.AST):
            waiting += [getattr(node, field) for field in node._fields]
        if kind is ast.Call:
            node.func, node.args = _name("_call"), [node.func, *node.args]
        elif kind in (ast.For, ast.While):
            node.body = [ast.Expr(ast.Call(_name("_tick"), [], [], **PLACE), **PLACE), *node.body]
        elif kind is ast.BinOp and (type(node.op) is ast.Pow or type(node.left) is ast.List):
            most = LARGEST_POWER if type(node.op) is ast.Pow else LARGEST_COUNT
            given = [node.right, ast.Constant(most, **PLACE)]
            node.right = ast.Call(_name("_tame"), given, [], **PLACE)
    return compile(tree, "<rehearsal>", "exec")


def _name(name: str) -> ast.Name:
    return ast.Name(name, ast.Load(), **PLACE)
