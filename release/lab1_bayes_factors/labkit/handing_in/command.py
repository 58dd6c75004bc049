"""The steps of a hand-in, and what the student is told."""

import json
from datetime import datetime
from html import escape
from importlib.util import find_spec
from pathlib import Path

from .. import render
from ..cells import Cell, Notebook, flags
from ..pictures import with_linked_pictures
from . import NotMade, embedding
from .luggage import Luggage, pack
from .rerun import rerun
from .unfinished import unfinished

Report = dict[str, list[str]]  # headings, each with its items


def make(format: str, path: Path | None) -> None:
    suffix = _suffix(format)
    is_open = path is None
    if path is None:
        from .saving import save_and_find

        path = save_and_find()
    notebook, folder = _read(path), path.resolve().parent
    if folder.parent.name == "source" and (folder.parent.parent / "nbgrader_config.py").exists():
        print("This is the instructor's source notebook, so there is nothing to hand in.")
        return
    if not is_open:
        saved = datetime.fromtimestamp(path.stat().st_mtime)
        print(f"Using {path.name} as saved on {saved:%d %B at %H:%M}, without any later edits.")

    print(f"Running {path.name} from the top in a fresh kernel...", flush=True)
    cells = notebook["cells"]
    files_read = rerun(cells, folder)
    luggage = pack(cells, folder, files_read - {path.resolve()})
    problems = unfinished(cells)
    report = _report(problems, luggage)
    summary = _summary(path.name, report, is_ready=not problems and not luggage.warnings)
    parts = [summary, *(_cell(cell, folder) for cell in cells)]
    target = path.with_name(f"{path.stem}_hand_in.{suffix}")
    _write(target, _document(suffix, path.stem, parts, notebook, luggage.files))

    for heading, items in report.items():
        print("\n" + "\n  - ".join([heading, *items]))
    print(f"\nUpload this file, which is beside your notebook: {target.name}")
    print("If you change anything, make the file again.")


def _document(
    suffix: str, title: str, parts: list[str], notebook: Notebook, files: dict[str, bytes]
) -> bytes:
    if suffix == "pdf":
        from . import pdf

        return pdf.document(title, parts, embedding.payload(notebook, files))
    page, carrier = render.page(title, "\n".join(parts)), embedding.html_element(notebook, files)
    return page.replace("</head>", f"{carrier}\n</head>").encode()


def _suffix(format: str) -> str:
    suffix = str(format).lower().strip(". ")
    if suffix not in ("html", "pdf"):
        raise NotMade(f'{format!r} is not a format. Use hand_in() or hand_in("pdf").')
    if suffix == "pdf" and not find_spec("typst"):
        raise NotMade(
            "A PDF needs the package typst, which is not installed here (Windows on ARM has none). "
            "Use hand_in(): its HTML file is graded in the same way."
        )
    return suffix


def _read(path: Path) -> Notebook:
    """As plain JSON, since importing nbformat takes longer than running a lab."""
    try:
        notebook = json.loads(path.read_bytes())
        cells = list(map(_complete, notebook["cells"]))
        return {**notebook, "cells": cells, "metadata": dict(notebook.get("metadata", {}))}
    except (OSError, ValueError, LookupError, TypeError) as error:
        raise NotMade(f"{path} could not be read as a notebook: {error}") from error


def _complete(cell: Cell) -> Cell:
    """With each part that the later steps rely on."""
    source, metadata = render.joined(cell["source"]), dict(cell.get("metadata", {}))
    return {**cell, "cell_type": cell["cell_type"], "source": source, "metadata": metadata}


def _write(target: Path, content: bytes) -> None:
    """A stop or a full disk leaves the older file whole."""
    partial = target.with_suffix(".part")
    try:
        partial.write_bytes(content)
        partial.replace(target)
    except OSError as error:
        raise NotMade(
            f"{target} is not writable ({error.strerror}). Close it if it is open."
        ) from error
    finally:
        if partial.exists():
            partial.unlink()


def _report(problems: list[str], luggage: Luggage) -> Report:
    report = {
        "Not finished yet:": problems,
        "Grading will lack something that your work uses:": luggage.warnings,
        "These files of yours travel with the notebook:": list(luggage.files),
    }
    report = {heading: items for heading, items in report.items() if items}
    if problems or luggage.warnings:
        return report
    return {"Everything is answered, and no check fails.": [], **report}


def _summary(name: str, report: Report, is_ready: bool) -> str:
    now, state = datetime.now().astimezone(), "right" if is_ready else "blank"
    html = f"{escape(name)}, run from the top on {now:%d %B %Y at %H:%M %Z}."
    for heading, items in report.items():
        listed = "".join(f"<li>{escape(item)}</li>" for item in items)
        html += f"<div><strong>{heading}</strong></div>" + (f"<ul>{listed}</ul>" if items else "")
    return f'<div class="check check-{state}">{render.joined(html)}</div>'


def _cell(cell: Cell, folder: Path) -> str:
    html = render.cell(with_linked_pictures(cell, folder))
    return f'<div class="answer">{html}</div>' if flags(cell).get("solution") else html
