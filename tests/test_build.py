import json
import shutil
import subprocess
import sys
import zipfile

import nbformat
import pytest
from nbclient import NotebookClient
from nbgrader.apps import NbGraderAPI
from nbgrader.validator import Validator

from bayeslabs import CourseError
from bayeslabs.build import leaks
from bayeslabs.build.command import build, differences
from bayeslabs.files import files_under
from bayeslabs.notebooks.cells import read_notebook
from demo.work import LAB1, LAB2, LABS
from helpers import reference
from tests.support import (
    REPOSITORY,
    cell,
    command,
    edit_source,
    finished,
    insert_after,
    new_cell,
)


def contents(folder):
    return {name: path.read_bytes() for name, path in files_under(folder).items()}


def test_every_way_of_building_gives_the_committed_release(course):
    committed = contents(REPOSITORY / "release")
    assert contents(course.root / "release") == committed
    shutil.rmtree(course.root / "release")
    assert command(course, "nbgrader", "generate_assignment", LAB1).returncode == 0
    generate_button = NbGraderAPI(course.directory, config=course.config).generate_assignment
    assert generate_button(LAB2)["success"]
    assert contents(course.root / "release") == committed


@pytest.mark.parametrize("lab", LABS)
def test_the_zip_holds_no_answer(built_course, lab):
    with zipfile.ZipFile(built_course.root / "release" / f"{lab}.zip") as archive:
        assert f"{lab}/helpers/reference.py" not in archive.namelist()
        assert {f"{lab}/README.md", f"{lab}/requirements.txt"} < set(archive.namelist())
        everything = b" ".join(map(archive.read, archive.namelist())).decode()
    p0 = reference.f2(reference.BANK, 0.3, 2, 4)
    for secret in (
        "SOLUTION",
        "HIDDEN TESTS",
        "Mark scheme",
        "If missed",
        "### NUMBERS",
        "expect(",
        f"{p0:.4f}",
        str(p0)[:6],
        "88.2",
        "0.7407",
    ):
        assert secret not in everything


BREAKAGES = {
    r"\(summary_test\): the solution earns 2 of 3": ("summary", "ddof=1", "ddof=0"),
    r"\(f2\), line 1: it stops with NameError": ("f2", "def f2(", "oops\ndef f2("),
    r"\(waiting_times\), line 2: it stops with FileNotFoundError[^\n]*$": (
        "waiting_times",
        "BANK",
        "BANK\nnp.loadtxt('waits.csv')",  # the data take five lines in the release, and one here
    ),
    r"\(simple_setup_test\): a blank notebook earns 0.5": ("waiting_times", "x = ", "n = 30\nx = "),
    r"\(f_test\), line 2: No end hidden tests": ("f_test", "### END HIDDEN TESTS", ""),
    "would show students 'helpers.reference": (
        "other_customers",
        "x_all =",
        "# see helpers.reference\nx_all =",
    ),
    "the solution to rejection": (
        "recap",
        "## Summary",
        "rejecting = grid1[logB10 > 1]\nminl1, maxl1 = rejecting.min(), rejecting.max()\n"
        "print(minl1, maxl1)\n",
    ),
    "may hold only check": ("f_test", 'check("f")', 'check("f2")'),
    r"\(grid_test\): the hidden test has a fault: `grid2` is not defined": (
        "grid_test",
        "lambda grid1:",
        "lambda grid2:",
    ),
    r"\(f_test\).*name 'refrence'": ("f_test", "k * reference", "k * refrence"),
    "`check` is not defined": ("setup", "import check, ", "import "),
    r"\(composite_p0_test\): a blank notebook earns 1": (
        "composite_p0",
        "### END SOLUTION",
        "### END SOLUTION\np0 = 0.8364838",
    ),
    "should have the id f_test": ("f_test", '"grade_id": "f_test"', '"grade_id": "cell-1a2b"'),
    r"\(grid\), line 1: no end solution": ("grid", "### END SOLUTION", ""),
    r"\(f2\), line 2: it holds a solution, but its type is not": (
        "f2",
        '"solution": true',
        '"solution": false',
    ),
    r"\(summary_test\): it depends on an earlier cell tagged display-only": (
        "waiting_times",
        '"nbgrader": {',
        '"tags": ["display-only"], "nbgrader": {',
    ),
    "would show students '### NUMBERS DRAW'": ("numbers-draw", "NUMBERS:", "NUMBERS"),
    r"Summary.*, line 1: {{P0}} cannot": ("recap", "Summary", "Summary {{P0}}"),
    "would show students '### BEGIN HIDDEN TEST'": ("f_test", "HIDDEN TESTS", "HIDDEN TEST"),
    "needs `from bayeslabs.expect import expect`": ("summary_test", "from bayeslabs.expect", "#"),
    r"\(grid_test\).*NameError.* on line 3": (
        "grid_test",
        'expect("grid1")',
        'oops\nexpect("grid1")',
    ),
}


