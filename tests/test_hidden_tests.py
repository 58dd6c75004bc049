"""Tests of the labs' tests: right answers, mistakes and blanks, in grading and in `check`."""

import pytest

from demo.work import LAB1, LAB2, LABS, bank, mistaken, right_answers
from tests import judging
from tests.answer_sets import SETS, entries_in

MISTAKES = [
    pytest.param(lab, key, mistake, id=f"{key}-{number}")
    for lab in LABS
    for key, exercise in bank(lab).items()
    for number, mistake in enumerate(exercise.get("mistakes", []))
]
BY_NUMBERS = "alpha_post, beta_post = 509, 25.5\npost_ax = plot_gamma(1009, 50.5)"
RARE = [
    (LAB1, "summary", "x_mean = 3.3215", "close, but not close enough"),
    (LAB1, "density_test", "B01_density = 0.0", "A likelihood came out as 0"),
    (LAB2, "posterior", BY_NUMBERS, "updated with these data twice"),
    (LAB2, "convergence", "y_draws = simulate_ppd(2, 2, 38, 50, 10_000, rng)", "holds both of"),
]


@pytest.fixture(scope="module")
def attempt(built_course):
    """Grades the right answers but for those given, and holds `check` to its word on the way."""

    def attempt(lab, style=0, **answers):
        made = judging.attempt(built_course, lab, right_answers(lab, style) | answers)
        ticked = {key for key, (state, _) in made.said.items() if state == "right"}
        missed = [f for key in ticked for f in made.findings(key) if f.earned < f.available]
        assert [finding for finding in missed if not finding.unseen] == []
        return made

    return attempt


def edited(lab, key, *edit):
    return {key: mistaken(lab, key, {"edit": edit})}


@pytest.mark.parametrize("style", range(3))
@pytest.mark.parametrize("lab", LABS)
def test_differently_written_right_answers_earn_full_marks(attempt, lab, style):
    made = attempt(lab, style)
    assert [f for found in made.run.findings.values() for f in found if f.state != "right"] == []
    assert made.lost == {}
    assert [said for said in made.said.values() if said[0] not in ("right", "form")] == []


@pytest.mark.parametrize("lab", LABS)
def test_a_blank_earns_nothing_and_is_called_not_attempted(built_course, lab):
    made = judging.attempt(built_course, lab, {})
    assert set(made.scores.values()) == {0}
    assert {f.state for found in made.run.findings.values() for f in found} == {"blank"}
    assert {state for state, _ in made.said.values()} == {"blank"}
    assert made.repeated == []


@pytest.mark.parametrize(("lab", "key", "mistake"), MISTAKES)
def test_a_mistake_is_named_and_costs_marks_once(attempt, lab, key, mistake):
    made = attempt(lab, **{key: mistaken(lab, key, mistake)})
    assert mistake["told"] in made.messages(key)
    assert any(finding.state == "wrong" for finding in made.findings(key))
    assert set(made.lost) == {key} - {"all_customers"}  # that one carries no marks
    state, lines = made.said[key]
    assert state == ("form" if mistake.get("unchecked") else "wrong"), lines
    if mistake.get("unchecked"):
        assert "grading" in " ".join(lines)


@pytest.mark.parametrize("lab", LABS)
def test_every_exercise_and_every_named_mistake_is_tried_here_or_in_a_set(attempt, lab):
    listed = attempt(lab).listed
    told = {m["told"] for exercise in bank(lab).values() for m in exercise.get("mistakes", [])}
    told |= {entry["told"] for path in SETS for entry in entries_in(path) if "told" in entry}
    told |= {words for *_, words in RARE}
    assert all(len(set(bank(lab)[key]["right"])) >= 3 for key in listed)
    assert [m for some in listed.values() for m in some if not any(t in m for t in told)] == []


def test_check_names_the_mistake_or_shows_a_worked_case(attempt):
    said = attempt(
        LAB1, summary="x_mean, x_sd = x.mean(), x.std()", f="def f(data, l0, l1):\n    return 7"
    ).said
    assert "divides by n" in " ".join(said["summary"][1])
    assert "`f([1, 2, 4], 0.5, 0.2)` should give -1.29774, but yours gives 7." in " ".join(
        said["f"][1]
    )


def test_an_unanswered_p0_is_not_taken_for_the_one_from_section_3(built_course):
    answers = right_answers(LAB1)
    del answers["composite_p0"]
    made = judging.attempt(built_course, LAB1, answers)
    assert made.lost == {"composite_p0": 1}
    assert made.said["composite_p0"][0] == "blank"


