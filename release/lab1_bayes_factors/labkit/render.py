"""Parts of a notebook as HTML that is safe to show, runs no script and fetches nothing."""

import base64
import re
from functools import lru_cache
from html import escape, unescape
from itertools import zip_longest
from pathlib import Path
from typing import Any
from urllib.parse import unquote
from xml.etree import ElementTree

import nh3
from latex2mathml.converter import convert_to_element
from markdown_it import MarkdownIt
from pygments import highlight
from pygments.formatters.html import HtmlFormatter
from pygments.lexers.python import PythonLexer

PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"])
IMAGES = ("image/png", "image/jpeg", "image/gif", "image/svg+xml")
WIDGET = "application/vnd.jupyter.widget-view+json"
TARGET = r"""(?P<target>"[^"]*"|'[^']*'|[^\s<>]+)"""
PICTURE = re.compile(rf"(?P<start><img\b[^<>]*?\ssrc=){TARGET}", re.IGNORECASE)
LINK = re.compile(rf"<a\b[^<>]*?\shref={TARGET}", re.IGNORECASE)
ANSI = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]")

# JupyterLab takes the maths out before it reads Markdown, so that P(a|b) can stand in a table
# and a line of a formula can start with a minus sign. We do the same.
CODE_OR_MATHS = re.compile(
    r"""^[ ]*(?P<fence>`{3,}+|~{3,}+) [^`\n]*\n .*? (?:^[ ]*(?P=fence)|\Z)
    | (?P<ticks>`++) (?:(?!\n\n).){1,2000}? (?P=ticks) | `+ | \\[$`]
    | (?P<maths> \$\$ (?:(?!\n\n).)+? \$\$ | \$ (?:\\.|(?!\n\n)[^$\\])++ \$
        | \\\\\( .{1,2000}? \\\\\) | \\\\\[ .{1,2000}? \\\\\]
        | \\begin\{(?P<environment>[a-z]+\*?)\} .{1,2000}? \\end\{(?P=environment)\} )""",
    re.VERBOSE | re.DOTALL | re.MULTILINE,
)
HIDDEN_MATHS = re.compile("\ue000((?:[0-9a-f]{2})+)\ue001")

MATHML = {"math", "menclose", "merror", "mfrac", "mi", "mmultiscripts", "mn", "mo", "mover"}
MATHML |= {"mpadded", "mphantom", "mroot", "mrow", "mspace", "msqrt", "mstyle", "msub", "msubsup"}
MATHML |= {"msup", "mtable", "mtd", "mtext", "mtr", "munder", "munderover"}
# No style, id or large size is let through: with those, text could cover the page around it.
ALLOWED_VALUES = {
    "src": r"data:image/(png|jpeg|gif|svg\+xml);base64,[\w+/=\s]*",
    "href": r"(https?://|mailto:).*",
    "alt|title": r".*",
    "class": r"check check-(right|wrong|blank|form)",
    "colspan|rowspan|start": r"\d{1,3}",
    "width|linethickness|lspace|rspace|minsize|maxsize": r"\d{1,3}|[0-3](\.\d+)?(em|px)",
    "accent|columnalign|display|displaystyle|fence|form|mathvariant|movablelimits"
    "|notation|stretchy": r"[a-z -]+",
}
ATTRIBUTES = {
    name: re.compile(values)
    for names, values in ALLOWED_VALUES.items()
    for name in names.split("|")
}
TAGS = (nh3.ALLOWED_TAGS | MATHML) - {"area", "map"}
# Any other < in an answer is shown, not cleaned away with the words after it, as in "a<b and c>d".
NOT_A_TAG = re.compile(
    rf"""<(?!!--|/?({"|".join(sorted(TAGS))})(\s+[\w-]+=("[^"]*"|'[^']*'|[^\s<>]+))*\s*/?>)""", re.I
)
CLEANER = nh3.Cleaner(
    tags=TAGS,
    attributes={"*": set(ATTRIBUTES)},
    attribute_filter=lambda _, name, value: (
        value if name in ATTRIBUTES and ATTRIBUTES[name].fullmatch(value) else None
    ),
    url_schemes={"data", "http", "https", "mailto"},
)


def clean(html: str) -> str:
    return CLEANER.clean(joined(html))


def joined(text: Any) -> str:
    """A notebook's text, which may be stored as lines or hold half a character, as one string."""
    whole = "".join(map(str, text)) if isinstance(text, list) else str(text)
    return whole.encode(errors="replace").decode()


def hide_maths(text: str) -> str:
    """Replace each formula with a word that Markdown leaves alone and `HIDDEN_MATHS` finds."""
    return CODE_OR_MATHS.sub(
        lambda found: f"\ue000{found[0].encode().hex()}\ue001" if found["maths"] else found[0], text
    )


def restore_maths(text: str) -> str:
    return HIDDEN_MATHS.sub(lambda found: bytes.fromhex(found[1]).decode(errors="replace"), text)


def split_formula(formula: str) -> tuple[str, bool]:
    """The TeX inside the delimiters, and whether it stands on a line of its own."""
    if formula.startswith("\\\\"):
        return formula[3:-3], formula.endswith("]")
    return formula.removeprefix("$").removeprefix("$").rstrip("$"), formula.startswith(("$$", "\\"))


