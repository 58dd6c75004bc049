"""Each method of `expect` and the marking policy, with no kernel; and that `check` agrees."""

import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.figure import Figure
from scipy import stats

from bayeslabs.expect import RNG, either, expect, formula
from bayeslabs.expect.clashes import clashes
from bayeslabs.expect.expectation import judging
from bayeslabs.expect.judge import Judge
from bayeslabs.expect.repeats import charge_once
from bayeslabs.judging.public import public_copy
from bayeslabs.judging.weights import weighed
from bayeslabs.sandbox import wire
from labkit.checking.conditions import names_in
from labkit.checking.verdict import verdict
from labkit.checking.work import Namespace

TABLE = pd.DataFrame({"mean": [1.5, 2.5], "kind": ["bus", "tram"]}, index=["am", "pm"])
ROWS = pd.DataFrame({"n": [1, 4, 0, 2], "kind": list("wxyz")})
UNSTATED = {"numbers": [], "names": []}
MEANS = TABLE["mean"]


class OverTheWire(Namespace):
    def value(self, name):
        return wire.decode(json.loads(json.dumps(wire.encode(super().value(name)))))

    def call(self, name, arguments):
        return super().call(name, json.loads(json.dumps(arguments)))


def judged(test, typed=(), **names):
    with judging(judge := Judge(OverTheWire(names), lambda name: name in typed)):
        test()
    return judge


def checked(test, solution, **names):
    public = public_copy({"metadata": {}}, judged(test, check=print, **solution), UNSTATED)
    return verdict(json.loads(json.dumps(public)), Namespace(names))


def states(judge):
    return [finding.state for finding in judge.findings]


def bars(*heights, horizontal=False, reverse=False):
    ax, places = Figure().subplots(), np.arange(len(heights))
    order = slice(None, None, -1 if reverse else 1)
    (ax.barh if horizontal else ax.bar)(places[order], heights[order])
    return ax


def labelled(xlabel):
    ax = bars(1, 2)
    ax.set(title="Waits", xlabel=xlabel, ylabel="count")
    return ax


def poisson_pairs(size, rng, draw=lambda rng, theta: rng.poisson(theta)):
    theta = rng.gamma(4, 2, size)
    return theta, draw(rng, theta)


