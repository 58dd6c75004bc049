"""Finding out which files a notebook reads, by listening to Python's audit events.

The fresh kernel is given this file's text to run, so it imports only the standard library.
"""

import json
import os
import sys
from importlib.util import source_from_cache
from pathlib import Path
from typing import Any


def starter(log: Path) -> str:
    """Code that makes a kernel call `watch`, and leaves no name among the student's."""
    source = f"{Path(__file__).read_text(encoding='utf-8')}\nwatch({str(log)!r})"
    return f"exec({source!r}, {{}})"


def watch(log: str) -> None:
    """Note each file when it is first opened, at once, since a later cell may end the kernel."""
    descriptor = os.open(log, os.O_WRONLY | os.O_APPEND)
    seen = set()

    def note(event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open" and not isinstance(arguments[0], int):
            name = os.path.abspath(os.fsdecode(arguments[0]))  # noqa: PTH100 (links stay links)
            if name not in seen:
                seen.add(name)
                is_made = bool(arguments[2] & (os.O_TRUNC | os.O_CREAT))
                os.write(descriptor, json.dumps([name, is_made]).encode() + b"\n")

    sys.addaudithook(note)


def files_read(log: Path) -> set[Path]:
    """Without those that the notebook made first, which it will make again in grading."""
    was_made: dict[Path, bool] = {}
    for line in log.read_bytes().splitlines():
        name, is_made = json.loads(line)
        is_cache = name.endswith(".pyc") and Path(name).parent.name == "__pycache__"
        was_made.setdefault(Path(source_from_cache(name) if is_cache else name), is_made)
    return {path for path, is_made in was_made.items() if not is_made}
