"""Which variables a piece of code reads and which it changes, found without running it."""

import ast
import functools
from dataclasses import dataclass

from bayeslabs.notebooks.python_source import top_level

FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)
COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
ALWAYS_ASSIGN = (ast.Assign, ast.Import, ast.ImportFrom, ast.FunctionDef, ast.ClassDef)


@dataclass(frozen=True)
class Statement:
    """One at the top level of a cell."""

    node: ast.stmt
    reads: frozenset[str]  # with those that the functions it defines will read
    replaces: frozenset[str]  # these get a new value, whatever they held
    changes: frozenset[str]  # those, and any that it may assign or alter in place

    @property
    def is_import(self) -> bool:
        return isinstance(self.node, ast.Import | ast.ImportFrom)

    @functools.cached_property
    def defines_function(self) -> bool:
        return any(isinstance(node, FUNCTIONS) for node in ast.walk(self.node))


@functools.lru_cache(maxsize=2000)
def statements(source: str) -> tuple[Statement, ...]:
    """None if the cell is not Python, since then none of it runs."""
    try:
        return tuple(map(_statement, top_level(source)))
    except RecursionError:
        return ()


def changed_by(source: str) -> set[str]:
    return {name for statement in statements(source) for name in statement.changes}


def assigned_by(source: str) -> set[str]:
    return {name for statement in statements(source) for name in _assigned(statement.node)}


def read_by(source: str) -> set[str]:
    """The variables whose values the cell takes from earlier cells."""
    read, replaced = set[str](), set[str]()
    for statement in statements(source):
        read |= statement.reads - replaced
        replaced |= statement.replaces
    return read


def _statement(node: ast.stmt) -> Statement:
    assigned = _assigned(node)
    replaces = assigned if isinstance(node, ALWAYS_ASSIGN) else frozenset()
    return Statement(node, _read(node), replaces, assigned | _altered(node))


def _read(node: ast.AST) -> frozenset[str]:
    if isinstance(node, ast.Name):
        return frozenset([node.id] if isinstance(node.ctx, ast.Load) else [])
    read = frozenset[str]().union(*map(_read, ast.iter_child_nodes(node)))
    if isinstance(node, ast.AugAssign):
        return read | _assigned(node.target)
    if isinstance(node, COMPREHENSIONS):
        loop_names = {name for loop in node.generators for name in _assigned(loop.target)}
        return (read - loop_names) | _read(node.generators[0].iter)
    if isinstance(node, FUNCTIONS):
        parameters = {found.arg for found in ast.walk(node.args) if isinstance(found, ast.arg)}
        local = {name for child in ast.iter_child_nodes(node) for name in _assigned(child)}
        return (read - parameters - local) | _read(node.args)
    return read


def _assigned(node: ast.AST) -> frozenset[str]:
    if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
        return frozenset([node.name])
    if isinstance(node, ast.alias):
        return frozenset([(node.asname or node.name).partition(".")[0]])
    if isinstance(node, ast.Name):
        return frozenset([] if isinstance(node.ctx, ast.Load) else [node.id])
    if isinstance(node, (ast.Lambda, *COMPREHENSIONS)):
        return frozenset()
    return frozenset[str]().union(*map(_assigned, ast.iter_child_nodes(node)))


def _altered(node: ast.AST) -> frozenset[str]:
    """As `x` is by `x[0] = 1`, and may be by `x.sort()`."""
    if isinstance(node, (ast.Name, ast.Constant, *FUNCTIONS)):
        return frozenset()
    if isinstance(node, ast.Subscript | ast.Attribute) and isinstance(node.ctx, ast.Store):
        return _owner(node)
    if isinstance(node, ast.Expr) and isinstance(node.value, ast.Call):
        called = node.value.func
        return _owner(called) if isinstance(called, ast.Attribute) else frozenset()
    return frozenset[str]().union(*map(_altered, ast.iter_child_nodes(node)))


def _owner(node: ast.expr) -> frozenset[str]:
    while isinstance(node, ast.Subscript | ast.Attribute):
        node = node.value
    return frozenset([node.id] if isinstance(node, ast.Name) else [])
