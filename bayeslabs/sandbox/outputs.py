"""Turning a kernel's messages into a cell's outputs, as JupyterLab does, within limits."""

import io
import json
from collections.abc import Callable
from typing import Any

from jupyter_client.session import Session

from bayeslabs.sandbox.limits import MEGABYTE, Limits

Output = dict[str, Any]


class Recorder(Session):
    """Stands in for the connection to a browser."""

    discarding = False

    def limit(self, limits: Limits) -> None:
        self.limits = limits
        self.room = limits.output_mb * MEGABYTE
        self.start_cell()

    def start_cell(self) -> None:
        self.outputs: list[Output] = []
        self.displays: dict[str, list[Output]] = {}
        self.text_room = self.limits.text_per_cell
        self.captured_by: set[str] = set()  # the Output widgets that are taking the outputs
        self.clear_next = self.cut = False

    def send(self, _socket: Any, message: Any, content: Any = None, *_: Any, **__: Any) -> None:  # type: ignore[override]
        if isinstance(message, dict):
            message, content = message["msg_type"], message["content"]
        self.record(message, dict(content))

    def record(self, kind: str, content: Output) -> None:
        if self.discarding or self.captured_by:
            return
        display_id = (content.pop("transient", None) or {}).get("display_id", "")
        if kind == "clear_output":
            self.clear_next = True
            if not content["wait"]:
                self._clear()
        elif kind == "update_display_data":
            for output in self.displays.get(display_id, []):
                output.update(content)
        else:
            if self.clear_next:
                self._clear()
            self._add({"output_type": kind, **content}, display_id)

    def _clear(self) -> None:
        self.room += sum(map(_size, self.outputs))
        self.outputs, self.text_room, self.clear_next = [], self.limits.text_per_cell, False

    def _add(self, output: Output, display_id: str) -> None:
        if output["output_type"] == "stream":
            self.cut |= len(output["text"]) > self.text_room
            output["text"] = output["text"][: self.text_room]
            self.text_room -= len(output["text"])
            if not output["text"]:
                return
        size = _size(output)
        # An error or a short result is always kept, because a test's score is read from them.
        if size > self.room and output["output_type"] == "error":
            output |= {"evalue": output["evalue"][:1000], "traceback": [output["ename"]]}
        elif size > self.room and (output["output_type"] != "execute_result" or size > 1000):
            self.cut = True
            return
        self.room -= size
        if "name" in output and self.outputs and self.outputs[-1].get("name") == output["name"]:
            self.outputs[-1]["text"] += output["text"]
        else:
            self.outputs.append(output)
            self.displays.setdefault(display_id, []).append(output)


def _size(output: Output) -> int:
    return len(output["text"] if "text" in output else json.dumps(output, default=str))


class Stream(io.TextIOBase):
    """sys.stdout or sys.stderr."""

    encoding = "utf-8"

    def __init__(self, name: str, recorder: Recorder, heard: Callable[[], None] | None) -> None:
        self.name, self.recorder, self.heard = name, recorder, heard

    def write(self, text: str) -> int:
        if not isinstance(text, str):
            raise TypeError(f"write() argument must be str, not {type(text)}")
        if text and self.heard:
            self.heard()
        self.recorder.record("stream", {"name": self.name, "text": text})
        return len(text)

    def writable(self) -> bool:
        return True

    def fileno(self) -> int:
        return 1 if self.name == "stdout" else 2
