import json

import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook
from packaging.requirements import Requirement

from bayeslabs.build.kit import student_kit
from labkit.handing_in import luggage
from labkit.provided import PACKAGES, RECORD, imports_in


def kit_for(*cells, files=None):
    return student_kit("lab", {"lab": new_notebook(cells=list(cells))}, files or {})


def requirements(kit):
    lines = kit["requirements.txt"].decode().splitlines()
    return {r.name: r for r in (Requirement(line) for line in lines if line[:1].isalpha())}


def test_the_requirements_follow_the_labs_imports():
    kit = kit_for(
        new_code_cell("%matplotlib inline\nimport os, numpy as np, given\nimport helpers.plots"),
        new_code_cell("### BEGIN SOLUTION\nimport pandas as pd\n### END SOLUTION"),
        new_code_cell("check('a')\n### BEGIN HIDDEN TESTS\nimport sympy\n### END HIDDEN TESTS"),
        new_markdown_cell("import torch"),
        files={"given.py": b"from dateutil import parser", "data.csv": b"import xarray"},
    )
    assert set(requirements(kit)) - set(requirements(kit_for())) == {"pandas", "python-dateutil"}
    assert "`dateutil`, `pandas`." in kit["README.md"].decode()
    provided = json.loads(kit[RECORD])
    assert provided["packages"] == [*PACKAGES, "dateutil", "pandas"]
    assert {"data.csv", "helpers/plots.py"} < set(provided["files"])


@pytest.mark.parametrize(
    ("system", "machine", "has_wheel"),
    [("win32", "ARM64", False), ("win32", "AMD64", True), ("darwin", "arm64", True)],
)
def test_typst_is_installed_only_where_it_has_a_wheel(system, machine, has_wheel):
    marker = requirements(kit_for())["typst"].marker
    assert marker.evaluate({"sys_platform": system, "platform_machine": machine}) == has_wheel


def test_the_readme_states_the_real_limits():
    each, total = luggage.FILE_BYTES // luggage.MB, luggage.TOTAL_BYTES // luggage.MB
    readme = " ".join(kit_for()["README.md"].decode().split())
    assert f"{luggage.MOST_FILES} files, {each} MB each and {total} MB in all" in readme


@pytest.mark.parametrize(
    ("source", "names"),
    [
        ("%%time\nimport a.b as c, d", {"a", "d"}),
        ("if x:\n    !pip install a\n    from a.b import c\nfrom . import d", {"a"}),
        ("'''\nimport a\n'''  # import b", set()),
        ("import a\nx <- c(1, 2", set()),
    ],
)
def test_imports_are_found_in_cells(source, names):
    assert imports_in(source) == names
