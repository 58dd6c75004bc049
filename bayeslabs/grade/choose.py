"""Deciding, by content, which of a submission's files to grade."""

import importlib.util
import sys
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from bayeslabs.files import CHECKS
from bayeslabs.lab import Lab
from bayeslabs.notebooks.archives import STUDENT_BYTES
from bayeslabs.notebooks.cells import grade_id, ours
from bayeslabs.notebooks.match import squeezed
from bayeslabs.notebooks.reading import Unreadable, notebooks_in
from bayeslabs.notebooks.rebuild import Rebuilt, rebuild

LIKE_ENOUGH = 0.3  # the share of recognised cells that makes a notebook this lab's
MOST_CELLS = 5000


@dataclass
class Chosen:
    notebooks: dict[str, Rebuilt] = field(default_factory=dict)
    data: dict[str, Path] = field(default_factory=dict)  # the student's other files
    notes: list[str] = field(default_factory=list)
    attention: list[str] = field(default_factory=list)
    unreadable: list[str] = field(default_factory=list)


def choose(lab: Lab, files: dict[str, Path]) -> Chosen:
    chosen = Chosen()
    copies: dict[str, list[tuple[str, Rebuilt]]] = defaultdict(list)
    others = []
    for name, path in files.items():
        try:
            if path.stat().st_size > STUDENT_BYTES:
                raise Unreadable(f"the file is over {STUDENT_BYTES // 2**20} MB")
            notebooks = [] if name in lab.files else notebooks_in(name, path.read_bytes())
            if any(len(notebook["cells"]) > MOST_CELLS for _, notebook in notebooks):
                raise Unreadable(f"it has over {MOST_CELLS:,} cells")
        except (Unreadable, OSError) as error:
            chosen.unreadable.append(f"{name} cannot be read: {error}.")
            notebooks = []
        if not notebooks and not _shadows_a_module(name, lab):
            chosen.data[name] = path
        for shown, notebook in notebooks:
            fits = {stem: rebuild(released, notebook) for stem, released in lab.notebooks.items()}
            stem = max(fits, key=lambda stem: (fits[stem].likeness, f"{stem}.ipynb" == name))
            if fits[stem].likeness >= LIKE_ENOUGH:
                copies[stem].append((shown, fits[stem]))
            else:
                other = notebook["metadata"].get("bayeslabs", {}).get("lab", lab.name)
                holds = "is not a notebook of" if other == lab.name else f"holds {other!r:.60}, not"
                others.append(f"{shown} {holds} {lab.name}.")
    for stem in lab.notebooks:
        if copies[stem]:
            _pick(stem, copies[stem], chosen)
    _explain_gaps(lab, chosen, others)
    return chosen


def _pick(stem: str, copies: list[tuple[str, Rebuilt]], chosen: Chosen) -> None:
    """The copy with the most answers; among equals, the one with the lab's own name."""

    def effort(rebuilt: Rebuilt) -> tuple[int, bool]:
        return len(rebuilt.answers), any(ours(c).get("own") for c in rebuilt.notebook["cells"])

    def code(rebuilt: Rebuilt) -> dict[str, str]:
        answers = [cell for cell in rebuilt.answers if cell["cell_type"] == "code"]
        return {grade_id(cell): squeezed(cell["source"]) for cell in answers}

    name, best = max(copies, key=lambda c: (effort(c[1]), c[0] == f"{stem}.ipynb"))
    chosen.notebooks[stem] = best
    if len(copies) > 1 or name != f"{stem}.ipynb":
        rest = ", ".join(other for other, rebuilt in copies if rebuilt is not best)
        chosen.notes.append(f"Graded {name}" + (f", and not {rest}." if rest else "."))
    if not best.answers and ".zip/" in name.lower():
        chosen.attention.append(f"{name} is blank. See if the work is elsewhere in the zip.")
    answered = set(map(grade_id, best.answers))
    for other, rebuilt in copies:
        rivals = len(rebuilt.answers) == len(best.answers) and code(rebuilt) != code(best)
        if rivals or set(map(grade_id, rebuilt.answers)) - answered:
            chosen.attention.append(
                f"{name} was graded, but {other} has other answers. Check which was meant, "
                "and remove the other."
            )
    chosen.notes += best.notes
    chosen.attention += best.attention


def _explain_gaps(lab: Lab, chosen: Chosen, others: list[str]) -> None:
    """A file that was passed over matters if it might hold answers that are missing."""
    missing = [f"{stem}.ipynb" for stem in lab.notebooks if stem not in chosen.notebooks]
    cells = [cell for rebuilt in chosen.notebooks.values() for cell in rebuilt.notebook["cells"]]
    passed_over = [*chosen.unreadable, *others]
    if missing:
        cause = " ".join(passed_over) or f"{', '.join(missing)} was not handed in."
        chosen.attention.append(f"{cause} Ask the student for the notebook, or mark by hand.")
    elif passed_over and any(ours(cell).get("blank") for cell in cells):
        cause = " ".join(passed_over)
        chosen.attention.append(
            f"Some answers are blank, and {cause} See if the answers are there."
        )
    else:
        chosen.notes += passed_over


def _shadows_a_module(name: str, lab: Lab) -> bool:
    """Whether a student's file would be imported in place of a library or the lab's helpers."""
    first = PurePosixPath(name).parts[0]
    module = first.partition(".")[0]
    if not name.endswith((".py", ".pyc", ".so")) or not module[:1].isalpha():
        return False
    if module in ("helpers", "labkit"):
        return CHECKS in lab.files
    return module in sys.stdlib_module_names or _is_installed(module)


def _is_installed(module: str) -> bool:
    spec = importlib.util.find_spec(module)
    return spec is not None and "-packages" in str(spec.origin)