@pytest.mark.parametrize("cause", BREAKAGES)
def test_a_faulty_lab_is_refused_and_nothing_changes(course, cause):
    before = contents(course.root / "release"), (course.root / "gradebook.db").read_bytes()
    edit_source(course, *BREAKAGES[cause])
    with pytest.raises(CourseError, match=cause):
        build(course, LAB1)
    assert (
        contents(course.root / "release"),
        (course.root / "gradebook.db").read_bytes(),
    ) == before


def test_an_answer_with_neither_its_type_nor_its_markers_is_pointed_out(course):
    path = course.folder("source", LAB1) / f"{LAB1}.ipynb"
    source = read_notebook(path)
    cell(source, "histogram").update(metadata={}, source="hist_ax = plt.gca()")
    path.write_text(json.dumps(source))
    with pytest.raises(CourseError, match=r"no answer above it.* the id histogram"):
        build(course, LAB1)


def test_a_mistake_that_gives_the_right_answer_is_warned_of(course, caplog):
    edit_source(course, "summary_test", "np.median(BANK)", "BANK.sum() / len(BANK)")
    build(course, LAB1)
    warning = "(summary_test): '`x_mean` is the median.' cannot be told from the right answer."
    assert warning in caplog.text


def test_a_reference_function_of_one_statement_is_looked_for(tmp_path, monkeypatch):
    body = "return (successes + prior_successes) / (trials + prior_trials)"
    (tmp_path / "reference.py").write_text(f"def rate():\n    {body}\ndef told():\n    'Only.'")
    monkeypatch.setattr(leaks, "REFERENCE", tmp_path / "reference.py")
    found = leaks.likely_leaks({}, {"mine.py": body.encode(), "other.py": b"x = 1"})
    assert list(found) == ["mine.py would show students the reference function rate."]


@pytest.mark.parametrize("stray", ["lab.ipynb.bak", "my_functions.py"])
def test_a_stray_copy_of_the_answers_is_refused(course, stray):
    folder = course.folder("source", LAB1)
    copied = folder / f"{LAB1}.ipynb" if stray.endswith("bak") else reference.__file__
    shutil.copy(copied, folder / stray)
    refused = command(course, "nbgrader", "generate_assignment", LAB1, "--force")
    assert refused.returncode == 1
    assert f"{stray}" in refused.stderr and "would show students" in refused.stderr
    assert (course.folder("release", LAB1) / f"{LAB1}.ipynb").exists()


def test_a_written_answer_that_is_not_marked_as_one_is_refused(course):
    path = course.folder("source", LAB1) / f"{LAB1}.ipynb"
    source = json.loads(path.read_bytes())
    cell(source, "grid_conclusion")["metadata"] = {}
    path.write_text(json.dumps(source))
    with pytest.raises(CourseError, match="Mark scheme"):
        build(course, LAB1)


