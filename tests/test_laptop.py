"""The committed releases on any student's computer. These tests do not need bayeslabs."""

import os
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

LABS = sorted(path.parent for path in Path(__file__).parents[1].glob("release/*/*.ipynb"))
IN_IPYTHON = """
import json, sys
sys.modules.update(dict.fromkeys(
    ["ipykernel", "ipywidgets", "jupyter_client", "markdown_it", "nbformat", "nh3", "pandas"]
))
from IPython import InteractiveShell
shell = InteractiveShell.instance()
for cell in json.load(open(sys.argv[1], encoding="utf-8"))["cells"]:
    source = "".join(cell["source"])
    if cell["cell_type"] == "code" and "YOUR CODE HERE" not in source:
        error = shell.run_cell(source).error_in_exec
        assert error is None or isinstance(error, NameError), source  # it may use an answer
"""


def python(lab, tmp_path, *arguments):
    folder = shutil.copytree(lab, tmp_path / "Zoë's labs", dirs_exist_ok=True)
    settings = {"MPLBACKEND": "agg", "PYTHONUTF8": "1", "IPYTHONDIR": str(tmp_path)}
    line = [sys.executable, *arguments]
    done = subprocess.run(line, cwd=folder, env=os.environ | settings, capture_output=True)
    assert done.returncode == 0, (done.stdout + done.stderr).decode()
    return done.stdout.decode()


@pytest.mark.parametrize("lab", LABS, ids=lambda lab: lab.name)
def test_checks_and_plots_work_with_ipython_alone(lab, tmp_path):
    said = python(lab, tmp_path, "-c", IN_IPYTHON, f"{lab.name}.ipynb")
    assert said.count("Not attempted") > 5


def test_the_blank_lab_is_handed_in(tmp_path):
    lab, format = LABS[0], "pdf" if find_spec("typst") else "html"
    said = python(lab, tmp_path, "-m", "helpers.handing_in", f"{lab.name}.ipynb", format)
    assert "is not answered" in said
    assert "Grading will lack" not in said
    assert "travel with" not in said
    assert next(tmp_path.glob(f"*/*_hand_in.{format}")).stat().st_size > 20_000
