"""Work that is done once for a whole class, or not at all, changes nothing that a student has."""

import multiprocessing
import re
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from dataclasses import replace

import pytest

from bayeslabs.judging.displays import displays_in
from bayeslabs.sandbox.launcher import launcher
from bayeslabs.sandbox.libraries import libraries_in
from bayeslabs.sandbox.session import Session
from bayeslabs.sandbox.shared import libraries_of, share
from bayeslabs.store.settings import limits_for
from tests.support import new_cell

KIT = {"helpers/__init__.py": b"VALUE = 1", "labkit/__init__.py": b"", "data.txt": b"given"}


@pytest.fixture
def limits(built_course):
    return limits_for(built_course)


def shown(session, source):
    outputs = session.run(source).outputs
    return "".join(output.get("text", output.get("ename", "")) for output in outputs).strip()


def released(*cells):
    return {"cells": [new_cell(source) | {"metadata": metadata} for source, metadata in cells]}


@pytest.mark.parametrize(
    ("source", "found"),
    [
        ("import pandas as pd, seaborn as sns", ["pandas", "seaborn"]),
        ("%matplotlib inline\nfrom scipy import (\n    stats,\n)", ["scipy"]),
        ("def f():\n    from sklearn.linear_model import Ridge", ["sklearn.linear_model"]),
        ("x = 1; import sympy", ["sympy"]),
        ("import torch, helpers, pandas_extras  # then import pandas", []),
    ],
)
def test_only_libraries_that_survive_a_fork_are_found(source, found):
    assert libraries_in([source]) == found


def test_a_releases_libraries_are_loaded_and_leave_no_trace(limits):
    notebook, files = released(("import sympy.absent", {})), {"own.py": b"import ipywidgets"}
    libraries = libraries_of([notebook], ["import pandas as pd"], files)
    assert libraries == ["ipywidgets", "pandas", "sympy.absent"]
    launcher(libraries)
    look = (
        "import sys, matplotlib.pyplot as plt\n"
        "print('pandas' in sys.modules, 'table' in dir(), plt.get_fignums(), len(In))"
    )
    with closing(Session({}, 1, limits)) as session:
        assert shown(session, look) == "True False [] 2"


def test_what_the_kit_may_import_is_not_loaded_for_it():
    assert libraries_of([], [], KIT | {"labkit/tables.py": b"import pandas"}) == []


def test_a_forked_worker_gets_a_copy_of_the_server_which_ends_with_it(limits):
    original = launcher(["ipywidgets"])
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as worker:
        home, said = worker.submit(in_a_worker, limits).result()
    assert said == "True PermissionError"
    assert home != original.home
    deadline = time.monotonic() + 20
    while home.exists() and time.monotonic() < deadline:
        time.sleep(0.01)
    assert not home.exists()
    assert launcher() is original


def in_a_worker(limits):
    look = "import os, sys; print('ipywidgets' in sys.modules, end=' '); os.listdir('..')"
    with closing(Session({}, 1, limits)) as session:
        return session.launcher.home, shown(session, look)


def test_a_display_is_shared_only_by_those_whose_own_run_would_show_the_same(limits):
    sources = [f"print({shows}, os.getpid())" for shows in ("given", "answer", "f()")]
    stub = "", {"nbgrader": {"solution": True, "grade_id": "q"}}
    tagged = [(source, {"tags": ["display-only"]}) for source in sources]
    notebook = released(("import os; given = 7", {}), stub, *tagged)
    with closing(Session({}, 0, limits)) as session:
        displays = displays_in(notebook, {"q": "answer = 0.3; f = lambda: 'secret'"}, session)

    def seen(answer):
        with closing(Session({}, 1, limits, displays)) as session:
            session.run(f"import os; given = 7; f = lambda: 'mine'; {answer}")
            own = shown(session, "print(os.getpid())")
            return [re.sub(r"\d+$", "once", shown(session, s).replace(own, "own")) for s in sources]

    assert seen("answer = 0.1 + 0.2") == ["7 once", "0.3 once", "mine own"]
    assert seen("answer = 0.3001; given = [7]") == ["[7] own", "0.3001 own", "mine own"]
    assert seen("pass") == ["7 once", "NameError", "mine own"]


def test_a_session_for_values_shows_nothing_and_shares_nothing(limits):
    drawn = (
        "import os, matplotlib.pyplot as plt\n"
        "drawings = []; plt.gcf().canvas.mpl_connect('draw_event', drawings.append)\n"
        "ax = plt.gca(); ax.axhline(2); ax.plot([50, 90], [1, 3])\n"
        "print('text'); left = os.path.exists('left'); ran = False; 1 / 0"
    )
    with closing(Session({}, 1, limits, {"ran = True": None})) as first:
        first.run("open('left', 'w').close()")
        with closing(first.for_values()) as second:
            for session in first, second:
                assert bool(session.run(drawn).outputs) == (session is first)
                session.run("ran = True")
                session.run("facts = [len(drawings), left, ran]")
            assert list(second.value("facts")) == [0, False, False]
            assert str(second.value("ax")) == str(first.value("ax"))
        assert list(first.value("facts")) == [1, True, True]


@pytest.mark.parametrize("confine", [True, False])
def test_no_student_changes_the_kit_for_another(limits, confine):
    shared = share(KIT, replace(limits, confine=confine))
    look = "import helpers, os; print(helpers.VALUE, os.path.exists('helpers/mine.py'))"
    theirs = {"helpers/mine.py": b"", "helpers/__init__.py": b"VALUE = 2"}
    with closing(shared.session(theirs | KIT, 1)) as session:
        assert shown(session, look) == "1 True"
    with closing(shared.session(KIT | theirs, 1)) as session:
        assert shown(session, look) == "2 True"
    with closing(shared.session(KIT, 1)) as session:
        session.run("open('data.txt', 'w').close(); open('helpers/__init__.py', 'w').close()")
    with closing(shared.session(KIT, 1)) as session:
        assert shown(session, f"{look}; print(open('data.txt').read())") == "1 False\ngiven"
