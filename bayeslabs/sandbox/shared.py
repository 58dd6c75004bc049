"""What is the same for every student of a release, made once and from the release alone."""

import compileall
import functools
import tempfile
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from py_compile import PycInvalidationMode

from bayeslabs.notebooks.cells import Notebook
from bayeslabs.sandbox.launcher import launcher
from bayeslabs.sandbox.libraries import KIT_PACKAGES, libraries_in
from bayeslabs.sandbox.limits import Limits
from bayeslabs.sandbox.session import Displays, Files, Session, fill


@dataclass(frozen=True)
class Shared:
    limits: Limits
    kit: Mapping[str, bytes]  # the files of the lab's own packages
    packages: Files  # the same as compiled folders, which a session can link to and not copy
    displays: Displays = field(default_factory=dict)

    def session(self, files: Mapping[str, bytes], seed: int) -> Session:
        """`files` are all that this student's folder should hold, the kit included."""
        others = {name: content for name, content in files.items() if self.kit.get(name) != content}
        return Session({**others, **self.packages}, seed, self.limits, self.displays)


def share(files: Mapping[str, bytes], limits: Limits) -> Shared:
    kit = _kit_in(files)
    return Shared(limits, kit, _compiled(launcher().kits, tuple(kit.items())))


@functools.lru_cache(maxsize=4)
def _compiled(within: Path, kit: tuple[tuple[str, bytes], ...]) -> Files:
    folder = Path(tempfile.mkdtemp(dir=within))
    fill(folder, dict(kit), link=False)
    compileall.compile_dir(folder, quiet=2, invalidation_mode=PycInvalidationMode.CHECKED_HASH)
    return {path.name: path for path in folder.iterdir()}


def libraries_of(
    notebooks: Iterable[Notebook], solutions: Iterable[str], files: Mapping[str, bytes]
) -> list[str]:
    """The kit is passed over: it names libraries that it needs only if the notebook uses them."""
    cells = [cell for notebook in notebooks for cell in notebook["cells"]]
    code = [cell["source"] for cell in cells if cell["cell_type"] == "code"]
    names = [name for name in files.keys() - _kit_in(files) if name.endswith(".py")]
    modules = [files[name].decode(errors="replace") for name in names]
    return libraries_in([*code, *solutions, *modules])


def _kit_in(files: Mapping[str, bytes]) -> dict[str, bytes]:
    if not all(f"{package}/__init__.py" in files for package in KIT_PACKAGES):
        return {}
    return {name: files[name] for name in files if name.partition("/")[0] in KIT_PACKAGES}
