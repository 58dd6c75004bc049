"""What every lab's release holds beside its notebook."""

from importlib.metadata import packages_distributions
from pathlib import Path

from bayeslabs.files import HELPERS, LABKIT, REFERENCE, files_under
from bayeslabs.notebooks.python_source import HIDDEN_TESTS
from labkit.cells import Notebook
from labkit.provided import PACKAGES, RECORD, Provided, imports_in


def student_kit(
    lab: str, sources: dict[str, Notebook], files: dict[str, bytes]
) -> dict[str, bytes]:
    """`files` are the lab's own, such as its data, which are released too."""
    kit = {
        f"{package.name}/{name}": path.read_bytes()
        for package in (HELPERS, LABKIT)
        for name, path in files_under(package, ignore=[REFERENCE.name]).items()
    }
    extra = _extra_packages(sources, files)
    kit["requirements.txt"] = kit.pop("labkit/requirements.txt") + _requirements(extra).encode()
    provided = Provided((*PACKAGES, *extra), tuple(sorted(kit | files)))
    note = Path(__file__).with_name("laptop.md").read_text(encoding="utf-8")
    packages = ", ".join(f"`{name}`" for name in provided.packages)
    readme = note.format(lab=lab, notebook=f"{min(sources)}.ipynb", packages=packages)
    return kit | {"README.md": readme.encode(), RECORD: provided.to_bytes()}


def _extra_packages(sources: dict[str, Notebook], files: dict[str, bytes]) -> list[str]:
    """What the given code and the solutions import, beyond what every lab has."""
    cells = [cell for notebook in sources.values() for cell in notebook["cells"]]
    code = [HIDDEN_TESTS.sub("", cell["source"]) for cell in cells if cell["cell_type"] == "code"]
    code += [text.decode(errors="replace") for name, text in files.items() if name.endswith(".py")]
    imports = set().union(*map(imports_in, code)) - {"bayeslabs"}
    return Provided(files=tuple(files)).lacks(imports)


def _requirements(packages: list[str]) -> str:
    if not packages:
        return ""
    distributions = packages_distributions()  # sklearn is installed as scikit-learn
    names = {min(distributions.get(package, [package])) for package in packages}
    return "\n# For this lab\n" + "".join(f"{name}\n" for name in sorted(names))
