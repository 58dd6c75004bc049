"""The floor: the students' cells in a warm process per core, with no fork, test or gradebook."""

import json
import multiprocessing
import os
import sys
import time
from pathlib import Path

from bayeslabs.notebooks.cells import is_test, read_notebook
from bayeslabs.sandbox.limits import Limits


def run_share(paths: list[Path]) -> float:
    os.environ["MPLBACKEND"] = "module://matplotlib_inline.backend_inline"
    from bayeslabs.sandbox.shell import Shell

    limits = Limits(False, (), 60, 2048, 200)
    shell, seconds = Shell.create(limits), 0.0
    for number, path in enumerate([paths[0], *paths]):  # the first run only warms up
        cells = [
            c for c in read_notebook(path)["cells"] if c["cell_type"] == "code" and not is_test(c)
        ]
        shell.user_ns.clear()
        shell.init_user_ns()
        shell.recorder.limit(limits)
        started = time.perf_counter()
        for cell in cells:
            shell.run(cell["source"], False, (), None)
        seconds += (time.perf_counter() - started) * (number > 0)
    return seconds


if __name__ == "__main__":
    notebooks, cores = sorted(Path(sys.argv[1]).rglob("*.ipynb")), os.cpu_count() or 1
    with multiprocessing.get_context("spawn").Pool(cores) as pool:
        shares = pool.map(run_share, [notebooks[core::cores] for core in range(cores)], 1)
    print(json.dumps(sum(shares) / cores))
