"""How a notebook is carried inside a hand-in. `bayeslabs collect` reads this format."""

import base64
import json
import zlib
from typing import Any

FORMAT = 1
# A PDF has an attachment of this name, and a page has a <meta> element of this name. Browsers
# keep that element when they save a page, although some drop scripts and comments.
NAME = "bayeslabs-notebook.json"


def payload(notebook: dict[str, Any]) -> bytes:
    """The notebook without its outputs, which the reader can see and grading makes again."""
    cells: list[dict[str, Any]] = [
        {**cell, "outputs": [], "execution_count": None} if cell["cell_type"] == "code" else cell
        for cell in notebook["cells"]
    ]
    metadata = {key: value for key, value in notebook["metadata"].items() if key != "widgets"}
    bare = {**notebook, "cells": cells, "metadata": metadata}
    return json.dumps({"format": FORMAT, "notebook": bare}).encode()


def html_element(notebook: dict[str, Any]) -> str:
    packed = base64.b64encode(zlib.compress(payload(notebook))).decode()
    return f'<meta name="{NAME}" content="{packed}">'
