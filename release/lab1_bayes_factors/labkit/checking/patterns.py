"""What a value can be compared with. Every pattern can be written as JSON."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, ClassVar

import numpy as np

from .values import LABELLED, Plain, as_plain, kind_of, label_text, renumbered

Seal = tuple[float, list[float], str]  # a floor, shifts and a digest


class Pattern:
    by_name: ClassVar[dict[str, type["Pattern"]]] = {}
    # Whether it stands for one particular answer, and not for all answers of some sort.
    is_one_value: ClassVar[bool] = False
    mistake: ClassVar[str] = ""  # what `why_not` is about, in words that suit any exercise

    def __init_subclass__(cls) -> None:
        Pattern.by_name[cls.__name__] = cls

    def matches(self, value: Plain) -> bool:
        raise NotImplementedError

    def why_not(self, value: Plain) -> str:
        """Why a value does not match, to follow its name in a sentence, if the pattern can tell."""
        return ""


@dataclass(frozen=True)
class Numbers(Pattern):
    """Numbers to `digits` significant figures, held as digests so that they cannot be read.

    On a log scale, the line is cut into bins as wide as the tolerance, and shifted so that the
    target is in the middle of one. Only the shift and a digest of that bin's number are kept.
    If `within` is given, it is the tolerance, and the scale is linear.
    """

    is_one_value: ClassVar[bool] = True
    digits: int
    seals: list[Seal]  # one for each answer that will do
    within: float = 0

    @staticmethod
    def seal(target: Any, digits: int, within: float = 0) -> Seal:
        numbers = np.ravel(target).astype(float)
        sealed = _seal if numbers.size <= 1000 else _seal.__wrapped__  # a sample is one student's
        return sealed(numbers.tobytes(), digits, within)

    def candidates(self, value: Plain) -> list[Any]:
        return [value.ravel()] if isinstance(value, np.ndarray) else []

    def matches(self, value: Plain) -> bool:
        candidates = self.candidates(value)
        return any(self.opens(seal, found) for found in candidates for seal in self.seals)

    def opens(self, seal: Seal, found: Any) -> bool:
        floor, shifts, digest = seal
        if len(found) != len(shifts):
            return False
        return _digest(_position(found, self.digits, self.within, floor) - shifts) == digest


@lru_cache(maxsize=2000)  # most answers are the same for the whole class
def _seal(packed: bytes, digits: int, within: float) -> Seal:
    target = np.frombuffer(packed)
    floor = 1e-8 if (target == 0).any() else 1e-300  # nothing is relatively close to 0
    position = _position(target, digits, within, floor)
    shifts = (np.round(position, 2) % 1).round(2)
    return floor, shifts.tolist(), _digest(position - shifts)


def _position(numbers: Any, digits: int, within: float, floor: float) -> Any:
    """In bins, which are 4% wider than the tolerance because the shifts are rounded."""
    if within:
        bins = numbers / (2.08 * within)
    else:  # rounding to `digits` figures moves a number by up to 5 parts in 10**digits, either way
        logs = np.sign(numbers) * (np.log(np.abs(numbers) + floor) - np.log(floor))
        bins = logs * 10**digits / 10.4
    return np.where(np.isfinite(bins), bins, 1e15)  # nan and inf are one bin


def _digest(positions: Any) -> str:
    return hashlib.sha256(np.rint(positions).astype("<i8").tobytes()).hexdigest()[:16]


def portable(numbers: Any) -> list[float]:
    """The last digits differ between machines, and a release must not."""
    return [float(f"{number:.7g}") for number in numbers]


@dataclass(frozen=True)
class Rounded(Numbers):
    """Any number that is nearly right."""

    is_one_value: ClassVar[bool] = False


@dataclass(frozen=True)
class Entries(Pattern):
    """Text, or a value with labels or mixed parts. Entries are matched by label, in any order."""

    is_one_value: ClassVar[bool] = True
    outlines: list[str]  # for each answer that will do, a digest of its labels and its text
    numbers: list[Any]  # and the fields of a Numbers pattern for the rest

    @classmethod
    def of(cls, answers: list[Plain], digits: int, within: float) -> "Entries":
        outlines, numbers = zip(*map(_taken_apart, answers), strict=True)
        seals = [Numbers.seal(found, digits, within) for found in numbers]
        return cls(list(outlines), [digits, seals, within])

    def matches(self, value: Plain) -> bool:
        readings = [value, renumbered(value)] if kind_of(value) == "DataFrame" else [value]
        return any(map(self._matches_by_label, readings))

    def _matches_by_label(self, value: Plain) -> bool:
        outline, found = _taken_apart(value)
        numbers = Numbers(*self.numbers)
        pairs = zip(self.outlines, numbers.seals, strict=True)
        return any(outline == wanted and numbers.opens(seal, found) for wanted, seal in pairs)


def _taken_apart(value: Plain) -> tuple[str, Any]:
    """A digest of all but the numbers, and the numbers in order of their labels."""
    outline, numbers = [], [np.empty(0)]
    for labels, leaf in sorted(_leaves(value, ()), key=lambda found: found[0]):
        if isinstance(leaf, np.ndarray):
            numbers.append(leaf.ravel())
            outline.append((labels, str(leaf.size)))
        else:
            outline.append((labels, repr(" ".join(str(leaf).casefold().split()))))
    return hashlib.sha256(ascii(outline).encode()).hexdigest()[:16], np.concatenate(numbers)


def _leaves(value: Plain, labels: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], Plain]]:
    if kind_of(value) in LABELLED:
        for label, entry in zip(value["labels"], value["entries"], strict=True):
            yield from _leaves(as_plain(entry), (*labels, label_text(label)))
    elif isinstance(value, list):
        for position, entry in enumerate(value):
            yield from _leaves(entry, (*labels, str(position)))
    else:
        yield labels, value


@dataclass(frozen=True)
class Choice(Pattern):
    letters: list[str]

    def matches(self, value: Plain) -> bool:
        return isinstance(value, str) and value.strip(" ().").lower() in self.letters


@dataclass(frozen=True)
class Condition(Pattern):
    """An expression in the student's names that should be true. `rules` evaluates it."""

    expression: str
