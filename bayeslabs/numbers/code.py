"""Numbers in Python: each declared or derived name in capitals becomes its value."""

import ast
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from bayeslabs import CourseError
from bayeslabs.notebooks.python_source import parse
from bayeslabs.numbers.cells import Names

ROW = 10  # values on a line of a long list


def fill_code(source: str, names: Names) -> str:
    """Code that is not Python is left as it is, for the trial run to report."""
    tree = parse(source)
    values = {name: value for name, value in names.items() if name.isupper()}
    return rewrite(source, _replacements(tree, values)) if tree else source


def _replacements(node: ast.AST, values: Names) -> Iterator[tuple[ast.expr, str]]:
    if isinstance(node, ast.Name) and node.id in values:
        yield node, _value_of(node, values)
    elif isinstance(node, ast.JoinedStr):
        if any(isinstance(inner, ast.Name) and inner.id in values for inner in ast.walk(node)):
            yield node, _f_string(node, values)
    else:
        for child in ast.iter_child_nodes(node):
            yield from _replacements(child, values)


def _value_of(name: ast.Name, values: Names) -> str:
    if not isinstance(name.ctx, ast.Load):
        raise CourseError(f"line {name.lineno}: {name.id} is set in the NUMBERS cells already.")
    value = values[name.id]
    try:
        written = literal(value)
    except ValueError as error:
        raise CourseError(f"line {name.lineno}: {name.id} {error}") from None
    if isinstance(value, np.ndarray) and value.ndim:
        return f"np.array({written})"
    return f"({written})" if written.startswith("-") else written  # or -2**2 would be -4


def _f_string(string: ast.JoinedStr, values: Names) -> str:
    """f"joey {NEXT}" becomes "joey 51"; other fields keep their braces."""

    class Filler(ast.NodeTransformer):
        def visit_Name(self, node: ast.Name) -> ast.expr:
            return (
                ast.parse(_value_of(node, values), mode="eval").body if node.id in values else node
            )

        def visit_FormattedValue(self, node: ast.FormattedValue) -> ast.AST:
            if isinstance(node.value, ast.Name) and node.value.id in values:
                return ast.Constant(eval(ast.unparse(ast.JoinedStr([node])), dict(values)))
            return self.generic_visit(node)

    filled = Filler().visit(string)
    if all(isinstance(part, ast.Constant) for part in filled.values):
        return repr("".join(part.value for part in filled.values))
    return ast.unparse(filled)


def literal(value: Any) -> str:
    """Python source for a plain value. NumPy's numbers and arrays become numbers and lists."""
    with np.printoptions(legacy="1.25"):  # 0.5, and not np.float64(0.5)
        written = repr(value.tolist() if isinstance(value, np.ndarray | np.generic) else value)
    try:
        plain = ast.literal_eval(written)
    except (ValueError, SyntaxError):
        raise ValueError(f"is {written[:40]}, which cannot be written as plain numbers.") from None
    if not isinstance(plain, list) or len(plain) <= ROW:
        return written
    rows = (", ".join(map(repr, plain[at : at + ROW])) for at in range(0, len(plain), ROW))
    return "[\n" + "".join(f"    {row},\n" for row in rows) + "]"


def rewrite(source: str, replacements: Iterable[tuple[ast.expr, str]]) -> str:
    """The source with new text for some of its expressions. Comments and layout stay."""
    text = source.encode()  # ast counts columns in bytes
    starts = np.cumsum([0, 0, *map(len, text.splitlines(keepends=True))])  # of lines 1, 2, ...
    spans = [
        (starts[node.lineno] + node.col_offset, starts[node.end_lineno] + node.end_col_offset, new)
        for node, new in replacements
    ]
    for start, end, new in sorted(spans, reverse=True):
        text = text[:start] + new.encode() + text[end:]
    return text.decode()
