"""Turning a figure into the picture that a kernel would show, with less work.

In a kernel a figure is drawn three times: for a screen that is not there, then without ink so that
its margins can be trimmed, and then for the picture. Its ticks and the shape of each label are
worked out many times over. Here each is done once, and the pixels are the same.
"""

import contextlib
import copy
import functools
import io
import struct
import zlib
from collections.abc import Callable, Hashable
from typing import Any

import numpy as np
from matplotlib import pyplot
from matplotlib._pylab_helpers import Gcf
from matplotlib.axis import Axis, XTick, YTick
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.mathtext import MathTextParser
from matplotlib.text import Text

PNG_SIGNATURE, PNG_RGBA = b"\x89PNG\r\n\x1a\n", 6


def _formula(parser: Any, text: str, dpi: float = 72, prop: Any = None, **options: Any) -> Hashable:
    return getattr(parser, "_output_type", parser), text, dpi, hash(prop), str(options)


# Methods that are called again and again, each with all that its result can depend on while one
# figure is printed.
REPEATED: list[tuple[type, str, Callable[..., Hashable]]] = [
    (Axis, "_update_ticks", lambda axis: (axis, *axis.get_view_interval())),
    (Text, "_get_layout", lambda text, _: object() if text.get_wrap() else (text, text.get_text())),
    (MathTextParser, "parse", _formula),
]

_remembered: dict[Hashable, Any] | None = None  # None, except while a figure is being printed
_with_copied_ticks: list[Axis] = []
_make_ticks = Axis.get_major_ticks


def print_figures_quickly() -> None:
    for owner, name, key in REPEATED:
        if hasattr(owner, name):  # a Matplotlib without it is only slower
            setattr(owner, name, _remembering(getattr(owner, name), key))
    Axis.get_major_ticks = _major_ticks  # type: ignore[method-assign, assignment]
    pyplot.draw_all = _settle_open_figures  # type: ignore[assignment]  # called after every cell
    FigureCanvasAgg.print_figure = _print_figure  # type: ignore[method-assign, assignment]


def _remembering(method: Callable[..., Any], key: Callable[..., Hashable]) -> Any:
    @functools.wraps(method)
    def remembering(*arguments: Any, **options: Any) -> Any:
        if _remembered is None:
            return method(*arguments, **options)
        call = method, key(*arguments, **options)
        if call not in _remembered:
            _remembered[call] = method(*arguments, **options)
        return _remembered[call]

    return remembering


def _major_ticks(axis: Axis, numticks: int | None = None) -> list[Any]:
    """An axis has one tick until more are asked for. Copies of it will do for one picture."""
    ticks = axis.majorTicks
    if _remembered is not None and len(ticks) == 1 and type(ticks[0]) in (XTick, YTick):
        ticks += [_copy_of_tick(ticks[0]) for _ in range(1, numticks or 0)]
        _with_copied_ticks.append(axis)
    return _make_ticks(axis, numticks)


def _copy_of_tick(tick: Any) -> Any:
    """It has its own place and text, but shares its style."""
    copied = copy.copy(tick)
    for part in "tick1line", "tick2line", "gridline", "label1", "label2":
        setattr(copied, part, copy.copy(getattr(tick, part)))
    return copied


def _print_figure(canvas: FigureCanvasAgg, *arguments: Any, **options: Any) -> Any:
    global _remembered
    figure = canvas.figure
    print_figure = functools.partial(super(FigureCanvasAgg, canvas).print_figure, *arguments)
    trimmed_png = options.get("format") == "png" and options.get("bbox_inches") == "tight"
    # Polar and 3D axes place their labels only as they are drawn.
    if not trimmed_png or any(axes.name != "rectilinear" for axes in figure.axes):
        return print_figure(**options)

    def instead_of_inkless_drawing(_renderer: Any) -> None:
        global _remembered
        del figure.draw
        _settle(figure)
        _remembered = {}

    figure.draw = instead_of_inkless_drawing  # type: ignore[method-assign, assignment]
    if arguments and isinstance(arguments[0], io.BytesIO):  # as for the notebook, and not a file
        vars(canvas)["print_png"] = functools.partial(_print_png, canvas)
    try:
        return print_figure(**options)
    finally:
        vars(figure).pop("draw", None)
        vars(canvas).pop("print_png", None)
        _remembered = None
        while _with_copied_ticks:
            del _with_copied_ticks.pop().majorTicks[1:]


def _print_png(canvas: FigureCanvasAgg, file: io.BytesIO, **_: Any) -> None:
    """Pillow spends most of its time choosing a filter for each row. A plot is as small without."""
    canvas.draw()
    pixels = np.asarray(canvas.buffer_rgba())
    height, width, _channels = pixels.shape
    unfiltered_rows = np.insert(pixels.reshape(height, -1), 0, 0, axis=1)
    header = struct.pack(">IIBBBBB", width, height, 8, PNG_RGBA, 0, 0, 0)
    file.write(PNG_SIGNATURE)
    for chunk in b"IHDR" + header, b"IDAT" + zlib.compress(unfiltered_rows.data, 3), b"IEND":
        file.write((len(chunk) - 4).to_bytes(4) + chunk + zlib.crc32(chunk).to_bytes(4))


def _settle_open_figures() -> None:
    for manager in Gcf.get_all_fig_managers():
        _settle(manager.canvas.figure)


def _settle(figure: Figure) -> None:
    """Give the axes the limits and the places that drawing would, since a test may read them."""
    for axes in figure.axes:
        axes.get_xlim()
        axes.apply_aspect()
    if figure.axes and (engine := figure.get_layout_engine()):
        with contextlib.suppress(ValueError):  # as Figure.draw does
            engine.execute(figure)
