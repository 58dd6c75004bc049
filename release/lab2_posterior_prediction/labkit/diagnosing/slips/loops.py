"""Slips in counting, and in what a loop does on each pass."""

import ast

from ..program import called, discarded_copy
from ..sites import Site, Undoings

STOPS_SHORT = "{it} stops one short: Python leaves out the end of a range."
STARTS_AT_1 = "{it} starts at 1, as R would. Python counts from 0."


def wrong_range(site: Site) -> Undoings:
    node = site.node
    if called(node) in ("range", "arange") and len(node.args) == 3:
        _, stop, step = map(site.code, node.args)
        yield site.rewritten((node.args[1], f"({stop}) + ({step}) / 2")), STOPS_SHORT
    elif called(node) in ("range", "arange") and node.args:
        *start, stop = map(site.code, node.args)
        function = site.code(node.func)
        if start == ["1"]:
            yield f"{function}({stop})", STARTS_AT_1
        else:
            yield f"{function}(1, ({stop}) + 1)", "{it} counts from 0, where the count starts at 1."
        yield site.rewritten((node.args[-1], f"({stop}) + 1")), STOPS_SHORT
    if isinstance(node, ast.Subscript) and isinstance(node.slice, ast.Name) and site.is_value():
        for step, where in ("- 1", "late"), ("+ 1", "early"):
            said = f"{{it}} is one position too {where}."
            yield site.rewritten((node.slice, f"{node.slice.id} {step}")), said
    if isinstance(node, ast.Subscript) and isinstance(node.slice, ast.Slice):
        if node.slice.lower and site.code(node.slice.lower) == "1":
            yield site.rewritten((node.slice.lower, "0")), STARTS_AT_1
        if end := node.slice.upper:
            yield site.rewritten((end, f"({site.code(end)}) + 1")), STOPS_SHORT


def wrong_pass(site: Site) -> Undoings:
    node = site.node
    if isinstance(node, ast.For) and isinstance(node.body[-1], ast.Return) and len(node.body) > 1:
        head, _, last = site.code().rpartition("\n")
        said = "`return` is indented inside the loop, so the loop stops after its first pass."
        yield f"{head}\n{last.removeprefix('    ')}", said
    if isinstance(node, ast.Assign) and isinstance(site.parent, ast.For):
        target, value = site.code(node.targets[0]), site.code(node.value)
        said = "each pass of the loop replaces the last, where it should {}."
        yield f"{target} += {value}", said.format("add to it")
        yield f"{target} *= {value}", said.format("multiply it")
        yield f"_kept.append({value}); {target} = _kept", said.format("keep them all")
    if call := discarded_copy(node):
        said = "{it} makes a new array, which is thrown away. Assign it with `=`."
        yield f"{site.code(call.args[0])} = {site.code(call)}", said
    if site.is_variable() and node.id in site.positions:
        said = "{it} is a position in the array, where the value at that position is needed."
        yield from ((f"{array}[{node.id}]", said) for array in site.arrays())
