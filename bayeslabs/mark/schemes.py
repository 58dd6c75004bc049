"""Model answers and mark schemes, read from the source notebooks. Students never see these."""

import re
from dataclasses import dataclass

from bayeslabs import CourseError
from bayeslabs.lab import Lab
from bayeslabs.notebooks.cells import (
    Cell,
    grade_id,
    is_answer,
    is_marked_by_hand,
    points,
    read_notebook,
)
from bayeslabs.store.course import Course

START = re.compile(r"^(?:\W*mark scheme\W*|.*BEGIN MARK SCHEME.*)$", re.MULTILINE | re.IGNORECASE)
DELIMITER = re.compile(r"^.*(?:BEGIN|END) (?:SOLUTION|MARK SCHEME).*\n?", re.MULTILINE)
POINT = re.compile(r"^[-*] +\((\d*\.?\d+)\) +(.+(?:\n +\S.*)*)", re.MULTILINE)


@dataclass(frozen=True)
class Scheme:
    model: Cell  # the model answer, and whatever of the scheme is not a point to tick
    points: list[tuple[float, str]]

    def points_made(self, score: float) -> int | None:
        """The gradebook keeps only the score, which tells this if all points are worth the same."""
        worths = {worth for worth, _ in self.points}
        made = round(score / min(worths), 6) if len(worths) == 1 and min(worths) else 0.5
        return int(made) if made.is_integer() else None


def scheme_of(cell: Cell) -> Scheme:
    model, *rest = START.split(cell["source"], maxsplit=1)
    model, scheme = model if is_answer(cell) else "", "".join(rest)
    found = [(float(worth), text) for worth, text in POINT.findall(scheme)]
    if round(sum(worth for worth, _ in found), 6) == points(cell):
        scheme = POINT.sub("", scheme)
    else:
        found = []  # ticks could not give the right mark, so the marker reads it and types a score
    text = DELIMITER.sub("", model + scheme).strip()
    return Scheme({**cell, "source": text, "outputs": []}, found)


def schemes(course: Course, lab: Lab) -> dict[tuple[str, str], Scheme]:
    """Of the exercises that are marked by hand, by notebook and grade_id."""
    found: dict[tuple[str, str], Scheme] = {}
    for stem in lab.notebooks:
        path = course.folder("source", lab.name) / f"{stem}.ipynb"
        try:
            cells = read_notebook(path)["cells"]
        except (OSError, ValueError) as error:
            raise CourseError(f"The mark schemes in {path} cannot be read: {error}") from None
        found |= {(stem, grade_id(c)): scheme_of(c) for c in cells if is_marked_by_hand(c)}
    return found
