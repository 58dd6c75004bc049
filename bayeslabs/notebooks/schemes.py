"""The model answer and mark scheme in a source cell. Students never see these."""

import re
from dataclasses import replace

from rapidfuzz import fuzz

from bayeslabs.files import digest
from bayeslabs.model.question import Point, Question
from bayeslabs.notebooks.cells import Cell, is_answer

START = re.compile(
    r"^(?:\W*mark(?:ing)? scheme\W*|.*BEGIN MARK SCHEME.*)$", re.MULTILINE | re.IGNORECASE
)
DELIMITER = re.compile(r"^.*(?:BEGIN|END) (?:SOLUTION|MARK SCHEME).*\n?", re.MULTILINE)
POINT = re.compile(r"^[-*] +\((\d*\.?\d+)\) +(.+(?:\n[ \t]+\S.*)*)", re.MULTILINE)
NOTE = re.compile(r"\n\s+[-*] +If missed:", re.IGNORECASE)
REWORDED = 70  # out of 100: how like an earlier point a point must be to be the same one


def scheme_of(cell: Cell) -> tuple[str, tuple[Point, ...]]:
    """The model answer, with whatever of the scheme is not a point; and the points to tick.

    The points share the question's weight in proportion to their values.
    """
    model, *rest = START.split(cell["source"], maxsplit=1)
    model, scheme = DELIMITER.sub("", model) if is_answer(cell) else "", "".join(rest)
    if cell["cell_type"] == "code" and model.strip():
        model = f"```python\n{model.strip()}\n```\n"
    found = [(float(worth), text) for worth, text in POINT.findall(scheme)]
    total, points = total_of(cell) or 1, []
    for number, (worth, both) in enumerate(found):
        text, *note = (" ".join(part.split()) for part in NOTE.split(both, maxsplit=1))
        points.append(Point(digest(f"{number} {text}")[:8], worth / total, text, "".join(note)))
    return (model + DELIMITER.sub("", POINT.sub("", scheme))).strip(), tuple(points)


def total_of(cell: Cell) -> float:
    """What the points of its scheme add up to, as they are written."""
    scheme = "".join(START.split(cell["source"], maxsplit=1)[1:])
    return sum(float(worth) for worth, _ in POINT.findall(scheme))


def is_rewritten(old: Question, new: Question) -> bool:
    """Most of what a marker was to look for has gone."""
    before, after = ([p.text for p in each.scheme] or [each.model_answer] for each in (old, new))
    kept = [text for text in before if any(fuzz.ratio(text, now) >= REWORDED for now in after)]
    return any(before) and 2 * len(kept) < len(before)


def with_point_ids(question: Question, ids: list[str]) -> Question:
    scheme = (replace(point, id=name) for point, name in zip(question.scheme, ids, strict=True))
    return replace(question, scheme=tuple(scheme))


def stable_ids(points: tuple[Point, ...], earlier: tuple[Point, ...]) -> list[str]:
    """The id of the earlier point that each continues, so that markers' ticks follow it."""
    pairs = sorted(
        (-fuzz.ratio(point.text, old.text), position, old.id)
        for position, point in enumerate(points)
        for old in earlier
    )
    ids: dict[int, str] = {}
    for distance, position, old_id in pairs:
        if -distance >= REWORDED and position not in ids and old_id not in ids.values():
            ids[position] = old_id
    rewritten = [position for position in range(len(points)) if position not in ids]
    unclaimed = [old.id for old in earlier if old.id not in ids.values()]
    if len(rewritten) == len(unclaimed):
        ids |= dict(zip(rewritten, unclaimed, strict=True))
    return [ids.get(position, point.id) for position, point in enumerate(points)]
