"""Looking through a finished release for anything that students must not have."""

import ast
import json
import re
from collections.abc import Iterator

from bayeslabs.build.strip import Stripped
from bayeslabs.files import REFERENCE
from bayeslabs.notebooks.cells import grade_id, is_answer, is_test, join_sources

# Left behind when a marker is misspelt, or a cell is not given its type.
TELLTALES = re.compile(
    r"^\W*(BEGIN|END)\W+(SOL|HID|MARK\W*SCHEME)\w*(\W+TESTS?)?\W*$|^expect\(['\"].*|"
    r"^\W*(?-i:NUMBERS\W+(DECLARE|DERIVE|CONDITION|DRAW))\w*\W*$|"
    r"helpers\.reference|from helpers import .*\breference\b|bayeslabs\.expect",
    re.MULTILINE | re.IGNORECASE,
)
SCHEME = re.compile(r"^\W*Mark(ing)? scheme\W*$", re.MULTILINE | re.IGNORECASE)
SHORTEST_SECRET = 30  # characters; anything shorter turns up by chance


def certain_leaks(files: dict[str, bytes]) -> Iterator[str]:
    """What no instructor could mean to release."""
    for place, text in _texts(files):
        if found := TELLTALES.search(text):
            yield f"{place} would show students {found[0].strip()!r}."


def likely_leaks(notebooks: dict[str, Stripped], files: dict[str, bytes]) -> Iterator[str]:
    removed = (secret for stripped in notebooks.values() for secret in _secrets(stripped))
    candidates = [*_reference_functions(), *removed]
    secrets = [(name, s) for name, s in candidates if sum(map(len, s)) >= SHORTEST_SECRET]
    for place, text in _texts(files):
        if found := TELLTALES.search(text) or SCHEME.search(text):
            yield f"{place} would show students {found[0].strip()!r}."
        lines = _lines(text)
        yield from (f"{place} would show students {name}." for name, s in secrets if s <= lines)


def _texts(files: dict[str, bytes]) -> Iterator[tuple[str, str]]:
    for name, content in files.items():
        try:  # a notebook, whatever a backup of it is called
            cells = join_sources(json.loads(content))["cells"]
            yield from ((f"{name}, cell {n},", cell["source"]) for n, cell in enumerate(cells, 1))
        except (ValueError, LookupError, TypeError):
            text = content.decode(errors="ignore")
            yield name, re.sub(r"<[^>]*>", "", text) if name.endswith((".html", ".htm")) else text


def _secrets(stripped: Stripped) -> Iterator[tuple[str, set[str]]]:
    """For each answer and test, the lines that the release took out."""
    visible = {grade_id(cell): _lines(cell["source"]) for cell in stripped.released["cells"]}
    for cell in stripped.source["cells"]:
        if is_answer(cell) or is_test(cell):
            removed = _lines(cell["source"]) - visible.get(grade_id(cell), set())
            kind = "the hidden tests in" if is_test(cell) else "the solution to"
            yield f"{kind} {grade_id(cell)}", {line for line in removed if line[0] not in "#="}


def _reference_functions() -> Iterator[tuple[str, set[str]]]:
    source = REFERENCE.read_text(encoding="utf-8")
    for node in ast.parse(source).body:
        if isinstance(node, ast.FunctionDef):
            statements = node.body[1:] if ast.get_docstring(node) else node.body
            body = "\n".join(ast.get_source_segment(source, each) or "" for each in statements)
            yield f"the reference function {node.name}", _lines(body)


def _lines(text: str) -> set[str]:
    return {"".join(line.split()) for line in text.splitlines()} - {""}
