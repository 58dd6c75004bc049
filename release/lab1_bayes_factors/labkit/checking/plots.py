"""What a plot can be compared with."""

from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np

from .patterns import Numbers, Pattern, portable
from .values import Plain

SETTERS = {"title": "set_title", "x-axis label": "set_xlabel", "y-axis label": "set_ylabel"}


@dataclass(frozen=True)
class Curve(Numbers):
    """Some curve on a plot has the sealed heights at these places."""

    at: list[float] = field(default_factory=list)

    @classmethod
    def through(cls, points: Any, digits: int) -> "Curve":
        x, y = np.asarray(points, dtype=float)
        probes = (len(x) * np.array([0.25, 0.4, 0.75])).astype(int)
        return cls(digits, [cls.seal(y[probes], digits)], at=portable(x[probes]))

    def candidates(self, value: Plain) -> list[Any]:
        curves = [c for c in value["curves"] if len(c) > 2 and not _flat(c, 1) and not _flat(c, 0)]
        # A density is far smoother on a log scale, so a coarse grid loses less there.
        logs = [np.column_stack([curve[:, 0], np.log(curve[:, 1])]) for curve in curves]
        return [*map(self._heights, curves), *np.exp(list(map(self._heights, logs)))]

    def _heights(self, curve: Any) -> Any:
        return np.array([_height(curve, x) for x in self.at])


def _height(curve: Any, x: float) -> float:
    """From the polynomial through the nearest points, so that a coarse grid still passes."""
    if not curve[:, 0].min() <= x <= curve[:, 0].max():
        return np.nan
    nearest = curve[np.argsort(np.abs(curve[:, 0] - x))[:6]]
    # Points that almost coincide would make the polynomial swing.
    offsets = nearest[:, 0] - x
    offsets = offsets / (np.ptp(offsets) or 1)
    _, apart = np.unique(offsets.round(3), return_index=True)
    return float(np.linalg.solve(np.vander(offsets[apart]), nearest[apart, 1])[-1])


@dataclass(frozen=True)
class Line(Numbers):
    """A plot has a vertical (axis 0) or horizontal (axis 1) line at the sealed place."""

    axis: int = 0

    def candidates(self, value: Plain) -> list[Any]:
        return [c[:1, self.axis] for c in value["curves"] if len(c) > 1 and _flat(c, self.axis)]


def _flat(curve: Any, axis: int) -> bool:
    return bool(np.allclose(curve[:, axis], curve[0, axis], rtol=1e-7, atol=1e-12))


@dataclass(frozen=True)
class Histogram(Pattern):
    """A plot's bars count these data, in any bins, as frequencies or as a density."""

    data: list[float]

    def matches(self, value: Plain) -> bool:
        left, right, height = value["bars"].T
        if len(height) < 2:
            return False
        data, width = np.sort(self.data), right - left
        # Bars may be drawn narrower than their bins, and a value on an edge may go either way.
        fewest = np.searchsorted(data, right - 1e-9)
        most = np.searchsorted(data, np.append(left[1:], np.inf) + 1e-9)
        nearby = np.searchsorted(data, right + width) - np.searchsorted(data, left - width)
        for size in height, height * width:
            shares = size / size.sum() * len(data)
            counts = shares.round()
            so_far = counts.cumsum()
            fits = (fewest <= so_far) & (so_far <= most) & (counts <= nearby)
            if np.allclose(shares, counts, atol=0.01) and fits.all():
                return True
        return False


@dataclass(frozen=True)
class Bars(Numbers):
    """A plot has bars of the sealed heights, from left to right."""

    def candidates(self, value: Plain) -> list[Any]:
        return list(value["heights"])


@dataclass(frozen=True)
class Labels(Pattern):
    """A plot has a title and axis labels. `units` has, for some, a word that they must contain."""

    mistake: ClassVar[str] = "A plot lacks its title, an axis label or its units."
    units: dict[str, str]

    def matches(self, value: Plain) -> bool:
        return not self.why_not(value)

    def why_not(self, value: Plain) -> str:
        missing = [part for part in SETTERS if not value[part].strip(" .")]
        needs = [f"its {part}" for part in missing]
        for part, unit in self.units.items():
            if part not in missing and unit.casefold() not in value[part].casefold():
                needs.append(f"the units in its {part}")
        listed = " and ".join(filter(None, [", ".join(needs[:-1]), *needs[-1:]]))
        said = f"still needs {listed}." if needs else ""
        x_unit = self.units.get("x-axis label", "").casefold()
        in_x, in_y = (x_unit in value[f"{axis}-axis label"].casefold() for axis in "xy")
        if in_y and not in_x and "x-axis label" not in missing:
            said += " They are in the y-axis label. Are the two labels swapped?"
        if assigned := [SETTERS[part] for part in missing if part in value["assigned"]]:
            said += f' Call `{assigned[0]}("...")`, with brackets. Writing `=` does not set it.'
        return said
