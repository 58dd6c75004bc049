"""Slips in the shape of a formula: its order, operators and brackets, or a part too many."""

import ast
from itertools import combinations, permutations
from typing import Any

from ..program import called, number_in, only_argument
from ..sites import Site, Undoings
from .calls import LOOKS, RANDOM
from .omissions import ODDS, SIGN, STEPS

MISSING_BRACKETS = (
    "brackets are missing from {it}. Python takes powers first, then products, and sums last."
)
OPERATORS: dict[type, tuple[str, dict[str, str]]] = {
    ast.Add: ("adds", {"-": "subtract", "*": "multiply"}),
    ast.Sub: ("subtracts", {"+": "add", "/": "divide"}),
    ast.Mult: ("multiplies", {"/": "divide", "+": "add", "**": "raise to a power"}),
    ast.Div: ("divides", {"*": "multiply", "-": "subtract"}),
    ast.Pow: ("raises to a power", {"*": "multiply"}),
    ast.FloorDiv: ("rounds down, as `//` does,", {"/": "divide"}),
    ast.BitXor: ("uses `^`, which is no power in Python,", {"**": "use `**`"}),
}
BACK_TO_FRONT: dict[type, str] = {
    ast.Div: "{it} is upside down.",
    ast.Sub: "{it} subtracts the wrong way round, which flips its sign.",
    ast.Pow: "{it} has the base and the exponent in each other's places.",
}
SYMBOLS: dict[type, str] = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.Pow: "**"}


def wrong_order(site: Site) -> Undoings:
    node = site.node
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Div | ast.Sub | ast.Pow):
        said = BACK_TO_FRONT[type(node.op)]
        yield f"({site.code(node.right)}) {SYMBOLS[type(node.op)]} ({site.code(node.left)})", said
    is_looped_over = isinstance(site.parent, ast.For) and node is site.parent.iter
    parts = [] if is_looped_over else getattr(node, "elts", [])  # a loop's order is no slip
    if isinstance(node, ast.Call):
        parts = [*node.args, *(given.value for given in node.keywords if given.arg not in LOOKS)]
    if isinstance(node, ast.FunctionDef):
        parts = node.args.args
    if isinstance(node, ast.IfExp):
        parts = [node.body, node.orelse]
    for one, other in combinations(parts, 2):
        first, second = site.code(one), site.code(other)
        said = f"`{first}` and `{second}` are in each other's places."
        yield site.rewritten((one, second), (other, first)), said
    for order in permutations(parts) if len(parts) == 3 else ():
        moved = zip(parts, map(site.code, order), strict=True)
        yield site.rewritten(*moved), "the three values are in the wrong order."


def wrong_comparison(site: Site) -> Undoings:
    node = site.node
    if isinstance(node, ast.Compare) and len(node.ops) == 1:
        is_above = isinstance(node.ops[0], ast.Gt | ast.GtE)
        is_ordered = is_above or isinstance(node.ops[0], ast.Lt | ast.LtE)
        for symbol in "<", ">", "<=", ">=":
            said = "{it} points the wrong way, and so picks the other side."
            if not is_ordered:
                said = "{it} tests for equality, where a whole range is meant."
            elif (">" in symbol) == is_above:
                said = "{it} puts the case of equality on the wrong side."
            yield f"({site.code(node.left)}) {symbol} ({site.code(node.comparators[0])})", said


def wrong_operator(site: Site) -> Undoings:
    node = site.node
    if isinstance(node, ast.BinOp) and type(node.op) in OPERATORS:
        does, others = OPERATORS[type(node.op)]
        left, right = site.code(node.left), site.code(node.right)
        for values, mask in (node.left, node.right), (node.right, node.left):
            if site.is_mask(mask):  # True and False fit other operators by chance
                said = "{it} makes the other values 0, and does not drop them."
                yield f"({site.code(values)})[{site.code(mask)}]", said
                return
        for symbol, should in others.items():
            said = f"{{it}} {does} where it should {should}."
            yield f"({left}) {symbol} ({right})", said
            if symbol == "**":  # which binds more tightly than what it replaces
                yield site.code().replace("^", "**"), said
    if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.USub):
        yield site.code(node.operand), SIGN


def wrong_logarithms(site: Site) -> Undoings:
    """Logarithms that are handled like the numbers that they stand for."""
    node = site.node
    if not isinstance(getattr(node, "op", None), ast.Div) or not isinstance(node, ast.BinOp):
        return
    top, bottom = site.code(node.left), site.code(node.right)
    if top == "1":
        said = (
            "{it} is the reciprocal of a logarithm. The logarithm of a reciprocal is its negative."
        )
        yield f"-({bottom})", said
        return
    said = "{it} divides one logarithm by another. The logarithm of a ratio is their difference."
    yield f"_np.exp(({top}) - ({bottom}))", said
    if isinstance(node.left, ast.BinOp) and isinstance(node.left.op, ast.Mult):
        yield f"({site.code(node.left.left)}) * (({site.code(node.left.right)}) - ({bottom}))", said


