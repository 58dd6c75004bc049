"""Showing the picture files that a Markdown cell links to."""

import base64
import io
import os
from pathlib import Path, PurePosixPath

from . import render
from .cells import Cell

WIDEST = 1600  # pixels: handwriting stays legible, and a phone's photo becomes small


def with_linked_pictures(cell: Cell, folder: Path) -> Cell:
    """A copy of the cell that holds each linked picture which is inside `folder`."""
    if cell["cell_type"] != "markdown":
        return cell
    attachments = dict(cell.get("attachments") or {})
    for target in render.linked_pictures(cell["source"]):
        path = linked_file(target, folder)
        if path.is_relative_to(folder) and is_file(path):
            attachments[target] = as_attachment(path.read_bytes()) or {}
    return {**cell, "attachments": attachments}


def linked_file(target: str, folder: Path) -> Path:
    return Path(os.path.normpath(folder / PurePosixPath(target.replace("\\", "/"))))


def is_file(path: Path) -> bool:
    """False, and no error, for what cannot be read or cannot be a name."""
    return os.path.isfile(path) and os.access(path, os.R_OK)  # noqa: PTH113


def as_attachment(content: bytes) -> dict[str, str] | None:
    """The picture, upright and no larger than a page needs. None if it is not a picture."""
    from PIL import Image, ImageOps

    if content.lstrip().startswith(b"<") and b"<svg" in content:
        return {"image/svg+xml": base64.b64encode(content).decode()}
    try:
        picture = Image.open(io.BytesIO(content))
        kind, mode = ("jpeg", "RGB") if picture.format in ("JPEG", "MPO") else ("png", "RGBA")
        picture.thumbnail((WIDEST, WIDEST))
        smaller = io.BytesIO()
        ImageOps.exif_transpose(picture).convert(mode).save(smaller, kind)
    except Exception:  # Pillow's errors share no base class
        return None
    return {f"image/{kind}": base64.b64encode(smaller.getvalue()).decode()}
