"""The student's own files that travel in a hand-in, and warnings about what cannot.

A file travels only if the notebook read it, imports it, or links to it in the student's own text.
"""

import sysconfig
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from .. import render, some
from ..cells import Cell, flags, is_added
from ..pictures import as_attachment, is_file, linked_file
from ..provided import KIT, Provided, imports_in, module_names

MB = 1_000_000
FILE_BYTES = 10 * MB
TOTAL_BYTES = 15 * MB
MOST_FILES = 50
PASTE = "Save it in the lab's folder, or paste it into the cell."


@dataclass(frozen=True)
class Luggage:
    files: dict[str, bytes]  # by relative POSIX name
    warnings: list[str]


def pack(cells: list[Cell], folder: Path, files_read: set[Path]) -> Luggage:
    provided = Provided.read(folder)
    used = {path for path in files_read if not _is_installed(path) and is_file(path)}
    modules = [p for p in used if p.suffix == ".py" and _is_students(p, folder, provided)]
    sources = [cell["source"] for cell in cells if cell["cell_type"] == "code"]
    sources += [path.read_text(encoding="utf-8-sig", errors="replace") for path in modules]
    code = "\n".join(sources)
    imports = set().union(*map(imports_in, sources))
    texts = [cell["source"] for cell in cells if _is_own_text(cell)]
    pictures = [target for text in texts for target in render.linked_pictures(text)]
    links = [target for text in texts for target in render.links(text)]

    # Libraries read settings and fonts all over the disk, so a file that is hidden or elsewhere
    # is taken for the student's only if their code names it.
    wanted = {path for path in used if _is_in_sight(path, folder) or path.name in code}
    wanted |= {folder / f"{name}.py" for name in imports}
    wanted |= {linked_file(target, folder) for target in pictures + links}
    own = [path for path in wanted if is_file(path) and not _is_given(path, folder, provided)]
    files, left_behind = _load(own, folder)

    unknown = provided.lacks(imports - module_names(tuple(files)))
    warnings = [
        *left_behind,
        *_picture_warnings(pictures, folder),
        *(_import_warning(name, provided) for name in unknown),
    ]
    if folder.as_posix() in code.replace("\\\\", "/").replace("\\", "/"):
        warnings.append(
            f"Your code names the folder {folder}, which is only on your computer. "
            'Name a file from where the notebook is, as in "data.csv".'
        )
    return Luggage(files, list(dict.fromkeys(warnings)))


def _is_own_text(cell: Cell) -> bool:
    return cell["cell_type"] == "markdown" and bool(flags(cell).get("solution") or is_added(cell))


def _is_installed(path: Path) -> bool:
    return "site-packages" in path.parts or path.is_relative_to(sysconfig.get_path("stdlib"))


def _is_in_sight(path: Path, folder: Path) -> bool:
    if not path.is_relative_to(folder):
        return False
    return not any(part.startswith(".") for part in path.relative_to(folder).parts)


def _is_given(path: Path, folder: Path, provided: Provided) -> bool:
    if not path.is_relative_to(folder):
        return False
    name = path.relative_to(folder)
    could_be_added = bool(provided.files) and name.suffix != ".json"  # the build adds JSON later
    return name.as_posix() in provided.files or (name.parts[0] in KIT and not could_be_added)


def _is_students(path: Path, folder: Path, provided: Provided) -> bool:
    return _is_in_sight(path, folder) and not _is_given(path, folder, provided)


def _load(paths: list[Path], folder: Path) -> tuple[dict[str, bytes], list[str]]:
    """Modules go first and large files last, so that a limit costs as little as it can."""
    files: dict[str, bytes] = {}
    left_behind: dict[str, list[str]] = {}
    for path in sorted(paths, key=lambda path: (path.suffix != ".py", path.stat().st_size, path)):
        name = path.relative_to(folder).as_posix() if path.is_relative_to(folder) else str(path)
        if cause := _why_not(path, folder, files):
            left_behind.setdefault(cause, []).append(name)
        else:
            files[name] = path.read_bytes()
    warnings = [f"{some(names)} cannot travel: {cause}." for cause, names in left_behind.items()]
    return dict(sorted(files.items())), warnings


def _why_not(path: Path, folder: Path, packed: dict[str, bytes]) -> str | None:
    size = path.stat().st_size
    if not path.is_relative_to(folder):
        return "only files inside the lab's folder do. Copy it there, and use the copy"
    if not _is_in_sight(path, folder):
        return "hidden files, whose names start with a dot, never do"
    if path.relative_to(folder).parts[0] in KIT:
        return "grading has its own helpers and labkit folders. Move it beside the notebook"
    if size > FILE_BYTES:
        return f"the limit is {FILE_BYTES // MB} MB a file"
    if len(packed) == MOST_FILES or size + sum(map(len, packed.values())) > TOTAL_BYTES:
        return f"the limit is {MOST_FILES} files and {TOTAL_BYTES // MB} MB in all"
    return None


def _picture_warnings(targets: list[str], folder: Path) -> Iterator[str]:
    for target in targets:
        path = linked_file(target, folder)
        if not is_file(path):
            yield f"The picture {target} is not in the lab's folder. {PASTE}"
        elif not as_attachment(path.read_bytes()):
            yield f"The picture {target} cannot be shown. Save it as a PNG or JPEG file."


def _import_warning(name: str, provided: Provided) -> str:
    return (
        f"You import {name}, which the course does not provide. Remove that import, or ask your "
        f"instructor. You may use the standard library and {', '.join(provided.packages)}."
    )
