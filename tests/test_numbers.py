"""Filling a lab's numbers in. Nothing here needs a kernel."""

import ast
import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bayeslabs import CourseError
from bayeslabs.notebooks.cells import grade_id, is_answer, is_test, points, read_notebook
from bayeslabs.numbers import fill
from bayeslabs.numbers.cells import check_conditions, evaluate, kind_of, numbers_cells
from bayeslabs.numbers.code import fill_code
from bayeslabs.numbers.text import fill_text
from demo.work import LAB1, LAB2, LABS
from tests.support import REPOSITORY, cell, new_cell

NAMES = {"N": np.int64(3), "LOW": -2.5, "XS": np.array([1.0, 2.5]), "ON": True, "np": np, "n": 1}
DECLARED = "### NUMBERS: DECLARED\nRATE = 2\n"


def source_of(lab):
    return read_notebook(REPOSITORY / "source" / lab / f"{lab}.ipynb")


def notebook(*sources):
    return {"cells": [new_cell(s) if isinstance(s, str) else s for s in sources]}


def text(source):
    return new_cell(source, "markdown")


@pytest.mark.parametrize(
    ("written", "released"),
    [
        ("{{N}} of {{ N * 2 }}", "3 of 6"),
        ("{{0.1 + 0.2}}, {{6 / 2}}, {{LOW:.2f}}, {{1 / N:.0%}}", "0.3, 3, -2.50, 33%"),
        ("{{10 ** N * N:,}}", "3,000"),
        ("{{XS}}; {{XS[:1]}}; {{XS[1:]:.2f}}; {{[1, 2, N]}}", "1 and 2.5; 1; 2.50; 1, 2 and 3"),
        (r"\frac{{{N}}}{{{N}}^2} y_{{{N}}}", r"\frac{3}{3^2} y_{3}"),
        (r"\frac{a}{\sqrt{b}} { {c}}", r"\frac{a}{\sqrt{b}} { {c}}"),
        ("{{if ON}}a\n\n{{N}}{{else}}{{missing}}{{end}}, {{if N > 5}}b{{end}}c", "a\n\n3, c"),
        ("{{if not ON}}a{{end}} {{if not ON}}b{{else}}c{{end}}", " c"),
    ],
)
def test_text(written, released):
    assert fill_text(written, NAMES) == released


@pytest.mark.parametrize(
    ("written", "released"),
    [
        ("λ = 'é'; y = LOW**N  # N", "λ = 'é'; y = (-2.5)**3  # N"),
        ("%matplotlib inline\nx = XS", "%matplotlib inline\nx = np.array([1.0, 2.5])"),
        ("f(N=n, a=b.N, s='N')", "f(N=n, a=b.N, s='N')"),
        ('t = f"{N} at {LOW:.2f}"', "t = '3 at -2.50'"),
        ('t = f"{n + N:.1f} {{N}}"', "t = f'{n + 3:.1f} {{N}}'"),
        ("a = 1\r\nb = N\x0c\nc = N", "a = 1\r\nb = 3\x0c\nc = 3"),
    ],
)
def test_code(written, released):
    assert fill_code(written, NAMES) == released


SCALARS = st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.text(max_size=5)


@given(st.recursive(SCALARS, lambda inner: st.lists(inner, max_size=25) | st.tuples(inner, inner)))
def test_filled_code_means_what_the_source_meant(value):
    filled = fill_code("('é', VALUE, [VALUE, 1])", {"VALUE": value})
    assert ast.literal_eval(filled) == ("é", value, [value, 1])


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        ([DECLARED, text("a\n{{RAET}}")], r"cell 2 \(a\), line 2: {{RAET}} cannot be filled"),
        ([DECLARED, text("$e^{{x}}$")], "put a space between them"),
        ([DECLARED, text("{{if RATE}} never ends")], "A passage is"),
        ([DECLARED, text("{{print}}")], "not a number"),
        ([DECLARED, "a = 1\nRATE = 3"], "cell 2 .*line 2: RATE is set in the NUMBERS cells"),
        ([DECLARED + "SCALE = 1 / RATE"], "line 3: declare one name in capitals"),
        ([DECLARED + "scale = 1"], "line 3: declare one name in capitals"),
        ([DECLARED + "SCALE = ("], "cell 1 .*line 3: '\\(' was never closed"),
        ([DECLARED, "### NUMBERS: DERIVED\n\nA = RATE / 0"], "cell 2 .*line 3: ZeroDivisionError"),
        ([DECLARED, "### NUMBERS: DERIVED\nF = len", "F"], "cannot be written as plain numbers"),
        ([DECLARED, DECLARED], "join this to cell 1"),
        ([DECLARED, "### NUMBERS: DERIVE"], "one of DECLARED, DERIVED"),
        (["### NUMBERS: DERIVED"], "no cell begins with ### NUMBERS: DECLARED"),
    ],
)
def test_a_slip_is_named_with_its_place(cells, cause):
    with pytest.raises(CourseError, match=cause):
        fill(notebook(*cells))


