"""Finding the notebooks in a handed-in file, whatever it is called."""

import base64
import io
import json
import logging
import re
import zlib
from pathlib import PurePosixPath
from typing import Any

from bayeslabs.notebooks.archives import MB, STUDENT_BYTES, BadArchive, entries
from bayeslabs.notebooks.cells import Cell, Notebook
from labkit.handing_in import embedding

ZIP_DEPTH = 2  # a zip inside a zip is read, but no deeper
DOCUMENTS = {".doc", ".docx", ".odt", ".pages", ".rtf", ".mht", ".mhtml", ".webarchive"}
OTHER_ARCHIVES = {".7z", ".rar", ".tar", ".tgz"}
WORK = {".ipynb", ".html", ".htm", ".pdf", ".zip"}


class Unreadable(ValueError):
    """A file looks like work but yields no notebook. The message is the cause."""


def notebooks_in(name: str, content: bytes) -> list[tuple[str, Notebook]]:
    """Each notebook with a name to show for it; none for data or other files that are not work."""
    return _in_file(name, content, STUDENT_BYTES, depth=0)


def _in_file(name: str, content: bytes, room: int, depth: int) -> list[tuple[str, Notebook]]:
    suffix = PurePosixPath(name).suffix.lower()
    if content.startswith((b"PK\3\4", b"PK\5\6")):
        return _in_zip(name, content, room, depth)
    if len(content) > STUDENT_BYTES:
        raise Unreadable(f"the file is over {STUDENT_BYTES // MB} MB")
    if content.startswith(b"%PDF-"):
        return [(name, _in_pdf(content))]
    start = content[:2000].decode(json.detect_encoding(content), errors="ignore").lstrip()
    if start.startswith("{") and (notebook := _in_json(content, suffix, start)):
        return [(name, notebook)]
    if start.startswith("<") and re.search("<!doctype html|<html", start, re.IGNORECASE):
        return [(name, _in_html(content))]
    if suffix in DOCUMENTS | OTHER_ARCHIVES:
        raise Unreadable(f"a notebook cannot be read from a {suffix} file")
    if suffix in WORK:
        raise Unreadable(f"it is not really a {suffix} file" if start else "the file is empty")
    return []


def _in_json(content: bytes, suffix: str, start: str) -> Notebook | None:
    expected = suffix in WORK or re.search('"(cells|nbformat|worksheets)"', start)
    try:
        data = json.loads(content)
    except (ValueError, RecursionError) as error:
        if expected:
            raise Unreadable(f"the notebook is cut short or damaged ({error})") from error
        return None
    return _tidy(data) if suffix in WORK or {"cells", "worksheets"} & data.keys() else None


