"""A kernel's messages about one cell, as that cell's outputs, within limits."""

from collections.abc import Iterable
from typing import Any

Output = dict[str, Any]

MAX_OUTPUTS = 100
MAX_CHARACTERS = 10_000
LEFT_OUT = "[Some output is left out.]"


def outputs_from(messages: Iterable[dict[str, Any]]) -> list[Output]:
    outputs: list[Output] = []
    by_display_id: dict[str | None, Output] = {}
    clear_next = False
    for message in messages:
        kind, content = message["msg_type"], message["content"]
        display_id = (content.pop("transient", None) or {}).get("display_id")
        if kind == "clear_output":
            clear_next = content["wait"]
            outputs = outputs if clear_next else []
        elif kind == "update_display_data":
            by_display_id.get(display_id, {}).update(content)
        elif kind in ("stream", "display_data", "execute_result", "error"):
            outputs, clear_next = [] if clear_next else outputs, False
            by_display_id[display_id] = output = {"output_type": kind, **content}
            _add(outputs, output)
    _shorten(outputs)
    return outputs


def _add(outputs: list[Output], output: Output) -> None:
    """The last output is always kept, since it may be the error or the result."""
    if "name" in output and outputs and outputs[-1].get("name") == output["name"]:
        outputs[-1]["text"] = (outputs[-1]["text"] + output["text"])[: MAX_CHARACTERS + 1]
        return
    if len(outputs) == MAX_OUTPUTS:
        outputs[-2:] = [{"output_type": "stream", "name": "stdout", "text": LEFT_OUT}]
    outputs.append(output)


def _shorten(outputs: list[Output]) -> None:
    room = MAX_CHARACTERS
    for output in outputs:
        holder, key = (output["data"], "text/plain") if "data" in output else (output, "text")
        text = str(holder.get(key, ""))
        if len(text) > max(room, 200):
            holder[key] = f"{text[: max(room, 0)]}\n{LEFT_OUT}"
        room -= len(text)
