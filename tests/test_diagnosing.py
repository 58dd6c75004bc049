"""Diagnoses on a subject that neither lab teaches, and the promises that they keep."""

import json
import os
import random
import time

import matplotlib.pyplot as plt
import numpy as np
import pytest
from scipy import special, stats

from bayeslabs.diagnose.stated import stated_above
from bayeslabs.expect import expect
from bayeslabs.expect.expectation import judging
from bayeslabs.expect.judge import Judge
from bayeslabs.judging.public import public_copy
from bayeslabs.sandbox.aside import aside
from demo.work import LAB1, LAB2, right_answers
from labkit.checking.verdict import verdict
from labkit.checking.work import Namespace
from labkit.diagnosing import misses, program
from labkit.diagnosing.errors import explain
from tests import tiny_lab
from tests.judging import attempt
from tests.support import grade_one, new_cell
from tests.test_check import after  # noqa: F401

HEIGHTS = np.array([171.2, 168.4, 180.9, 175.5, 162.3, 177.1, 169.8])
STATED = {
    "numbers": [165, 12, 7.5, 95, 0.95, 178],
    "names": ["y", "pilot", "mu", "tau", "sigma", "n", "mu_post", "tau_post"],
}
GIVEN = """
y, pilot = HEIGHTS.copy(), HEIGHTS[:3] + 1
ratios = y / 170
mu, tau, sigma, n = 165, 12.0, 7.5, 7
tau_post = (1 / tau**2 + n / sigma**2) ** -0.5
mu_post = tau_post**2 * (mu / tau**2 + y.sum() / sigma**2)
"""


def evidence(data, a, b):
    """The marginal likelihood of Poisson counts under a gamma prior, but for their factorials."""
    total = np.sum(data)
    return b**a / special.gamma(a) * special.gamma(a + total) / (b + len(data)) ** (a + total)


@pytest.fixture
def says(monkeypatch):
    """What `check` says of a cell, for a test that expects whatever `solution` gives."""

    def names_after(*cells):
        names = {"np": np, "stats": stats, "special": special, "plt": plt, "HEIGHTS": HEIGHTS}
        for cell in GIVEN, *cells:
            exec(cell, names)
        names["check"] = print
        return names

    def says(solution, cell, test=None, before="", look=lambda names: None):
        right = names_after(solution)
        with judging(judge := Judge(Namespace(right))):
            test() if test else expect("z").close_to(right["z"])
        public = json.loads(json.dumps(public_copy({"metadata": {}}, judge, STATED)))
        monkeypatch.setattr(program, "cells_run", lambda: [GIVEN, before, cell])
        names = names_after(before, cell)
        seen = look(names)
        state, lines = verdict(public, Namespace(names))
        assert state == "wrong" and look(names) == seen
        return " ".join(lines)

    monkeypatch.setattr(misses, "SECONDS", 20)  # or a slow machine would find less
    yield says
    plt.close("all")


SHRUNK = "z = (mu / tau**2 + y.sum() / sigma**2) / (1 / tau**2 + n / sigma**2)"
TAIL = "z = stats.norm.sf(178, mu_post, scale=tau_post)"
ENDS = "z = stats.norm.ppf([0.025, 0.975], mu_post, tau_post)"
ODDS = "odds = stats.norm.pdf(170, mu, tau) / stats.norm.pdf(170, mu_post, tau_post)\n"
VALUES = [
    (SHRUNK, ("(1 / tau**2 + n / sigma**2)", "1 / tau**2 + n / sigma**2"), "Brackets are missing"),
    (SHRUNK, ("y.sum()", "y.mean()"), "gives a mean, where the question needs a sum"),
    (SHRUNK, ("y.sum()", "pilot.sum()"), "`pilot` is the wrong variable"),
    (SHRUNK, ("mu / tau**2", "mu / tau"), "`tau` should be squared"),
    (SHRUNK, ("+ y.sum()", "- y.sum()"), "subtracts where it should add"),
    (TAIL, ("sf", "cdf"), "gives the probability below a value"),
    (TAIL, ("178", "187"), "`187` is not the right number"),
    (ENDS, ("mu_post, tau_post", "tau_post, mu_post"), "in each other's places"),
    (TAIL, ("_post", ""), "belongs to the prior, where the question needs the posterior"),
    (ENDS, ("0.025, 0.975", "0.05, 0.95"), "two tails"),
    (ENDS, ("ppf", "pdf"), "gives a density, where the question needs a quantile"),
    (ODDS + "z = odds / (1 + odds)", ("odds / (1 + odds)", "odds"), "is odds, where a probability"),
    ("z = np.mean(y > 170)", (">", "<"), "points the wrong way"),
    ("z = y.mean() / sigma * n**0.5", (" * n**0.5", " * n"), "square"),
    (SHRUNK, ("z =", "Z ="), "Your answer is in `Z`"),
]


