"""What `check` says in a real shell, where cells fail and variables outlive their code."""

import pytest

from demo.work import LAB1, LAB2, right_answers
from tests.judging import session_for

RIGHT = right_answers(LAB1)
SET_UP = """
import matplotlib.pyplot as plt, numpy as np
from scipy import special, stats
from helpers import check
x = np.array([0.8, 0.8, 1.3, 1.5, 1.8, 1.9, 1.9, 2.1, 2.6, 2.7, 2.9, 3.1, 3.2, 3.3, 3.5, 3.6, 4.0,
              4.1, 4.2, 4.2, 4.3, 4.3, 4.4, 4.4, 4.6, 4.7, 4.7, 4.8, 4.9, 4.9])
"""


@pytest.fixture
def after(built_course, request):
    """Runs some cells, and gives the state and the text that `check` then shows."""
    with session_for(built_course, getattr(request, "param", LAB1)) as session:
        session.run(SET_UP)

        def after(key, *cells):
            for cell in cells:
                session.run(cell)
            (shown,) = session.run(f"check({key!r})").outputs
            return shown["metadata"].get("bayeslabs", {}).get("state"), shown["data"]["text/plain"]

        yield after


def test_a_right_answer_edited_into_an_error_is_not_ticked_from_its_old_values(after):
    right = RIGHT["simple_setup"]
    assert after("simple_setup", right)[0] == "right"
    for cells in [right.replace("len(x)", "len(x")], []:  # checking again changes nothing
        state, text = after("simple_setup", *cells)
        assert state == "wrong" and text.count("syntax error on line 2") == 1
    assert "NameError" in after("simple_setup", right.replace("len(x)", "len(y)"))[1]
    assert after("simple_setup", right, "print(unrelated)")[0] == "right"


def test_a_raise_line_is_named_when_it_is_in_the_way(after):
    stub, right = "# YOUR CODE HERE\nraise NotImplementedError()\n", RIGHT["simple_setup"]
    assert after("simple_setup", stub)[0] == "blank"
    state, text = after("simple_setup", stub + right)
    assert state == "wrong" and "`raise NotImplementedError()`, so nothing below ran" in text
    assert "not defined" not in text
    state, text = after("simple_setup", right + stub)
    assert state == "right" and "delete the `raise` line" in text
    assert (
        "`raise NotImplementedError()`"
        in after("f", "def f(*a):\n    raise NotImplementedError()")[1]
    )


def test_a_name_that_a_later_exercise_reuses_is_not_called_wrong(after):
    assert after("simple_test", RIGHT["simple_setup"], RIGHT["simple_test"])[0] == "right"
    for later in RIGHT["composite_p0"], "p0 = f2(x, 0.3, 3, 4)":
        state, text = after("simple_test", RIGHT["f2"], later)
        assert state == "form" and "`p0` has a new value from later work" in text
    assert (
        after("simple_test", RIGHT["simple_test"].replace("(1 + B01)", "(2 + B01)"))[0] == "wrong"
    )


@pytest.mark.parametrize(
    "later",
    [
        "grid1 = np.linspace(0, 1, 100)\nfor l1 in grid1:\n    pass",
        "l0 = 0.3; p0 = 0.836",
        "grid1 = [1]\nfor l1 in grid1:\n    pass\nl0 = 0.3",
    ],
)
def test_a_name_that_the_student_reuses_is_not_called_wrong(after, later):
    state, text = after("simple_setup", RIGHT["simple_setup"], later)
    assert state == "form" and "has a new value from later work" in text
    assert after("simple_setup", RIGHT["simple_setup"], "S = x.mean()")[0] == "wrong"


def test_working_for_a_written_answer_may_reuse_two_names(after):
    cells = [RIGHT[key] for key in ("simple_setup", "simple_test", "f2", "composite_p0")]
    state, text = after("simple_test", *cells, "B01 = p0 / (1 - p0); two_log_B10 = -np.log(B01)")
    assert state == "form" and "`B01` has a new value" in text


def test_a_prior_whose_names_were_reused_does_not_hide_a_later_mistake(built_course):
    right = right_answers(LAB2)
    koalas = "alpha = 2; beta = 2; sum_y = 38\na_post, b_post = alpha + sum_y, beta + 12"
    slipped = right["next_puppy"].replace("np.quantile", "np.percentile")
    with session_for(built_course, LAB2) as session:
        session.run(SET_UP + "from helpers import *\nrng = np.random.default_rng(1)")
        for cell in right["prior"], right["posterior"], right["posterior_summary"], koalas, slipped:
            session.run(cell)
        shown = session.run("check('prior'); check('posterior'); check('next_puppy')").outputs
    prior, posterior, puppy = (output["data"]["text/plain"] for output in shown)
    assert "`alpha` has a new value" in prior and "`alpha` has a new value" in posterior
    assert "counts from 0 to 100" in puppy


def test_an_assigned_title_is_told_to_use_set_title(after):
    cell = RIGHT["histogram"].replace('title="Waiting times", ', "") + 'hist_ax.title = "Waits"'
    for source in cell, cell + "\nplt.show()":
        state, text = after("histogram", source)
        assert state == "wrong" and "`set_title(" in text and "does not show" not in text


def test_a_missing_or_damaged_rules_file_is_reported(after):
    for spoil in (
        "open('helpers/checks.json', 'w').write('{')",
        "__import__('os').remove('helpers/checks.json')",
    ):
        state, text = after("summary", spoil)
        assert state is None and "helpers/checks.json" in text
