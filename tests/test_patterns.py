"""Tolerances, histograms, and how often the simulation tests are wrong."""

import json
import os

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.figure import Figure
from scipy import signal, stats

from bayeslabs.build.strip import strip
from bayeslabs.expect.expectation import Unconcerned, judging
from bayeslabs.expect.judge import Judge
from bayeslabs.notebooks.python_source import judged_tests
from bayeslabs.sandbox import wire
from demo.work import LAB2, bank, mistaken
from helpers.reference import BANK
from labkit.checking.patterns import Numbers
from labkit.checking.plots import Histogram
from labkit.checking.samples import Draws, effective_size
from labkit.checking.values import plain
from labkit.checking.work import Namespace

SEEDS = int(os.environ.get("SEEDS", "12"))  # docs/how-marking-works.md reports a longer run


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


STEPS = [0.2, 0.5, 1, 2.4, 5, 10, 25]  # in standard deviations of the target
TARGETS = {"normal": stats.norm(), "gamma": stats.gamma(3, scale=3**-0.5)}


def chains(log_density, start, rng):
    """A Metropolis chain of 20,000 steps for each seed and step size, all run side by side."""
    steps = np.tile(STEPS, SEEDS)
    theta, drawn = np.full(steps.size, start), np.empty((20_000, steps.size), np.float32)
    with np.errstate(all="ignore"):
        for row in drawn:
            proposal = theta + steps * rng.standard_normal(steps.size)
            accepted = np.log(rng.random(steps.size)) < log_density(proposal) - log_density(theta)
            row[:] = theta = np.where(accepted, proposal, theta)
    return drawn.T.reshape(SEEDS, len(STEPS), -1)


@pytest.mark.parametrize(
    ("what", "target", "log_density", "verdict"),
    [
        ("right", "normal", lambda t: -(t**2) / 2, "accepted"),
        ("right", "gamma", lambda t: 2 * np.log(t) - 3**0.5 * t, "accepted"),
        ("mean out by half an sd", "normal", lambda t: -((t - 0.5) ** 2) / 2, "refused"),
        ("variance halved", "normal", lambda t: -(t**2), "refused"),
        ("sd a fifth too large", "normal", lambda t: -((t / 1.2) ** 2) / 2, "refused"),
        ("mean out by a tenth of an sd", "normal", lambda t: -((t - 0.1) ** 2) / 2, "too subtle"),
    ],
)
def test_metropolis_chains_over_many_seeds(what, target, log_density, verdict):
    pattern, start = Draws.of(TARGETS[target]), TARGETS[target].mean()
    drawn = chains(log_density, start, np.random.default_rng(0))
    refused = np.sum([[not pattern.matches(c.astype(float)) for c in row] for row in drawn], axis=0)
    print(
        f"\n{what}, {target}: of {SEEDS} refused", dict(zip(STEPS, refused.tolist(), strict=True))
    )
    if verdict == "accepted":
        assert not refused.any()
    elif verdict == "refused":  # at the step sizes that a lab would ask for
        assert (refused[2:5] == SEEDS).all()
    else:  # the limit that the docs state
        assert refused.sum() < len(STEPS) * SEEDS / 4


@pytest.mark.parametrize("correlation", [0, 0.5, 0.95])
def test_the_effective_size_is_that_of_theory(correlation):
    noise = np.random.default_rng(1).standard_normal(100_000)
    chain = signal.lfilter([1], [1, -correlation], noise)
    theory = len(chain) * (1 - correlation) / (1 + correlation)
    assert effective_size(chain) == pytest.approx(theory, rel=0.15)


def test_a_chain_that_hardly_moves_is_told_so():
    chain, pattern = (
        np.random.default_rng(1).normal(0, 0.005, 20_000).cumsum(),
        Draws.of(stats.norm()),
    )
    assert not pattern.matches(chain)
    assert "is worth only about" in pattern.why_not(chain)
