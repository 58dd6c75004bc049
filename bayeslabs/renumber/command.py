"""`bayeslabs renumber`: draw numbers that meet a lab's conditions, and write them in its source."""

import secrets
from pathlib import Path

import nbformat

from bayeslabs import CourseError
from bayeslabs.files import write_whole
from bayeslabs.renumber.drawing import renumber
from bayeslabs.store.course import Course


def run(course: Course, lab: str, seed: int | None) -> int:
    course.require(lab)
    seed = secrets.randbelow(1_000_000) if seed is None else seed
    if seed < 0:
        raise CourseError(f"The seed must be 0 or more, not {seed}.")
    with course.lock():
        paths = sorted(course.folder("source", lab).glob("*.ipynb"))
        fresh = {path: text for path in paths if (text := _renumbered(path, seed))}
        if not fresh:
            raise CourseError(
                f"{lab} has no cell that begins ### NUMBERS: DRAW, to say how its numbers are "
                "drawn. docs/writing-a-lab.md shows one."
            )
        for path, text in fresh.items():
            write_whole(path, text.encode())
            print(f"Wrote fresh numbers (seed {seed}) in {path.relative_to(course.root)}.")
    print(f"If it is open in JupyterLab, reload it from disk. Then run `bayeslabs build {lab}`.")
    return 0


def _renumbered(path: Path, seed: int) -> str | None:
    try:
        notebook = renumber(nbformat.read(path, as_version=4), seed)
    except (CourseError, ValueError, nbformat.ValidationError) as error:
        raise CourseError(f"{path.name} is unchanged: {error}") from None
    return nbformat.writes(notebook) + "\n" if notebook else None
