"""What is the same for every student of a release, made once and from the release alone."""

import compileall
import tempfile
from collections.abc import Iterable
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path
from py_compile import PycInvalidationMode

from bayeslabs.notebooks.cells import Cell, Notebook, is_answer, is_test
from bayeslabs.sandbox.launcher import KIT, launcher_for
from bayeslabs.sandbox.libraries import libraries_in
from bayeslabs.sandbox.limits import Limits
from bayeslabs.sandbox.session import Displays, Files, GivenUp, Session, fill

DISPLAY_ONLY = "display-only"  # the tag of a given cell that no later cell depends on


@dataclass(frozen=True)
class Shared:
    released: frozenset[str]  # the names of the release's files
    files: Files
    displays: Displays
    limits: Limits

    def session(self, added: Files, replacing: Files, seed: int) -> Session:
        """Of a student's files, only those in `replacing` may take the place of a released one."""
        new = {name: content for name, content in added.items() if name not in self.released}
        return Session({**new, **self.files, **replacing}, seed, self.limits, self.displays)


def share(notebooks: Iterable[Notebook], files: Files, limits: Limits) -> Shared:
    ready = _with_compiled_kit(files, launcher_for(limits).kits)
    displays: Displays = {}
    for notebook in notebooks:
        displays = {**displays, **_displays(notebook, ready, limits)}
    return Shared(frozenset(files), ready, displays, limits)


def libraries_of(
    notebooks: Iterable[Notebook], solutions: Iterable[str], files: Files
) -> list[str]:
    cells = [cell["source"] for notebook in notebooks for cell in _code_cells(notebook)]
    modules = [content for name, content in files.items() if name.endswith(".py")]
    texts = [content if isinstance(content, bytes) else content.read_bytes() for content in modules]
    return libraries_in([*cells, *solutions, *(text.decode(errors="replace") for text in texts)])


def _with_compiled_kit(files: Files, kits: Path) -> Files:
    """A lab's own packages become whole folders, which a session can link to and not copy."""
    if not all(f"{package}/__init__.py" in files for package in KIT):
        return files
    kit = {name: content for name, content in files.items() if name.partition("/")[0] in KIT}
    folder = Path(tempfile.mkdtemp(dir=kits))
    fill(folder, kit, link=False)
    compileall.compile_dir(folder, quiet=2, invalidation_mode=PycInvalidationMode.CHECKED_HASH)
    others = {name: content for name, content in files.items() if name not in kit}
    return {**others, **{package: folder / package for package in KIT}}


def _displays(released: Notebook, files: Files, limits: Limits) -> Displays:
    """Run the given cells with no answer. A display that then fails must need the student's."""
    given = [cell for cell in _code_cells(released) if not (is_answer(cell) or is_test(cell))]
    tagged = [cell for cell in given if DISPLAY_ONLY in cell["metadata"].get("tags", ())]
    if not tagged:
        return {}
    displays = dict.fromkeys(cell["source"] for cell in tagged)
    with closing(Session(files, 0, limits)) as session, suppress(GivenUp):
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
