"""Tolerances, histograms, and how often the simulation tests are wrong."""

import json
import os

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.figure import Figure

from bayeslabs.build.strip import strip
from bayeslabs.expect.expectation import Unconcerned, judging
from bayeslabs.expect.judge import Judge
from bayeslabs.notebooks.python_source import judged_tests
from bayeslabs.sandbox import wire
from demo.work import LAB2, bank, mistaken
from helpers.reference import BANK
from labkit.checking.patterns import Numbers
from labkit.checking.plots import Histogram
from labkit.checking.values import plain
from labkit.checking.work import Namespace

SEEDS = int(os.environ.get("SEEDS", "40"))  # docs/how-marking-works.md reports a longer run


@given(st.floats(1e-200, 1e200), st.sampled_from([-1, 1]), st.integers(3, 6))
def test_a_number_rounded_as_asked_passes_and_a_nearby_one_does_not(size, sign, digits):
    right = Numbers(digits, [Numbers.seal(sign * size, digits)])
    assert right.matches(np.array(float(f"{sign * size:.{digits}g}")))
    for factor in 1 + 6 / 10**digits, 1 - 6 / 10**digits, -1, 0, np.nan:
        assert not right.matches(np.array(sign * size * factor))


@settings(max_examples=30)
@given(
    st.integers(3, 40),
    st.booleans(),
    st.sampled_from(["bar", "step", "stepfilled"]),
    st.sampled_from([0.8, 1]),
)
def test_any_histogram_of_the_data_is_recognised_and_no_other(bins, density, kind, width):
    for data, expected in (BANK, True), (BANK**2, False), (BANK[:-7], False):
        ax = Figure().subplots()
        ax.hist(data, bins, density=density, histtype=kind, rwidth=width)
        crossed = wire.decode(json.loads(json.dumps(wire.encode(plain(ax)))))
        assert Histogram(BANK.tolist()).matches(crossed) == expected


def simulations():
    for key in "simulate_ppd", "next_puppy":
        yield pytest.param(key, bank(LAB2)[key]["right"][0], None, id=f"{key}-right")
        for number, mistake in enumerate(bank(LAB2)[key]["mistakes"]):
            yield pytest.param(key, mistaken(LAB2, key, mistake), mistake, id=f"{key}-{number}")


@pytest.mark.parametrize(("key", "source", "mistake"), list(simulations()))
def test_simulations_over_many_seeds(built_course, key, source, mistake):
    suite = strip(built_course, LAB2, built_course.folder("source", LAB2) / f"{LAB2}.ipynb").suite
    tests, names = judged_tests(suite.tests), {}
    with judging(Unconcerned()):
        for test in suite.prelude, *tests.values():  # the earlier tests define names that these use
            exec(test, names)
    right, test = 0, compile(tests[f"{key}_test"], key, "exec")
    for seed in range(SEEDS):
        student = {"np": np, "rng": np.random.default_rng(seed), "print": lambda *_: None}
        student |= {"alpha": 18, "beta": 1, "alpha_post": 518, "beta_post": 26}
        student |= {"post_mean": 518 / 26, "post_interval": [18.2441, 21.6749]}
        exec(source, student)
        names["RNG"] = {"seed": seed}
        with judging(judge := Judge(Namespace(student))):
            exec(test, names)
        missed = " ".join(f.message for f in judge.findings if f.state != "right")
        right += mistake["told"] in missed if mistake else not missed
    print(f"\njudged rightly: {right} of {SEEDS}", key, mistake and mistake["told"])
    # One theta for every puppy takes away only 4% of the variance, so it is sometimes missed.
    assert right >= SEEDS * (0.95 if mistake and mistake.get("subtle") else 1)
