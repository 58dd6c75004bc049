"""The places in the student's statements where an edit can go, and what is in reach at each."""

import ast
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from .program import (
    all_bound,
    bound,
    called,
    is_cosmetic,
    local_names,
    loops_in,
    names_in,
    parameters,
)

MOST_VARIABLES = 30
LONGEST_QUOTE = 70
LONGEST_LIST = 6  # a longer one is data
SUMMARIES = {"len({})": "the size", "_np.sum({})": "the sum", "_np.mean({})": "the mean",
             "_np.median({})": "the median"}  # fmt: skip

Undoings = Iterator[tuple[str, str]]  # code to put at a site, and the slip that it would undo


@dataclass(frozen=True)
class Site:
    node: Any
    parent: Any
    line: ast.AST  # the simple statement that holds it
    statement: int
    source: bytes  # of the whole statement; the parser counts in bytes
    function: ast.FunctionDef | None
    variables: list[str]  # those that could stand here
    earlier: dict[str, Any]  # the variables that come from other cells
    values: Mapping[str, Any]  # as they stand, after the cell
    stated: Sequence[float]
    unread: list[str]  # those that the statement gives a value and then never uses
    positions: set[str]  # those that the statement loops over a range

    def span(self, node: Any = None) -> tuple[int, int]:
        node, starts = node or self.node, self._line_starts
        return starts[node.lineno] + node.col_offset, starts[node.end_lineno] + node.end_col_offset

    def code(self, node: Any = None) -> str:
        start, end = self.span(node)
        return self.source[start:end].decode()

    def rewritten(self, *changes: tuple[Any, str]) -> str:
        """This site's code, with some of the nodes inside it replaced."""
        start, end = self.span()
        spans = [(*self.span(node), new) for node, new in changes]
        inside = [(first - start, last - start, new) for first, last, new in spans]
        return spliced(self.source[start:end], inside)

    def is_value(self) -> bool:
        """Whether it is an expression whose result is used."""
        is_target = isinstance(getattr(self.node, "ctx", None), ast.Store)
        is_unused = isinstance(self.parent, ast.Expr)
        return isinstance(self.node, ast.expr) and not (is_target or is_unused)

    def is_variable(self) -> bool:
        is_name = isinstance(self.node, ast.Name) and self.is_value()
        return is_name and (self.node.id in self.variables or self.node.id in self.earlier)

    def is_mask(self, node: ast.AST) -> bool:
        value = self.values.get(getattr(node, "id", ""))
        return isinstance(node, ast.Compare) or getattr(value, "dtype", None) == np.bool_

    def is_bracketed(self, node: ast.AST) -> bool:
        start, end = self.span(node)
        return self.source[start - 1 : start] == b"(" and self.source[end : end + 1] == b")"

    def summaries(self) -> list[tuple[str, str]]:
        """Code for the size, sum and so on of the data in reach, and how to speak of each."""
        return [
            (code.format(name), f"{what} of `{name}`")
            for name in self.arrays()
            for code, what in SUMMARIES.items()
        ]

    def arrays(self) -> list[str]:
        """The variables in reach that may hold data, nearest first."""
        if self.function:
            return parameters(self.function)
        return [name for name in self.variables if np.size(self.earlier.get(name, 0)) > 1][:3]

    def could_hold(self, variable: str) -> bool:
        """Axes stand only for Axes, and an array for no typed number."""
        if self.function or variable not in self.values:
            return True
        own, other = self.values.get(getattr(self.node, "id", "")), self.values[variable]
        if isinstance(self.node, ast.Constant | ast.BinOp) and not names_in(self.node):
            return bool(np.isscalar(other))
        return hasattr(own, "figure") == hasattr(other, "figure")

    def is_one_word(self) -> bool:
        return len(self.code()) < 12 or isinstance(self.node, ast.Name)

    def quote(self) -> str:
        return self._first_short([self.node])

    def context(self) -> str:
        """Enough of the code around the site for the student to find it."""
        return self._first_short([self.line, self.parent] if self.is_one_word() else [self.node])

    def _first_short(self, nodes: list[Any]) -> str:
        for code in (self.code(node) for node in nodes if hasattr(node, "lineno")):
            if len(code) <= LONGEST_QUOTE and "\n" not in code:
                return f"`{code}`"
        owner = min(bound(self.line), default="")
        if self.function and not isinstance(self.line, ast.Assign):
            owner = self.function.name
        return f"your code for `{owner}`" if owner else f"`{self.code(self.line)[:30]}...`"

    @cached_property
    def _line_starts(self) -> list[int]:
        lengths = [len(line) for line in self.source.splitlines(keepends=True)]
        return [0, 0, *np.cumsum(lengths).tolist()]


