"""What a marker is shown of one student's work: its notebooks as graded, and its files."""

import base64
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any

from bayeslabs import CourseError
from bayeslabs.model.marks import Mark
from bayeslabs.model.question import Question
from bayeslabs.notebooks.cells import (
    Cell,
    Notebook,
    is_added,
    is_untouched,
)
from bayeslabs.notebooks.reading import Unreadable, notebooks_in
from bayeslabs.notebooks.sections import (
    Section,
    exercise_numbers,
    outside_written_answers,
    sections_by_question,
)
from bayeslabs.pages import templates
from labkit import render

LARGEST_FILE = 50_000_000  # bytes
LONGEST_TEXT = 5_000_000
PICTURES = {".png": "png", ".jpg": "jpeg", ".jpeg": "jpeg", ".gif": "gif", ".webp": "webp"}
SCANS = (".pdf", *PICTURES)


@dataclass(frozen=True)
class Work:
    notebooks: Mapping[str, Notebook]

    @cached_property
    def sections(self) -> dict[str, Section]:
        """By the question's id."""
        return sections_by_question(self.notebooks)

    def asked(self, question: Question) -> list[Cell]:
        return self.sections[question.id].question if question.id in self.sections else []

    def answer(self, question: Question) -> list[Cell]:
        cells = self.sections[question.id].nearby if question.id in self.sections else []
        return [cell for cell in cells if not is_untouched(cell)]

    def outputs(self, question: Question) -> list[dict[str, Any]]:
        return [output for cell in self.answer(question) for output in cell.get("outputs", [])]

    @cached_property
    def elsewhere(self) -> list[Cell]:
        """The cells that the student added, other than those shown with a written answer."""
        outside = (outside_written_answers(each).values() for each in self.notebooks.values())
        return list(filter(is_added, chain(*outside)))

    def discussed(self, marks: Sequence[Mark], question: Question) -> list[Mark]:
        """The three exercises in code just above a written one, and any that it cites by number."""
        if not question.by_hand:
            return []
        own = [mark for mark in marks if mark.question.notebook == question.notebook]
        above = own[: [mark.question.id for mark in own].index(question.id)][::-1]
        near = [mark for mark in above if not mark.question.by_hand][:3]
        asked = exercise_numbers(" ".join(cell["source"] for cell in self.asked(question)))
        cited = [m for m in above if asked & exercise_numbers(m.question.title)]
        return list({mark.question.id: mark for mark in [*near[:1], *cited, *near]}.values())


def preview(name: str, path: Path) -> str:
    """A submitted file as HTML in which nothing of the student's can run."""
    if path.stat().st_size > LARGEST_FILE:
        raise CourseError(f"This file is too large to show here. It is {path}.")
    content, suffix, html = path.read_bytes(), path.suffix.lower(), ""
    if suffix not in SCANS and len(content) <= LONGEST_TEXT and b"\0" not in content:
        html = _as_html(content, suffix)
    return templates.fill(
        "mark/file.html",
        name=name,
        data=base64.b64encode(content).decode(),
        is_pdf=suffix == ".pdf",
        picture=PICTURES.get(suffix),
        html=html,
    )


def _as_html(content: bytes, suffix: str) -> str:
    if suffix == ".ipynb":
        with suppress(Unreadable):  # a damaged one is shown as it is
            found = notebooks_in(f"work{suffix}", content)
            return "".join(render.cell(cell) for _, each in found for cell in each["cells"])
    text = content.decode("utf-8-sig", errors="replace")
    if suffix in (".html", ".htm"):
        return f'<div class="cell">{render.clean(text)}</div>'
    return render.cell({"cell_type": "markdown" if suffix == ".md" else "raw", "source": text})
