"""Recognising the released cells in a student's notebook, however it has been edited.

A `spot` is an index among the submitted cells, and a `slot` among the released ones.
"""

import bisect
from collections import Counter
from dataclasses import dataclass
from itertools import pairwise

from rapidfuzz import fuzz

from bayeslabs.notebooks.cells import Cell, flags, grade_id, is_answer

SIMILAR = 80  # out of 100, for an edited cell that has lost its metadata


@dataclass(frozen=True)
class Match:
    origin: dict[int, int]  # a submitted cell's index -> that of the released cell it came from
    recognised: int  # how many released cells were found by more than their position
    by_position: list[int]  # released answers that were found only by position
    uncertain: bool  # some answers could belong to more than one question


def squeezed(source: str) -> str:
    return " ".join(source.split())


def match(released: list[Cell], submitted: list[Cell]) -> Match:
    origin = _by_name(released, submitted)
    _by_text(released, submitted, origin)
    recognised = set(origin.values())
    uncertain = _by_position(released, submitted, origin)
    by_position = sorted(set(origin.values()) - recognised)
    return Match(dict(sorted(origin.items())), len(recognised), by_position, uncertain)


def in_order(origin: dict[int, int]) -> list[int]:
    """The longest run of submitted cells that are still in the released order."""
    ends: list[int] = []  # for each length, the submitted cell that ends the best run of it
    previous: dict[int, int | None] = {}
    for spot in sorted(origin):
        length = bisect.bisect_left(ends, origin[spot], key=origin.__getitem__)
        if length == len(ends) or origin[ends[length]] != origin[spot]:
            previous[spot] = ends[length - 1] if length else None
            ends[length : length + 1] = [spot]
    run, last = [], ends[-1] if ends else None
    while last is not None:
        run.append(last)
        last = previous[last]
    return run[::-1]


def _by_name(released: list[Cell], submitted: list[Cell]) -> dict[int, int]:
    by_grade_id = {grade_id(cell): i for i, cell in enumerate(released) if grade_id(cell)}
    by_cell_id = {cell["id"]: i for i, cell in enumerate(released) if "id" in cell}
    origin = {}
    for spot, cell in enumerate(submitted):
        slot = by_grade_id.get(grade_id(cell), by_cell_id.get(cell.get("id")))
        if slot is not None:
            origin[spot] = slot

    def same_checksum(spot: int) -> bool:
        found, original = flags(submitted[spot]), flags(released[origin[spot]])
        return bool(found.get("checksum") == original.get("checksum"))

    # Another assignment may have a cell of the same name. Its checksum gives it away.
    genuine = {origin[spot] for spot in origin if same_checksum(spot)}
    return {
        spot: slot
        for spot, slot in origin.items()
        if slot not in genuine or same_checksum(spot) or not flags(submitted[spot]).get("checksum")
    }


def _by_text(released: list[Cell], submitted: list[Cell], origin: dict[int, int]) -> None:
    found = set(origin.values())
    if len(found) == len(released):
        return
    texts = [squeezed(cell["source"]) for cell in released]
    repeats = Counter(texts)
    missing = [i for i, text in enumerate(texts) if i not in found and text]
    spare = {i: squeezed(cell["source"]) for i, cell in enumerate(submitted) if i not in origin}
    for exact in True, False:
        for slot in list(missing):
            # Stubs look alike, so only position can tell them apart.
            if is_answer(released[slot]) and (repeats[texts[slot]] > 1 or not exact):
                continue
            kind, wanted = released[slot]["cell_type"], texts[slot]
            scores = {
                spot: 100 * (text == wanted) if exact else _similarity(wanted, text)
                for spot, text in spare.items()
                if exact or submitted[spot]["cell_type"] == kind
            }
            if scores and scores[spot := max(scores, key=scores.__getitem__)] >= SIMILAR:
                origin[spot] = slot
                missing.remove(slot)
                del spare[spot]


def _similarity(released: str, submitted: str) -> float:
    if len(released) > 20 and submitted.startswith(released):  # an answer typed under the question
        return SIMILAR
    return float(fuzz.ratio(released, submitted, score_cutoff=SIMILAR))


def _by_position(released: list[Cell], submitted: list[Cell], origin: dict[int, int]) -> bool:
    """Pair the lost answers with the unclaimed cells in the same gap. True if that was a guess."""
    found = set(origin.values())
    anchors = [(spot, origin[spot]) for spot in in_order(origin)]
    anchors = [(-1, -1), *anchors, (len(submitted), len(released))]
    uncertain = False
    for (spot_above, slot_above), (spot_below, slot_below) in pairwise(anchors):
        slots, spots = range(slot_above + 1, slot_below), range(spot_above + 1, spot_below)
        answers = [slot for slot in slots if slot not in found and is_answer(released[slot])]
        written = [spot for spot in spots if submitted[spot]["source"].strip()]
        unclaimed = [spot for spot in written if spot not in origin]
        for kind in "code", "markdown":
            lost = [slot for slot in answers if released[slot]["cell_type"] == kind]
            spare = [spot for spot in unclaimed if submitted[spot]["cell_type"] == kind]
            uncertain |= len(lost) > 1 and len(spare) not in (0, len(lost))
            origin.update(zip(spare, lost, strict=False))
    return uncertain