@pytest.mark.parametrize(("solution", "slip", "words"), VALUES)
def test_a_slip_in_a_formula_is_named_without_the_answer(says, solution, slip, words):
    names = {"np": np, "stats": stats, "HEIGHTS": HEIGHTS}
    exec(GIVEN + solution, names)
    said = says(solution, solution.replace(*slip))
    assert words in said
    assert f"{np.ravel(names['z'])[0]:.3g}" not in said and solution.split("= ")[-1] not in said


FUNCTION = """def m(data, a, b):
    k, total = len(data), np.sum(data)
    constant = b**a / special.gamma(a)
    return constant * special.gamma(a + total) / (b + k) ** (a + total)"""
FUNCTIONS = [
    (("len(data)", "7"), "`7` is typed in"),
    (("(b + k)", "(b + n)"), "`n` comes from the cells above"),
    ((" / special.gamma(a)", ""), "a factor is missing, which involves `a`"),
    (("b**a / ", "1 / "), "which involves `a` and `b`"),
    (("(data, a, b)", "(data, b, a)"), "in each other's places"),
    (("    k, total", "    a, b = 2, 4\n    k, total"), "never uses the `a` and `b`"),
]


@pytest.mark.parametrize(("slip", "words"), FUNCTIONS)
def test_a_slip_in_a_function_is_named(says, slip, words):
    def test():
        cases = [([1, 0, 4], 3.5, 1.2), ([2, 6], 0.7, 2.6)]
        expect("m").behaves_like(evidence, examples=cases, unseen=[([5], 1.5, 1.5)])

    assert words in says(FUNCTION, FUNCTION.replace(*slip), test)


def test_a_wrong_threshold_is_not_taken_for_a_missing_step(says):
    solution = "ratios = np.array(ratios)\nz = y[ratios > 1].min()"  # as does log(ratios) > 0
    assert "`0` is not the right number" in says(solution, solution.replace("> 1", "> 0"))


def test_a_scratch_variable_is_never_what_the_question_needs(says):
    said = says("z = np.sum(y**3)", "z = np.sum(pilot)", before="scratch = y**3")
    assert "scratch" not in said


def test_two_edits_that_both_fit_are_given_as_possibilities(says):
    said = says("z = 165 * 0.3 + 12 * 0.3", "z = 7.5 * 0.3 + 12 * 0.3")
    assert "`7.5` is not the right number" in said and "Either" not in said
    both = says("z = np.log(165 + 12)", "z = np.log(165 + 165)")
    assert "Either" in both and " Or: " in both


@pytest.mark.parametrize("seed", range(4))
def test_no_slip_is_named_by_chance(says, seed):
    """The target is near the student's value, but no edit of their code leads to it."""
    near = f"{SHRUNK} * {random.Random(seed).uniform(0.9, 0.99)}"
    assert says(near, SHRUNK).startswith("`z` does not have the right value.")


def test_diagnosing_leaves_no_trace(says, capsys):
    before = "rng, seen = np.random.default_rng(1), []\nfig, ax = plt.subplots()"
    cell = """
y.sort()
y[0] = y[0] * 2 / 2
seen.append(rng.random() + np.random.random())
print("noise")
plt.figure()
ax.plot(y)
z = np.median(y) + 0 * len(seen)
"""

    def look(names):
        states = names["rng"].bit_generator.state, np.random.get_state()[2]
        drawn = plt.get_fignums(), len(names["ax"].lines)
        return repr((names["y"], names["seen"], names["z"], states, drawn, sorted(names)))

    assert "gives a median" in says("z = y.mean()", cell, before=before, look=look)
    assert capsys.readouterr().out == "noise\n"


