"""Handing in from a terminal: python -m helpers.handing_in NOTEBOOK [pdf]"""

import argparse
from pathlib import Path

from labkit.handing_in import run

parser = argparse.ArgumentParser("python -m helpers.handing_in")
parser.add_argument("notebook", type=Path)
parser.add_argument("format", nargs="?", default="html", help="html (the default) or pdf")
arguments = parser.parse_args()
raise SystemExit(run(arguments.format, arguments.notebook))
