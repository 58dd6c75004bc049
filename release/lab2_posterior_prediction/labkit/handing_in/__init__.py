"""Handing in a notebook as one HTML or PDF file."""

import os
import sys
from pathlib import Path

RERUNNING = "BAYESLABS_HAND_IN"  # set in the environment of our own fresh kernel
FIRST_FOLDER = Path.cwd()  # the notebook's, even if a later cell changes directory


def hand_in(format: str = "html", *, notebook: str | Path | None = None) -> None:
    """Save this notebook, run it again from the top, and write the file to hand in.

    `hand_in()` writes an HTML file, and `hand_in("pdf")` a PDF. With `notebook`, that file is
    used as it was last saved.
    """
    if os.environ.get(RERUNNING):
        return
    if os.environ.get("NBGRADER_EXECUTION") or not _run_by_a_person():
        print("hand_in() writes its file only when you run this cell yourself.")
        return
    from .command import run

    run(format, None if notebook is None else FIRST_FOLDER / Path(notebook).expanduser())


def _run_by_a_person() -> bool:
    """Editors offer a kernel keyboard input; nbval, nbconvert and Validate do not."""
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    kernel = getattr(shell, "kernel", None)
    request = kernel.get_parent() if kernel and hasattr(kernel, "get_parent") else {}
    return bool(request.get("content", {}).get("allow_stdin"))