# A test, the answers that it should accept, and the others, each with part of its message.
CASES = {
    "text": (
        lambda: expect("a").is_text(either("gamma", "Γ"), mistakes={"Not on (0, 1).": "beta"}),
        ["gamma", " Gamma ", "Γ"],
        [("Beta", "Not on (0, 1)."), ("normal", 'not be "normal"'), (3, "text in quotes")],
    ),
    "dict": (
        lambda: expect("a").close_to({"mean": 1.5, "ends": [1, 2], "model": "normal"}),
        [{"model": "Normal", "ends": (1, 2), "mean": np.float32(1.5)}],
        [
            ({"mean": 1.5, "ends": [2, 1], "model": "normal"}, "right value"),
            ({"mean": 1.5, "ends": [1, 2], "model": "t"}, "right value"),
            ({"mean": 1.5, "ends": [1, 2]}, 'nothing labelled "model"'),
            ([1.5, 1, 2], "should have labels"),
        ],
    ),
    "dict entry": (
        lambda: expect("a['mean']").close_to(1.5, mistakes={"The median.": 2}),
        [{"mean": 1.5, "other": object()}, pd.Series({"sd": 9, "mean": 1.5})],
        [({"mean": 2}, "The median."), ({"avg": 1.5}, "nothing labelled 'mean'"), (3, "the form")],
    ),
    "series": (
        lambda: expect("a").close_to(MEANS),
        [MEANS, MEANS[::-1], {"pm": 2.5, "am": 1.5}],
        [(MEANS.set_axis(["pm", "am"]), "right value"), (MEANS[:1], 'labelled "pm"')],
    ),
    "table": (
        lambda: expect("a").close_to(TABLE),
        [TABLE, TABLE[["kind", "mean"]][::-1]],
        [
            (TABLE.set_axis(["pm", "am"]), "right value"),
            (TABLE.set_axis(["kind", "mean"], axis=1), "right value"),
            (TABLE.T, "nothing labelled"),
            (TABLE.assign(n=3), 'should have nothing labelled "n"'),
        ],
    ),
    "filtered table": (
        lambda: expect("a").close_to(ROWS[ROWS.n > 1]),
        [ROWS[ROWS.n > 1], ROWS[ROWS.n > 1][::-1], ROWS[ROWS.n > 1].reset_index(drop=True)],
        [(ROWS[ROWS.n > 0], "right value"), (ROWS[:2], "right value")],
    ),
    "count": (
        lambda: expect("a").close_to(3),
        [3, [3], np.array([3.0])],
        [((3,), "should be one number, not an object of type tuple")],
    ),
    "column": (
        lambda: expect("a['mean']").close_to(MEANS),
        [TABLE, TABLE[::-1].assign(n=3)],
        [(TABLE.assign(mean=[2.5, 1.5]), "right value")],
    ),
    "numbers from pandas": (
        lambda: expect("a").close_to([1.5, 2.5]),
        [[1.5, 2.5], MEANS, pd.Series([1.5, 2.5]), TABLE[["mean"]]],
        [(TABLE, "should be 2 numbers")],
    ),
    "absolute tolerance": (
        lambda: expect("a").close_to([0, 1000], within=0.01),
        [[0, 1000], [-0.01, 1000.01]],
        [([0.011, 1000], "right value"), ([0, 1000.02], "right value")],
    ),
    "bar heights": (
        lambda: expect("a").shows_bars(
            [0.2, 0, -1], "Wrong bars.", mistakes={"Counts.": [2, 0, -10]}
        ),
        [bars(0.2, 0, -1), bars(0.2, 0, -1, horizontal=True), bars(0.2, 0, -1, reverse=True)],
        [(bars(2, 0, -10), "Counts."), (bars(-1, 0, 0.2), "Wrong bars."), (bars(0.2, 0), "Wrong")],
    ),
    "units": (
        lambda: expect("a").is_labelled(x_units="min"),
        [labelled("Minutes"), labelled("wait (min)")],
        [(labelled("wait"), "the units in its x-axis label"), (labelled(""), "its x-axis label")],
    ),
    "function of a function": (
        lambda: expect("a").behaves_like(
            lambda g, at: g(at) + g(-at),
            examples=[(formula("lambda t: np.exp(t)"), 1.0)],
            unseen=[(formula("stats.norm(1).pdf"), 2.0)],
        ),
        [lambda g, at: sum(map(g, [at, -at]))],
        [(lambda g, at: 2 * g(at), "`a(lambda t: np.exp(t), 1)` should give 3.08616")],
    ),
    "function of a table": (
        lambda: expect("a").behaves_like(
            lambda table, how: {"top": table["mean"].idxmax(), "times": how["by"] * table["mean"]},
            examples=[(TABLE, {"by": 2})],
            unseen=[],
        ),
        [lambda t, how: {"times": t["mean"][::-1] * how["by"], "top": "pm"}],
        [(lambda t, how: {"times": t["mean"] * how["by"], "top": "am"}, "should give")],
    ),
    "the given generator": (
        lambda: expect("a").uses_rng((20, RNG)),
        [poisson_pairs],
        [
            (
                lambda n, rng: poisson_pairs(n, np.random.default_rng(1)),
                "generator that it is given",
            ),
            (lambda n, rng: (rng.random(n), np.random.random(n)), "generator that it is given"),
        ],
    ),
    "draws given theta": (
        lambda: expect("a").draws_given_theta(
            "poisson", "Not Poisson.", unpaired="Unpaired.", examples=[(5000, RNG)]
        ),
        [poisson_pairs],
        [
            (lambda *a: poisson_pairs(*a, lambda r, t: r.poisson(r.permutation(t))), "Unpaired."),
            (lambda *a: poisson_pairs(*a, lambda r, t: r.poisson(1.2 * t)), "Not Poisson."),
            (lambda *a: poisson_pairs(*a, lambda r, t: t), "Not Poisson."),
        ],
    ),
}


@pytest.mark.parametrize("kind", CASES)
def test_check_and_grading_accept_and_refuse_the_same(kind):
    test, rights, wrongs = CASES[kind]
    for right in rights:
        assert states(judged(test, a=right)) == ["right"]
        assert checked(test, {"a": rights[0]}, a=right)[0] == "right"
    for wrong, told in wrongs:
        (finding,) = judged(test, a=wrong).findings
        state, lines = checked(test, {"a": rights[0]}, a=wrong)
        assert (finding.state, finding.earned, state) == ("wrong", 0, "wrong")
        assert told in finding.message and told in lines[0]


