"""The kind of thing that an answer should be, and what to say when it is something else."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from .patterns import Choice
from .values import LABELLED, Plain, count_of_numbers, describe, kind_of, label_text


@dataclass(frozen=True)
class Form:
    kind: Literal["numbers", "sample", "plot", "choice", "parts", "text", "labelled", "anything"]
    size: int = 1  # exactly, or for a sample, at least
    labels: list[str] = field(default_factory=list)

    def problem(self, value: Plain) -> str:
        """What is wrong with the value's form, to follow its name in a sentence."""
        size = value.size if isinstance(value, np.ndarray) else 0
        match self.kind:
            case "numbers":
                fine, wanted = size == self.size, count_of_numbers(self.size)
            case "sample":
                fine, wanted = size >= self.size, f"at least {count_of_numbers(self.size)}"
            case "plot":
                fine, wanted = kind_of(value) == "plot", "the Axes that you drew on"
            case "parts":
                fine, wanted = _length(value) == self.size, f"{self.size} things"
            case "text":
                fine, wanted = isinstance(value, str), "text in quotes"
            case "choice":
                return self._problem_with_letter(value)
            case "labelled":
                return self._problem_with_labels(value)
            case "anything":
                return ""
        advice = " Is a `()` missing?" if kind_of(value) == "function" else ""
        return "" if fine else f"should be {wanted}, not {describe(value)}.{advice}"

    def _problem_with_letter(self, value: Plain) -> str:
        letters = list("abcdefghij"[: self.size])
        fine = Choice(letters).matches(value)
        return "" if fine else f'should be one letter in quotes, from "a" to "{letters[-1]}".'

    def _problem_with_labels(self, value: Plain) -> str:
        if kind_of(value) not in LABELLED:
            return f"should have labels, such as {_some(self.labels)}, not be {describe(value)}."
        found = {label_text(label) for label in value["labels"]}
        if missing := sorted(set(self.labels) - found):
            return f"has nothing labelled {_some(missing)}."
        extra = sorted(found - set(self.labels))
        return f"should have nothing labelled {_some(extra)}." if extra else ""


def _length(value: Plain) -> int:
    is_sequence = isinstance(value, list) or (isinstance(value, np.ndarray) and value.ndim > 0)
    return len(value) if is_sequence else 0


def _some(labels: list[str]) -> str:
    return " or ".join(f'"{label[:40]}"' for label in labels[:3])
