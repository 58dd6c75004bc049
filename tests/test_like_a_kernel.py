"""The forked shell gives the outputs that a real JupyterLab kernel gives."""

import re
from contextlib import closing

import nbformat
from nbclient import NotebookClient

from bayeslabs.sandbox.session import Session
from bayeslabs.store.settings import limits_for

CELLS = [
    "import sys, warnings\nprint('out'); sys.stdout.flush(); print('err', file=sys.stderr)\n6 * 7",
    "_ + 1",
    "1 + 1;",
    "from IPython.display import *\ndisplay(HTML('<b>a</b>'), Markdown('*b*'), Math('x^2'), [1])",
    "handle = display('before', display_id=True); handle.update('after')",
    "print('gone'); clear_output(wait=True); print('kept')",
    "import matplotlib.pyplot as plt, numpy as np\nplt.plot([1, 3, 2]); plt.title('$\\\\theta$')",
    "%matplotlib inline\nfig, ax = plt.subplots(); ax.hist([1, 2, 2]); plt.show(); print('next')",
    "fig",
    "%config InlineBackend.figure_format = 'retina'\nplt.scatter([1], [2]);",
    "warnings.warn('careful'); np.log(0)",
    "def inner():\n    return 1 / 0\nprint('first'); inner(); print('never')",
    "def broken(:",
    "%no_such_magic",
    "%%capture caught\nprint('hidden')",
    "caught.stdout",
    "%%writefile module.py\nVALUE = 3",
    "import module; module.VALUE",
    "%precision 2\n3.14159",
    "!echo from a shell",
    "words = !echo a b\nwords",
    "len?",
    "import asyncio\nasync def later():\n    await asyncio.sleep(0)\n    return 5\nawait later()",
    "import ipywidgets\nslider = ipywidgets.IntSlider(3); slider",
    "box = ipywidgets.Output()\nwith box:\n    print('inside')\nprint('outside')",
    "seen = []\nipywidgets.interact(lambda n=2: seen.append(n) or print(n)); seen",
    "import __main__, pickle\nclass Own: pass\ntype(pickle.loads(pickle.dumps(Own()))).__name__",
    "get_ipython().execution_count, __name__",
]


# Addresses, ids, the names of temporary files, and a terminal's colours and line ends.
INCIDENTAL = (
    r"0x\w+|'model_id': '\w+'|/[/\w]*/\d+\.py|\d+\.py|<ipython-input-\S+>|\\x1b\[[\d;]*m|\\r"
)


def comparable(outputs):
    found = []
    for output in outputs:
        text = str({key: output[key] for key in sorted(output) if key not in ("data", "metadata")})
        text += str(sorted((k, str(v).strip()) for k, v in output.get("data", {}).items()))
        text = re.sub(INCIDENTAL, "", text)
        found.append(text)
    return found


def test_outputs_match_a_real_kernels(built_course, tmp_path):
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, CELLS)))
    real = NotebookClient(notebook, allow_errors=True, coalesce_streams=True)
    real.execute(cwd=tmp_path)
    with closing(Session({}, 1, limits_for(built_course))) as session:
        for cell in notebook.cells:
            assert comparable(session.run(cell.source).outputs) == comparable(cell.outputs), (
                cell.source
            )
    assert sum("image/png" in o.get("data", {}) for c in notebook.cells for o in c.outputs) == 4