PLACEHOLDERS = {
    LAB1: {
        "summary": "x_mean = x_sd = x_quartiles = float('nan')",
        "simple_setup": "l0, l1, n, S = 2, 3, 4, 5",
        "simple_test": "B01, two_log_B10, p0, p1 = 1, 0, 0.5, 0.5",
        "density_test": "B01_density = 1\ntwo_log_B10_density = 2 * np.log(B01_density)",
        "f": "def f(data, l0, l1):\n    return -8.9607066",
        "grid": "grid1 = np.zeros(100)\nlogB10 = np.full(100, 2.0)",
        "rejection": "minl1 = maxl1 = 0",
        "f2": "def f2(*given):\n    return 0.4",
        "composite_p0": "p0 = 0.4",
        "f3": "def f3(*given):\n    return f2(*given[:4])",
        "prior_odds": "pi0 = p0_odds = 0.5",
        "wide_prior": "alpha_wide = beta_wide = 1\np0_wide = 0.4",
    },
    LAB2: {
        "prior": "alpha = beta = 1\nprior_interval = [0, 1]",
        "posterior": "sum_y = 0\nalpha_post, beta_post = alpha, beta",
        "posterior_summary": "post_mean = 1\npost_interval = [0, 1]",
        "simulate_ppd": "def simulate_ppd(a, b, s, n, size, rng):\n    return [np.zeros(size)] * 2",
        "convergence": "y_draws = running_estimate = np.zeros(10_000)",
        "next_puppy": "next_puppy_days = np.full(100_000, 20)\nfoster_days = 20",
    },
}


@pytest.mark.parametrize("lab", LABS)
def test_placeholders_and_constants_earn_nothing(built_course, lab):
    assert set(judging.attempt(built_course, lab, PLACEHOLDERS[lab]).scores.values()) == {0}


def test_a_function_that_knows_only_the_worked_examples_earns_nothing(attempt):
    lookup = "def f(data, l0, l1):\n    return {0.5: -1.29774, 0.25: -0.297397}.get(l0, 1.5)"
    made = attempt(LAB1, f=lookup)
    assert made.lost == {"f": 3}
    assert made.said["f"][0] == "right" and made.findings("f")[0].unseen


def test_an_error_in_the_answer_is_given_once_as_the_reason(attempt):
    made = attempt(
        LAB1,
        summary="x_mean = x.mean()\nx_sd = spread(x)",
        simple_setup="l0, l1 = 0.5, 0.6\nn = len(x\nS = x.sum()",
        rejection="raise NotImplementedError()\n" + bank(LAB1)["rejection"]["right"][0],
        histogram=edited(LAB1, "histogram", 'title="Waiting times", ', "")["histogram"]
        + 'hist_ax.title = "Waits"',
    )
    assert made.lost == {"summary": 2, "simple_setup": 2, "rejection": 2, "histogram": 0.5}
    assert made.messages("summary").count("NameError: name 'spread' is not defined") == 1
    assert made.messages("simple_setup").count("syntax error on line 2") == 1
    assert "ipython-input" not in made.messages("simple_setup")
    assert "stops at `raise NotImplementedError()`" in made.messages("rejection")
    assert "`set_title(" in made.messages("histogram")


def test_partial_credit_follows_the_statistics(attempt):
    curves = edited(LAB2, "gamma_plots", "(shape, 1,", "(1, shape,", "(6, rate,", "(rate, 6,")
    titles = edited(LAB2, "gamma_plots", ' "Shape varies",', "", ' "Rate varies",', "")
    assert attempt(LAB2, **curves).lost["gamma_plots"] > attempt(LAB2, **titles).lost["gamma_plots"]
    no_gamma = edited(LAB1, "f2", " * special.gamma(alpha)", "")
    upside_down = edited(LAB1, "f2", "return B01 /", "return 1 /")
    assert attempt(LAB1, **no_gamma).lost == attempt(LAB1, **upside_down).lost == {"f2": 1.5}


def test_intervals_by_simulation_earn_the_marks(attempt):
    made = attempt(
        LAB2,
        prior="alpha, beta = 9, 0.5\n"
        "prior_interval = np.quantile(rng.gamma(alpha, 1 / beta, 100_000), [0.025, 0.975])",
        posterior_summary="draws = rng.gamma(alpha_post, 1 / beta_post, 100_000)\n"
        "post_mean, post_interval = draws.mean(), np.quantile(draws, [0.025, 0.975])",
    )
    assert made.lost == {}
    assert made.said["prior"][0] == made.said["posterior_summary"][0] == "form"


@pytest.mark.parametrize("prior", ["9, 0.5", "18, 1", "1800, 100"])
def test_check_and_grading_agree_on_intervals_to_one_decimal(attempt, prior):
    made = attempt(
        LAB2,
        **edited(LAB2, "prior", "9, 0.5", prior, "1 / beta)", "1 / beta).round(1)"),
        **edited(LAB2, "posterior_summary", "1 / beta_post)", "1 / beta_post).round(1)"),
    )
    for key in "prior", "posterior_summary":
        assert (made.said[key][0] == "form") == (key not in made.lost)


