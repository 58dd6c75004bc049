"""The labs' answers, for hidden tests. Students never receive this file.

Everything broadcasts over its parameters, and products of densities are taken in log space.
Gamma distributions have a shape and a rate.
"""

import math
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import special

Floats = NDArray[np.float64]

# Minutes that 100 bank customers waited, sorted. Ghitany, Atieh and Nadarajah (2008), "Lindley
# distribution and its application", Mathematics and Computers in Simulation.
# fmt: off
ALL_CUSTOMERS = np.array([
    0.8, 0.8, 1.3, 1.5, 1.8, 1.9, 1.9, 2.1, 2.6, 2.7,
    2.9, 3.1, 3.2, 3.3, 3.5, 3.6, 4.0, 4.1, 4.2, 4.2,
    4.3, 4.3, 4.4, 4.4, 4.6, 4.7, 4.7, 4.8, 4.9, 4.9,
    5.0, 5.3, 5.5, 5.7, 5.7, 6.1, 6.2, 6.2, 6.2, 6.3,
    6.7, 6.9, 7.1, 7.1, 7.1, 7.1, 7.4, 7.6, 7.7, 8.0,
    8.2, 8.6, 8.6, 8.6, 8.8, 8.8, 8.9, 8.9, 9.5, 9.6,
    9.7, 9.8, 10.7, 10.9, 11.0, 11.0, 11.1, 11.2, 11.2, 11.5,
    11.9, 12.4, 12.5, 12.9, 13.0, 13.1, 13.3, 13.6, 13.7, 13.9,
    14.1, 15.4, 15.4, 17.3, 17.3, 18.1, 18.2, 18.4, 18.9, 19.0,
    19.9, 20.6, 21.3, 21.4, 21.9, 23.0, 27.0, 31.6, 33.1, 38.5,
])
# fmt: on
ALL_CUSTOMERS.flags.writeable = False
BANK = ALL_CUSTOMERS[:30]


def _within(name: str, value: ArrayLike, zero: bool = False, most: float = np.inf) -> Floats:
    """`value` as finite floats, above 0 (or from 0, with `zero`) and at most `most`."""
    wanted = "0 or more" if zero else "positive"
    wanted += f" and at most {most:g}" if most < np.inf else " and finite"
    numbers = np.asarray(value)
    if numbers.dtype.kind not in "iuf":
        raise TypeError(f"{name} must be a number or an array of numbers, not {value!r}")
    fine = np.isfinite(numbers) & (numbers >= 0 if zero else numbers > 0) & (numbers <= most)
    if not fine.all():
        raise ValueError(f"{name} must be {wanted}, not {numbers[~fine].flat[0]}")
    return numbers.astype(float)


def _count_and_sum(data: ArrayLike) -> tuple[int, float]:
    times = _within("data", data, zero=True)
    if times.ndim != 1 or not times.size:
        raise ValueError(f"data must be a list of one or more times, not of shape {times.shape}")
    return times.size, times.sum()


def f(data: ArrayLike, l0: ArrayLike, l1: ArrayLike) -> Any:
    """2 log B10 for exponential data: 2 (n log(l1 / l0) - (l1 - l0) S). At l1 = 0 it is -inf.

    >>> print(f(BANK, 0.5, 0.6).round(4))
    -8.9607
    """
    n, total = _count_and_sum(data)
    l0, l1 = _within("l0", l0), _within("l1", l1, zero=True)
    return 2 * (special.xlogy(n, l1) - n * np.log(l0) - (l1 - l0) * total)


def log_b01(data: ArrayLike, l0: ArrayLike, alpha: ArrayLike, beta: ArrayLike) -> Any:
    """log B01 for the rate l0 against a Gamma(alpha, beta) prior on the rate.

    B01 = l0^n exp(-l0 S) G(alpha) (S + beta)^(n + alpha) / (G(n + alpha) beta^alpha),
    arranged so that large terms do not cancel when alpha is large.

    >>> print(log_b01(BANK, 0.3, 2, 4).round(4))
    1.6323
    """
    n, total = _count_and_sum(data)
    l0, alpha, beta = _within("l0", l0), _within("alpha", alpha), _within("beta", beta)
    log_gamma_ratio = special.betaln(alpha, n) - special.gammaln(n)
    log_powers = n * np.log(total + beta) + alpha * np.log1p(total / beta)
    return n * np.log(l0) - l0 * total + log_gamma_ratio + log_powers