def written(number: float) -> str:
    return repr(int(number) if float(number).is_integer() else number)


def spliced(source: bytes, changes: Sequence[tuple[int, int, str]]) -> str:
    for start, end, new in sorted(changes, reverse=True):
        source = source[:start] + new.encode() + source[end:]
    return source.decode()


def sites(
    statements: Sequence[str],
    earlier: dict[str, Any],
    values: Mapping[str, Any],
    stated: Sequence[float],
) -> Iterator[Site]:
    variables = list(earlier)[::-1]
    for position, text in enumerate(statements):
        statement = ast.parse(text).body[0]
        function = statement if isinstance(statement, ast.FunctionDef) else None
        loop_names = sorted(bound(statement)) if isinstance(statement, ast.For) else []
        in_reach = local_names(function) if function else [*loop_names, *variables]
        loaded = {node.id for node in names_in(statement) if isinstance(node.ctx, ast.Load)}
        loops = loops_in(statement)
        positions = all_bound(loop.target for loop in loops if called(loop.iter) == "range")
        own = in_reach if function else [n.id for loop in loops for n in names_in(loop.target)]
        unread = [name for name in own if name not in loaded and name != "_"]
        in_reach = list(dict.fromkeys([*own, *in_reach]))[:MOST_VARIABLES]
        shared = position, text.encode(), function, in_reach, earlier, values, stated, unread
        for node, parent, line in _walk(statement, statement, statement):
            yield Site(node, parent, line, *shared, positions)
        if isinstance(statement, ast.For):  # its variable outlives it
            earlier = earlier | {name: values.get(name) for name in bound(statement.target)}
        if not function:
            variables = list(dict.fromkeys([*sorted(bound(statement)), *variables]))


def _walk(node: ast.AST, parent: ast.AST, line: ast.AST) -> Iterator[tuple[Any, Any, Any]]:
    is_data = isinstance(node, ast.List | ast.Tuple) and len(node.elts) > LONGEST_LIST
    is_text = isinstance(node, ast.JoinedStr) or isinstance(getattr(node, "value", None), str)
    if is_data or is_text or is_cosmetic(node) or called(node) in ("default_rng", "seed"):
        return
    line = node if isinstance(node, ast.stmt) else line
    if isinstance(node, ast.expr | ast.stmt):
        yield node, parent, line
    for child in ast.iter_child_nodes(node):
        if isinstance(node, ast.Call) and child is node.func:
            child = getattr(child, "value", child)  # only what a method belongs to is a value
            if isinstance(child, ast.Attribute) or _is_library(child, node):
                continue
        yield from _walk(child, node if not isinstance(node, ast.keyword) else parent, line)


def _is_library(holder: ast.AST, call: ast.Call) -> bool:
    libraries = {"np", "numpy", "math", "stats", "special", "scipy", "rng", "random"}
    return isinstance(holder, ast.Name) and (holder is call.func or holder.id in libraries)


def unused_parameters(function: ast.FunctionDef) -> list[str]:
    working = [statement for statement in function.body if not is_cosmetic(statement)]
    unused = []
    for name in parameters(function):
        first = next((s for s in working if any(n.id == name for n in names_in(s))), None)
        uses = [n for n in names_in(first) if n.id == name] if first else []
        is_read = isinstance(first, ast.AugAssign) or any(type(n.ctx) is ast.Load for n in uses)
        unused += [] if is_read else [name]
    return unused
