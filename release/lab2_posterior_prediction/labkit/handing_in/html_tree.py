"""Sanitised HTML as a tree. Its tags are balanced, so the standard library's parser is enough."""

from dataclasses import dataclass, field
from html.parser import HTMLParser

VOID = {"br", "col", "hr", "img", "wbr"}


@dataclass
class Element:
    tag: str
    attrs: dict[str, str | None] = field(default_factory=dict)
    children: list["Element | str"] = field(default_factory=list)

    def attr(self, name: str) -> str:
        return self.attrs.get(name) or ""

    @property
    def text(self) -> str:
        return "".join(child if isinstance(child, str) else child.text for child in self.children)

    def find(self, tag: str) -> list["Element"]:
        inner = (child for child in self.children if isinstance(child, Element))
        found = [element for child in inner for element in child.find(tag)]
        return [self, *found] if self.tag == tag else found


class _Builder(HTMLParser):
    DEEPEST = 100  # deeper tags are dropped, and their text kept

    def __init__(self) -> None:
        super().__init__()
        self.open = [Element("body")]

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        element = Element(tag, dict(attrs))
        if len(self.open) < self.DEEPEST:
            self.open[-1].children.append(element)
            self.open += [] if tag in VOID else [element]

    def handle_endtag(self, tag: str) -> None:
        if self.open[-1].tag == tag:
            self.open.pop()

    def handle_data(self, data: str) -> None:
        element = self.open[-1]
        starts_pre = element.tag == "pre" and not element.children
        element.children.append(data.removeprefix("\n") if starts_pre else data)


def parse(html: str) -> Element:
    builder = _Builder()
    builder.feed(html)
    builder.close()
    return builder.open[0]
