"""Handing in a notebook as one HTML or PDF file."""

import os
import sys
from pathlib import Path

RERUNNING = "BAYESLABS_HAND_IN"  # set in the environment of our own fresh kernel
FIRST_FOLDER = Path.cwd()  # the notebook's, even if a later cell changes directory
INSTEAD = (
    "upload the saved notebook itself (the .ipynb file), "
    "in a zip with any files of your own that it uses"
)


class NotMade(Exception):
    """No hand-in was written. The message gives the cause and the next step."""


def hand_in(format: str = "html", *, notebook: str | Path | None = None) -> None:
    """Save this notebook, run it again from the top, and write the file to hand in.

    `hand_in()` writes an HTML file, and `hand_in("pdf")` a PDF. With `notebook`, that file is
    used as it was last saved. Your own modules, data files and pictures travel inside the file,
    if they are in the notebook's folder and the notebook uses them.
    """
    if os.environ.get(RERUNNING):
        return
    if "google.colab" in sys.modules:  # its notebooks are not on the kernel's disk
        print(f"In Colab, choose File > Download > Download .ipynb. Then {INSTEAD}.")
    elif os.environ.get("NBGRADER_EXECUTION") or not _run_by_a_person():
        print("hand_in() writes its file only when you run this cell yourself.")
    else:
        run(format, None if notebook is None else FIRST_FOLDER / Path(notebook).expanduser())


def run(format: str, path: Path | None) -> int:
    """Make the hand-in of `path`, or of the open notebook. Returns an exit status."""
    try:
        from .command import make

        make(format, path)
    except NotMade as error:
        cause = str(error)
    except KeyboardInterrupt:
        cause = f"You stopped hand_in. Run it again, or {INSTEAD}."
    except ModuleNotFoundError as error:
        cause = f"hand_in needs {error.name}. Install requirements.txt, or {INSTEAD}."
    else:
        return 0
    print(f"No new file was made, so do not upload an older one.\n{cause}")
    return 1


def _run_by_a_person() -> bool:
    """Editors offer a kernel keyboard input; nbval, nbconvert and Validate do not."""
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    kernel = getattr(shell, "kernel", None)
    request = kernel.get_parent() if kernel and hasattr(kernel, "get_parent") else {}
    return bool(request.get("content", {}).get("allow_stdin"))
