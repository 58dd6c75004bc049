"""The steps of a hand-in, and what the student is told."""

from datetime import datetime
from html import escape
from pathlib import Path
from typing import Any

import nbformat

from .. import render
from ..cells import flags
from . import embedding, pdf
from .rerun import rerun
from .saving import WAIT_SECONDS, save_and_find
from .unfinished import unfinished


def run(format: str, path: Path | None) -> int:
    suffix = str(format).lower().strip(". ")
    if suffix not in ("html", "pdf"):
        return _give_up(f'{format!r} is not a format. Use hand_in() or hand_in("pdf").')
    on_disk = path is not None
    if not (path := path or save_and_find()):
        return _give_up(
            f"This notebook was not saved in the lab's folder within {WAIT_SECONDS} seconds. "
            "Run this cell again, and save while it waits. "
            'Or save first, and name the file: hand_in(notebook="my_lab.ipynb").'
        )
    try:
        notebook = nbformat.reads(path.read_text(encoding="utf-8-sig"), as_version=4)
    except (OSError, ValueError, AttributeError, nbformat.ValidationError) as error:
        return _give_up(f"{path} could not be read as a notebook: {error}")
    above = path.resolve().parent.parent
    if above.name == "source" and (above.parent / "nbgrader_config.py").exists():
        print("This is the instructor's source notebook, so there is nothing to hand in.")
        return 0
    if on_disk:
        saved = datetime.fromtimestamp(path.stat().st_mtime)
        print(f"Using {path.name} as saved on {saved:%d %B at %H:%M}, without any later edits.")

    print(f"Running {path.name} from the top in a fresh kernel...", flush=True)
    rerun(notebook, path.resolve().parent)
    problems = unfinished(notebook["cells"])
    parts = [_summary(path.name, problems), *map(_cell, notebook["cells"])]
    if suffix == "pdf":
        content = pdf.document(path.stem, parts, embedding.payload(notebook))
    else:
        page = render.page(path.stem, "\n".join(parts))
        content = page.replace("</head>", embedding.html_element(notebook) + "\n</head>").encode()
    target = path.with_name(f"{path.stem}_hand_in.{suffix}")
    try:
        target.write_bytes(content)
    except OSError as error:
        return _give_up(f"{target} is not writable ({error.strerror}). Close it if it is open.")

    print("\n" + "\n  - ".join([_verdict(problems), *problems]))
    print(f"\nUpload this file, which is beside your notebook: {target.name}")
    print("If you change anything, make the file again.")
    return 0


def _give_up(cause: str) -> int:
    print(f"No new file was made, so do not upload an older one yet.\n{cause}")
    return 1


def _verdict(problems: list[str]) -> str:
    return "Not finished yet:" if problems else "Everything is answered, and no check fails."


def _summary(name: str, problems: list[str]) -> str:
    items = "".join(f"<li>{escape(render.joined(problem))}</li>" for problem in problems)
    return (
        f'<div class="check check-{"blank" if problems else "right"}">{escape(name)}, run from the '
        f"top on {datetime.now().astimezone():%d %B %Y at %H:%M %Z}.<br>"
        f"<strong>{_verdict(problems)}</strong>{f'<ul>{items}</ul>' if items else ''}</div>"
    )


def _cell(cell: dict[str, Any]) -> str:
    html = render.cell(cell)
    return f'<div class="answer">{html}</div>' if flags(cell).get("solution") else html