def _in_zip(name: str, content: bytes, room: int, depth: int) -> list[tuple[str, Notebook]]:
    suffix = PurePosixPath(name).suffix.lower()
    if suffix in DOCUMENTS:
        raise Unreadable(f"a notebook cannot be read from a {suffix} file")
    if suffix in (".xlsx", ".ods", ".npz"):  # data, although stored as a zip
        return []
    if depth >= ZIP_DEPTH:
        raise Unreadable("zips are nested too deeply")
    found, causes = [], []
    try:
        files = list(entries(io.BytesIO(content), max_bytes=room))
        size = sum(len(inner) for _, inner in files) or 1
        for path, inner in files:
            try:
                # The zips inside a zip share its limit.
                found += _in_file(f"{name}/{path}", inner, room * len(inner) // size, depth + 1)
            except Unreadable as error:
                # The damaged notebook may be the finished one, and the readable one the blank.
                if path.suffix.lower() == ".ipynb" and inner.strip():
                    raise Unreadable(f"{path}: {error}") from error
                causes.append(f" ({path}: {error})")
    except BadArchive as error:
        raise Unreadable(str(error)) from error
    if not found:
        raise Unreadable("the zip holds no readable notebook" + "".join(causes[:1]))
    return found


def _in_pdf(content: bytes) -> Notebook:
    from pypdf import PdfReader

    logging.getLogger("pypdf").setLevel(logging.CRITICAL)  # we report the cause ourselves
    try:
        attached = PdfReader(io.BytesIO(content)).attachments.get(embedding.NAME)
    except Exception as error:  # pypdf raises errors of many kinds on a damaged file
        raise Unreadable(f"the PDF is damaged or protected ({error})") from error
    if not attached:
        raise Unreadable(
            "the PDF holds no notebook: it was scanned or printed, not made by hand_in"
        )
    return _embedded(attached[0])


def _in_html(content: bytes) -> Notebook:
    import turbohtml

    from bayeslabs.notebooks.lab_export import exported_cells, without_open_comments

    page = turbohtml.parse(without_open_comments(content), positions=False)
    if carrier := page.select_one(f'meta[name="{embedding.NAME}"]'):
        try:
            packed = base64.b64decode(carrier.attr("content") or "")
            payload = zlib.decompressobj().decompress(packed, STUDENT_BYTES)
        except (ValueError, zlib.error) as error:
            raise Unreadable("the notebook inside the page is damaged") from error
        return _embedded(payload)
    if not (cells := exported_cells(page)):
        raise Unreadable("the page was made by neither hand_in nor JupyterLab's HTML export")
    if b"</html>" not in content.replace(b"\0", b"").lower():
        raise Unreadable("the page is cut short")
    if not any(cell["cell_type"] == "code" for cell in cells):
        raise Unreadable("the page was exported without its code")
    return _tidy({"cells": cells})


def _embedded(payload: bytes) -> Notebook:
    try:
        data = json.loads(payload)
        version = data["format"]
    except (ValueError, LookupError, TypeError, RecursionError) as error:
        raise Unreadable("the notebook inside the file is damaged") from error
    if version not in (1, embedding.FORMAT):
        raise Unreadable(f"it has hand-in format {version!r}, which needs a newer bayeslabs")
    return _tidy(data.get("notebook"))


def _tidy(data: Any) -> Notebook:
    """Version 4 of the format, with every field that later stages read."""
    data = _mapping(data)
    cells = data.get("cells")
    if cells is None and isinstance(sheets := data.get("worksheets"), list):
        cells = _version_3_cells(sheets)
    if not isinstance(cells, list) or not all(isinstance(cell, dict) for cell in cells):
        raise Unreadable("the file has no list of cells, so it is not a notebook")
    return {
        "nbformat": 4,
        "nbformat_minor": 5 if all("id" in cell for cell in cells) else 4,
        "metadata": _metadata(data),
        "cells": [_tidy_cell(cell) for cell in cells],
    }


def _version_3_cells(sheets: list[Any]) -> list[Any]:
    # nbformat's own upgrade invents random cell ids, so two readings of a file would differ.
    try:
        cells = [cell for sheet in sheets for cell in sheet["cells"]]
        return [
            {**cell, "source": "#" * min(cell.get("level", 1), 6) + " " + _text(cell["source"])}
            if cell["cell_type"] == "heading"
            else {"source": cell.get("input"), **cell, "outputs": []}
            for cell in cells
        ]
    except (LookupError, TypeError) as error:
        raise Unreadable("the notebook is in an old format, and damaged") from error


def _tidy_cell(cell: Cell) -> Cell:
    if (kind := cell.get("cell_type")) not in ("code", "markdown", "raw"):
        kind = "code" if "outputs" in cell else "markdown"
    source = _text(cell.get("source") or "").replace("\r\n", "\n").replace("\r", "\n")
    tidy = {"cell_type": kind, "metadata": _metadata(cell), "source": source}
    if isinstance(cell.get("id"), str):
        tidy["id"] = _text(cell["id"])
    if kind == "code":
        outputs, count = cell.get("outputs"), cell.get("execution_count")
        tidy["outputs"] = outputs if isinstance(outputs, list) else []
        tidy["execution_count"] = count if isinstance(count, int) else None
    elif attachments := _mapping(cell.get("attachments")):
        tidy["attachments"] = {name: _mapping(bundle) for name, bundle in attachments.items()}
    return tidy


def _metadata(owner: dict[str, Any]) -> dict[str, Any]:
    return {
        key: value
        for key, value in _mapping(owner.get("metadata")).items()
        if isinstance(value, dict) or key not in ("nbgrader", "bayeslabs", "kernelspec")
    }


def _mapping(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _text(value: Any) -> str:
    joined = "".join(map(str, value)) if isinstance(value, list) else str(value)
    return joined.encode(errors="replace").decode()
