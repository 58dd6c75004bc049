"""A notebook divided into its exercises, each with its question and the student's work."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import dropwhile

from bayeslabs.notebooks.cells import (
    Cell,
    Notebook,
    exercise_key,
    flags,
    grade_id,
    is_added,
    is_answer,
    is_edited,
    is_marked_by_hand,
    is_test,
    is_untouched,
    points,
)

HEADING = re.compile(r"^#{1,6} +(.+?)(?: *\([^()]*\b(?:mark|point)s?\))? *$", re.MULTILINE)
MARKS = re.compile(r"\b(?:[\d.]+|no) (mark|point)s?(?=\) *$)", re.MULTILINE)  # at a heading's end
WORDS_IN_A_TITLE = 12  # a student's cell with fewer may be only their name


@dataclass(frozen=True)
class Section:
    title: str
    graded: Cell  # the test, the written answer or the task
    cells: list[Cell]  # in order, `graded` among them

    @property
    def question(self) -> list[Cell]:
        return [c for c in self.cells if c["cell_type"] == "markdown" and not is_students(c)]

    @property
    def work(self) -> list[Cell]:
        return [cell for cell in self.cells if is_students(cell)]

    @property
    def nearby(self) -> list[Cell]:
        """The work without the cells added above the question, where students put their names."""
        below = list(dropwhile(is_added, self.cells))
        return [cell for cell in below if is_students(cell)]

    @property
    def blank(self) -> bool:
        return bool(self.work) and all(map(is_untouched, self.work))

    @property
    def commentable(self) -> list[str]:
        """The cells for which nbgrader keeps a comment. A marker's goes on the last."""
        cells = sorted(self.cells, key=lambda cell: cell is self.graded)
        return [grade_id(c) for c in cells if is_answer(c) or flags(c).get("task")]


def is_students(cell: Cell) -> bool:
    return is_answer(cell) or is_added(cell) or is_edited(cell)


def sections(notebook: Notebook) -> dict[str, Section]:
    """By the graded cell's grade_id. The teaching between exercises is left out."""
    found: dict[str, Section] = {}
    last: Section | None = None
    waiting: list[Cell] = []
    for cell in notebook["cells"]:
        if last and not waiting and is_added(cell):
            last.cells.append(cell)
            continue
        waiting.append(cell)
        if is_test(cell) or is_marked_by_hand(cell):
            last = found[grade_id(cell)] = _section(waiting)
            waiting = []
    if last:
        last.cells.extend(filter(is_students, waiting))
    return found


def sections_by_question(notebooks: Mapping[str, Notebook]) -> dict[str, Section]:
    """By the question's id. `notebooks` go by name."""
    return {
        f"{name}/{cell}": section
        for name, notebook in notebooks.items()
        for cell, section in sections(notebook).items()
    }


def outside_written_answers(notebook: Notebook) -> dict[int, Cell]:
    """By position, the student's work that a marker is not shown as part of a written answer."""
    written = [each for each in sections(notebook).values() if is_marked_by_hand(each.graded)]
    answered = [each for each in written if not is_untouched(each.graded)]
    shown = {id(cell) for section in answered for cell in section.nearby}
    return {
        position: cell
        for position, cell in enumerate(notebook["cells"])
        if is_students(cell) and not is_untouched(cell) and id(cell) not in shown
    }


def exercise_numbers(text: str) -> set[str]:
    """Such as 3.2, in a title or wherever a question cites one."""
    return set(re.findall(r"\d+\.\d+", text))


def _section(cells: list[Cell]) -> Section:
    """The question starts at the last heading above the answer."""
    start, title = 0, exercise_key(grade_id(cells[-1]))
    for index, cell in enumerate(cells):
        if is_answer(cell):
            break
        given_text = cell["cell_type"] == "markdown" and not is_students(cell)
        if given_text and (headings := HEADING.findall(cell["source"])):
            start, title = index, headings[-1]
    return Section(title, cells[-1], [*filter(is_students, cells[:start]), *cells[start:]])


def write_marks_in_headings(notebook: Notebook) -> None:
    """Make each heading that states its marks state the points of the cells under it."""
    below = dict.fromkeys(range(1, 7), 0.0)  # by heading level, the points since the last one

    def rewritten(line: str) -> str:
        if not HEADING.match(line):
            return line
        level = len(line) - len(line.lstrip("#"))
        total = below[level]
        below.update(dict.fromkeys(range(level, 7), 0.0))
        amount = f"{total:g}" if total else "no"
        return MARKS.sub(lambda said: f"{amount} {said[1]}{'s' * (total != 1)}", line)

    for cell in reversed(notebook["cells"]):
        below.update({level: total + points(cell) for level, total in below.items()})
        if cell["cell_type"] == "markdown" and not flags(cell):
            lines = [rewritten(line) for line in reversed(cell["source"].split("\n"))]
            cell["source"] = "\n".join(reversed(lines))


def heading(notebook: Notebook, default: str) -> str:
    texts = "\n".join(c["source"] for c in notebook["cells"] if c["cell_type"] == "markdown")
    return found[1] if (found := re.search(r"^# +(.+)", texts, re.MULTILINE)) else default
