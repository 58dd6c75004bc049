"""What every lab's release holds beside its notebook."""

from pathlib import Path

from bayeslabs.files import HELPERS, LABKIT, REFERENCE, files_under
from bayeslabs.notebooks.cells import Notebook


def student_kit(lab: str, sources: dict[str, Notebook]) -> dict[str, bytes]:
    kit = {
        f"{package.name}/{name}": path.read_bytes()
        for package in (HELPERS, LABKIT)
        for name, path in files_under(package, ignore=[REFERENCE.name]).items()
    }
    note = Path(__file__).with_name("laptop.md").read_text(encoding="utf-8")
    kit["README.md"] = note.format(lab=lab, notebook=f"{min(sources)}.ipynb").encode()
    kit["requirements.txt"] = kit.pop("labkit/requirements.txt")
    return kit
