"""Typesetting the hand-in's HTML with Typst, which installs with pip and needs no LaTeX.

Text reaches Typst only inside quoted strings, so nothing that a student writes is run.
"""

import base64
import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import typst

from . import embedding
from .html_tree import Element, parse

# The Typst function for a tag or a class. Those not built in are defined in page.typ.
WRAPPERS = {
    **{f"h{level}": f"heading(level: {level})" for level in range(1, 7)},
    **dict.fromkeys(("b", "strong", "summary", "dt"), "strong"),
    **dict.fromkeys(("i", "em"), "emph"),
    **dict.fromkeys(("s", "del"), "strike"),
    **dict.fromkeys(("p", "div", "details", "dd"), "paragraph"),
    **{name: name for name in ("sub", "answer", "check-right", "check-wrong", "check-blank")},
    "check-form": "check-form",
    "text": "",  # left unboxed, so that a heading stays with what follows it
    "sup": "super",
    "blockquote": "quote(block: true)",
    "msqrt": "math.sqrt",
    "mphantom": "hide",
    "menclose": "boxed",
}
# Here {0}, {1} and {2} stand for the element's children.
LAYOUTS = {
    "br": "linebreak()",
    "hr": "line(length: 100%)",
    "mfrac": "math.frac({0}, {1})",
    "mroot": "math.root({1}, {0})",
    "msub": "math.attach({0}, b: {1})",
    "msup": "math.attach({0}, t: {1})",
    "msubsup": "math.attach({0}, b: {1}, t: {2})",
    "munder": "math.attach(math.limits({0}), b: {1})",
    "mover": "math.attach(math.limits({0}), t: {1})",
    "munderover": "math.attach(math.limits({0}), b: {1}, t: {2})",
}
ACCENTS = {"¯": "macron", "―": "overline", "^": "hat", "~": "tilde", "˙": "dot", "→": "arrow"}
ACCENTS |= {"⏟": "underbrace", "⏞": "overbrace"}
FAILURES = (RuntimeError, IndexError)  # Typst's errors, too deep a nesting, a missing child


def document(title: str, parts: list[str], attachment: bytes) -> bytes:
    """A PDF of these pieces of sanitised HTML, with the notebook attached."""
    style = Path(__file__).with_name("page.typ").read_text(encoding="utf-8")
    start = f"{style}#set document(title: {_quoted(title)})\n#pdf.attach({_quoted(embedding.NAME)})"
    bodies = list(map(parse, parts))
    with TemporaryDirectory() as name:
        folder = Path(name)
        (folder / embedding.NAME).write_bytes(attachment)
        images = [image for body in bodies for image in body.find("img") if image.attr("src")]
        for number, image in enumerate(images):
            _store(image, folder / f"image{number}")

        def typeset(some: list[Element]) -> bytes:
            source = "\n\n".join([start, *map(_markup, some)])
            (folder / "main.typ").write_text(source, encoding="utf-8")
            return bytes(typst.compile(str(folder / "main.typ")))

        return _mended(bodies, typeset)


def _mended(bodies: list[Element], typeset: Callable[[list[Element]], bytes]) -> bytes:
    """A broken picture or formula, found by halving, costs its cell the layout and no more."""
    with suppress(*FAILURES):
        return typeset(bodies)
    middle = len(bodies) // 2
    if middle:
        _mended(bodies[:middle], typeset)
        _mended(bodies[middle:], typeset)
    else:
        note = "[This cell could not be typeset, so only its text is shown.]"
        bodies[0].children = [Element("pre", children=[f"{note}\n{bodies[0].text}"])]
    return typeset(bodies)


def _store(image: Element, path: Path) -> None:
    kind, _, data = image.attr("src").partition(",")
    path = path.with_suffix(".svg" if "svg" in kind else "")
    with suppress(ValueError):  # the missing file is dealt with like any broken picture
        path.write_bytes(base64.b64decode(data))
    image.attrs["src"] = path.name


def _quoted(text: str) -> str:
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n") + '"'


def _markup(node: Element | str) -> str:
    if isinstance(node, str):
        # Typst drops markup's own spaces at the start and end of a line, as a browser does.
        text = re.sub(r"[ \t\n]+", " ", node)
        words = f"#{_quoted(text.strip(' '))};" if text.strip(" ") else ""
        return " " * text.startswith(" ") + words + " " * text.endswith(" ")
    return f"#{_call(node)};"


def _content(element: Element) -> str:
    return "[" + "".join(map(_markup, element.children)) + "]"


def _children(element: Element) -> list[Element]:
    return [child for child in element.children if isinstance(child, Element)]


def _call(element: Element) -> str:
    tag, text = element.tag, element.text
    kind = element.attr("class").rpartition(" ")[2]
    if call := _maths(element):
        return call
    if tag in LAYOUTS:
        return LAYOUTS[tag].format(*(f"[{_markup(child)}]" for child in _children(element)))
    if tag == "pre":
        return f"{'code' if kind == 'code' else 'printed'}({_quoted(text.rstrip())})"
    if tag == "code":
        return f"raw({_quoted(text)})"
    if tag == "img":
        source = element.attr("src")
        return f"picture({_quoted(source)})" if source else _quoted(element.attr("alt"))
    if tag == "a" and (address := element.attr("href")):
        return f"link({_quoted(address)}){_content(element)}"
    if tag in ("ul", "ol"):
        function = "list()" if tag == "ul" else f"enum(start: {int(element.attr('start') or 1)})"
        return function + "".join(map(_content, _children(element)))
    if tag == "table":
        rows = [row for group in _children(element) for row in _children(group) if row.tag == "tr"]
        return f"rows({_rows(rows)})"
    return WRAPPERS.get(kind, WRAPPERS.get(tag, "")) + _content(element)


def _rows(rows: list[Element]) -> str:
    return "".join(map(_row, rows))


def _row(row: Element) -> str:
    return "(" + "".join(f"{_content(cell)}," for cell in _children(row)) + "),"


def _maths(element: Element) -> str | None:
    tag, text, parts = element.tag, element.text, _children(element)
    if tag == "math":
        block = "true" if element.attr("display") == "block" else "false"
        return f"formula({block}){_content(element)}"
    if tag in ("mi", "mo") and len(text) == 1:
        sign = f"symbol({_quoted(text)})"
        if (size := element.attr("minsize")).endswith("em"):
            return f"math.stretch({sign}, size: {size})"
        return f"math.upright({sign})" if element.attr("mathvariant") == "normal" else sign
    if tag in ("mi", "mo") and text.isalpha():
        return f"math.op({_quoted(text)})"
    if tag == "mspace":
        return f"h({width})" if (width := element.attr("width")).endswith("em") else "[]"
    if tag == "mfrac" and element.attr("linethickness") == "0":
        return "math.vec(delim: none)" + "".join(f"[{_markup(part)}]" for part in parts)
    if tag == "munder" and parts[1].text == "―":
        return f"math.underline([{_markup(parts[0])}])"
    if tag in ("mover", "munder") and parts[1].tag == "mo" and parts[1].text in ACCENTS:
        return f"math.{ACCENTS[parts[1].text]}([{_markup(parts[0])}])"
    is_matrix = [part.tag for part in parts] == ["mo", "mtable", "mo"]
    if tag == "mrow" and parts and (is_matrix or parts[0].attr("form") == "prefix"):
        return f"math.lr({_content(element)})"
    if tag == "mtable":
        function = "aligned(" if element.attr("displaystyle") else "math.mat(delim: none, "
        return f"{function}{_rows(parts)})"
    return None