@lru_cache(maxsize=4096)
def _mathml(formula: str) -> str:
    tex, on_own_line = split_formula(formula)
    tex = re.sub(r"\\(begin|end)\{(aligned|align|eqnarray\*?)\}", r"\\\1{align*}", tex)
    tex = tex.replace("{,}", r"\text{,}")
    try:
        element = convert_to_element(tex, display="block" if on_own_line else "inline")
    except Exception:  # latex2mathml's errors share no base class
        return f"<code>{escape(formula)}</code>"
    _space_operators(element)
    return ElementTree.tostring(element, encoding="unicode").replace("&amp;#x", "&#x")


def _space_operators(formula: ElementTree.Element) -> None:
    """latex2mathml takes some operators for variables, which gives "2logB" for 2 log B."""
    for parent in formula.iter():
        for part, following in zip_longest(parent, parent[1:]):
            text = unescape(part.text or "")
            if part.tag == "mi" and text in ("~", "±", ":"):
                part.tag, part.text = "mo", text.replace("~", "∼")
            elif part.tag in ("mi", "mo") and len(text) > 1 and text.isalpha():
                bracket_next = following is not None and unescape(following.text or "") == "("
                part.tag = "mo"
                part.attrib |= {"lspace": "0.17em", "rspace": "0" if bracket_next else "0.17em"}


def image_in(bundle: dict[str, Any]) -> tuple[str, str] | None:
    """The type and base64 text of the picture in an output's data or in an attachment."""
    for kind in IMAGES:
        if kind in bundle:
            data = joined(bundle[kind])
            return kind, base64.b64encode(data.encode()).decode() if "<svg" in data else data
    return None


def markdown(text: str, attachments: dict[str, Any] | None = None) -> str:
    """`attachments` holds pasted pictures by name, and linked ones by their address."""
    if not attachments:
        return _plain_markdown(joined(text))

    def attach(found: re.Match[str]) -> str:
        image = image_in(attachments.get(_target(found).removeprefix("attachment:"), {}))
        if not image:
            return found[0]
        return found["start"] + '"data:{};base64,{}"'.format(*map(escape, image))

    return clean(PICTURE.sub(attach, _unsafe_html(joined(text))))


def linked_pictures(text: str) -> list[str]:
    """The addresses of the pictures that Markdown shows but does not hold."""
    targets = map(_target, PICTURE.finditer(_unsafe_html(text)))
    return [target for target in targets if not target.startswith(("attachment:", "data:"))]


def links(text: str) -> list[str]:
    return list(map(_target, LINK.finditer(_unsafe_html(text))))


def _target(found: re.Match[str]) -> str:
    return unquote(unescape(found["target"].strip("\"'")))


@lru_cache(maxsize=1024)  # a class's copies of a question are rendered once
def _plain_markdown(text: str) -> str:
    return clean(_unsafe_html(text))


def _unsafe_html(text: str) -> str:
    def typeset(found: re.Match[str]) -> str:
        if found[1]:
            return _mathml(restore_maths(found[0]))
        return HIDDEN_MATHS.sub(lambda inside: escape(restore_maths(inside[0])), found[0])

    html = NOT_A_TAG.sub("&lt;", PARSER.render(hide_maths(text)))
    return re.sub(f"{HIDDEN_MATHS.pattern}|<code[^<]*|<img [^<>]*", typeset, html)


@lru_cache(maxsize=1024)
def code(source: str) -> str:
    coloured = highlight(joined(source), PythonLexer(), HtmlFormatter(nowrap=True))
    return f'<pre class="code">{coloured.rstrip()}</pre>'


def output_text(output: dict[str, Any]) -> str:
    """An output as a terminal would leave it, without colours."""
    data = output.get("data", {})
    if output["output_type"] == "error":
        summary = f"{output.get('ename')}: {output.get('evalue')}"
        text = "\n".join(map(str, output.get("traceback") or [summary]))
    elif WIDGET in data:
        text = "(An interactive control, which works only in JupyterLab.)"
    elif "application/javascript" in data:
        text = ""
    else:
        text = output.get("text", data.get("text/plain", ""))
    lines = ANSI.sub("", joined(text)).rstrip().split("\n")
    return "\n".join(line.rstrip("\r").rpartition("\r")[2] for line in lines)


def output(output: dict[str, Any]) -> str:
    data = output.get("data", {})
    if image := image_in(data):
        html = clean('<img alt="Figure" src="data:{};base64,{}">'.format(*map(escape, image)))
    elif "text/html" in data:
        html = clean(data["text/html"])
    elif marked_up := data.get("text/markdown") or data.get("text/latex"):
        html = markdown(marked_up)
    elif text := output_text(output):
        kind = ' class="error"' if output["output_type"] == "error" else ""
        html = f"<pre{kind}>\n{escape(text)}</pre>"
    else:
        return ""
    return f'<div class="output">{html}</div>'


def cell(cell: dict[str, Any]) -> str:
    source = joined(cell["source"])
    if cell["cell_type"] == "markdown":
        return f'<div class="cell text">{markdown(source, cell.get("attachments"))}</div>'
    if cell["cell_type"] == "code":
        outputs = "".join(map(output, cell.get("outputs", [])))
        return f'<div class="cell">{code(source)}{outputs}</div>'
    return f'<div class="cell"><pre>{escape(source)}</pre></div>'


def page(title: str, body_html: str, extra_css: str = "") -> str:
    css = Path(__file__).with_name("page.css").read_text(encoding="utf-8")
    policy = "default-src 'none'; img-src data:; style-src 'unsafe-inline'; form-action 'none'"
    return f"""<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="{policy}">
<title>{escape(title)}</title>
<style>
{css}{extra_css}
</style>
</head>
<body>
<main>
{body_html}
</main>
</body>
</html>
"""
