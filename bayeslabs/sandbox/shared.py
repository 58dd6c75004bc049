"""What is the same for every student of a release, made once and from the release alone."""

import compileall
import tempfile
from collections.abc import Iterable, Mapping
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from py_compile import PycInvalidationMode
from typing import Any

from bayeslabs.notebooks.cells import Cell, Notebook, is_answer, is_test
from bayeslabs.sandbox.launcher import KIT, launcher_for
from bayeslabs.sandbox.libraries import libraries_in
from bayeslabs.sandbox.limits import Limits
from bayeslabs.sandbox.session import Displays, Files, GivenUp, Session, fill

DISPLAY_ONLY = "display-only"  # the tag of a given cell that no later cell depends on


@dataclass(frozen=True)
class Shared:
    limits: Limits
    kit: Mapping[str, bytes]  # the files of the lab's own packages
    packages: Files  # the same as compiled folders, which a session can link to and not copy
    displays: Displays

    def session(self, files: Mapping[str, bytes], seed: int) -> Session:
        """`files` are all that this student's folder should hold, the kit included."""
        others = {name: content for name, content in files.items() if self.kit.get(name) != content}
        return Session({**others, **self.packages}, seed, self.limits, self.displays)


def share(notebooks: Iterable[Notebook], files: Mapping[str, bytes], limits: Limits) -> Shared:
    is_lab = all(f"{package}/__init__.py" in files for package in KIT)
    kit = {name: files[name] for name in files if is_lab and name.partition("/")[0] in KIT}
    folder = Path(tempfile.mkdtemp(dir=launcher_for(limits).kits))
    fill(folder, kit, link=False)
    compileall.compile_dir(folder, quiet=2, invalidation_mode=PycInvalidationMode.CHECKED_HASH)
    shared = Shared(limits, kit, {path.name: path for path in folder.iterdir()}, {})
    displays: dict[str, list[dict[str, Any]] | None] = {}
    for notebook in notebooks:
        with closing(shared.session(files, seed=0)) as session:
            displays |= _displays(notebook, session)
    return replace(shared, displays=displays)


def libraries_of(
    notebooks: Iterable[Notebook], solutions: Iterable[str], files: Mapping[str, bytes]
) -> list[str]:
    cells = [cell["source"] for notebook in notebooks for cell in _code_cells(notebook)]
    modules = [files[name].decode(errors="replace") for name in files if name.endswith(".py")]
    return libraries_in([*cells, *solutions, *modules])


def _displays(released: Notebook, session: Session) -> Displays:
    """Run the given cells with no answer. A display that then fails must need the student's."""
    given = [cell for cell in _code_cells(released) if not (is_answer(cell) or is_test(cell))]
    tagged = [cell for cell in given if DISPLAY_ONLY in cell["metadata"].get("tags", ())]
    if not tagged:
        return {}
    displays = dict.fromkeys(cell["source"] for cell in tagged)
    with suppress(GivenUp):
        for cell in given[: given.index(tagged[-1]) + 1]:
            ran = session.run(cell["source"])
            failed = ran.fault or any(output["output_type"] == "error" for output in ran.outputs)
            if cell in tagged and not failed:
                displays[cell["source"]] = ran.outputs
    # The same words in two cells may show different things.
    sources = [cell["source"] for cell in _code_cells(released)]
    return {source: outputs for source, outputs in displays.items() if sources.count(source) == 1}


def _code_cells(notebook: Notebook) -> list[Cell]:
    return [cell for cell in notebook["cells"] if cell["cell_type"] == "code"]
