"""The numbers and names that a lab states, which a slip in an answer may have meant."""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import takewhile

from bayeslabs.notebooks.cells import Cell, is_added, is_answer, is_test
from labkit.diagnosing.asking import Stated

MOST = 24
NUMBER = re.compile(r"(?<![\w.])(\d{1,3}(?:,\d{3})+|\d+(?:\.\d+)?)(\\?%|th\b)?")
# A heading's numbers, and those of other exercises, are not data.
REFERENCE = re.compile(r"^#.*|\b(?:[Ss]ection|[Ee]xercise|[Ss]tep) [\d.]+", re.M)
CODE_IN_TEXT = re.compile(r"`+([^`]+)`+")
NAME = re.compile(r"\b[^\W\d]\w*")


def stated_above(cells: Sequence[Cell], test: Cell) -> Stated:
    """In the lab's own cells above `test`. The nearest cell's numbers come first."""
    above = list(takewhile(lambda cell: cell is not test, cells))[::-1]
    given = [cell for cell in above if not (is_answer(cell) or is_added(cell) or is_test(cell))]
    texts = [cell["source"] for cell in given if cell["cell_type"] == "markdown"]
    numbers = dict.fromkeys(number for text in texts for number in _numbers_in(text))
    code = [cell["source"] for cell in given if cell["cell_type"] == "code"]
    code += CODE_IN_TEXT.findall("\n".join(texts))
    return {"numbers": list(numbers)[:MOST], "names": sorted(set(NAME.findall(" ".join(code))))}


@lru_cache(maxsize=1000)
def _numbers_in(text: str) -> tuple[float, ...]:
    numbers: list[float] = []
    for digits, is_percentage in NUMBER.findall(REFERENCE.sub("", text)):
        number = float(digits.replace(",", ""))
        numbers += [number, round(number / 100, 10)] if is_percentage else [number]
    return tuple(numbers)
