"""The answers in a graded notebook, each with a fingerprint of all that was given for it."""

import posixpath
import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple
from urllib.parse import unquote

from bayeslabs.files import digest
from bayeslabs.model.judgement import Answer
from bayeslabs.notebooks.cells import (
    Cell,
    Notebook,
    is_marked_by_hand,
    is_untouched,
    own_text,
)
from bayeslabs.notebooks.match import squeezed
from bayeslabs.notebooks.sections import Section, sections

LINKED = re.compile(r"""(?:!\[[^\]]*\]\(<?|src=["'])([^:"'()<>\n]{1,300}\.\w{3,4})""")
PASTED = re.compile(r"data:image/[\w+]+;base64,([^\"]*)")


class Elsewhere(NamedTuple):
    """The student's files that could hold part of any answer."""

    writing: Sequence[bytes] = ()
    code: Sequence[bytes] = ()


NOWHERE = Elsewhere()


def answers_in(
    name: str, notebook: Notebook, files: Mapping[str, bytes], elsewhere: Elsewhere = NOWHERE
) -> dict[str, Answer]:
    """By the question's id. `files` stand beside the notebook, whose name is `name`."""
    found = sections(notebook).items()
    return {f"{name}/{cell}": _answer(section, files, elsewhere) for cell, section in found}


def pictures_in(cell: Cell) -> list[str]:
    """The files that a Markdown cell shows."""
    links = LINKED.findall(own_text(cell)) if cell["cell_type"] == "markdown" else []
    return [posixpath.normpath(unquote(link.replace("\\", "/"))) for link in links]


def _answer(section: Section, files: Mapping[str, bytes], elsewhere: Elsewhere) -> Answer:
    given = []
    for cell in (cell for cell in section.work if not is_untouched(cell)):
        text = own_text(cell)
        given.append(squeezed(text) if cell["cell_type"] == "markdown" else text.strip())
        given += PASTED.findall(cell["source"])  # sanitising puts the attachments there
        given += [digest(files[name]) for name in pictures_in(cell) if name in files]
    by_hand = is_marked_by_hand(section.graded)
    given += sorted(map(digest, elsewhere.writing if by_hand else elsewhere.code))
    blank = is_untouched(section.graded) if by_hand else section.blank
    return Answer(digest(repr([blank, *given]))[:16], blank)
