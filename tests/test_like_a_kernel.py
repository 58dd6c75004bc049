"""The forked shell gives the outputs that a real JupyterLab kernel gives."""

import base64
import io
import re
from contextlib import closing

import nbformat
from nbclient import NotebookClient
from PIL import Image

from bayeslabs.sandbox.launcher import launcher
from bayeslabs.sandbox.session import Session
from bayeslabs.store.settings import limits_for

CELLS = [
    "get_ipython().InteractiveTB.set_mode('Plain')",  # the one setting that differs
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
    "if True:\n    ,print quoted words\n/print 7",
    "import asyncio\nasync def later():\n    await asyncio.sleep(0)\n    return 5\nawait later()",
    "import ipywidgets\nslider = ipywidgets.IntSlider(3); slider",
    "box = ipywidgets.Output()\nwith box:\n    print('inside')\nprint('outside')",
    "seen = []\nipywidgets.interact(lambda n=2: seen.append(n) or print(n)); seen",
    "import __main__, pickle\nclass Own: pass\ntype(pickle.loads(pickle.dumps(Own()))).__name__",
    "get_ipython().execution_count, __name__",
]
FIGURES = [
    "%config InlineBackend.figure_format = 'png'\nx = np.sqrt(np.arange(1, 31))",
    "plt.plot(x * 1e7, label='a'); plt.legend(); plt.title(r'$\\lambda_1$'); plt.xlabel('wait')",
    "plt.plot(x, label='far away'); plt.legend(loc='upper left', bbox_to_anchor=(1.6, 1))",
    "fig, axs = plt.subplots(1, 2, sharey=True); axs[0].semilogx(x); fig.tight_layout()",
    "fig, ax = plt.subplots(layout='constrained'); fig.colorbar(ax.imshow(np.eye(3)[:2]))",
    "plt.plot(x); plt.axis('equal'); plt.twiny(); plt.title('a long title ' * 12, wrap=True)",
    "plt.bar(['one', 'two'], [1, 2]); plt.annotate('a', (0, 1), (2, 3), arrowprops={}, bbox={})",
    "ax = plt.gca(); ax.inset_axes([0.8, 0.8, 0.4, 0.4]).plot(x); ax.secondary_xaxis('top')",
    "plt.axes(projection='3d').plot(x, x, x)",
    "import seaborn as sns; sns.displot(x=x, hue=x > 3, kde=True)",
    "kept = plt.gca(); kept.semilogy(x * 1e3); kept.grid(); kept.tick_params(labelrotation=30)",
    "kept.get_xticklabels()[2].set(color='red', size=20); kept.set_xlim(0, 8); kept.figure",
    "plt.ylabel('λ ⌘ $x^2$', size=14, style='italic'); plt.text(0, 0, 'é', family='serif');",
    "plt.title('$x$ a'); plt.savefig('a.pdf'); plt.savefig('a.svg'); plt.close()",
    "plt.plot(x); plt.savefig('a.png', bbox_inches='tight'); plt.ylim(0, 100)",
    "[label.get_text() for label in ax.get_xticklabels()]",
]

# Addresses, ids, the names of temporary files, and a terminal's colours and line ends.
INCIDENTAL = (
    r"0x\w+|'model_id': '\w+'|/[/\w]*/\d+\.py|\d+\.py|<ipython-input-\S+>|\\x1b\[[\d;]*m|\\r"
)


def pixels(png):
    picture = Image.open(io.BytesIO(base64.b64decode(png)))
    return picture.size, hash(picture.tobytes())


def comparable(outputs):
    found = []
    for output in outputs:
        text = str({key: output[key] for key in sorted(output) if key not in ("data", "metadata")})
        for kind, data in sorted(output.get("data", {}).items()):
            text += f"{kind} {pixels(data) if kind == 'image/png' else str(data).strip()}"
        text = re.sub(INCIDENTAL, "", text)
        found.append(text)
    return found


def test_outputs_match_a_real_kernels(built_course, tmp_path):
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, CELLS + FIGURES)))
    real = NotebookClient(notebook, allow_errors=True, coalesce_streams=True)
    real.execute(cwd=tmp_path)
    launcher(["pandas", "seaborn"])
    with closing(Session({}, 1, limits_for(built_course))) as session:
        for cell in notebook.cells:
            assert comparable(session.run(cell.source).outputs) == comparable(cell.outputs), (
                cell.source
            )
    assert sum("image/png" in o.get("data", {}) for c in notebook.cells for o in c.outputs) == 17
