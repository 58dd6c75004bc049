"""The widget that shows a desk in JupyterLab. view.js sends back the marker's keys and clicks."""

from pathlib import Path
from typing import Any

from anywidget import AnyWidget
from traitlets import Dict, Unicode

from bayeslabs import CourseError
from bayeslabs.files import LABKIT
from bayeslabs.mark.desk import Desk
from bayeslabs.pages import templates
from bayeslabs.store.course import Course
from labkit import render

LARGEST_FILE = 50_000_000  # bytes of a PDF or a picture
LONGEST_TEXT = 5_000_000  # bytes of anything else
EMBEDDED = (".pdf", ".png", ".jpg", ".jpeg", ".gif")


class Marking(AnyWidget):
    _esm = Path(__file__).with_name("view.js").read_text(encoding="utf-8")
    css = Unicode().tag(sync=True)
    screen = Dict().tag(sync=True)

    def __init__(self, lab: str, course_folder: str = ".") -> None:
        self.desk = Desk(Course.open(Path(course_folder)), lab)
        css = (LABKIT / "page.css").read_text(encoding="utf-8")
        css += templates.fill("pages/shared.css") + templates.fill("mark/view.css")
        super().__init__(css=css, screen={"number": 0, "html": self.desk.html})
        self.on_msg(self._pressed)

    def _pressed(self, _widget: Any, sent: dict[str, Any], _buffers: Any) -> None:
        if sent["action"] == "leave":
            self.desk.pile.put_down()
        elif sent["number"] == self.screen["number"]:  # else it was meant for an earlier screen
            try:
                self._act(sent["action"], sent["arguments"])
            except CourseError as error:
                self.send({"problem": str(error)})
            except Exception as error:  # JupyterLab would show it only in its log
                self._display(templates.message(f"Stopped by {error!r}. Run this cell again."))

    def _act(self, action: str, arguments: list[Any]) -> None:
        if action == "file":
            self.send({"file": preview(self.desk.files[arguments[0]])})
        elif getattr(self.desk, action)(*arguments):
            self.send({})  # one field was saved, and the marker is typing in the next
        else:
            self._display(self.desk.html)

    def _display(self, html: str) -> None:
        self.screen = {"number": self.screen["number"] + 1, "html": str(html)}


def preview(path: Path) -> str:
    """A submitted file as HTML in which nothing of the student's can run."""
    suffix = path.suffix.lower()
    if path.stat().st_size > (LARGEST_FILE if suffix in EMBEDDED else LONGEST_TEXT):
        raise CourseError(f"This file is too large to show here. It is {path}.")
    if suffix == ".pdf":
        return f'<iframe title="The PDF" data-pdf="{templates.data_url(path)}"></iframe>'
    if suffix in EMBEDDED:
        return f'<img alt="The picture" src="{templates.data_url(path)}">'
    text = path.read_text(encoding="utf-8-sig", errors="replace")
    if "\0" in text:
        raise CourseError(f"This kind of file cannot be shown here. It is {path}.")
    if suffix in (".html", ".htm"):
        return f'<div class="cell">{render.clean(text)}</div>'
    return render.cell({"cell_type": "raw", "source": text})
