"""What the course provides with a lab: the packages that work may import, and the lab's files."""

import ast
import json
import re
import sys
import warnings
from dataclasses import asdict, dataclass
from pathlib import Path

RECORD = "labkit/provided.json"  # written into each release
KIT = ("helpers", "labkit")
PACKAGES = ("numpy", "scipy", "matplotlib", "IPython", "ipywidgets")
PARTS_OF_MATPLOTLIB = ("mpl_toolkits", "pylab")
MAGIC = re.compile(r"^([ \t]*)[%!]+[a-zA-Z].*", re.MULTILINE)


@dataclass(frozen=True)
class Provided:
    packages: tuple[str, ...] = PACKAGES
    files: tuple[str, ...] = ()

    @classmethod
    def read(cls, folder: Path) -> "Provided":
        if not (folder / RECORD).exists():
            return cls()
        record = json.loads((folder / RECORD).read_bytes())
        return cls(tuple(record["packages"]), tuple(record["files"]))

    def to_bytes(self) -> bytes:
        return json.dumps(asdict(self), indent=1).encode() + b"\n"

    def lacks(self, imports: set[str]) -> list[str]:
        given = {*sys.stdlib_module_names, *KIT, *PARTS_OF_MATPLOTLIB, *self.packages}
        return sorted(imports - given - module_names(self.files))


def module_names(files: tuple[str, ...]) -> set[str]:
    """The names by which these files, or the folders that hold them, might be imported."""
    modules = [name.removesuffix(".py") for name in files if name.endswith(".py")]
    return {part for module in modules for part in module.split("/")}


def imports_in(source: str) -> set[str]:
    """The top-level names that a cell or module imports, whether or not those lines would run."""
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(MAGIC.sub(r"\1pass", source))
    except (SyntaxError, ValueError, RecursionError):
        return set()
    names: list[str] = []
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            names.append(node.module)
    return {name.partition(".")[0] for name in names}
