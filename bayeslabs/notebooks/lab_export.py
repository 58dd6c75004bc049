"""Recovering a notebook from the page that JupyterLab's own "Export as HTML" writes."""

import re
from html import unescape

from turbohtml import Document, Element, Markdown

from bayeslabs.notebooks.cells import Cell

# The page holds formulas as the TeX that was typed, which escaping would spoil.
AS_TYPED = Markdown(escaping=Markdown.Escaping(mode="none", asterisks=False, underscores=False))
CELLS = ".jp-Notebook-cell, div.code_cell, div.text_cell"
# "Sanitize HTML output", which is ticked by default, turns these tags into text,
# and leaves a table's heading row in front of the table.
ESCAPED_TAG = re.compile(
    r"<code[^<]*|(&lt;/?(?:p|h[1-6]|br|hr|img|del|sub|sup|th|thead|tbody)"
    r'(?: [\w-]+="[^"<]*")* ?/?&gt;)'
)
STRAY_HEADING = re.compile(
    r"<thead>(.*?)</thead>\s*<tbody>\s*</tbody>\s*<table>\s*<tbody>\s*<tr>", re.S
)


def without_open_comments(page: bytes) -> bytes:
    """A comment that a student opened and never closed would swallow the cells after it."""

    def shown(comment: re.Match[bytes]) -> bytes:
        swallows = b"jp-Notebook-cell" in comment[0]
        return comment[0].replace(b"<!--", b"&lt;!--") if swallows else comment[0]

    return re.sub(rb"(?s)<!--.*?(?:-->|\Z)", shown, page)


def exported_cells(page: Document) -> list[Cell]:
    """The cells of JupyterLab's layout, or of the classic one that older versions wrote."""
    passed = {element.attr("id") for element in page.select(CELLS) if _says_right(element)} - {None}
    # An output can hold any HTML, and the rest is not the student's writing.
    page.remove(".jp-OutputArea, .output_wrapper, .jp-InputPrompt, .prompt, a.anchor-link")
    elements = list(page.select(CELLS))
    for element in elements:  # a tag that a student left open puts later cells inside theirs
        element.extract()
    cells = (_cell(element, element.attr("id") in passed) for element in elements)
    return list(filter(None, cells))


def _says_right(cell: Element) -> bool:
    outputs = cell.select(".jp-OutputArea-output")
    return any(output.text.strip().startswith("✓ Right") for output in outputs)


def _cell(element: Element, passed: bool) -> Cell | None:
    name = element.attr("id") or ""
    known = {"id": name.removeprefix("cell-id=")} if name.startswith("cell-id=") else {}
    if element.matches(".jp-MarkdownCell, .text_cell"):
        return {**known, "cell_type": "markdown", "source": _markdown(element)}
    if code := element.select_one("pre"):
        # The exporter ends code with a line break, and fills an empty cell with a space.
        source = code.text.removesuffix("\n") if code.text.strip() else ""
        keys = re.findall(r"check\(['\"](\w+)", source) if passed else []
        told = [{"metadata": {"bayeslabs": {"key": key, "state": "right"}}} for key in keys]
        return {**known, "cell_type": "code", "source": source, "outputs": told}
    return None


def _markdown(element: Element) -> str:
    if not element.select_one("p"):
        html = ESCAPED_TAG.sub(
            lambda tag: unescape(tag[1]) if tag[1] else tag[0], element.inner_html
        )
        element.set_inner_html(STRAY_HEADING.sub(r"<table><tr>\1", html))
    return element.to_markdown(AS_TYPED)
