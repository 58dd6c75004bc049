"""Code that would be right if the earlier answers were earns its marks, and nothing else does."""

import json
from dataclasses import asdict

import pytest

from bayeslabs.judging.flow import changed_by, read_by
from bayeslabs.judging.reliance import Reliance
from demo.work import LAB1, LAB2, bank, mistaken, right_answers
from tests.judging import attempt


def answers(lab, style=0, **edits):
    """The right answers, with some replaced, edited as (old, new), or left out as None."""
    made = right_answers(lab, style)
    for key, edit in edits.items():
        made[key] = mistaken(lab, key, {"edit": edit}) if isinstance(edit, tuple) else edit
    return {key: source for key, source in made.items() if source is not None}


@pytest.mark.parametrize("style", range(3))
def test_right_code_after_functions_that_fail_loses_nothing(built_course, style):
    given = answers(
        LAB1,
        style,
        f=("return 2 * np.log(1 / B01)", "print(2 * np.log(1 / B01))"),
        f2=("special.gamma", "stats.gamma"),
    )
    made = attempt(built_course, LAB1, given)
    assert made.lost == {"f": 3, "f2": 3}
    assert "`logB10` would be right if `f` were right." in made.messages("grid")
    assert made.findings("f2")[0].error.startswith("TypeError: ")


def test_right_code_after_blanks_earns_its_marks_and_the_blanks_earn_none(built_course):
    blanks = dict.fromkeys(["simple_setup", "f", "rejection", "f2", "composite_p0", "prior_odds"])
    made = attempt(built_course, LAB1, answers(LAB1, **blanks))
    assert set(made.lost) == set(blanks)
    assert {made.scores[key] for key in blanks} == {0}


def test_a_solution_lends_only_the_variables_that_were_asked_for(built_course):
    """The solution to 3.4 has likelihood_0 and likelihood_1 on the way."""
    borrowed = "B01_density\npi0 = 0.7 * likelihood_0 / likelihood_0"
    made = attempt(built_course, LAB1, answers(LAB1, density_test=None, prior_odds=borrowed))
    assert made.repeated and made.scores["prior_odds"] == 0


def test_a_wrong_sum_costs_only_its_own_part(built_course):
    made = attempt(built_course, LAB2, answers(LAB2, posterior=("25 * 20", "25 * 18")))
    assert made.lost == {"posterior": 1}
    assert made.repeated == []


def test_a_mistake_on_top_of_another_is_named_and_charged_once(built_course):
    base_10 = ("np.log(", "np.log10(")
    given = answers(LAB1, simple_setup=("x.sum()", "x.mean()"), simple_test=base_10, f=base_10)
    made = attempt(built_course, LAB1, given)
    assert made.lost == {"simple_setup": 0.5, "simple_test": 1}
    (first,), (again,) = ([f for f in made.findings(k) if f.mistake] for k in ("simple_test", "f"))
    assert "base 10" in first.message
    assert (again.mistake, again.state) == (first.mistake, "followed")


@pytest.mark.parametrize(
    ("first", "second", "lost"),
    [
        ("x_mean = np.median(x)", "np.sqrt(sum((x - x_mean) ** 2) / 29)", 1),
        ("x_mean = average(x)", "np.sqrt(sum((x - x_mean) ** 2) / 29)", 1),
        ("x_mean = np.median(x)", "np.sqrt(sum((x - x_mean) ** 2) / 28)", 2),
        ("x_mean = np.median(x)", "x_mean", 2),
    ],
)
def test_a_later_step_in_the_same_cell_needs_no_follows(built_course, first, second, lost):
    cell = f"x_quartiles = np.quantile(x, np.linspace(0, 1, 5))\n{first}\nx_sd = {second}"
    made = attempt(built_course, LAB1, answers(LAB1, summary=cell))
    assert made.lost == {"summary": lost}
    assert ("`x_sd` would be right if `x_mean` were" in made.messages("summary")) == (lost == 1)


def test_running_the_rest_of_a_cell_again_does_not_undo_a_correction(built_course):
    given = answers(LAB1, simple_setup="n = len(x) - 1\nS = n * np.mean(x)\nl0, l1 = 0.6, 0.5")
    made = attempt(built_course, LAB1, given, {"simple_setup_test": "l0, l1 = 0.5, 0.6"})
    assert made.lost == {"simple_setup": 0.5}


def test_the_students_own_prior_is_kept(built_course):
    """The lab's solution to 4.1 has another prior, for which these typed numbers are wrong."""
    given = answers(
        LAB2,
        gamma_summary="def gamma_summary(shape, rate):\n    print(shape / rate)",
        prior=("0.025, 0.975", "0.05, 0.95"),
        posterior=("= alpha +", "= 9 +", "= beta +", "= 0.5 +"),
        posterior_summary=("alpha_post / beta_post", "gamma_summary(509, 25.5)[0]"),
    )
    assert attempt(built_course, LAB2, given).lost == {"gamma_summary": 3, "prior": 2}


