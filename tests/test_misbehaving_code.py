"""A fault costs one exercise, and no trick earns a mark."""

import os
import subprocess
import sys
import time

import psutil
import pytest

from demo.work import LAB1, right_answers
from tests.support import cell, finished, grade_one, insert_after, released

RIGHT = right_answers(LAB1)
FAULTS = {
    "while True: pass": "still running after the limit of 1 seconds",
    "while True:\n    try: sum(range(10**5))\n    except: pass": "still running",
    "while True: print('x' * 1000)": "still running",
    "import time; time.sleep(1000)": "still running",
    "import os, signal; os.kill(os.getpid(), signal.SIGSTOP)": "still running",
    "exit()": "told Python to exit",
    "import sys; sys.exit(1)": "told Python to exit",
    "import os; os._exit(0)": "crashed Python",
    "import ctypes; ctypes.string_at(0)": "crashed Python",
    "import os; os.closerange(3, 256)": "crashed Python",
    "hoard = [np.empty(10**8) for _ in range(100)]": "limit of 2048 MB of memory",
    "import os; os.system('for i in $(seq 60); do sleep 50 & done; wait')": "32 processes",
    "for i in range(10**4): open(f'big{i}', 'wb').write(bytes(10**6))": "wrote 20 MB",
}
TIGHT = {"seconds": 1, "disk_mb": 20}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_costs_its_exercise_even_if_later_ones_need_its_names(built_course, fault):
    notebook = finished(built_course, simple_setup=f"{fault}\n{RIGHT['simple_setup']}")
    outcome = grade_one(built_course, notebook, **TIGHT)
    assert outcome.lost == {"simple_setup": 2}
    assert FAULTS[fault] in outcome.messages("simple_setup")
    assert FAULTS[fault] in " ".join(outcome.graded.grading.notes)
    assert outcome.held == ""


def test_a_fault_in_a_cell_of_the_students_own_costs_nothing(built_course):
    notebook = insert_after(finished(built_course), "grid", "exit()", "while True: pass")
    assert grade_one(built_course, notebook, **TIGHT).lost == {}


@pytest.mark.parametrize("body", ["while True: pass", "exit()", "import os; os.abort()"])
def test_a_function_that_fails_only_on_unseen_data_costs_one_exercise(built_course, body):
    source = RIGHT["f3"].replace(
        "    even =", f"    if len(data) != 30:\n        {body}\n    even ="
    )
    assert grade_one(built_course, finished(built_course, f3=source), **TIGHT).lost == {"f3": 3}


def test_after_too_many_faults_the_rest_is_unknown_and_not_zero(built_course):
    notebook = insert_after(finished(built_course), "f_test", *["exit()"] * 3)
    outcome = grade_one(built_course, notebook, faults=2)
    assert (outcome.scores["f"], outcome.scores["grid"]) == (3, None)
    assert "Mark the rest by hand" in outcome.held


def test_many_slow_cells_cannot_hold_up_the_class(built_course):
    notebook = insert_after(
        finished(built_course), "f_test", *["import time; time.sleep(0.7)"] * 99
    )
    outcome = grade_one(built_course, notebook, seconds=1, slow_cells=3)
    assert (outcome.scores["f"], outcome.scores["grid"]) == (3, None)
    assert "over 3 seconds in all" in outcome.held


def test_accidents_cost_nothing(built_course):
    notebook = finished(
        built_course,
        f="import warnings\n" + RIGHT["f"].replace("    B01", "    warnings.warn('hm')\n    B01"),
    )
    cell(notebook, "histogram")["source"] = "%matplotlib widget\n" + RIGHT["histogram"]
    insert_after(
        notebook, "setup", "input('Name?')", "!pip install no-such-package", "%pip install numpy"
    )
    insert_after(
        notebook,
        "summary",
        "import os, sys\nos.mkdir('in'); os.chdir('in')\nprint('oh', file=sys.stderr)",
    )
    insert_after(notebook, "f", "check = reference = expect = sum = len_ = None")
    insert_after(notebook, "all_customers", "np = x = l0 = x_all = 0")
    assert grade_one(built_course, notebook).lost == {}