def wrong_nesting(site: Site) -> Undoings:
    """A function applied to too much, to too little, or in the wrong order with another."""
    node = site.node
    if type(getattr(node, "op", None)) in SYMBOLS and hasattr(node, "left"):
        left, symbol, right = site.code(node.left), SYMBOLS[type(node.op)], site.code(node.right)
        call = _operands(site, node)[-2] if not isinstance(node.right, ast.BinOp) else node.left
        if (inner := only_argument(call)) and left.endswith(site.code(call)):
            said = f"the bracket of `{called(call)}` closes too early."
            whole = f"{site.code(call.func)}(({site.code(inner)}) {symbol} ({right}))"
            yield left.removesuffix(site.code(call)) + whole, said
        if (inner := only_argument(node.right)) and symbol == "/":
            said = f"{{it}} takes the reciprocal after `{called(node.right)}`, and not inside it."
            yield f"({left}) * {site.code(node.right.func)}(1 / ({site.code(inner)}))", said
    inner = only_argument(node)
    if isinstance(inner, ast.BinOp) and type(inner.op) in SYMBOLS:
        rest = f"{SYMBOLS[type(inner.op)]} ({site.code(inner.right)})"
        said = f"the bracket of `{called(node)}` closes too late."
        yield f"{site.code(node.func)}({site.code(inner.left)}) {rest}", said
    if innermost := only_argument(inner):
        said = f"`{called(inner)}` and `{called(node)}` are applied in the wrong order."
        yield f"{site.code(inner.func)}({site.code(node.func)}({site.code(innermost)}))", said


def wrong_brackets(site: Site) -> Undoings:
    node = site.node
    if not isinstance(node, ast.BinOp) or type(node.op) not in SYMBOLS:
        return
    left, symbol, right = site.code(node.left), SYMBOLS[type(node.op)], site.code(node.right)
    yield f"{left} {symbol} {right}", "the brackets in {it} group the wrong things."
    if isinstance(site.parent, ast.BinOp) and not site.is_bracketed(node):
        return
    operands = _operands(site, node)
    runs = [(first, last) for first, last in combinations(operands, 2)]
    twice = [(a, b) for a, b in combinations(runs, 2) if site.span(a[1]) < site.span(b[0])]
    for chosen in [*((run,) for run in runs), *twice][:60]:
        changes = [change for a, b in chosen for change in _bracketing(site, a, b)]
        yield site.rewritten(*changes), MISSING_BRACKETS


def extra_step(site: Site) -> Undoings:
    node = site.node
    if innermost := only_argument(inner := only_argument(node)):  # the likelier, if both would do
        said = f"{{it}} has a step too many: `{called(inner)}` does not belong there."
        if called(inner) in ("exp", "log"):
            yield site.rewritten((inner, site.code(innermost))), said
    if called(node) and node.args and called(node) not in RANDOM and site.is_value():
        said = f"{{it}} has a step too many: `{called(node)}` does not belong there."
        if called(node) in ("round", "around", "int", "floor", "ceil"):
            said = "{it} is rounded, which loses too much."
        yield site.code(node.args[0]), said
    if called(node) and isinstance(node.func, ast.Attribute) and not node.args and site.is_value():
        yield site.code(node.func.value), f"`.{called(node)}()` does not belong in {{it}}."
    if isinstance(node, ast.BinOp):
        part = {ast.Add: "term", ast.Sub: "term", ast.Pow: "power"}.get(type(node.op), "factor")
        for kept, extra in (node.left, node.right), (node.right, node.left):
            said = f"the {part} `{site.code(extra)}` does not belong in {{it}}."
            if kept is node.right and site.code(extra) == "1" and type(node.op) is not ast.Add:
                said = STEPS["1 / {0}" if isinstance(node.op, ast.Div) else "1 - {0}"]
            if kept is node.left and site.code(extra) == f"1 - {site.code(kept)}":
                said = ODDS
            yield site.code(kept), said
    if isinstance(node, ast.List | ast.Tuple) and site.is_value():
        for extra in node.elts:
            others = ", ".join(site.code(entry) for entry in node.elts if entry is not extra)
            said = f"{{it}} has one value too many: `{site.code(extra)}` is not asked for."
            yield others or "()", said
    if isinstance(node, ast.Subscript) and isinstance(node.ctx, ast.Load):
        yield site.code(node.value), "{it} takes only part of the values."
        for position in (0, 1, 2, -1) if number_in(node.slice) is not None else ():
            said = "{it} picks the wrong entry. Python counts from 0, and -1 is the last."
            yield site.rewritten((node.slice, str(position))), said


def _operands(site: Site, node: Any) -> list[Any]:
    """The pieces of a run of arithmetic that no bracket divides."""
    pieces = []
    for side in node.left, node.right:
        is_open = isinstance(side, ast.BinOp) and not site.is_bracketed(side)
        pieces += _operands(site, side) if is_open else [side]
    return pieces


def _bracketing(site: Site, first: Any, last: Any) -> list[tuple[Any, str]]:
    sign = "-" if isinstance(first, ast.UnaryOp) and isinstance(first.op, ast.USub) else ""
    opened = f"{sign}({site.code(first.operand if sign else first)}"
    return [(first, opened), (last, f"{site.code(last)})")]
