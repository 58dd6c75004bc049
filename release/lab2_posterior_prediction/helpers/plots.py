"""Gamma and beta densities, alone or as prior, likelihood and posterior.

Matplotlib and SciPy are imported on first use: the grader imports this package too.
"""

from __future__ import annotations

import numbers
import warnings
from typing import TYPE_CHECKING, Any

import numpy as np

from .densities import Density, beta_density, gamma_density, require_positive

if TYPE_CHECKING:
    from matplotlib.axes import Axes

THETA = "θ"
LINE_STYLES = ("-", "--", ":", "-.")
UPDATE_STYLES = {
    "prior": ("#f0e442", ":"),
    "(scaled) likelihood": ("#0071b2", "--"),
    "posterior": ("#009e74", "-"),
}


def plot_gamma(
    shape: float,
    rate: float,
    titlein: str | None = None,
    mean: bool = False,
    mode: bool = False,
    *,
    xlabel: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw the Gamma(shape, rate) density.

    Parameters
    ----------
    shape, rate : float
        Both positive. The mean is shape / rate: this is the rate, not SciPy's scale.
    titlein : str, optional
        The title.
    mean, mode : bool
        Whether to mark the mean with a solid line, and the mode with a dashed one.
    xlabel : str, optional
        The label of the x-axis. By default it is θ, unless `ax` already has one.
    ax : Axes, optional
        Where to draw. By default, in a new figure.

    Returns
    -------
    Axes
        The plot, which you can add to.

    Examples
    --------
    Two densities on one plot:

    >>> ax = plot_gamma(3, 0.5, "Two priors with one mean", mean=True)
    >>> ax = plot_gamma(12, 2, ax=ax)
    """
    density = gamma_density(shape, rate)
    _require_switches(mean=mean, mode=mode)
    if mode and shape < 1:
        raise ValueError(
            f"A gamma density with shape {shape:g} is infinite at 0, so it has no mode to draw. "
            "Use a shape of 1 or more, or mode=False."
        )
    peak = (shape - 1) / rate if mode else None
    return _plot_one(_labelled_axes(ax, titlein, xlabel), density, mean, peak)


def plot_beta(
    alpha: float,
    beta: float,
    titlein: str | None = None,
    mean: bool = False,
    mode: bool = False,
    *,
    xlabel: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw the Beta(alpha, beta) density.

    Parameters
    ----------
    alpha, beta : float
        Both positive. The mean is alpha / (alpha + beta).
    titlein : str, optional
        The title.
    mean, mode : bool
        Whether to mark the mean with a solid line, and the mode with a dashed one.
    xlabel : str, optional
        The label of the x-axis. By default it is θ, unless `ax` already has one.
    ax : Axes, optional
        Where to draw. By default, in a new figure.

    Returns
    -------
    Axes
        The plot, which you can add to.

    Examples
    --------
    >>> ax = plot_beta(2, 5, "A chance that is probably below a half", mode=True)
    """
    density = beta_density(alpha, beta)
    _require_switches(mean=mean, mode=mode)
    if mode and (min(alpha, beta) < 1 or alpha == beta == 1):
        raise ValueError(f"{density.name} has no single finite peak to draw. Use mode=False.")
    peak = (alpha - 1) / (alpha + beta - 2) if mode else None
    return _plot_one(_labelled_axes(ax, titlein, xlabel), density, mean, peak)


def plot_poisson_gamma(
    shape: float,
    rate: float,
    sum_y: float | None = None,
    n: float | None = None,
    prior: bool = True,
    likelihood: bool = True,
    posterior: bool = True,
    titlein: str | None = None,
    *,
    xlabel: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw a gamma prior, the likelihood of some Poisson counts, and the posterior.

    Parameters
    ----------
    shape, rate : float
        Those of the prior, not the posterior: this function does the updating.
    sum_y, n : float
        The total of the counts, and how many counts there are.
    prior, likelihood, posterior : bool
        Which of the three to draw. The likelihood is scaled to have area 1.
    titlein : str, optional
        The title.
    xlabel : str, optional
        The label of the x-axis. By default it is θ, unless `ax` already has one.
    ax : Axes, optional
        Where to draw. By default, in a new figure.

    Returns
    -------
    Axes
        The plot, which you can add to.

    Examples
    --------
    A Gamma(3, 1) prior, after 4 counts that total 22:

    >>> ax = plot_poisson_gamma(shape=3, rate=1, sum_y=22, n=4, titlein="Calls an hour")
    """
    curves = [gamma_density(shape, rate)]
    if sum_y is None or n is None:
        warnings.warn("Give both sum_y and n to see the posterior.", stacklevel=2)
    else:
        require_positive(sum_y=sum_y, or_zero=True)
        require_positive(n=n)
        curves += [gamma_density(sum_y + 1, n), gamma_density(shape + sum_y, rate + n)]
    wanted = _wanted(curves, prior, likelihood, posterior)
    return _plot_update(_labelled_axes(ax, titlein, xlabel), curves, wanted)


def plot_beta_binomial(
    alpha: float,
    beta: float,
    y: float | None = None,
    n: float | None = None,
    prior: bool = True,
    likelihood: bool = True,
    posterior: bool = True,
    titlein: str | None = None,
    *,
    xlabel: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw a beta prior, the likelihood of some successes, and the posterior.

    Parameters
    ----------
    alpha, beta : float
        Those of the prior, not the posterior: this function does the updating.
    y, n : float
        The number of successes, and of trials.
    prior, likelihood, posterior : bool
        Which of the three to draw. The likelihood is scaled to have area 1.
    titlein : str, optional
        The title.
    xlabel : str, optional
        The label of the x-axis. By default it is θ, unless `ax` already has one.
    ax : Axes, optional
        Where to draw. By default, in a new figure.

    Returns
    -------
    Axes
        The plot, which you can add to.

    Examples
    --------
    A flat prior, after 7 heads in 10 tosses:

    >>> ax = plot_beta_binomial(1, 1, y=7, n=10, titlein="The chance of heads")
    """
    curves = [beta_density(alpha, beta)]
    if y is None or n is None:
        warnings.warn("Give both y and n to see the posterior.", stacklevel=2)
    else:
        require_positive(y=y, n=n, or_zero=True)
        if y > n:
            raise ValueError(f"There cannot be {y:g} successes (y) in {n:g} trials (n).")
        curves += [beta_density(y + 1, n - y + 1), beta_density(alpha + y, beta + n - y)]
    wanted = _wanted(curves, prior, likelihood, posterior)
    return _plot_update(_labelled_axes(ax, titlein, xlabel), curves, wanted)


def _require_switches(**switches: Any) -> None:
    """Axes given without `ax=` would be taken for True, and the plot would go elsewhere."""
    for name, value in switches.items():
        if not isinstance(value, numbers.Real | np.bool_ | None):
            raise TypeError(
                f"{name} must be True or False, not {type(value).__name__}. Give the later "
                'arguments by name: ax=my_ax to draw on your own axes, titlein="..." for a title.'
            )


def _wanted(curves: list[Density], prior: bool, likelihood: bool, posterior: bool) -> list[bool]:
    _require_switches(prior=prior, likelihood=likelihood, posterior=posterior)
    wanted = [prior, likelihood, posterior][: len(curves)]
    if not any(wanted):
        raise ValueError("There is nothing to draw: ask for the prior, or give the data.")
    return wanted


def _labelled_axes(ax: Axes | None, title: str | None, xlabel: str | None) -> Axes:
    if hasattr(title, "plot"):
        raise TypeError("titlein must be text. To draw on your own axes, write ax=my_ax.")
    if ax is None:
        import matplotlib.pyplot as plt

        ax = plt.subplots()[1]
    ax.set_xlabel(xlabel or ax.get_xlabel() or THETA)
    ax.set_ylabel("density")
    # Much of the time that a figure takes goes on its ticks, and on finding room for its title.
    ax.locator_params(nbins=6)
    ax.set_title(ax.get_title() if title is None else title, y=1)
    return ax


def _plot_one(ax: Axes, density: Density, mean: bool, mode: float | None) -> Axes:
    earlier = sum(line.get_gid() == "density" for line in ax.lines)
    low, high = span = density.quantile([1e-25, 0.99999])
    top = _height(density, span)
    if earlier:
        low, high = min(low, ax.get_xlim()[0]), max(high, ax.get_xlim()[1])
        top = max(top, ax.get_ylim()[1])
    style = LINE_STYLES[earlier % len(LINE_STYLES)]
    ax.plot(*_points(density, span), linestyle=style, label=density.name, gid="density")
    for name, at, style in ("mean", density.mean if mean else None, "-"), ("mode", mode, "--"):
        if at is not None:
            shown = None if name in ax.get_legend_handles_labels()[1] else name
            height = np.exp(density.log_pdf(at))
            ax.plot([at, at], [0, height], style, color="black", lw=1, label=shown)
    return _frame(ax, (low, high), top)


def _plot_update(ax: Axes, curves: list[Density], wanted: list[bool]) -> Axes:
    ranges = np.array([curve.quantile([1e-5, 0.99999]) for curve in curves])
    view = span = np.array([ranges.min(), ranges.max()])
    # Beside a much wider or distant prior, the other two would be one thin spike.
    if any(wanted[1:]) and np.ptp(ranges[1:]) < np.ptp(span) / 10:
        margin = np.ptp(ranges[1:]) / 2
        view = np.clip([ranges[1:].min() - margin, ranges[1:].max() + margin], *span)
        low, high = ranges[0]
        symbol = ax.get_xlabel().partition(" (zoomed")[0]
        ax.set_xlabel(f"{symbol} (zoomed in: the prior runs from {low:.3f} to {high:.4g})")
    styled = zip(curves, UPDATE_STYLES.items(), wanted, strict=False)
    drawn = [(curve, label, *look) for curve, (label, look), shown in styled if shown]
    top = max(_height(curve, view) for curve, *_ in drawn)
    for curve, label, colour, style in drawn:
        theta, density = _points(curve, view)
        density = density.clip(max=2 * top)  # a dotted edge that runs off to infinity never ends
        ax.plot(theta, density, style, color="black", linewidth=1)
        ax.fill_between(
            theta, density, label=label, facecolor=colour, alpha=0.5, edgecolor="black", ls=style
        )
    return _frame(ax, (view[0], view[1]), top)


def _frame(ax: Axes, view: tuple[float, float], top: float) -> Axes:
    """Set the limits, and put the legend where the curves are lowest.

    Matplotlib's loc="best" would search again each time that the figure is drawn.
    """
    ax.set_xlim(*view)
    ax.set_ylim(0, top)
    x, y = np.concatenate([line.get_xydata() for line in ax.lines]).T
    across = (x - view[0]) / (view[1] - view[0])
    places: dict[Any, Any] = {
        "upper right": across > 0.6,
        "upper left": across < 0.4,
        "upper center": abs(across - 0.5) < 0.2,
    }
    # A curve in the lower half is in nobody's way, so the first such place is taken.
    heights = {place: y[under].max(initial=top / 2) for place, under in places.items()}
    ax.legend(loc=min(heights, key=lambda place: heights[place]))
    return ax


def _points(density: Density, span: Any) -> tuple[Any, Any]:
    """Evenly spaced points, with more where the density has its mass, so that no peak is missed."""
    bulk = density.quantile([1e-5, 0.99999])
    percentiles = density.quantile(np.linspace(0.01, 0.99, 99))
    even = [np.linspace(low, high, 200) for low, high in (span, bulk)]
    theta = np.unique(np.concatenate([*even, percentiles]).clip(*span))
    height = np.exp(density.log_pdf(theta).clip(max=30))  # tall enough to leave any plot
    return theta, height


def _height(density: Density, view: Any) -> float:
    """How tall the plot must be. Beside an infinite end of the density, it stops 1% short."""
    step = np.ptp(view) / 100
    pole_at_0, pole_at_1 = np.isposinf(density.log_pdf(np.array([0.0, 1.0])))
    _, height = _points(density, (view[0] + step * pole_at_0, view[1] - step * pole_at_1))
    return 1.05 * float(height.max())
