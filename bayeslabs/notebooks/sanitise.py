"""Making a graded notebook safe for the formgrader, which shows whatever HTML it is given."""

import html
import re
from typing import Any

from bayeslabs.model.finding import Finding
from bayeslabs.notebooks.cells import Cell, Notebook, is_added, is_answer, noted
from labkit import render

COULD_BE_ACTIVE = re.compile(r"<\S|\]\s*[(:\[]|\\(href|url|style|css|class|require|unicode)")
PICTURES = ("image/png", "image/jpeg")
BASE64 = re.compile(r"[A-Za-z0-9+/=\s]*")


def sanitise(notebook: Notebook) -> None:
    for cell in notebook["cells"]:
        if cell["cell_type"] == "code":
            cell["outputs"] = [_safe_output(o, cell["execution_count"]) for o in cell["outputs"]]
        elif is_answer(cell) or is_added(cell):
            _make_text_safe(cell)


def show_findings(cell: Cell, score: float, findings: list[Finding]) -> None:
    """The score as the cell's result, where nbgrader looks, and the reasons for markers."""
    reasons = dict.fromkeys(finding.message for finding in findings if finding.message)
    items = "".join(f"<li>{html.escape(reason)}</li>" for reason in reasons)
    data = {"text/plain": f"{score:g}", "text/html": f"<b>{score:g}</b><ul>{items}</ul>"}
    result: dict[str, Any] = {
        "output_type": "execute_result",
        "execution_count": None,
        "metadata": {},
    }
    cell["outputs"] = [{**result, "data": data}]


def _make_text_safe(cell: Cell) -> None:
    attachments = cell.pop("attachments", None)
    if COULD_BE_ACTIVE.search(cell["source"]):
        cell["metadata"]["bayeslabs"] = {**noted(cell), "source": cell["source"]}
        # On one line, Markdown takes it as a single block of HTML and reads nothing into it.
        safe = render.markdown(cell["source"], attachments).replace("\n", "&#10;")
        cell["source"] = f"<div>{safe}</div>"


def _safe_output(output: dict[str, Any], count: int | None) -> dict[str, Any]:
    """Built afresh, since the student's process may have sent anything."""
    kind = output["output_type"]
    if kind == "stream":
        name = "stderr" if output["name"] == "stderr" else "stdout"
        return {"output_type": kind, "name": name, "text": str(output["text"])}
    if kind == "error":
        texts = {part: str(output[part]) for part in ("ename", "evalue")}
        return {"output_type": kind, **texts, "traceback": list(map(str, output["traceback"]))}
    given = output.get("data", {})
    data = {name: given[name] for name in PICTURES if BASE64.fullmatch(str(given.get(name, "-")))}
    if not data and set(given) - {"text/plain"}:
        data["text/html"] = render.output(output)
    data["text/plain"] = str(given.get("text/plain", ""))
    safe = {"output_type": "display_data", "data": data, "metadata": {}}
    return (
        safe | {"output_type": kind, "execution_count": count} if kind == "execute_result" else safe
    )