@pytest.mark.parametrize(("prior", "lost"), [("9, 0.5", 2), ("180_000, 10_000", 0)])
def test_a_normal_interval_counts_only_if_it_is_right_to_four_figures(attempt, prior, lost):
    normal = (
        "post_mean = alpha_post / beta_post\n"
        "post_interval = stats.norm.interval(0.95, post_mean, alpha_post**0.5 / beta_post)"
    )
    made = attempt(LAB2, **edited(LAB2, "prior", "9, 0.5", prior), posterior_summary=normal)
    assert made.lost.get("posterior_summary", 0) == lost
    assert made.said["posterior_summary"][0] == ("wrong" if lost else "form")


def test_a_summary_that_fails_below_shape_1_loses_only_the_modes_mark(attempt):
    no_else = (
        "def gamma_summary(shape, rate):\n    if shape >= 1:\n        mode = (shape - 1) / rate\n"
        "    return shape / rate, mode, shape / rate**2"
    )
    assert attempt(LAB2, gamma_summary=no_else).lost == {"gamma_summary": 1}


CALL = "_, y_draws = simulate_ppd(2, 2, 38, 50, 10_000, rng)"
TWICE = CALL.replace("2, 2", "a_post, b_post")
BOTH_WAYS = "runs = [simulate_ppd(2, 2, s, 50, 10_000, rng) for s in (38, 12)]"


@pytest.mark.parametrize(
    ("call", "lost"),
    [
        (TWICE, 1),
        (f"{CALL}\n{TWICE}", 1),
        (f"{TWICE}\n{CALL}", 0),
        (TWICE.replace("38, 50", "0, 0"), 0),
        (CALL.replace("2, 2", "a, b") + "\na, b = a + 38, b + 12", 0),
        (f"{TWICE}\nrng = np.random.default_rng(1)", 1),
        (f"{BOTH_WAYS}\ny_draws = runs[0][1]", 0),
        (f"{BOTH_WAYS}\ny_draws = list(runs[0][1])", 0),
        (f"{BOTH_WAYS.replace('2, 2', '40, 14')}\ny_draws = runs[0][1]", 1),
    ],
)
def test_data_counted_twice_cost_a_mark_only_if_they_surely_were(attempt, call, lost):
    earlier = "a, b = 2, 2\na_post, b_post = 40, 14"
    made = attempt(LAB2, koala_posterior=earlier, **edited(LAB2, "convergence", CALL, call))
    assert made.lost.get("convergence", 0) == lost


def test_data_counted_twice_are_seen_however_slow_the_simulation_is(attempt):
    slow = (
        "import time\n\ndef simulate_ppd(a, b, successes, n, size, rng):\n"
        "    end = time.process_time() + (2.1 if (a, size) == (40, 10_000) else 0)\n"
        "    while time.process_time() < end:\n        pass\n"
        "    theta = rng.beta(a + successes, b + n - successes, size)\n"
        "    return theta, rng.binomial(1, theta)"
    )
    made = attempt(LAB2, simulate_ppd=slow, **edited(LAB2, "convergence", CALL, TWICE))
    assert made.lost == {"convergence": 1}


def test_a_function_that_never_updates_is_not_charged_again_for_getting_the_posterior(attempt):
    function = (
        "def simulate_ppd(a, b, successes, n, size, rng):\n"
        "    theta = rng.beta(a, b, size)\n    return theta, rng.binomial(1, theta)"
    )
    made = attempt(LAB2, simulate_ppd=function, **edited(LAB2, "convergence", CALL, TWICE))
    assert set(made.lost) == {"simulate_ppd"}


@pytest.mark.parametrize("rate", [1, 200])
def test_a_posterior_drawn_by_hand_on_a_coarse_grid_counts(attempt, rate):
    by_hand = (
        "sum_y = 500\nalpha_post, beta_post = alpha + 500, beta + 25\n"
        "fig, post_ax = plt.subplots()\nt = np.linspace(0, 50, 100)\n"
        "post_ax.plot(t, stats.gamma.pdf(t, alpha_post, scale=1 / beta_post))"
    )
    prior = edited(LAB2, "prior", "9, 0.5", f"{18 * rate}, {rate}")
    assert attempt(LAB2, **prior, posterior=by_hand).lost == {}


@pytest.mark.parametrize(("lab", "key", "code", "told"), RARE)
def test_a_rare_mistake_is_named(attempt, lab, key, code, told):
    assert told in attempt(lab, **{key: code}).messages(key)
