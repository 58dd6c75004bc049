"""The notebook that runs: the release, with the student's answers and own cells placed in it."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import Any

from bayeslabs.notebooks.cells import (
    Cell,
    Notebook,
    flags,
    grade_id,
    is_added,
    is_answer,
    is_locked,
    is_test,
    is_untouched,
)
from bayeslabs.notebooks.match import in_order, match, squeezed
from bayeslabs.notebooks.python_source import functions_in, is_prose, names_bound

FEW_WORDS = 3  # fewer than this is a slip of the keyboard, not an answer


@dataclass(frozen=True)
class Rebuilt:
    notebook: Notebook
    likeness: float  # the share of cells that were recognised
    notes: list[str]
    uncertain: bool  # some answers could belong to more than one question
    renumbered: list[str]  # given cells that have the numbers of some other release
    lacking: list[str]  # answer cells that are missing, along with their questions

    @property
    def answers(self) -> list[Cell]:
        return [c for c in self.notebook["cells"] if is_answer(c) and not is_untouched(c)]


def rebuild(released: Notebook, submitted: Notebook) -> Rebuilt:
    placing = _Placing(released["cells"], submitted["cells"])
    cells = placing.cells()
    taken = {cell.get("id") for cell in released["cells"]}
    fresh_ids = (f"own-{n}" for n in range(2 * len(cells)) if f"own-{n}" not in taken)
    for cell in cells:
        if "id" not in cell and released["nbformat_minor"] >= 5:
            cell["id"] = next(fresh_ids)
    # Either notebook may be much the longer: a student may delete the text, or add many cells.
    smaller = min(len(released["cells"]), max(len(submitted["cells"]), 5))
    likeness = placing.match.recognised / max(smaller, 1)
    doubts = placing.match.uncertain, placing.renumbered, placing.lacking
    return Rebuilt({**released, "cells": cells}, likeness, placing.notes, *doubts)


class _Placing:
    """A `spot` is an index among the submitted cells, and a `slot` among the released ones."""

    def __init__(self, released: list[Cell], submitted: list[Cell]) -> None:
        self.released, self.submitted = released, submitted
        self.match = match(released, submitted)
        self.notes: list[str] = []
        self.lacking: list[str] = []
        self.placed: set[int] = set()  # submitted cells that do not also run where they stand
        self.before: dict[int, list[Cell]] = defaultdict(list)
        self.after: dict[int, list[Cell]] = defaultdict(list)
        self.restored: list[str] = []
        self.renumbered: list[str] = []

    def cells(self) -> list[Cell]:
        copies = defaultdict(list)
        for spot, slot in self.match.origin.items():
            copies[slot].append(spot)
        main = [
            (self._answer if is_answer(cell) else self._given)(slot, copies[slot])
            for slot, cell in enumerate(self.released)
        ]
        self._place_own_cells()
        self._take_up_stray_answers(main)
        self._report(main)
        cells = list(self.after[-1])
        for slot, cell in enumerate(main):
            cells += [*self.before[slot], cell, *self.after[slot]]
        _note_superseded_stubs(cells)
        return cells

    def _answer(self, slot: int, copies: list[int]) -> Cell:
        stub = self.released[slot]
        untouched = ("", squeezed(stub["source"]))
        attempts = [
            spot for spot in copies if squeezed(self.submitted[spot]["source"]) not in untouched
        ]
        self.placed.update(set(copies) - set(attempts))
        same_id = [spot for spot in copies if self.submitted[spot].get("id") == stub.get("id")]
        home = (same_id or copies or [0])[0]
        attempts = [spot for spot in attempts if self._is_attempt(spot, home, stub, attempts)]
        if not attempts:
            return _copy(stub, stub, blank=True)
        *earlier, last = attempts
        if len({squeezed(self.submitted[spot]["source"]) for spot in attempts}) > 1:
            self.notes.append(f"{grade_id(stub)} was answered more than once; the last counts.")
            # They still run first, since splitting a cell in two looks just like this.
            self.before[slot] += [_own(self.submitted[spot]) for spot in earlier]
        self.placed.update(spot for spot in attempts if self._is_near(spot, home))
        return _copy(stub, self.submitted[last])

    def _is_near(self, spot: int, home: int) -> bool:
        """No other question's answer lies between them."""
        origin = self.match.origin
        between = {origin[each] for each in range(*sorted([spot, home])) if each in origin}
        return not any(is_answer(self.released[slot]) for slot in between - {origin[home]})

    def _is_attempt(self, spot: int, home: int, stub: Cell, attempts: list[int]) -> bool:
        """A distant copy is often the starting point for another question's answer."""
        if self._is_near(spot, home):
            return True
        if stub["cell_type"] == "code":
            wanted = names_bound(self.submitted[home]["source"])
            return wanted <= names_bound(self.submitted[spot]["source"]) or home not in attempts
        beside = [self.match.origin.get(each) for each in (spot - 1, spot + 1)]
        return not any(slot is not None and is_answer(self.released[slot]) for slot in beside)

    def _given(self, slot: int, copies: list[int]) -> Cell:
        original = self.released[slot]
        same = [spot for spot in copies if _same_text(self.submitted[spot], original)]
        first = (same or copies or [-1])[0]
        # A second copy of given code runs again where it stands, as it did for the student.
        is_code = original["cell_type"] == "code"
        self.placed.update([first] if is_code and not is_test(original) else [first, *same])
        if same:
            return _copy(original, original)
        edited = self.submitted[first] if copies else None
        name = grade_id(original) or original.get("id") or f"cell {slot + 1}"
        if edited and _is_renumbered(edited, original):
            self.renumbered.append(name)
        if edited and is_code and not is_locked(original):
            return _copy(original, edited, edited=True)  # the instructor left it open
        if edited and is_code:
            self.before[slot].append(_own(edited))  # it may hold an import that an answer needs
        elif edited and (added := _added_text(original["source"], edited["source"])):
            self.after[slot].append(_own({**edited, "cell_type": "markdown", "source": added}))
        elif edited:
            return _copy(original, original)
        self.restored.append(name)
        return _copy(original, original)

    def _place_own_cells(self) -> None:
        origin = {spot: slot for spot, slot in self.match.origin.items() if spot in self.placed}
        steady = set(in_order(origin))
        if set(origin.values()) - {origin[spot] for spot in steady}:
            self.notes.append("Some cells had been moved, and ran in their released order.")
        anchor = -1
        for spot, cell in enumerate(self.submitted):
            if spot in steady or (spot in origin and is_answer(self.released[origin[spot]])):
                anchor = origin[spot]
            elif spot not in self.placed and cell["source"].strip():
                self.after[anchor].append(_own(cell))

    def _take_up_stray_answers(self, main: list[Cell]) -> None:
        """An answer may stand just above or below a stub that was left alone."""
        for slot, cell in enumerate(main):
            if not is_untouched(cell):
                continue
            above, below = self.after[slot - 1], self.after[slot]
            if cell["cell_type"] == "code":
                if slot == 0 or not is_answer(main[slot - 1]):
                    self.after[slot - 1], self.after[slot] = [], above + below
            elif words := [c for c in above + below if _is_writing(c, cell)]:
                text = "\n\n".join(c["source"] for c in words)
                pictures: dict[str, Any] = {}
                for each in words:
                    pictures |= each.get("attachments", {})
                main[slot] = _copy(self.released[slot], {"source": text, "attachments": pictures})
                for beside in above, below:
                    beside[:] = [c for c in beside if c not in words]
                self.notes.append(f"{grade_id(cell)} was taken from the cell beside it.")

    def _report(self, main: list[Cell]) -> None:
        if self.restored:
            self.notes.append(f"Restored from the release: {_some(self.restored)}.")
        if placed := [grade_id(self.released[slot]) for slot in self.match.by_position]:
            self.notes.append(f"Found by position, having lost their metadata: {_some(placed)}.")
        found = set(self.match.origin.values())
        self.lacking = [
            grade_id(cell)
            for slot, cell in enumerate(main)
            if is_untouched(cell) and not {slot - 1, slot} & found
        ]