class Awkward:
    def __getattr__(self, name):
        raise RuntimeError(name)


def oddities():
    ring = {}
    ring["again"] = ring
    broken = bars(1, 2)
    broken.xaxis = None
    values = [
        None,
        "",
        "text",
        1j,
        10**400,
        range(10**12),
        [],
        [[1], [2, 3]],
        [None, "a"],
        {},
        ring,
    ]
    values += [{1, 2}, iter([1]), np, int, Awkward(), broken, Figure(), np.full(20_000, np.inf)]
    values += [np.zeros((3, 0)), np.array(["a"]), pd.DataFrame(), pd.Series([None, "a"]), TABLE[:0]]
    values += [np.datetime64("2020"), np.ma.masked, stats.norm(), np.zeros((2, 2, 5000)), b"bytes"]
    return values + [lambda *_, value=value: value for value in values]


def test_nothing_in_a_variable_makes_check_or_grading_raise():
    def test():
        expect("a").drawn_from(stats.norm(), "Not normal.", mistakes={"Whole.": "any(a % 1 == 0)"})
        expect("b, a").satisfy("a > b", "Too small.")
        expect("a - b").close_to(lambda b: 2 * b, confirm="close(gamma_cdf(a, b, 1), 0.5)")
        expect("b").close_to(3, follows=lambda a: a[0] + 1)
        expect("a").shows_curve(([1, 2, 3, 4], [1, 4, 9, 16]), "No curve.")
        expect("a").shows_histogram([1, 2, 2], "No histogram.")
        expect("a").is_choice("a", options=2, mistakes={})

    tests = [(test, {"a": np.arange(9.0), "b": 2})]
    tests += [(case[0], {"a": case[1][0]}) for case in CASES.values()]
    for each, solution in tests:
        public = public_copy({"metadata": {}}, judged(each, check=print, **solution), UNSTATED)
        for odd in oddities():
            assert verdict(public, Namespace({"a": odd, "b": 2}))[0] in ("wrong", "blank")
            assert "right" not in states(judged(each, a=odd, b=2))


NEAR = st.floats(-2, 2)


@settings(max_examples=60)
@given(st.floats(1e-3, 1e3), NEAR, st.integers(3, 5))
def test_check_and_grading_agree_near_a_tolerance(right, steps, digits):
    for options, tolerance in ({"digits": digits}, 5 * right / 10**digits), ({"within": 0.1}, 0.1):

        def test(options=options):
            expect("a").close_to(right, **options)

        answer = right + steps * tolerance
        is_ticked = checked(test, {"a": right}, a=answer)[0] == "right"
        assert is_ticked == (states(judged(test, a=answer)) == ["right"])
        assert is_ticked == (abs(steps) <= 1) or 1 < abs(steps) < 1.1


@settings(max_examples=60)
@given(st.floats(0.2, 50), NEAR, NEAR)
def test_grading_accepts_whatever_a_confirming_condition_ticks(rate, low, high):
    def test():
        expect("ends").close_to(
            lambda rate: stats.gamma.ppf([0.025, 0.975], 9, scale=1 / rate),
            confirm="all(abs(gamma_cdf(ends, 9, rate) - [0.025, 0.975]) < 0.003)",
        )

    ends = stats.gamma.ppf([0.025 + 0.003 * low, 0.975 + 0.003 * high], 9, scale=1 / rate)
    is_ticked = checked(test, {"ends": [0, 1], "rate": 1}, ends=ends, rate=rate)[0] == "form"
    assert is_ticked == (states(judged(test, ends=ends, rate=rate)) == ["right"])


@pytest.mark.parametrize(
    ("condition", "names"),
    [
        ("n == len(x)", ["n", "x"]),
        ("not any(y % 1)", ["y"]),
        ("mean == np.median(x) and x.size == n", ["mean", "x", "n"]),
        ("all([f(k) > 0 for k in x])", ["f", "x"]),
        ("close(beta_cdf(0.5, n, n), normal_cdf(mean, 2, 5))", ["n", "mean"]),
    ],
)
def test_a_condition_is_parsed(condition, names):
    work = {"n": 3, "x": [1, 2, 4], "y": [1, 0], "mean": 2, "f": abs}
    assert names_in(condition) == names
    assert states(judged(lambda: expect("n").satisfy(condition, "No."), **work)) == ["right"]
    assert states(judged(lambda: expect("n").satisfy(f"not ({condition})", "No."), **work)) == [
        "wrong"
    ]


