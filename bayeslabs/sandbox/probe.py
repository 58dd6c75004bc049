"""A process that confines itself as a student's does, and ends with what went wrong, if anything.

It is started in an empty folder. A kernel can accept Landlock's rules and then not follow them.
"""

import importlib
import sys
from pathlib import Path

from bayeslabs.sandbox.confine import Confinement

# From the standard library and from the installed packages. Neither has been loaded yet.
SMALL_MODULES = ("colorsys", "comm")


def what_goes_wrong() -> str:
    outside, scratch = Path("outside.txt").resolve(), Path("scratch").resolve()
    outside.touch()
    scratch.mkdir()
    try:
        Confinement(private=(), readable=()).apply(scratch)
    except Exception as error:
        return f"confinement needs Landlock (Linux 5.13 or later) and libseccomp: {error}"
    try:
        for module in SMALL_MODULES:
            importlib.import_module(module)
        (scratch / "inside.txt").touch()
    except (ImportError, OSError) as error:
        return f"confined code cannot use Python in {sys.prefix}, or a temporary folder: {error}"
    try:
        outside.read_bytes()
    except PermissionError:
        return ""
    return "confined code could read a file outside its folder"


if __name__ == "__main__":
    sys.exit(what_goes_wrong() or 0)
