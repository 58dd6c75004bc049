"""Prints the rows of docs/performance.md as it measures them."""

import argparse
import os
import sysconfig
import tempfile
import time
from pathlib import Path

from bench.measure import Failed
from bench.parts import Bench

PARTS = (
    *("lab1", "lab2", "maths", "pandas", "seaborn"),
    *("reweight", "accept", "scale", "commands", "building", "student", "plugins", "one"),
)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench", description=__doc__)
    parser.add_argument("parts", metavar="PART", nargs="*", help=f"of {', '.join(PARTS)}")
    parser.add_argument("--size", type=int, default=100, help="students in a class")
    parser.add_argument("--stock", type=int, help="stock grades only this many, and is scaled up")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"there is no part {min(unknown)}; choose from {', '.join(PARTS)}")
    if min(options.size, options.stock or 2) < 2:
        parser.error("a class needs at least 2 students")
    # Stock's kernels are started by name.
    os.environ["PATH"] = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
    failed = []
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(Path(scratch), options.size, options.stock or options.size)
        for part in options.parts or PARTS:
            started = time.perf_counter()
            try:
                getattr(bench, part)()
            except Failed as cause:
                print(cause)
                failed.append(part)
            print(f"({part} took {time.perf_counter() - started:.0f} s)\n", flush=True)
    if failed:
        parser.exit(1, f"Not measured: {', '.join(failed)}\n")


if __name__ == "__main__":
    main()