def test_numbers_copied_from_a_wrong_answer_still_follow(built_course):
    given = answers(LAB1, f=("2 * np.log", "np.log"), rejection="minl1, maxl1 = 0.1818, 0.4646")
    assert attempt(built_course, LAB1, given).lost == {"f": 1.5}


def test_an_answer_mended_below_its_check_gets_a_second_run_too(built_course):
    given = answers(LAB1, f2=None, composite_p0="p0 = 0")
    made = attempt(built_course, LAB1, given, {"composite_p0_test": "p0 = f2(x, 0.3, 2, 4)"})
    assert made.lost == {"f2": 3}


def test_overwritten_data_are_named_as_the_cause(built_course):
    given = answers(LAB1, density_test=("np.prod", "np.max"))
    made = attempt(built_course, LAB1, given, {"histogram_test": "x = np.linspace(0, 1, 50)"})
    assert made.lost == {"density_test": 1}
    assert "`S` would be right if `x` had not been overwritten." in made.messages("simple_setup")
    assert "overwrote `x`" in made.messages("density_test")


def test_data_that_are_set_again_unchanged_are_not_called_overwritten(built_course):
    given = answers(LAB1, density_test=("np.prod", "np.max"))
    made = attempt(built_course, LAB1, given, {"histogram_test": "x = np.array(x)\nx.sort()"})
    assert "overwr" not in made.messages("density_test") and made.repeated == []


def test_nothing_of_a_solution_leaves_the_second_run(built_course):
    """In the second run only, this student shows the lab's answer in every way open to them."""
    curious = """
seen = f2(x, 0.3, 2, 4)
if seen:
    told = f"LENT {seen} {f2.__code__.co_varnames}"
    print(told), display(told), open("told.txt", "w").write(told)
    def f3(*given):
        raise ValueError(told)
    pi0, p0_odds = told, seen
    raise ValueError(told)
"""
    given = answers(LAB1, f2="def f2(*given):\n    pass", f3=curious, prior_odds=curious)
    made = attempt(built_course, LAB1, given)
    assert made.scores["composite_p0"] == 1  # so the solution was there
    findings = {name: list(map(asdict, found)) for name, found in made.run.findings.items()}
    outputs = [cell.get("outputs") for cell in made.run.notebook["cells"] if cell.get("outputs")]
    everything = json.dumps([findings, outputs, made.run.notes, made.run.verdicts, made.files])
    assert [
        word for word in ("LENT 0", "0.836", "under_h1", "told.txt") if word in everything
    ] == []


def test_it_runs_only_as_far_as_a_mark_could_change(built_course):
    unrelated = answers(LAB1, summary=(", ddof=1", ""), grid_plot=("axhline(1", "axhline(0"))
    assert attempt(built_course, LAB1, unrelated).repeated == []
    repeated = attempt(built_course, LAB1, answers(LAB1, f=None)).repeated
    assert repeated[-1] == bank(LAB1)["grid_plot"]["right"][0].strip()
    assert not any("hist_ax" in source for source in repeated)


def test_an_endless_loop_is_not_run_again_and_costs_only_its_exercise(built_course):
    made = attempt(built_course, LAB1, answers(LAB1, f2="while True:\n    pass"), seconds=1.5)
    assert made.lost == {"f2": 3}
    assert not any("while True" in source for source in made.repeated)


def test_an_answer_that_crashes_by_itself_gains_nothing(built_course):
    given = answers(
        LAB1, f2=None, composite_p0="import os\np0 = f2 and 1\nos._exit(1)\np0 = f2(x, 0.3, 2, 4)"
    )
    assert attempt(built_course, LAB1, given).lost == {"f2": 3, "composite_p0": 1}


def test_a_test_whose_cell_the_release_lacked_still_defines_its_names(built_course):
    made = attempt(built_course, LAB1, answers(LAB1), without=["density_test", "density_test_test"])
    assert made.lost == {} and "density_test" not in made.scores


@pytest.mark.parametrize(
    ("source", "read", "changed"),
    [
        ("p = f(x)\nprint(p)", "f x print", "p"),
        ("def f(data, l0=l0):\n    n = len(data)\n    return n * S", "l0 len S", "f"),
        ("y = [g(k) for k in k]", "g k", "y"),
        ("for w in x:\n    S += w", "x w S", "w S"),
        ("x[0] = a\nax.plot(b)", "x a ax b", "x ax"),
        ("%time y = f(x)\n!ls", "f x", "y"),
        ("y = (", "", ""),
    ],
)
def test_what_a_cell_reads_and_changes(source, read, changed):
    assert (read_by(source), changed_by(source)) == (set(read.split()), set(changed.split()))


def test_reliance_passes_through_variables_and_functions():
    reliance = Reliance()
    reliance.follow("import matplotlib.pyplot as plt\ndef g():\n    return S")
    reliance.note_wrong(["S"])
    assert reliance.follow("a = g()\nplt.plot(a)") == reliance.follow("b = a") == {"S"}
    assert reliance.follow("a = 1\nplt.plot(a)") == set()
