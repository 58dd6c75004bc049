"""The numbers that a question states, which a mistyped number in an answer may have meant."""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import takewhile

from bayeslabs.notebooks.cells import Cell, is_added, is_answer

MOST = 24
NUMBER = re.compile(r"(?<![\w.])(\d{1,3}(?:,\d{3})+|\d+(?:\.\d+)?)(\\?%|th\b)?")
# A heading's numbers, and those of other exercises, are not data.
REFERENCE = re.compile(r"^#.*|\b(?:[Ss]ection|[Ee]xercise|[Ss]tep) [\d.]+", re.M)


def stated_numbers(cells: Sequence[Cell], test: Cell) -> list[float]:
    """Those in the released text above `test`, from the nearest cell upwards."""
    above = list(takewhile(lambda cell: cell is not test, cells))
    texts = [
        cell["source"]
        for cell in reversed(above)
        if cell["cell_type"] == "markdown" and not is_answer(cell) and not is_added(cell)
    ]
    return list(dict.fromkeys(number for text in texts for number in _numbers_in(text)))[:MOST]


@lru_cache(maxsize=1000)
def _numbers_in(text: str) -> tuple[float, ...]:
    numbers: list[float] = []
    for digits, is_percentage in NUMBER.findall(REFERENCE.sub("", text)):
        number = float(digits.replace(",", ""))
        numbers += [number, round(number / 100, 10)] if is_percentage else [number]
    return tuple(numbers)
