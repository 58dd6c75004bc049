"""The student's own statements behind a name, taken from the cells that they have run."""

import ast
import re
import warnings
from collections.abc import Collection, Iterable, Sequence
from functools import lru_cache
from typing import Any

LONGEST_CELL = 5000
# Calls that change nothing which a test looks at, titles and labels aside.
COSMETIC = re.compile(r"print|display|show|legend|grid|text|annotate|.*layout|set(_.*)?|[xy]lim"
                      r"|(sup)?title|[xy]label|savefig|close|check")  # fmt: skip
COPYING = ("np.append", "np.insert", "np.sort", "np.array", "sorted")


def cells_run() -> list[str]:
    from IPython import get_ipython

    shell = get_ipython()
    return list(shell.history_manager.input_hist_parsed) if shell else []


def answer_cell(cells: Sequence[str], name: str) -> list[ast.stmt]:
    """The last cell that gives `name` a value; failing that, the last that works anything out."""
    for source in reversed(cells):
        if name and name in source and name in all_bound(statements := _parsed(source)):
            return statements
    for statements in map(_parsed, reversed(cells)):
        if all_bound(statements) or any(called(r) for s in statements for r in results_shown(s)):
            return statements
    return []


def bound_since(cells: Sequence[str], name: str) -> set[str]:
    """The names that were given a value in the last cell to set `name`, or after it."""
    names: set[str] = set()
    for source in reversed(cells):
        names |= all_bound(_parsed(source))
        if name in names:
            break
    return names


def behind(name: str, cell: list[ast.stmt], settled: Collection[str], plot: bool) -> list[ast.stmt]:
    """The statements that `name` depends on. The `settled` names are taken as they stand."""
    needed, kept = {name}, []
    for statement in reversed(cell):
        if isinstance(statement, ast.Import | ast.ImportFrom | ast.Raise) or is_cosmetic(statement):
            continue
        draws = plot and any(isinstance(node, ast.Expr) for node in ast.walk(statement))
        if draws or (bound(statement) | _altered(statement)) & needed:
            kept.append(statement)
            needed |= read(statement) - set(settled)
    return kept[::-1]


def inputs_of(name: str) -> set[str]:
    """The names from other cells that `name` was worked out from."""
    return inputs(behind(name, answer_cell(cells_run(), name), (), plot=False))


def inputs(statements: Iterable[ast.stmt]) -> set[str]:
    """The names that they read before they set them."""
    found, own = set[str](), set[str]()
    for statement in statements:
        found |= read(statement) - own - all_bound(loop.target for loop in loops_in(statement))
        own |= bound(statement)
    return found


def loops_in(statement: ast.AST) -> list[ast.For | ast.comprehension]:
    return [node for node in ast.walk(statement) if isinstance(node, ast.For | ast.comprehension)]


def all_bound(statements: Iterable[ast.AST]) -> set[str]:
    return set().union(*map(bound, statements))


def bound(statement: ast.AST) -> set[str]:
    if isinstance(statement, ast.FunctionDef):
        return {statement.name}
    return {node.id for node in names_in(statement) if isinstance(node.ctx, ast.Store)}


def read(statement: ast.AST) -> set[str]:
    """The names that it takes from outside itself."""
    own = local_names(statement) if isinstance(statement, ast.FunctionDef) else []
    return {node.id for node in names_in(statement) if type(node.ctx) is ast.Load} - set(own)


def parameters(function: ast.FunctionDef) -> list[str]:
    return [argument.arg for argument in function.args.args]


def local_names(function: ast.FunctionDef) -> list[str]:
    assigned = [node.id for node in names_in(function) if isinstance(node.ctx, ast.Store)]
    return list(dict.fromkeys(parameters(function) + assigned))


@lru_cache(maxsize=2000)
def names_in(tree: ast.AST) -> list[ast.Name]:
    return [node for node in ast.walk(tree) if isinstance(node, ast.Name)]


def called(node: ast.AST) -> str:
    """`log` for np.log(x), and nothing for what is not a call."""
    function = getattr(node, "func", None)
    return str(getattr(function, "attr", getattr(function, "id", "")))


def only_argument(node: Any) -> Any:
    return node.args[0] if called(node) and len(node.args) == 1 and not node.keywords else None


def number_in(node: Any) -> Any:
    is_number = isinstance(node, ast.Constant) and type(node.value) in (int, float)
    return node.value if is_number else None


def is_cosmetic(statement: ast.AST) -> bool:
    return isinstance(statement, ast.Expr) and bool(COSMETIC.fullmatch(called(statement.value)))


def results_shown(statement: ast.stmt) -> list[ast.expr]:
    """What it prints, or leaves for the notebook to show."""
    if not isinstance(statement, ast.Expr):
        return []
    if not isinstance(statement.value, ast.Call) or not is_cosmetic(statement):
        return [statement.value]
    return statement.value.args if called(statement.value) == "print" else []


def methods_called(statements: Iterable[ast.stmt]) -> list[tuple[str, str]]:
    """("ax", "plot") for ax.plot(x)."""
    functions = [n.func for s in statements for n in ast.walk(s) if isinstance(n, ast.Call)]
    methods = [function for function in functions if isinstance(function, ast.Attribute)]
    return [(ast.unparse(method.value), method.attr) for method in methods]


def draws_at_random(statement: ast.stmt) -> bool:
    return any(
        method == "rvs" or re.search(r"(rng|random|default_rng\(.*\))$", owner)
        for owner, method in methods_called([statement])
    )


def as_text(statements: Iterable[ast.stmt]) -> list[str]:
    return [ast.unparse(statement) for statement in statements]


def discarded_copy(node: Any) -> Any:
    """The call in a line such as `np.append(a, 1)`, which is often thought to change `a`."""
    call = node.value if isinstance(node, ast.Expr) else None
    is_copy = isinstance(call, ast.Call) and call.args and ast.unparse(call.func) in COPYING
    return call if is_copy else None


def _altered(statement: ast.AST) -> set[str]:
    """Names whose objects it may change in place, as `a.append(1)` and `a[0] = 1` do."""
    if isinstance(statement, ast.FunctionDef):
        return set()
    holders = [
        node.value.func if isinstance(node, ast.Expr) and isinstance(node.value, ast.Call) else node
        for node in ast.walk(statement)
        if isinstance(node, ast.Expr) or isinstance(getattr(node, "ctx", None), ast.Store)
    ]
    inner = [getattr(holder, "value", None) for holder in holders]
    inner += [call.args[0] for call in map(discarded_copy, ast.walk(statement)) if call]
    return {node.id for node in inner if isinstance(node, ast.Name)} - {"plt", "np"}


@lru_cache(maxsize=200)
def _parsed(source: str) -> list[ast.stmt]:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(source).body if len(source) <= LONGEST_CELL else []
    except (SyntaxError, ValueError, RecursionError):
        return []