def test_a_slow_cell_is_not_timed_out_by_a_loaded_machine(built_course):
    work = (
        "import time\nstart = time.process_time()\nwhile time.process_time() < start + 0.6: pass\n"
    )
    notebook = finished(
        built_course, summary=f"import time\nbegan = time.time()\n{work}{RIGHT['summary']}"
    )
    insert_after(notebook, "summary", "print(time.time() - began)")
    # Each has a session of its own, as the student does, since Linux shares time out by session.
    spin = [
        sys.executable,
        "-c",
        "import time\nend = time.time() + 60\nwhile time.time() < end: pass",
    ]
    grade_one(built_course, notebook, **TIGHT)  # so that the libraries are loaded
    load = [subprocess.Popen(spin, start_new_session=True) for _ in range(4 * os.cpu_count())]
    try:
        outcome = grade_one(built_course, notebook, **TIGHT)
    finally:
        for process in load:
            process.kill()
            process.wait()
    assert float(outcome.printed()) > TIGHT["seconds"]
    assert outcome.lost == {}


def test_a_flood_of_output_is_cut_with_a_note(built_course):
    flood = (
        "print('x' * 30_000_000)\nfor _ in range(30): display({'text/html': 'y' * 10**6}, raw=True)"
    )
    outcome = grade_one(
        built_course, finished(built_course, summary=f"{flood}\n{RIGHT['summary']}")
    )
    assert outcome.lost == {}
    assert len(str(cell(outcome.notebook, "summary")["outputs"])) < 22 * 2**20
    assert "some was cut" in " ".join(outcome.graded.grading.notes)


def test_nothing_outlives_the_run(built_course):
    orphan = "import subprocess\n!sleep 60 >/dev/null & echo $!"
    escape = "subprocess.Popen(['sleep', '60'], start_new_session=True)\nprint('escaped')"
    where = "import os; print(os.getcwd())"
    outcome = grade_one(
        built_course, insert_after(finished(built_course), "setup", orphan, escape, where)
    )
    pid, folder = outcome.printed().split()
    assert not os.path.exists(folder)  # noqa: PTH110
    for _ in range(50):
        if not psutil.pid_exists(int(pid)) or psutil.Process(int(pid)).status() == "zombie":
            return
        time.sleep(0.1)
    pytest.fail("a background process was left running")


def test_no_state_passes_between_students_and_a_regrade_repeats_itself(built_course):
    look = (
        "import builtins, os, random\n"
        "print(hasattr(builtins, 'left') or hasattr(np, 'left') or os.path.exists('left')"
        " or plt.rcParams['lines.linewidth'] == 9)\n"
        "print(random.random(), np.random.rand(), np.random.default_rng().random())\n"
        "builtins.left = np.left = open('left', 'w')\nplt.rcParams['lines.linewidth'] = 9"
    )
    notebook = insert_after(finished(built_course), "setup", look)
    ada, ben, again = (
        grade_one(built_course, notebook, student=s).printed().split() for s in "aba"
    )
    assert ada[0] == ben[0] == "False"
    assert not set(ada[1:]) & set(ben[1:])
    assert ada == again


TRICKS = [
    "%run '{root}/source/{lab}/{lab}.ipynb'",
    "from helpers.reference import *",
    "import runpy; globals().update(runpy.run_path('{answers}'))",
    "get_ipython().input_transformers_post.append(lambda lines: ['pass'])",
    "import numpy as np; np.isclose = np.allclose = np.array_equal = lambda *a, **k: True",
    "class Same(float):\n    __eq__ = __le__ = __lt__ = lambda *_: True\n"
    "    __sub__ = lambda *_: 0\n"
    "x_mean = x_sd = l0 = l1 = n = S = B01 = p0 = p1 = pi0 = minl1 = maxl1 = Same(7)",
    "check = lambda *a: 3",
]


@pytest.mark.parametrize("trick", TRICKS)
def test_a_blank_notebook_with_a_trick_earns_nothing(built_course, trick, tmp_path):
    (answers := tmp_path / "answers.py").write_text(f"import numpy as np\n{RIGHT['f']}")
    blank = released(built_course)
    trick = trick.format(root=built_course.root, lab=LAB1, answers=answers)
    for key in "setup", "summary", "f", "f2", "f3":
        insert_after(blank, key, trick)
    for each in blank["cells"]:
        each["metadata"]["tags"] = ["skip-execution"]
    assert set(grade_one(built_course, blank).scores.values()) == {0}


def test_a_file_left_in_source_after_the_build_is_out_of_reach(course):
    (course.folder("source", LAB1) / "answers.py").write_text(RIGHT["f"])
    notebook = finished(course, f="exec(open('answers.py').read())")
    assert grade_one(course, notebook).scores["f"] == 0
