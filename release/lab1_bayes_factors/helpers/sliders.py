"""Sliders for the shape and rate of a gamma density."""

import functools
import io
from typing import Any

import numpy as np

from .densities import Density, gamma_density
from .plots import THETA, plot_gamma

WIDTH, HEIGHT = 40, 0.6  # of the usual axes


def explore_gamma(shape: float = 6, rate: float = 1) -> Any:
    """Show a gamma density that follows two sliders.

    The axes stay put, so that changes are visible, until the density would leave them.

    Parameters
    ----------
    shape, rate : float
        Where the sliders start: from 0.5 to 40, and from 0.1 to 5.

    Examples
    --------
    As the last line of a cell:

    >>> explore_gamma(shape=2, rate=0.5)  # doctest: +SKIP
    """
    try:
        import ipywidgets
    except ModuleNotFoundError:
        print("Sliders need ipywidgets. Without it, try other values in plot_gamma(shape, rate).")
        plot_gamma(shape, rate)
        return None

    picture = ipywidgets.Image(format="png", layout={"max_width": "640px"})
    shapes = ipywidgets.FloatSlider(shape, min=0.5, max=40, step=0.5, description="shape")
    rates = ipywidgets.FloatSlider(rate, min=0.1, max=5, step=0.1, description="rate")

    def redraw(_change: object = None) -> None:
        picture.value = _picture(shapes.value, rates.value)

    shapes.observe(redraw, "value")
    rates.observe(redraw, "value")
    redraw()
    return ipywidgets.VBox([shapes, rates, picture])


def _picture(shape: float, rate: float) -> bytes:
    """Redrawing only the curve and the title, over a saved background, keeps dragging smooth."""
    from PIL import Image

    density = gamma_density(shape, rate)
    # Below shape 1 the density is infinite at 0, and is given the room that shape 1 needs.
    peak = np.exp(density.log_pdf((shape - 1) / rate)) if shape > 1 else rate
    zoom = _zoom(density, peak)
    ax, background = _empty_axes(zoom)
    theta = np.linspace(0.005, WIDTH, 800) * zoom
    ax.lines[0].set_data(theta, np.exp(density.log_pdf(theta)))
    ax.title.set_text(f"{density.name}: mean {density.mean:.3g}, sd {shape**0.5 / rate:.3g}")
    canvas = ax.figure.canvas
    canvas.restore_region(background)
    ax.draw_artist(ax.lines[0])
    ax.draw_artist(ax.title)
    png = io.BytesIO()
    Image.fromarray(np.asarray(canvas.buffer_rgba())).save(png, "png", compress_level=1)
    return png.getvalue()


def _zoom(density: Density, peak: float) -> float:
    """How much wider, and as much lower, the axes must be. An area of 1 then looks the same."""
    zoom = 1.0
    while density.quantile(0.99) > WIDTH * zoom:
        zoom *= 4
    while peak > HEIGHT / zoom:
        zoom /= 4
    return zoom


@functools.cache
def _empty_axes(zoom: float) -> tuple[Any, Any]:
    from matplotlib.backends.backend_agg import FigureCanvasAgg
    from matplotlib.figure import Figure

    canvas = FigureCanvasAgg(Figure(figsize=(6.4, 3.6)))
    ax = canvas.figure.add_axes((0.12, 0.15, 0.85, 0.75))
    note = "" if zoom == 1 else " (both axes are rescaled, to fit the density)"
    ax.set(xlim=(0, WIDTH * zoom), ylim=(0, HEIGHT / zoom), xlabel=THETA + note, ylabel="density")
    ax.plot([], [])
    canvas.draw()
    return ax, canvas.copy_from_bbox(canvas.figure.bbox)
