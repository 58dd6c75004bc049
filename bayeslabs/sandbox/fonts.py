"""Setting a figure's text in half the time, with the same pixels.

FreeType reads each glyph through a Python file, several times over. And Matplotlib gives it the
size again for every glyph, which makes it work out its hinting again.
"""

import functools
import inspect
import io
import os
from typing import Any
from unittest import mock

from matplotlib import font_manager
from matplotlib.ft2font import FT2Font

_open_font: Any = inspect.unwrap(getattr(font_manager, "_get_font", None))  # type: ignore[arg-type]
_set_size = FT2Font.set_size
_last_sized: object = None


def set_text_quickly() -> None:
    if _open_font is None:  # a Matplotlib without it is only slower
        return
    font_manager._get_font = _font_in_memory  # type: ignore[attr-defined]
    os.register_at_fork(after_in_child=_font_in_memory.cache_clear)  # as Matplotlib does
    FT2Font.set_size = _set_size_once  # type: ignore[method-assign, assignment]


@functools.lru_cache(maxsize=64)
def _font_in_memory(*arguments: Any, **options: Any) -> Any:
    # Given a file in place of a path, a font would lose the name that a PDF needs.
    with mock.patch("io.open", _file_in_memory):
        return _open_font(*arguments, **options)


def _file_in_memory(path: str, _mode: str) -> io.BytesIO:
    file = io.BytesIO(_content(path))
    file.name = path
    return file


@functools.lru_cache(maxsize=64)
def _content(path: str) -> bytes:
    with io.FileIO(path) as file:
        return file.readall()


def _set_size_once(font: FT2Font, ptsize: float, dpi: float) -> None:
    global _last_sized
    if _last_sized != (font, ptsize, dpi):
        _set_size(font, ptsize, dpi)
        _last_sized = font, ptsize, dpi