def test_code_that_writes_a_file_is_not_run_again(says, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    cell = "z = np.median(y) + 0 * open('log', 'a').write('ran')"
    says("z = y.mean()", cell)
    assert (tmp_path / "log").read_text() == "ran"


@pytest.mark.parametrize(
    ("before", "cell"),
    [
        ("", "z = 1.0\nwhile z < 10:\n    z = z + 1"),
        ("def count(by):\n  k = 0\n  while k < 9:\n    k += by\n  return k", "z = count(2)"),
        ("big = 100_000", "z = 7 ** 2 * big * big % 11"),
        ("big = 100_000", "z = np.ones(big + big).sum() + len([0] * (big + big))"),
    ],
)  # fmt: skip
def test_an_edit_that_would_run_away_is_stopped(says, monkeypatch, before, cell):
    monkeypatch.setattr(misses, "SECONDS", 0.3)
    started = time.process_time()
    says("z = 0.123456", cell, before=before)
    assert time.process_time() - started < 2


def test_a_slip_in_a_plot_is_named(says):
    def test():
        expect("ax").shows_line("There is no line at the mean.", x=HEIGHTS.mean())

    right = "fig, ax = plt.subplots()\nax.hist(y)\nax.axvline(np.mean(y))"
    assert "gives a horizontal line" in says(right, right.replace("axv", "axh"), test)
    assert "gives a median" in says(right, right.replace("mean", "median"), test)


@pytest.mark.parametrize(
    ("code", "words"),
    [
        ("z = 2.5 ^ 2", "a power is `**`"),
        ("z <- 3", "R's `<-`"),
        ("z = c(1, 2)", "`c` is R"),
        ("z = qgamma(0.5, 2)", "`stats.gamma.ppf`"),
        ("z = dpois(1, 2)", "`stats.poisson.pmf`"),
        ("z = exp(1)", "Write `np.exp`"),
        ("z = stats.gamma.ppf(0.5, 2, rate=3)", "no `rate` argument"),
        ("z = 2 * stats.gamma(3)", "is a distribution"),
        ("a = 2; z = a(1 + a)", "a `*` is missing"),
        ("z = [1, 2] > 1", "plain list"),
        ("z = np.array(1, 2, 3)", "takes one list"),
        ("z = np.arange(3)[3]", "counts from 0"),
        ("z = np.arange(3)[np.arange(3) > 5].min()", "selection is empty"),
        ("z = print() + 1", "gives None"),
        ("z = max(np.arange(3), 0)", "A whole list or array"),
        ("z = np.zeros(1e3)", "got a decimal number"),
        ("z = (1 + 2", "brackets do not pair up"),
        ("g = function(a) { a }", "starts one with `def`"),
        ("raise KeyError('mine')", ""),
    ],
)
def test_a_real_exception_is_read(code, words):
    with pytest.raises(Exception) as raised:
        exec(code, {"np": np, "stats": stats})
    said = explain(raised.typename, str(raised.value), code)
    assert words in said and bool(said) == bool(words)


def test_the_stated_numbers_are_those_of_the_text_above_nearest_first():
    texts = ["Prior mean 18.", "### Exercise 4.1 (3 marks)\nUse 10,000 draws, 95% as in section 2."]
    above = [new_cell(text, "markdown") for text in texts]
    test, below = new_cell("check('k')"), new_cell("Then 7.", "markdown")
    assert stated_above([*above, new_cell("k = 3"), test, below], test)["numbers"] == [
        10_000,
        95,
        0.95,
        18,
    ]


def test_work_done_aside_changes_nothing_and_may_crash():
    mine = []
    assert aside(lambda: mine.append(1) or mine) == [1] and mine == []
    assert aside(lambda: os._exit(3)) is None


def test_grading_names_a_slip_in_any_lab_and_marks_it_the_same(tiny):
    def graded(answer):
        return grade_one(tiny, tiny_lab.work(tiny, total=answer), tiny_lab.TINY)

    slipped, unexplained = graded("total = max(waits)"), graded("total = waits[0] * 3.3 + 0.1")
    assert "gives the largest value, where the question needs a sum" in slipped.messages("total")
    assert [outcome.findings("total")[0].named for outcome in (slipped, unexplained)] == [1, 0]
    assert slipped.scores == unexplained.scores


def test_a_slip_in_a_function_is_named_after_a_wrong_value_that_it_does_not_use(built_course):
    answers = {
        "simple_setup": "l0, l1, n, S = 0.5, 0.7, len(x), x.sum()",
        "f": "def f(data, l0, l1):\n    return 2 * (n * np.log(l1 / l0) - (l1 - l0) * sum(data))\n"
        "print(f(x, l0, l1))",
    }
    assert "`n` comes from the cells above" in attempt(built_course, LAB1, answers).messages("f")


def test_check_does_not_blame_right_code_for_an_earlier_mistake(after):  # noqa: F811
    right = right_answers(LAB1)
    flipped = (
        "def f(data, l0, l1):\n    return 2 * (len(data) * np.log(l0 / l1) + (l1 - l0) * sum(data))"
    )
    state, text = after("grid", right["simple_setup"], flipped, right["grid"])
    assert state == "wrong" and "This rests on `f`, which is not right yet" in text
    assert "`l0`" not in text


def test_check_says_when_a_value_is_right_only_for_a_wrong_function(after):  # noqa: F811
    chosen = "alpha_wide, beta_wide = 1, 2\np0_wide = f2(x, 0.3, alpha_wide, beta_wide)"
    wrong = "def f2(data, l0, alpha, beta):\n    return l0 * alpha / beta"
    state, text = after("wide_prior", wrong, chosen)
    assert state == "form" and "This rests on `f2`, which is not right yet" in text
    assert "rests on" not in after("wide_prior", right_answers(LAB1)["f2"], chosen)[1]


@pytest.mark.parametrize("after", [LAB2], indirect=True)
def test_check_does_not_doubt_a_right_answer_after_other_priors_were_tried(after):  # noqa: F811
    right = right_answers(LAB2)
    cells = [right[key] for key in ("prior", "posterior", "posterior_summary")]
    trying = "for beta in (0.1, 100):\n    alpha = 18 * beta"
    set_up = "from helpers import *\nrng = np.random.default_rng(1)"
    state, text = after("next_puppy", set_up, *cells, trying, right["next_puppy"])
    assert state == "form" and "rests on" not in text


def test_a_loop_that_reuses_a_right_answers_name_is_named(built_course):
    answers = right_answers(LAB1)
    answers["prior_odds"] += "\nfor pi0 in (0.1, 0.5, 0.9):\n    print(pi0)"
    said = attempt(built_course, LAB1, answers).messages("prior_odds")
    assert "`pi0` was right until a `for` loop reused its name" in said


def test_check_names_rs_arrow_where_it_raises_no_error(after):  # noqa: F811
    first = right_answers(LAB1)["simple_setup"]
    state, text = after("simple_setup", first, "l0 = 0.4", "l0 <- 0.5")
    assert state == "wrong" and "Python assigns with `=`" in text


def test_an_array_is_not_said_to_be_needed_because_one_of_its_many_lines_would_do(built_course):
    answers = right_answers(LAB2)
    line = next(each for each in answers["convergence"].split("\n") if "axhline" in each)
    answers["convergence"] = answers["convergence"].replace(line, "mc_ax.hlines(38 / 50, 1, 1e4)")
    said = attempt(built_course, LAB2, answers).messages("convergence")
    assert "`38 / 50` is not the quantity" in said and "running_estimate" not in said


@pytest.mark.parametrize("key", ["summary", "density_test", "rejection", "composite_p0", "f"])
def test_code_that_never_ran_is_not_diagnosed_so_its_failure_is_held(built_course, key):
    answers = right_answers(LAB1)
    answers[key] = f"import not_installed\n{answers[key]}\nprint(x_mean)"
    lost = [f for f in attempt(built_course, LAB1, answers).findings(key) if f.earned == 0]
    assert lost and not any(finding.named for finding in lost)
