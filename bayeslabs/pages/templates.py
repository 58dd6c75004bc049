"""The templates of the marking view, the feedback and the report. They escape what they show."""

import posixpath
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup, escape

from bayeslabs.notebooks.cells import (
    Cell,
    is_test,
    noted,
    own_text,
)
from labkit import render
from labkit.pictures import as_attachment

EMPTY_PICTURE = re.compile(r"<img\b(?![^>]*\ssrc=)")  # what rendering leaves of a linked one


def number(value: float | None) -> str:
    return "" if value is None else f"{round(value, 2) + 0:g}"  # adding 0 turns -0 into 0


def message(text: str) -> Markup:
    """Plain text, in which backticks mark code."""
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", str(escape(text))))


def comment(text: str) -> Markup:
    """A marker's Markdown. A single paragraph can stand inside a line."""
    html = render.markdown(text).strip()
    is_one_paragraph = html.startswith("<p>") and html.endswith("</p>") and html.count("<p>") == 1
    return Markup(html[3:-4] if is_one_paragraph else html)


def cell(shown: Cell, pictures: Mapping[str, bytes] | None = None) -> Markup:
    """A cell of a graded notebook. `pictures` are the files that it may link to, by name."""
    if is_test(shown):
        return Markup()  # it holds the hidden tests
    if "source" in noted(shown):  # grading has turned it into HTML, pasted pictures included
        html = f'<div class="cell text">{render.clean(shown["source"])}</div>'
    else:
        html = render.cell(shown)
    if pictures and shown["cell_type"] == "markdown" and EMPTY_PICTURE.search(html):
        links = iter(render.linked_pictures(own_text(shown)))
        html = EMPTY_PICTURE.sub(lambda _: _picture(next(links, ""), pictures), html)
    return Markup(html)


def _picture(link: str, pictures: Mapping[str, bytes]) -> str:
    content = pictures.get(posixpath.normpath(link.replace("\\", "/")), b"")
    image = render.image_in(as_attachment(content) or {})
    return '<img src="data:{};base64,{}"'.format(*image) if image else "<img"


TEMPLATES = Environment(
    loader=FileSystemLoader(Path(__file__).parents[1]),
    autoescape=True,
    undefined=StrictUndefined,
    auto_reload=False,
    trim_blocks=True,
    lstrip_blocks=True,
)
TEMPLATES.filters |= {
    "number": number,
    "message": message,
    "short": lambda title: message(title.removeprefix("Exercise ")),
    "comment": comment,
    "cell": cell,
    "markdown": lambda text: Markup(render.markdown(text)),
    "output": lambda output: Markup(render.output(output)),
}


def fill(template: str, /, **values: Any) -> str:
    return render.joined(TEMPLATES.get_template(template).render(values))


def page(name: str, title: str, /, **values: Any) -> bytes:
    """A whole page, from `name`.html and `name`.css."""
    css = fill("pages/shared.css") + fill(f"{name}.css")
    return render.page(title, fill(f"{name}.html", title=title, **values), css).encode()
