"""The widget that shows a desk in JupyterLab. view.js sends back the marker's keys and clicks."""

from pathlib import Path
from typing import Any

from anywidget import AnyWidget
from traitlets import Dict, Unicode

from bayeslabs import CourseError
from bayeslabs.files import LABKIT, digest
from bayeslabs.mark.desk import Desk
from bayeslabs.pages import templates
from bayeslabs.store.book import Book, signature
from bayeslabs.store.course import Course


class Marking(AnyWidget):
    """`marker` is the name to put on record, if it is not your login."""

    _esm = Path(__file__).with_name("view.js").read_text(encoding="utf-8")
    css = Unicode().tag(sync=True)
    drafts = Unicode().tag(sync=True)  # the name under which the browser keeps what is not saved
    screen = Dict().tag(sync=True)

    def __init__(self, lab: str, course_folder: str = ".", marker: str = "") -> None:
        course = Course.open(Path(course_folder))
        self.desk = Desk(Book(course, lab), marker)
        css = (LABKIT / "page.css").read_text(encoding="utf-8")
        css += templates.fill("pages/shared.css") + templates.fill("mark/view.css")
        owner = digest(repr([course.root, lab, signature(marker)["by"]]))[:16]
        screen = {"number": 0, "html": self.desk.html}
        super().__init__(css=css, drafts=f"bayeslabs-{owner}", screen=screen)
        self.on_msg(self._pressed)

    def _pressed(self, _widget: Any, sent: dict[str, Any], _buffers: Any) -> None:
        if sent["action"] == "leave":
            self.desk.claim.drop()
        elif sent["number"] == self.screen["number"]:  # else it was meant for an earlier screen
            self.send({**self._act(sent["action"], sent["arguments"]), "request": sent["request"]})

    def _act(self, action: str, arguments: list[Any]) -> dict[str, str | None]:
        before, self.desk.saved = self.desk.html, ""
        try:
            reply = {"viewer": getattr(self.desk, action)(*arguments)}
        except CourseError as error:
            reply = {"problem": str(error), "field": getattr(error, "field", "")}
        except Exception as error:  # JupyterLab would show it only in its log
            cause = getattr(error, "orig", None) or repr(error)
            reply = {"problem": f"Stopped by an error: {cause}. What you typed is kept."}
        if self.desk.html is not before:
            self.screen = {"number": self.screen["number"] + 1, "html": self.desk.html}
        return {**reply, "saved": self.desk.saved}
