"""The templates of the marking view, the feedback and the report. They escape what they show."""

import base64
import mimetypes
import re
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup, escape

from bayeslabs.files import files_under
from bayeslabs.notebooks.cells import Cell, is_test, ours, own_text
from labkit import render

PICTURE = re.compile(r"""(\]\(|src=["'])(?:\./)?([^:"'()\n]{1,300}\.(?:png|jpe?g|gif))""", re.I)


def number(value: float | None) -> str:
    return "" if value is None else f"{round(value, 2):g}"


def message(text: str) -> Markup:
    """Plain text, in which backticks mark code."""
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", str(escape(text))))


def comment(text: str) -> Markup:
    """A marker's words as typed, with `code` and $maths$. A < or a * is not taken for markup."""
    parts = re.split(r"(\$[^$\s](?:[^$\n]*[^$\s])?\$)", text)
    parts[::2] = map(message, parts[::2])
    parts[1::2] = (render.markdown(maths).strip()[3:-4] for maths in parts[1::2])  # less the <p>
    return Markup("".join(parts))


def data_url(path: Path) -> str:
    kind = mimetypes.guess_type(path.name)[0]
    return f"data:{kind};base64,{base64.b64encode(path.read_bytes()).decode()}"


def cell(shown: Cell, folder: Path | None = None) -> Markup:
    """A cell of the graded notebook in `folder`, with the pictures that it shows from there."""
    if is_test(shown):
        return Markup()  # it holds the hidden tests
    if folder and shown["cell_type"] == "markdown" and PICTURE.search(own_text(shown)):
        files = files_under(folder)
        text = PICTURE.sub(
            lambda m: m[1] + data_url(files[m[2]]) if m[2] in files else m[0], own_text(shown)
        )
        return Markup(render.cell({**shown, "source": text}))
    if "source" in ours(shown):  # grading has turned it into HTML, attachments included
        return Markup(f'<div class="cell text">{render.clean(shown["source"])}</div>')
    return Markup(render.cell(shown))


TEMPLATES = Environment(
    loader=FileSystemLoader(Path(__file__).parents[1]),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
TEMPLATES.filters |= {
    "number": number,
    "message": message,
    "comment": comment,
    "cell": cell,
    "markdown": lambda text: Markup(render.markdown(text)),
    "output": lambda output: Markup(render.output(output)),
}


def fill(template: str, /, **values: Any) -> str:
    return render.joined(TEMPLATES.get_template(template).render(values))


def page(stage: str, title: str, /, **values: Any) -> bytes:
    """A whole page, from the page.html and page.css in the stage's folder."""
    css = fill("pages/shared.css") + fill(f"{stage}/page.css")
    return render.page(title, fill(f"{stage}/page.html", title=title, **values), css).encode()
