"""Questions about Python source that can be answered without running it."""

import ast
import functools
import re
import warnings
from collections.abc import Mapping

HIDDEN_TESTS = re.compile(r"^[^\n]*BEGIN HIDDEN TESTS.*?END HIDDEN TESTS[^\n]*$", re.M | re.S)
DEFINITIONS = (ast.FunctionDef, ast.ClassDef)
LIBRARIES = {"np", "numpy", "math", "float", "int", "round", "list"}


def parse(source: str) -> ast.Module | None:
    """Magics and shell commands are passed over. None if what is left is not Python."""
    try:
        with warnings.catch_warnings(action="ignore"):
            timed = re.sub(r"(?m)^(\s*)%time +", r"\1", source)
            return ast.parse(re.sub(r"(?m)^(\s*)[%!].*", r"\1pass", timed))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


@functools.lru_cache(maxsize=2000)
def top_level(source: str) -> tuple[ast.stmt, ...]:
    """A cell's statements, parsed once for all who ask, so never to be changed."""
    tree = parse(source)
    return tuple(tree.body) if tree else ()


def is_prose(source: str) -> bool:
    """Words in a code cell: only comments, only a string, or not Python at all."""
    match top_level(source):
        case [] | [ast.Expr(ast.Constant(str()))]:
            return True
    return False


def functions_in(source: str) -> set[str]:
    return {node.name for node in top_level(source) if isinstance(node, DEFINITIONS)}


def names_bound(source: str) -> set[str]:
    """The names that a cell's top-level assignments and definitions give values to."""
    return functions_in(source) | set(_assignments(source))


def is_typed_in(name: str, sources: list[str]) -> bool:
    """Whether the last assignment to `name` in these cells gives it a value made of constants."""
    for source in reversed(sources):
        if name in source and (value := _assignments(source).get(name)):
            return {n.id for n in ast.walk(value) if isinstance(n, ast.Name)} <= LIBRARIES
    return False


@functools.lru_cache(maxsize=2000)
def _assignments(source: str) -> dict[str, ast.AST]:
    """The value of each name; or the whole statement, if a loop or `+=` changes the name."""
    found: dict[str, ast.AST] = {}
    for node in top_level(source):
        if not isinstance(node, DEFINITIONS):
            for name in ast.walk(node):
                if isinstance(name, ast.Name) and isinstance(name.ctx, ast.Store):
                    found[name.id] = node.value if isinstance(node, ast.Assign) else node
    return found


def judged_tests(tests: Mapping[str, str]) -> dict[str, str]:
    """The hidden parts of those test cells that use `expect`, and so run outside the student's."""
    hidden = {name: _hidden_part(source) for name, source in tests.items()}
    if not any("bayeslabs.expect" in source for source in hidden.values()):
        return {}
    return {name: source for name, source in hidden.items() if "expect(" in source}


@functools.lru_cache(maxsize=2000)
def _hidden_part(test: str) -> str:
    """With the visible lines left blank, so that an error's line is the cell's."""
    hidden = ""
    for region in HIDDEN_TESTS.finditer(test):
        hidden += "\n" * (test.count("\n", 0, region.start()) - hidden.count("\n")) + region[0]
    return hidden
