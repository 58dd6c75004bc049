"""Whether random draws come from a distribution, judged so that right ones almost never fail."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from .patterns import Pattern, portable
from .values import Plain, without_labels

# How often one comparison may fail a correct simulation, and the normal quantile for that.
FALSE_ALARM = 1e-8
SIGMAS = 5.75
FEWEST_EFFECTIVE = 40  # below this, a chain cannot even estimate its own autocorrelation

# Distributions with the parameters that textbooks give them. `stats` is scipy.stats.
FAMILIES: dict[str, Callable[..., Any]] = {
    "bernoulli": lambda stats, chance: stats.binom(1, chance),  # whose kurtosis is in closed form
    "beta": lambda stats, a, b: stats.beta(a, b),
    "binomial": lambda stats, chance, trials: stats.binom(trials, chance),
    "exponential": lambda stats, rate: stats.expon(scale=1 / rate),
    "gamma": lambda stats, shape, rate: stats.gamma(shape, scale=1 / rate),
    "negative_binomial": lambda stats, successes, chance: stats.nbinom(successes, chance),
    "normal": lambda stats, mean, sd: stats.norm(mean, sd),
    "poisson": lambda stats, mean: stats.poisson(mean),
    "t": lambda stats, freedom, centre=0, scale=1: stats.t(freedom, centre, scale),
}


def distribution(family: str, *parameters: Any) -> Any:
    from scipy import stats  # half a second that a lab with no simulation need not spend

    return FAMILIES[family](stats, *parameters)


@dataclass(frozen=True)
class Draws(Pattern):
    """A sample from the distribution with this distribution function, variance and kurtosis.

    Correlated draws, such as a Markov chain's, are judged as the number of independent ones that
    they are worth, which must be at least `effective`.
    """

    is_one_value: ClassVar = True
    points: list[float]
    cdf: list[float]
    variance: float
    kurtosis: float
    effective: int

    @classmethod
    def of(cls, frozen: Any, effective: int = FEWEST_EFFECTIVE) -> "Draws":
        points = portable(np.unique(frozen.ppf(np.linspace(0.02, 0.98, 25))))
        variance, kurtosis = portable(frozen.stats("vk"))
        return cls(points, portable(frozen.cdf(points)), variance, kurtosis, effective)

    def matches(self, value: Plain) -> bool:
        if not np.isfinite(value).all():
            return False
        if self._could_be(value, value.size) and self.effective <= FEWEST_EFFECTIVE:
            return True
        worth = effective_size(value)
        return worth >= min(self.effective, value.size) and self._could_be(value, worth)

    def why_not(self, value: Plain) -> str:
        worth = effective_size(value)
        if worth >= min(self.effective, value.size) or not np.isfinite(value).all():
            return ""
        return (
            f"moves so little from draw to draw that it is worth only about {worth:.0f} "
            f"independent draws. It needs to be worth {self.effective}."
        )

    def _could_be(self, sample: Any, n: float) -> bool:
        below = np.searchsorted(np.sort(sample, axis=None), self.points, side="right") / sample.size
        allowed_gap = np.sqrt(np.log(2 / FALSE_ALARM) / (2 * n))  # Dvoretzky-Kiefer-Wolfowitz
        if not np.abs(below - self.cdf).max() <= allowed_gap:
            return False
        # The gap alone misses a prediction that leaves out a little of the spread.
        allowed_error = SIGMAS * np.sqrt((self.kurtosis + 2) / n) + SIGMAS**2 / n
        has_heavy_tails = not np.isfinite(allowed_error)
        return has_heavy_tails or bool(abs(sample.var() / self.variance - 1) <= allowed_error)


def effective_size(draws: Any) -> float:
    """How many independent draws would estimate the mean and the variance as well as these do."""
    is_chain_per_column = draws.ndim == 2 and draws.shape[0] > draws.shape[1]
    chain = (draws.T if is_chain_per_column else draws).ravel()
    errors = chain - chain.mean()
    steps = max(_steps_per_draw(errors), _steps_per_draw(errors**2))
    # Independent draws give a little over 1 by chance, which should not blunt the test.
    return float(chain.size if steps < 1.2 else chain.size / steps)


def _steps_per_draw(series: Any) -> float:
    """The integrated autocorrelation time, by Geyer's initial monotone sequence."""
    centred = series - series.mean()
    if not np.sum(centred[1:] * centred[:-1]) > 0.05 * np.sum(centred**2):
        return 1  # each draw says next to nothing about the one after it
    power = np.abs(np.fft.rfft(centred, 2 * len(series))) ** 2
    covariances = np.fft.irfft(power)[: len(series) // 2 * 2]
    pairs = covariances.reshape(-1, 2).sum(axis=1) / covariances[0]
    falling = np.minimum.accumulate(pairs)
    return float(2 * falling[falling > 0].sum() - 1)


@dataclass(frozen=True)
class Constant(Pattern):
    def matches(self, value: Plain) -> bool:
        """A list of one draw is not: its loop stopped early."""
        return isinstance(value, np.ndarray) and value.shape != (1,) and len(np.unique(value)) == 1


@dataclass(frozen=True)
class DrawsGivenTheta(Pattern):
    """In (theta, y), y is from `family`, whose first parameter is theta.

    If `paired`, each y has its own theta. Otherwise y need only be right on average.
    """

    family: str
    other_parameters: list[float]
    paired: bool

    mistake: ClassVar[str] = "The outcomes of a simulation are the wrong way round."

    def why_not(self, value: Plain) -> str:
        theta, y = _pairs(value)
        is_reversed = self.family == "bernoulli" and self.matches([theta, 1 - y])
        return "has its 0s and 1s the wrong way round: 1 should have chance theta." * is_reversed

    def matches(self, value: Plain) -> bool:
        theta, y = _pairs(value)
        given = distribution(self.family, theta, *self.other_parameters)
        likelihood = given.pmf(y) if hasattr(given, "pmf") else given.pdf(y)
        if len(y) < 1000 or not np.ptp(y) > 0 or not (likelihood > 0).all():
            return False
        mean, variance, kurtosis = given.stats("mvk")
        errors, lean = y - mean, mean - mean.mean()
        # Given theta, each of these sums has mean 0 and the variance beside it.
        sums = [(errors, variance)]
        if self.paired:
            sums.append((lean * errors, lean**2 * variance))
            sums.append((errors**2 - variance, (kurtosis + 2) * variance**2))
        # A little more than SIGMAS, since the terms may be skewed.
        return all(
            abs(terms.sum()) <= 6.5 * np.nansum(spread) ** 0.5 + 1e-6 for terms, spread in sums
        )


def _pairs(value: Plain) -> Any:
    return np.broadcast_arrays(*(without_labels(part).ravel() for part in value))