def test_check_notices_a_stale_release_and_changes_nothing(course):
    edit_source(course, "title", "basic Python", "a little Python")
    (course.folder("release", LAB1) / "stray.txt").touch()
    assert differences(course, LAB1) == [f"{LAB1}.ipynb", "stray.txt", f"{LAB1}.zip"]
    assert command(course, "bayeslabs", "build", "--check", LAB1).returncode == 1
    assert "a little" not in (course.folder("release", LAB1) / f"{LAB1}.ipynb").read_text()


def test_a_broken_solution_turns_nbval_red(course):
    edit_source(course, "f2", "return under_h0 /", "return under_h1 /")
    line = [sys.executable, "-m", "pytest", "--nbval-lax", "-x", f"source/{LAB1}"]
    done = subprocess.run(line, cwd=course.root, capture_output=True, text=True)
    assert done.returncode == 1
    assert "returns p1" in done.stdout


def test_validate_agrees_with_check(course):
    path = course.folder("release", LAB1) / "mine.ipynb"
    optional_left_out = finished(course, all_customers="raise NotImplementedError()")
    path.write_text(json.dumps(optional_left_out))
    assert Validator().validate(str(path)) == {}
    path.write_text(json.dumps(finished(course, composite_p0="p0 = 0.836", wide_prior="")))
    failed = Validator().validate(str(path))["failed"]
    assert [each["source"] for each in failed] == ['check("composite_p0")', 'check("wide_prior")']
    assert "rounded too far" in failed[0]["raw_error"]


def test_run_all_gets_past_the_optional_exercise_and_a_plot_of_a_faulty_f2(built_course):
    notebook = finished(built_course)
    released = read_notebook(built_course.folder("release", LAB1) / f"{LAB1}.ipynb")
    cell(notebook, "all_customers")["source"] = cell(released, "all_customers")["source"]
    cell(notebook, "wide_prior")["source"] += "\ndef f2(*given):\n    return 1 / 0"
    cell(notebook, "hand_in")["source"] = "print('reached')"
    client = NotebookClient(nbformat.from_dict(notebook))  # it stops where Run All would
    ran = client.execute(cwd=built_course.folder("release", LAB1))
    assert cell(ran, "widening_values").outputs[0].ename == "ZeroDivisionError"
    assert cell(ran, "hand_in").outputs[0].text == "reached\n"


def test_check_in_a_students_kernel_gives_staged_hints_and_no_traceback(course):
    notebook = finished(course, f="def f(data, l0, l1):\n    return data.oops")
    asks = ['check("f", hint=1)', 'check("f", 2)', 'check("f", 9)', 'check("ff")', "check(f)"]
    insert_after(
        notebook, "f_test", *({**new_cell(ask), "id": f"ask{n}"} for n, ask in enumerate(asks))
    )
    unimported = "import sys; print({'nbgrader', 'bayeslabs'} & set(sys.modules))"
    insert_after(notebook, "hand_in", {**new_cell(unimported), "id": "modules"})
    client = NotebookClient(nbformat.from_dict(notebook), allow_errors=True)
    ran = client.execute(cwd=course.folder("release", LAB1))

    def said(name):
        (output,) = cell(ran, name).outputs
        return output.data["text/plain"]

    assert said("summary_test") == "✓ Right."
    assert "depends on your own values" in said("wide_prior_test")
    assert said("f_test").startswith("✗ Not yet.\nCalling `f` stopped with `AttributeError")
    assert "1. Start from" in said("ask0") and "2." not in said("ask0").replace("3.2.", "")
    assert "2. Indent" in said("ask1") and said("ask1") == said("ask2")
    assert "summary, histogram" in said("ask3") and said("ask3") == said("ask4")
    assert cell(ran, "modules").outputs[0].text == "set()\n"


def test_hand_in_leaves_nothing_in_the_source_folder(course):
    folder = course.folder("source", LAB1)
    done = command(course, "python", "-m", "helpers.handing_in", folder / f"{LAB1}.ipynb")
    assert "source notebook" in done.stdout
    assert list(files_under(folder)) == [f"{LAB1}.ipynb"]