def f2(data: ArrayLike, l0: ArrayLike, alpha: ArrayLike, beta: ArrayLike) -> Any:
    """The posterior probability of H0 at even prior odds: B01 / (1 + B01).

    >>> print(f2(BANK, 0.3, 2, 4).round(3))
    0.836
    """
    return f3(data, l0, alpha, beta, 0.5)


def f3(data: ArrayLike, l0: ArrayLike, alpha: ArrayLike, beta: ArrayLike, pi0: ArrayLike) -> Any:
    """The posterior probability of H0 when its prior probability is pi0.

    >>> print(f3(BANK, 0.3, 2, 4, 0.7).round(3))
    0.923
    """
    prior_log_odds = special.logit(_within("pi0", pi0, zero=True, most=1))
    return special.expit(log_b01(data, l0, alpha, beta) + prior_log_odds)


def gamma_summary(shape: ArrayLike, rate: ArrayLike) -> tuple[Any, Any, Any]:
    """The mean, mode and variance. Below a shape of 1 the density is highest at 0.

    >>> print(*gamma_summary(3, 2))
    1.5 1.0 0.75
    """
    shape, rate = _within("shape", shape), _within("rate", rate)
    return shape / rate, np.maximum(shape - 1, 0) / rate, shape / rate**2


def gamma_quantile(probability: ArrayLike, shape: ArrayLike, rate: ArrayLike) -> Any:
    """R's qgamma.

    >>> print(gamma_quantile([0.025, 0.975], 18, 1).round(2))
    [10.67 27.22]
    """
    probability = _within("probability", probability, zero=True, most=1)
    return special.gammaincinv(_within("shape", shape), probability) / _within("rate", rate)


def gamma_curve(shape: float, rate: float) -> tuple[Floats, Floats]:
    """Points (theta, density) over the middle of a gamma distribution."""
    theta = gamma_quantile(np.linspace(0.01, 0.99, 99), shape, rate)
    log_density = special.xlogy(shape, rate * theta) - rate * theta - special.gammaln(shape)
    return theta, np.exp(log_density) / theta


def beta_update(a: ArrayLike, b: ArrayLike, successes: ArrayLike, n: ArrayLike) -> tuple[Any, Any]:
    """The parameters of the beta posterior: a + successes and b + failures.

    >>> print(*beta_update(2, 2, 38, 50))
    40.0 14.0
    """
    successes, n = _within("successes", successes, zero=True), _within("n", n, zero=True)
    failures = _within("n - successes", n - successes, zero=True)
    return _within("a", a) + successes, _within("b", b) + failures


def ppd(a: ArrayLike, b: ArrayLike, successes: ArrayLike, n: ArrayLike) -> Any:
    """The probability that the next trial succeeds, which is the posterior mean.

    >>> print(ppd(2, 2, 38, 50).round(4))
    0.7407
    """
    a_post, b_post = beta_update(a, b, successes, n)
    return a_post / (a_post + b_post)


def next_success(weights: ArrayLike, chances: ArrayLike, successes: int = 0) -> float:
    """The law of total probability over a few habits, after a run of `successes` and no failure.

    >>> print(round(next_success([0.2, 0.5, 0.3], [0.3, 0.6, 0.9], successes=1), 4))
    0.7
    """
    chances = _within("chances", chances, zero=True, most=1)
    updated = _within("weights", weights, zero=True) * chances**successes
    return float(np.average(chances, weights=updated))


def poisson_gamma_predictive(shape: ArrayLike, rate: ArrayLike) -> Any:
    """The distribution of a Poisson count whose mean is Gamma(shape, rate): negative binomial.

    >>> print(poisson_gamma_predictive(518, 26).ppf(0.95))
    28.0
    """
    from scipy import stats  # half a second that grading lab 1 need not spend

    shape, rate = _within("shape", shape), _within("rate", rate)
    return stats.nbinom(shape, rate / (rate + 1))


def distinct(*values: float) -> bool:
    """Whether each two differ by over one part in 1,000, so that four figures tell them apart.

    >>> distinct(0.7407, 0.75, 0.76), distinct(0.75, 0.76, 0.7502)
    (True, False)
    """
    return not any(math.isclose(a, b, rel_tol=1e-3) for a, b in combinations(values, 2))
