"""The gamma and beta distributions, as far as a plot needs them.

SciPy's frozen distributions take longer to make than a curve takes to work out.
"""

import math
import numbers
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Density:
    name: str
    mean: float
    log_pdf: Callable[[Any], Any]
    quantile: Callable[[Any], Any]


def gamma_density(shape: float, rate: float) -> Density:
    from scipy.special import gammaincinv, gammaln, xlogy

    require_positive(shape=shape, rate=rate)
    log_constant = shape * math.log(rate) - gammaln(shape)
    return Density(
        name=f"Gamma({shape:g}, {rate:g})",
        mean=shape / rate,
        log_pdf=lambda theta: log_constant + xlogy(shape - 1, theta) - rate * theta,
        quantile=lambda p: gammaincinv(shape, p) / rate,
    )


def beta_density(alpha: float, beta: float) -> Density:
    from scipy.special import betaincinv, betaln, xlog1py, xlogy

    require_positive(alpha=alpha, beta=beta)
    log_constant = -betaln(alpha, beta)
    return Density(
        name=f"Beta({alpha:g}, {beta:g})",
        mean=alpha / (alpha + beta),
        log_pdf=lambda theta: log_constant + xlogy(alpha - 1, theta) + xlog1py(beta - 1, -theta),
        quantile=lambda p: betaincinv(alpha, beta, p),
    )


def require_positive(or_zero: bool = False, **arguments: Any) -> None:
    for name, value in arguments.items():
        is_number = isinstance(value, numbers.Real) and math.isfinite(value)
        if not is_number or value < 0 or (value == 0 and not or_zero):
            wanted = "a number, 0 or more" if or_zero else "a positive number"
            raise ValueError(f"{name} must be {wanted}, not {value!r}.")
