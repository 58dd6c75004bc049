"""What a value, a plot or a sample can be compared with. Every pattern can be written as JSON."""

import hashlib
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from .work import Plain

# How often one comparison may fail a correct simulation, and the normal quantile for that.
FALSE_ALARM = 1e-8
SIGMAS = 5.75


class Pattern:
    def matches(self, value: Plain) -> bool:
        raise NotImplementedError


@dataclass(frozen=True)
class Numbers(Pattern):
    """Numbers to `digits` significant figures, held as digests so that they cannot be read.

    On a log scale, the line is cut into bins as wide as the tolerance, and shifted so that the
    target is in the middle of one. Only the shift and a digest of that bin's number are kept.
    """

    digits: int
    seals: list[tuple[float, list[float], str]]  # for each target: floor, shifts, digest

    @staticmethod
    def seal(target: Any, digits: int) -> tuple[float, list[float], str]:
        target = np.ravel(target).astype(float)
        floor = 1e-8 if (target == 0).any() else 1e-300  # nothing is relatively close to 0
        position = _position(target, digits, floor)
        shifts = (np.round(position, 2) % 1).round(2)
        return floor, shifts.tolist(), _digest(position - shifts)

    def candidates(self, value: Plain) -> list[Any]:
        return [value.ravel()] if isinstance(value, np.ndarray) else []

    def matches(self, value: Plain) -> bool:
        return any(
            len(found) == len(shifts)
            and _digest(_position(found, self.digits, floor) - shifts) == digest
            for found in self.candidates(value)
            for floor, shifts, digest in self.seals
        )


def _position(numbers: Any, digits: int, floor: float) -> Any:
    # Rounding to `digits` figures moves a number by up to 5 parts in 10**digits, either way.
    logs = np.sign(numbers) * (np.log(np.abs(numbers) + floor) - np.log(floor))
    return np.where(np.isfinite(logs), logs * 10**digits / 10.4, 1e15)  # nan and inf are one bin


def _digest(positions: Any) -> str:
    return hashlib.sha256(np.rint(positions).astype("<i8").tobytes()).hexdigest()[:16]


@dataclass(frozen=True)
class Curve(Numbers):
    """Some curve on a plot has the sealed heights at these places."""

    at: list[float] = field(default_factory=list)

    def candidates(self, value: Plain) -> list[Any]:
        curves = [c for c in value["curves"] if len(c) > 2 and not _flat(c, 1) and not _flat(c, 0)]
        return [np.array([_height(curve, x) for x in self.at]) for curve in curves]


def _height(curve: Any, x: float) -> float:
    """From the polynomial through the nearest points, so that a coarse grid still passes."""
    if not curve[:, 0].min() <= x <= curve[:, 0].max():
        return np.nan
    nearest = curve[np.argsort(np.abs(curve[:, 0] - x))[:6]]
    # Points that almost coincide would make the polynomial swing.
    offsets = nearest[:, 0] - x
    offsets, first = np.unique((offsets / (np.ptp(offsets) or 1)).round(3), return_index=True)
    return float(np.linalg.solve(np.vander(offsets), nearest[first, 1])[-1])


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
class Labels(Pattern):
    @staticmethod
    def missing(plot: Plain) -> list[str]:
        return [
            part for part in ("title", "x-axis label", "y-axis label") if not plot[part].strip(" .")
        ]

    def matches(self, value: Plain) -> bool:
        return not self.missing(value)


@dataclass(frozen=True)
class Choice(Pattern):
    letters: list[str]

    def matches(self, value: Plain) -> bool:
        return isinstance(value, str) and value.strip(" ().").lower() in self.letters


@dataclass(frozen=True)
class Condition(Pattern):
    """An expression in the student's names that should be true. `rules` evaluates it."""

    expression: str


@dataclass(frozen=True)
class Draws(Pattern):
    """A sample from the distribution with this distribution function, variance and kurtosis."""

    points: list[float]
    cdf: list[float]
    variance: float
    kurtosis: float

    def matches(self, value: Plain) -> bool:
        sample = np.sort(value, axis=None)
        n = len(sample)
        gap = np.abs(np.searchsorted(sample, self.points, side="right") / n - self.cdf).max()
        allowed_gap = np.sqrt(np.log(2 / FALSE_ALARM) / (2 * n))  # Dvoretzky-Kiefer-Wolfowitz
        # The gap alone misses a prediction that leaves out a little of the spread.
        allowed_error = SIGMAS * np.sqrt((self.kurtosis + 2) / n) + SIGMAS**2 / n
        return bool(gap <= allowed_gap and abs(sample.var() / self.variance - 1) <= allowed_error)


@dataclass(frozen=True)
class Constant(Pattern):
    def matches(self, value: Plain) -> bool:
        return isinstance(value, np.ndarray) and len(np.unique(value)) == 1


@dataclass(frozen=True)
class CoinFlips(Pattern):
    """In (theta, y), y is 0 or 1 and averages theta. If `paired`, each y has its own theta."""

    paired: bool

    def matches(self, value: Plain) -> bool:
        theta, y = np.broadcast_arrays(*(part.ravel() for part in value))
        if len(y) < 1000 or set(np.unique(y)) != {0, 1}:
            return False
        # Hoeffding's bound on a weighted sum of the errors y - theta, given theta.
        bound = np.sqrt(np.log(2 / FALSE_ALARM) / 2)
        weights = [np.ones_like(theta), *([theta - theta.mean()] if self.paired else [])]
        return all(abs(w @ (y - theta)) <= bound * np.linalg.norm(w) for w in weights)
