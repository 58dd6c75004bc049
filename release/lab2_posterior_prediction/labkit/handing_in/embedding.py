"""How a notebook is carried inside a hand-in. `bayeslabs collect` reads this format.

The payload is JSON: {"format": 2, "notebook": ...}. Code cells keep only `check`'s outputs, and
the notebook's metadata["bayeslabs"]["files"] maps relative POSIX names to base64 content.
Format 1 had neither outputs nor files.
"""

import base64
import json
import zlib

from ..cells import Cell, Notebook

FORMAT = 2
# A PDF has an attachment of this name, and a page has a <meta> element of this name. Browsers
# keep that element when they save a page, although some drop scripts and comments.
NAME = "bayeslabs-notebook.json"


def payload(notebook: Notebook, files: dict[str, bytes] | None = None) -> bytes:
    encoded = {name: base64.b64encode(content).decode() for name, content in (files or {}).items()}
    metadata = {key: value for key, value in notebook["metadata"].items() if key != "widgets"}
    metadata["bayeslabs"] = {**metadata.get("bayeslabs", {}), "files": encoded}
    bare = {**notebook, "cells": list(map(_bare, notebook["cells"])), "metadata": metadata}
    return json.dumps({"format": FORMAT, "notebook": bare}).encode()


def html_element(notebook: Notebook, files: dict[str, bytes] | None = None) -> str:
    packed = base64.b64encode(zlib.compress(payload(notebook, files), level=1)).decode()
    return f'<meta name="{NAME}" content="{packed}">'


def _bare(cell: Cell) -> Cell:
    """Grading makes the outputs again, and needs only to know what the student was told."""
    if cell["cell_type"] != "code":
        return cell
    told = [shown for shown in cell.get("outputs", []) if "bayeslabs" in shown.get("metadata", {})]
    return {**cell, "outputs": told, "execution_count": None}
