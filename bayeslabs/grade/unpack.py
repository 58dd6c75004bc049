"""Everything in a submission: its notebooks, its other files, and what cannot be read."""

import base64
import importlib.util
import io
import posixpath
import re
import sys
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from bayeslabs.files import FOR_EXCHANGE, KIT
from bayeslabs.notebooks.answers import pictures_in
from bayeslabs.notebooks.archives import STUDENT_BYTES, BadArchive, entries
from bayeslabs.notebooks.cells import Notebook
from bayeslabs.notebooks.reading import Unreadable, notebooks_in
from bayeslabs.notebooks.sections import is_students

MOST_CELLS = 5000


@dataclass
class Unpacked:
    notebooks: dict[str, Notebook] = field(default_factory=dict)
    files: dict[str, bytes] = field(default_factory=dict)
    unreadable: list[str] = field(default_factory=list)

    def beside(self, name: str, is_lab: bool) -> dict[str, bytes]:
        """The student's other files, named as the notebook in the file `name` saw them."""
        home = posixpath.dirname(name) + "/"
        near = sorted(self.files, key=lambda other: other.startswith(home))  # these win a clash
        found = {other.removeprefix(home): self.files[other] for other in near}
        found |= _carried(self.notebooks[name])
        return {n: content for n, content in found.items() if not _shadows_a_module(n, is_lab)}


def unpack(files: dict[str, Path], labs_own: set[str]) -> Unpacked:
    unpacked = Unpacked()
    for name, path in files.items():
        try:
            if path.stat().st_size > STUDENT_BYTES:
                raise Unreadable(f"the file is over {STUDENT_BYTES // 10**6} MB")
            content = path.read_bytes()
            unpacked.files[name] = content
            is_data = name in labs_own or _is_automatic(name)
            notebooks = dict([] if is_data else notebooks_in(name, content))
            if any(len(notebook["cells"]) > MOST_CELLS for notebook in notebooks.values()):
                raise Unreadable(f"it has over {MOST_CELLS:,} cells")
        except (Unreadable, OSError) as error:
            unpacked.unreadable.append(f"{name} cannot be read: {error}.")
            continue
        if notebooks or name in FOR_EXCHANGE:
            del unpacked.files[name]
        if notebooks and name not in notebooks:  # a zip
            with suppress(BadArchive):
                inside = {f"{name}/{inner}": data for inner, data in entries(io.BytesIO(content))}
                unpacked.files |= {n: data for n, data in inside.items() if n not in notebooks}
        unpacked.notebooks |= notebooks
    return unpacked


def unused_files(files: Mapping[str, bytes], notebooks: list[Notebook]) -> list[str]:
    """Those of the student's own files that no cell shows, and no code names."""
    cells = [cell for notebook in notebooks for cell in filter(is_students, notebook["cells"])]
    shown = {name for cell in cells for name in pictures_in(cell)}
    code = "\n".join(cell["source"] for cell in cells if cell["cell_type"] == "code")
    code += "".join(files[name].decode(errors="replace") for name in files if name.endswith(".py"))

    def is_named(path: PurePosixPath) -> bool:
        module = re.escape(path.parts[0].removesuffix(".py"))
        imported = path.suffix == ".py" and re.search(rf"(import|from|%run).*\b{module}\b", code)
        return bool(imported) or re.search(rf"['\"/]{re.escape(path.stem)}['\".]", code) is not None

    made = (name for name in files if files[name].strip() and not _is_automatic(name))
    return [name for name in made if name not in shown and not is_named(PurePosixPath(name))]


def _is_automatic(name: str) -> bool:
    """Left by an editor or a file browser, and not written by the student."""
    parts = PurePosixPath(name).parts
    return any(part.startswith(".") for part in parts) or parts[-1] in ("Thumbs.db", "desktop.ini")


def _carried(notebook: Notebook) -> dict[str, bytes]:
    """The files that `hand_in` packed into the notebook."""
    packed = notebook["metadata"].get("bayeslabs", {}).get("files")
    found = {}
    for name, content in packed.items() if isinstance(packed, dict) else ():
        path = PurePosixPath(name)
        if path.name and not path.is_absolute() and ".." not in path.parts:
            with suppress(ValueError, TypeError):
                found[str(path)] = base64.b64decode(content)
    return found


def _shadows_a_module(name: str, is_lab: bool) -> bool:
    """Whether a student's file would be imported in place of a library or the lab's own kit."""
    first = PurePosixPath(name).parts[0]
    module = first.partition(".")[0]
    if module in KIT:
        return is_lab
    if not name.endswith((".py", ".pyc", ".so")) or not module[:1].isalpha():
        return False
    return module in sys.stdlib_module_names or _is_installed(module)


def _is_installed(module: str) -> bool:
    spec = importlib.util.find_spec(module)
    return spec is not None and "-packages" in str(spec.origin)
