"""Deciding, by content, which of a submission's files to grade, and against which release."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from bayeslabs.grade.unpack import Unpacked
from bayeslabs.model.problem import Cause, Problem
from bayeslabs.model.release import Release
from bayeslabs.notebooks.cells import Notebook, grade_id, is_added, is_answer
from bayeslabs.notebooks.match import squeezed
from bayeslabs.notebooks.rebuild import Rebuilt, rebuild

LIKE_ENOUGH = 0.3  # the share of recognised cells that makes a notebook this lab's
NOT_A_WORD = re.compile(r"[\W_]+")


@dataclass(frozen=True)
class Given:
    """A release, with what its students were given."""

    release: Release
    notebooks: dict[str, Notebook]
    files: dict[str, bytes]


@dataclass(frozen=True)
class Copy:
    name: str  # of the file that held it
    submitted: Notebook
    rebuilt: Rebuilt

    @property
    def answered(self) -> set[str]:
        return set(map(grade_id, self.rebuilt.answers))


@dataclass
class Chosen:
    given: Given
    copies: dict[str, Copy] = field(default_factory=dict)  # by the released notebook's name
    notes: list[str] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    passed_over: list[str] = field(default_factory=list)  # why each of these files is no use


def choose(lab: str, releases: Sequence[Given], unpacked: Unpacked) -> Chosen:
    """`releases` has the latest last."""
    done_on = {name: _done_on(notebook, releases) for name, notebook in unpacked.notebooks.items()}
    copies: dict[str, list[Copy]] = defaultdict(list)
    passed_over = list(unpacked.unreadable)
    for name, notebook in unpacked.notebooks.items():
        if found := _recognised(name, notebook, done_on[name]):
            copies[found[0]].append(found[1])
        elif any(cell["source"].strip() for cell in notebook["cells"]):  # not an idle Untitled
            other = notebook["metadata"].get("bayeslabs", {}).get("lab", lab)
            holds = "is not a notebook of" if other == lab else f"holds {other!r:.60}, not"
            passed_over.append(f"{name} {holds} {lab}.")
    best = {stem: max(copies[stem], key=partial(_effort, stem)) for stem in copies}
    fullest = max(best.values(), key=lambda copy: len(copy.answered), default=None)
    chosen = Chosen(done_on[fullest.name] if fullest else releases[-1], passed_over=passed_over)
    for stem in best.keys() & chosen.given.notebooks.keys():
        copy = best[stem]
        if done_on[copy.name] is not chosen.given:
            copy = replace(copy, rebuilt=rebuild(chosen.given.notebooks[stem], copy.submitted))
        _take(stem, copy, [other for other in copies[stem] if other.name != copy.name], chosen)
    return chosen


def _done_on(notebook: Notebook, releases: Sequence[Given]) -> Given:
    """The release with the most cells in it. An export or another editor may have lost the id."""
    if len(releases) == 1:
        return releases[0]
    texts = {_letters(cell["source"]) for cell in notebook["cells"]} - {""}
    carried = notebook["metadata"].get("bayeslabs", {}).get("release")

    def fit(given: Given) -> tuple[int, bool, int]:
        cells = [cell for released in given.notebooks.values() for cell in released["cells"]]
        found = [_letters(cell["source"]) in texts for cell in cells if not is_answer(cell)]
        return sum(found), given.release.id == carried, -found.count(False)

    return max(reversed(releases), key=fit)


def _letters(source: str) -> str:
    """An HTML export keeps a cell's words and numbers, but not how its Markdown was typed."""
    return NOT_A_WORD.sub("", source)


def _recognised(name: str, notebook: Notebook, given: Given) -> tuple[str, Copy] | None:
    fits = {stem: rebuild(released, notebook) for stem, released in given.notebooks.items()}
    stem = max(fits, key=lambda stem: (fits[stem].likeness, f"{stem}.ipynb" == name))
    return (stem, Copy(name, notebook, fits[stem])) if fits[stem].likeness >= LIKE_ENOUGH else None


def _effort(stem: str, copy: Copy) -> tuple[int, bool, bool]:
    """The copy with the most answers counts; among equals, the one with the lab's own name."""
    added_cells = any(is_added(cell) for cell in copy.rebuilt.notebook["cells"])
    return len(copy.answered), added_cells, copy.name == f"{stem}.ipynb"


def _take(stem: str, copy: Copy, others: list[Copy], chosen: Chosen) -> None:
    def answers(each: Copy) -> dict[str, str]:
        """An export rewrites Markdown, so only the words of a written answer are compared."""
        plain = {"code": squeezed, "markdown": _letters, "raw": _letters}
        return {grade_id(c): plain[c["cell_type"]](c["source"]) for c in each.rebuilt.answers}

    def added(each: Copy) -> set[str]:
        own = (cell for cell in each.rebuilt.notebook["cells"] if is_added(cell))
        return {_letters(cell["source"]) for cell in own} - {""}

    chosen.copies[stem] = copy
    if others or copy.name != f"{stem}.ipynb":
        rest = ", ".join(other.name for other in others)
        chosen.notes.append(f"Graded {copy.name}" + (f", and not {rest}." if rest else "."))
    for other in others:
        differs = answers(other) != answers(copy) or not added(other) <= added(copy)
        rivals = other.answered == copy.answered and differs
        if rivals or other.answered - copy.answered:
            detail = f"{copy.name} was graded, but {other.name}"
            chosen.problems.append(Problem(Cause.OTHER_COPY, detail=detail))
        else:  # most likely a draft, which matters only where the fuller copy loses marks
            changed = {cell for cell, _ in answers(other).items() - answers(copy).items()}
            asked = (each for each in chosen.given.release.questions if each.notebook == stem)
            for key in (each.key for each in asked if changed & set(each.comment_cells)):
                detail = f"{other.name} has another answer to {key}."
                chosen.problems.append(Problem(Cause.UNUSED_FILE, key, detail))
    chosen.notes += copy.rebuilt.notes
    if copy.rebuilt.uncertain:
        chosen.problems.append(Problem(Cause.MIXED_UP))
