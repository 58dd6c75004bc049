"""What is drawn on a Matplotlib Axes, as plain values in data coordinates."""

from typing import Any

import numpy as np

MOST_ARTISTS = 1000
SIDES = ("left", "center", "right")
ATTRIBUTES = {"title": "title", "x-axis label": "xlabel", "y-axis label": "ylabel"}


def describe_axes(ax: Any) -> dict[str, Any]:
    """`curves` are arrays of (x, y). `bars` are the tops of bars and steps: (left, right, y)."""

    def in_data(points: Any, transform: Any) -> Any:
        points = np.ma.filled(np.ma.asarray(points, dtype=float), np.nan)
        return points if transform == ax.transData else (transform - ax.transData).transform(points)

    def visible(artists: Any) -> list[Any]:
        return [artist for artist in artists[:MOST_ARTISTS] if artist.get_visible()]

    curves = [in_data(line.get_xydata(), line.get_transform()) for line in visible(ax.lines)]
    for group in visible(ax.collections):
        if hasattr(group, "get_segments"):  # hlines and vlines
            curves += [in_data(segment, group.get_transform()) for segment in group.get_segments()]
        elif len(group.get_offsets()) > 1:  # scatter
            curves.append(in_data(group.get_offsets(), ax.transData))
    bars = []
    for patch in visible(ax.patches):
        corners = in_data(patch.get_path().vertices, patch.get_transform())
        for (x0, y0), (x1, y1) in zip(corners[:-1], corners[1:], strict=True):  # noqa: RUF007
            if y0 == y1 > 0 and x0 != x1:
                bars.append((min(x0, x1), max(x0, x1), y0))
    return {
        "kind": "plot",
        "title": "".join(_title(ax, side) for side in SIDES) + ax.figure.get_suptitle(),
        "x-axis label": ax.get_xlabel() + ax.figure.get_supxlabel(),
        "y-axis label": ax.get_ylabel() + ax.figure.get_supylabel(),
        "assigned": [part for part, name in ATTRIBUTES.items() if _was_assigned(ax, name)],
        "curves": [curve[np.isfinite(curve).all(axis=1)] for curve in curves],
        "bars": np.array(sorted(bars), dtype=float).reshape(-1, 3),
        "heights": _heights(ax),
    }


def _title(ax: Any, side: str) -> str:
    return "" if side == "center" and isinstance(ax.title, str) else str(ax.get_title(side))


def _was_assigned(ax: Any, name: str) -> bool:
    """As in `ax.title = "Waits"`, which sets no title."""
    return any(isinstance(vars(ax).get(spelling), str) for spelling in (name, f"set_{name}"))


def _heights(ax: Any) -> list[Any]:
    """The lengths of each set of bars, and of all the sets together, in order along their axis."""
    sets = []
    for group in ax.containers[:MOST_ARTISTS]:
        if getattr(group, "orientation", None) == "horizontal":
            sets.append([(bar.get_y(), bar.get_width()) for bar in group])
        elif hasattr(group, "patches"):
            sets.append([(bar.get_x(), bar.get_height()) for bar in group])
    if len(sets) > 1:
        sets.append([bar for bars in sets for bar in bars])
    return [np.array([length for _, length in sorted(bars)], dtype=float) for bars in sets]