def test_parts_that_all_have_no_marks_count_equally():
    findings = judged(lambda: [expect(n, marks=0).close_to(2) for n in "ab"], a=2, b=3).findings
    assert [(f.earned, f.available) for f in weighed(findings)] == [(1, 1), (0, 1)]


def odds_then_probability():
    expect("odds").close_to(4, mistakes={"Upside down.": 0.25})
    expect("p").close_to(0.8, follows=lambda odds: odds / (1 + odds))


@pytest.mark.parametrize(
    ("odds", "p", "typed", "state"),
    [
        (3, 0.75, ["odds"], "followed"),
        (0.25, 0.2, ["odds", "p"], "followed"),  # we know where the typed number came from
        (3, 0.75, ["p"], "followed"),
        (3, 0.75, ["odds", "p"], "wrong"),
        (1, 0.5, [], "wrong"),
        (np.nan, np.nan, [], "wrong"),
    ],
)
def test_what_follows_within_a_cell(odds, p, typed, state):
    assert states(judged(odds_then_probability, typed, odds=odds, p=p)) == ["wrong", state]


def test_findings_carry_the_mistake_the_value_and_the_error():
    def test():
        odds_then_probability()
        expect("q").close_to(0.123456)
        for name in "fg":
            expect(name).behaves_like(abs, examples=[(2.0,)], unseen=[(-3.0,)])

    judge = judged(test, odds=0.25, p=7.123456, q=0.123, f=lambda x: x + "a" * {}[x], g=lambda x: x)
    odds, p, q, f, g = judge.findings
    assert (odds.mistake, odds.value, p.mistake, p.value) == ("Upside down.", "", "", "7.123")
    assert q.message.startswith("`q` is rounded too far") and q.mistake.startswith(
        "An answer is rounded"
    )
    assert f.error.startswith("KeyError: ") and not f.unseen
    assert g.unseen and not g.value
    first, again = charge_once({"one": [odds], "two": [odds]}).values()
    assert (first[0].earned, again[0].earned, again[0].mistake) == (0, 1, "Upside down.")


def test_two_mistakes_with_one_value_are_one_finding_and_the_build_can_tell():
    def test():
        expect("a").close_to(8, mistakes={"Doubled.": 2 * 2, "Squared.": 2**2, "Cubed.": 2**3})

    (finding,) = judged(test, a=4).findings
    assert finding.message.endswith("Either: Doubled. Or: Squared.")
    assert clashes(judged(test, a=8)) == ["'Cubed.' cannot be told from the right answer."]


def test_of_two_mistakes_with_one_value_the_one_already_made_is_named():
    def test():
        expect("a").close_to(3, mistakes={"Squared.": 9})
        expect("b").close_to(2, mistakes={"Doubled.": 4, "Squared.": 4})

    assert [f.mistake for f in judged(test, a=9, b=4).findings] == ["Squared."] * 2
    assert checked(test, {"a": 3, "b": 2}, a=9, b=4)[1][0] == "Squared."


def test_one_mistake_in_all_that_a_function_returns_is_charged_once():
    def test():
        for position in 0, 1:
            expect("f").behaves_like(
                lambda x: (x, 2 * x),
                examples=[(3.0,)],
                unseen=[],
                returned=position,
                of=2,
                mistakes={"The sign.": lambda x: (-x, -2 * x)},
            )

    (findings,) = charge_once({"f": judged(test, f=lambda x: (-x, -2 * x)).findings}).values()
    assert [(f.subject, f.earned) for f in findings] == [("f", 0), ("f", 1)]


def test_a_mistake_is_named_only_if_it_explains_every_case():
    def test():
        slips = {"Doubled.": lambda x: 2 * x}
        expect("f").behaves_like(lambda x: x, examples=[(2.0,), (3.0,)], unseen=[], slips=slips)

    doubled, squared = (judged(test, f=f).findings[0] for f in (lambda x: 2 * x, lambda x: x**2))
    assert (doubled.named, doubled.earned, squared.named, squared.earned) == (True, 0.5, False, 0)