def test_a_lab_with_no_numbers_cell_is_left_as_it_is():
    plain = notebook("RATE = 2", text("$e^{{x}}$"))
    filled = fill(plain)
    assert (filled.notebook, filled.numbers, filled.prelude) == (plain, "", "")


def test_a_test_that_runs_in_the_students_kernel_is_filled_in():
    test = new_cell("assert rate == RATE") | {"metadata": {"nbgrader": {"grade": True}}}
    assert fill(notebook(DECLARED, test)).notebook["cells"][0]["source"] == "assert rate == 2"


def test_earlier_numbers_give_todays_lab_for_those_numbers():
    today = source_of(LAB1)
    # No condition is checked, and a name that the earlier release lacked keeps today's value.
    earlier = fill(today, "### NUMBERS: DECLARED\nNULL = 0.9")
    names = {}
    exec(earlier.prelude, names)
    assert (names["NULL"], names["RATE"], earlier.numbers[-10:]) == (0.9, 4, "NULL = 0.9")
    assert names["COMPOSITE_P0"] < 1e-9
    assert "l0=0.9, alpha=2" in cell(earlier.notebook, "composite_p0")["source"]
    assert "Reads 0.000 as" in cell(earlier.notebook, "composite_conclusion")["source"]
    tests = [list(filter(is_test, nb["cells"])) for nb in (today, earlier.notebook)]
    assert tests[0] == tests[1]


def test_the_defaults_are_the_practicals():
    lab1, lab2 = (fill(source_of(lab)).notebook for lab in (LAB1, LAB2))
    assert "You should get about 0.836." in cell(lab1, "composite-p0-question")["source"]
    assert "Ghitany" in cell(lab1, "section-1")["source"]
    assert "our 25 puppies waited 20 days" in cell(lab2, "section-5")["source"]
    assert "simulated" not in str(lab1) + str(lab2)


OWN_NUMBERS = {
    LAB1: r"(?<!-)30|0\.3|0\.6|0\.836|0\.125|2\.33+|3\.32?(?= min)|0\.989|0\.923|0\.967",
    LAB2: r"18|25|20|38|(?<!about )50|(?<!rng\()51|28|19\.9|21\.7",
}


@pytest.mark.parametrize("lab", LABS)
def test_no_number_of_the_lab_is_typed_a_second_time(lab):
    for each in source_of(lab)["cells"]:
        if not kind_of(each):
            # A function's trial inputs are the same whatever the lab's numbers.
            source = re.sub(r"(?s)(examples|unseen)=\[.*?\],\n|\d+, RNG", "", each["source"])
            assert not re.findall(rf"(?<![\d.])(?:{OWN_NUMBERS[lab]})(?!\.?\d)", source), each["id"]


@pytest.mark.parametrize("lab", LABS)
def test_every_scheme_point_has_a_note_for_the_student(lab):
    written = [c for c in source_of(lab)["cells"] if is_answer(c) and c["cell_type"] == "markdown"]
    assert written
    for answer in written:
        noted = re.findall(r"^- \((\d)\) .+\n  - If missed: .+", answer["source"], re.MULTILINE)
        assert sum(map(int, noted)) == points(answer), grade_id(answer)


@pytest.mark.parametrize(
    ("lab", "typed", "claim"),
    [
        (LAB1, "NULL = 0.2", "5.3 finds positive"),
        (LAB1, "RATE_1 = 0.4", "3.9 says that H1 is worse"),
        (LAB1, "PRIOR_ODDS = 0.5", "5.5 leans towards H0"),
        (LAB1, f"WAITS = {list(range(1, 101))}", "credits the published data"),
        (LAB2, "MEAN_WAIT = 25", "5.1 tells these three apart"),
        (LAB2, "HABITS = [0.2, 0.5, 0.4]", "add up to 1"),
        (LAB2, "HABITS = [0.25, 0.5, 0.25]", "unweighted mean"),
        (LAB2, "ACCEPTED = 25", "6.1 tells mistakes in a apart"),
    ],
)
def test_numbers_that_would_make_the_lab_untrue_are_refused(lab, typed, claim):
    cells = numbers_cells(source_of(lab))
    with pytest.raises(CourseError, match=rf"cell 4 .*line \d+: .*condition: .*{claim}"):
        check_conditions(cells, evaluate(cells, typed))
