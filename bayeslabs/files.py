"""Listing, fingerprinting and safely writing files."""

import hashlib
import os
from collections.abc import Iterable
from fnmatch import fnmatch
from pathlib import Path

PACKAGE = Path(__file__).parent
# A wheel carries a copy of the labs. A checkout is itself a course.
STARTER = PACKAGE / "starter" if (PACKAGE / "starter").is_dir() else PACKAGE.parent
HELPERS, LABKIT = PACKAGE.parent / "helpers", PACKAGE.parent / "labkit"
REFERENCE = HELPERS / "reference.py"
CHECKS = "helpers/checks.json"  # in the release of a lab, but not of an ordinary assignment

KIT = ("helpers", "labkit", "README.md", "requirements.txt")  # what every lab is shipped with
TIMESTAMP, SECRET = FOR_EXCHANGE = "timestamp.txt", "submission_secret.txt"  # nbgrader's names

# Inside a submission, `collect` keeps its receipt and the files as they were handed in here.
COLLECTED = "_collected"
CLUTTER = (".ipynb_checkpoints", "__pycache__", "__MACOSX", ".DS_Store", "._*", ".venv", ".git")


def files_under(folder: Path, ignore: Iterable[str] = ()) -> dict[str, Path]:
    """The regular files below `folder`, by relative name. Links are never followed."""
    patterns, found = (*CLUTTER, *ignore), {}

    def is_wanted(name: str) -> bool:
        return not any(fnmatch(name, pattern) for pattern in patterns)

    for parent, folders, names in os.walk(folder):
        folders[:] = filter(is_wanted, folders)
        for path in (Path(parent, name) for name in filter(is_wanted, names)):
            if path.is_file() and not path.is_symlink():
                found[path.relative_to(folder).as_posix()] = path
    return dict(sorted(found.items()))


def submitted_files(folder: Path) -> dict[str, Path]:
    """A submission's current work, without earlier attempts or feedback sent back with it."""
    return files_under(folder, ignore=(COLLECTED, "feedback"))


def digest(content: str | bytes) -> str:
    raw = content.encode(errors="surrogatepass") if isinstance(content, str) else content
    return hashlib.sha256(raw).hexdigest()


def fingerprint(files: dict[str, Path], text: str = "") -> str:
    whole = hashlib.sha256(text.encode())
    for name, path in files.items():
        with path.open("rb") as file:
            whole.update(os.fsencode(name) + hashlib.file_digest(file, "sha256").digest())
    return whole.hexdigest()


def write_whole(path: Path, content: bytes) -> None:
    """Write so that a reader, or a killed run, finds the old file or the new one."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.partial")
    partial.write_bytes(content)
    partial.replace(path)