def _note_superseded_stubs(cells: list[Cell]) -> None:
    """An untouched stub must not redefine a function that the student wrote elsewhere."""
    if not any(map(is_untouched, cells)):
        return
    defined: set[str] = set()
    for cell in cells:
        if is_untouched(cell):
            if functions_in(cell["source"]) & defined:
                cell["metadata"]["bayeslabs"]["superseded"] = True
        elif is_added(cell) or is_answer(cell):
            defined |= names_bound(cell["source"])


def _copy(released: Cell, content: Cell, **noted: Any) -> Cell:
    """The released cell, with the source and pictures of `content`."""
    cell = {**released, "source": content["source"], "metadata": dict(released["metadata"])}
    if noted:
        cell["metadata"]["bayeslabs"] = noted
    if cell["cell_type"] == "code":
        cell |= {"outputs": [], "execution_count": None}
    elif content.get("attachments"):
        cell["attachments"] = content["attachments"]
    return cell


def _own(cell: Cell) -> Cell:
    """None of the student's metadata is kept, so no tag can change how anything runs."""
    kind = "code" if cell["cell_type"] == "code" else "markdown"
    return _copy({"cell_type": kind, "metadata": {}}, cell, own=True)


def _same_text(submitted: Cell, released: Cell) -> bool:
    return squeezed(submitted["source"]) == squeezed(released["source"])


def _is_renumbered(submitted: Cell, released: Cell) -> bool:
    """Only the numbers differ. A student's own edit of given code would keep its checksum."""
    words = {squeezed(re.sub(r"\d+(\.\d+)?", "0", c["source"])) for c in (submitted, released)}
    checksum = flags(submitted).get("checksum")
    keeps_checksum = checksum in (None, flags(released).get("checksum"))
    is_edit = released["cell_type"] == "code" and keeps_checksum
    return len(words) == 1 and not is_edit


def _is_writing(cell: Cell, stub: Cell) -> bool:
    is_words = cell["cell_type"] != "code" or is_prose(cell["source"])
    return is_words and not _same_text(cell, stub)


def _added_text(released: str, edited: str) -> str:
    """The lines in which the student added words to a text cell."""
    unused = Counter(re.findall(r"\w+", released))
    lines, added = [], 0
    for line in edited.splitlines():
        words = Counter(re.findall(r"\w+", line))
        if new := (words - unused).total():
            lines.append(line)
            added += new
        unused -= words
    return "\n".join(lines) if added >= FEW_WORDS else ""


def _some(names: list[str]) -> str:
    return ", ".join(names[:6]) + (f" and {len(names) - 6} more" if len(names) > 6 else "")
