"""What a student waits for. Run in a released lab's folder; prints milliseconds."""

import contextlib
import importlib
import io
import statistics
import sys
import time
from collections.abc import Callable


def milliseconds(action: Callable[[], object], times: int = 20) -> str:
    found = []
    for _ in range(times):
        started = time.perf_counter()
        with contextlib.redirect_stdout(io.StringIO()):
            action()
        found.append(time.perf_counter() - started)
    return f"{statistics.median(found) * 1000:.1f} ms"


for library in "numpy", "scipy.stats", "matplotlib.pyplot", "IPython.display":
    importlib.import_module(library)
sys.path.insert(0, "")
print("| `import helpers` |", milliseconds(lambda: importlib.import_module("helpers"), 1), "|")
helpers = sys.modules["helpers"]
a_post, b_post = 40, 14
print("| The first `check` |", milliseconds(lambda: helpers.check("koala_posterior"), 1), "|")
print("| `check` of a value |", milliseconds(lambda: helpers.check("koala_posterior")), "|")
slider = helpers.explore_gamma().children[0]
print(
    "| A slider's redraw |", milliseconds(lambda: setattr(slider, "value", slider.value + 1)), "|"
)
