"""The places in the student's statements where an edit can go, and what is in reach at each."""

import ast
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from .program import bound, is_cosmetic, local_names, names_in, parameters

MOST_VARIABLES = 30
LONGEST_QUOTE = 70
LONGEST_LIST = 6  # a longer one is data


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
    stated: Sequence[float]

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

    def context(self) -> str:
        """The most code around the site that is short enough to quote."""
        around = [self.code(n) for n in (self.line, self.parent) if hasattr(n, "lineno")]
        short = [code for code in around if len(code) <= LONGEST_QUOTE and "\n" not in code]
        owner = self.function.name if self.function else min(bound(self.line), default="")
        return short[0] if short else owner or self.code(self.line)[:LONGEST_QUOTE]

    @cached_property
    def _line_starts(self) -> list[int]:
        lengths = [len(line) for line in self.source.splitlines(keepends=True)]
        return [0, 0, *np.cumsum(lengths).tolist()]


def spliced(source: bytes, changes: Sequence[tuple[int, int, str]]) -> str:
    for start, end, new in sorted(changes, reverse=True):
        source = source[:start] + new.encode() + source[end:]
    return source.decode()


def sites(
    statements: Sequence[str], earlier: dict[str, Any], stated: Sequence[float]
) -> Iterator[Site]:
    variables = list(earlier)[::-1]
    for position, text in enumerate(statements):
        statement = ast.parse(text).body[0]
        function = statement if isinstance(statement, ast.FunctionDef) else None
        loop_names = [] if isinstance(statement, ast.Assign) else sorted(bound(statement))
        in_reach = local_names(function) if function else [*loop_names, *variables]
        shared = position, text.encode(), function, in_reach[:MOST_VARIABLES], earlier, stated
        for node, parent, line in _walk(statement, statement, statement):
            yield Site(node, parent, line, *shared)
        if not function:
            variables = list(dict.fromkeys([*sorted(bound(statement)), *variables]))


def _walk(node: ast.AST, parent: ast.AST, line: ast.AST) -> Iterator[tuple[Any, Any, Any]]:
    is_data = isinstance(node, ast.List | ast.Tuple) and len(node.elts) > LONGEST_LIST
    is_text = isinstance(node, ast.JoinedStr) or isinstance(getattr(node, "value", None), str)
    if is_data or is_text or is_cosmetic(node):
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
