import doctest
import inspect
import io

import matplotlib as mpl
import matplotlib.pyplot as plt
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from PIL import Image
from pytest import approx
from scipy import stats

from helpers import explore_gamma, plot_beta, plot_beta_binomial, plot_gamma, plot_poisson_gamma
from helpers.densities import beta_density, gamma_density
from tests.test_reference import R


@pytest.fixture
def ax():
    return Figure().subplots()


def legend(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def test_plot_gamma_follows_the_practical_and_changes_no_style(ax):
    style = dict(mpl.rcParams)
    assert plot_gamma(18, 1, "Prior", True, True, ax=ax) is ax
    curve, mean, mode = ax.lines
    assert ax.get_xlim() == approx(R["lab2"]["gamma_18_1_plot_range"])
    assert curve.get_ydata() == approx(stats.gamma.pdf(curve.get_xdata(), 18))
    assert [(line.get_xdata()[0], line.get_linestyle()) for line in (mean, mode)] == [
        (18, "-"),
        (17, "--"),
    ]
    assert (ax.get_title(), ax.get_xlabel(), ax.get_ylabel()) == ("Prior", "θ", "density")
    assert dict(mpl.rcParams) == style


def test_plot_poisson_gamma_follows_the_practical(ax):
    plot_poisson_gamma(18, 1, 500, 25, True, True, True, "Puppies", ax=ax)
    assert ax.get_xlim() == approx(R["lab2"]["poisson_gamma_18_1_plot_range"])
    assert legend(ax) == ["prior", "(scaled) likelihood", "posterior"]
    fills = [tuple(fill.get_facecolor()[0]) for fill in ax.collections]
    assert fills == [to_rgba(colour, 0.5) for colour in ("#f0e442", "#0071b2", "#009e74")]
    assert len({line.get_linestyle() for line in ax.lines}) == 3
    for line, (shape, rate) in zip(ax.lines, [(18, 1), (501, 25), (518, 26)], strict=True):
        assert line.get_ydata() == approx(stats.gamma.pdf(line.get_xdata(), shape, scale=1 / rate))


def test_the_beta_plots(ax):
    plot_beta_binomial(2, 2, 38, 50, likelihood=False, ax=ax)
    assert legend(ax) == ["prior", "posterior"]
    assert ax.lines[1].get_ydata() == approx(stats.beta.pdf(ax.lines[1].get_xdata(), 40, 14))
    assert plot_beta(40, 14, mode=True, ax=ax).lines[-1].get_xdata()[0] == 0.75


def test_without_data_it_warns_and_draws_the_prior(ax):
    with pytest.warns(UserWarning, match="sum_y and n"):
        assert legend(plot_poisson_gamma(18, 1, ax=ax)) == ["prior"]


@pytest.mark.parametrize("prior", [(0.01, 0.01), (0.018, 0.001), (1.8e-5, 1e-6)])
def test_a_narrow_posterior_beside_a_vague_prior_is_readable(ax, prior):
    theta, density = plot_poisson_gamma(*prior, 500, 25, ax=ax).lines[-1].get_data()
    assert ax.lines[0].get_ydata().max() <= 2 * ax.get_ylim()[1]  # or drawing would not end
    assert np.trapezoid(density, theta) == approx(1, abs=0.001)
    assert np.ptp(theta[density > density.max() / 20]) > np.ptp(ax.get_xlim()) / 5
    assert density.max() > 0.9 * ax.get_ylim()[1]


@pytest.mark.parametrize(
    ("plot", "parameters", "typical"),
    [(plot_gamma, (0.5, 1), stats.gamma.pdf(0.5, 0.5)), (plot_beta, (0.5, 0.5), 2 / np.pi)],
)
def test_an_infinite_density_does_not_flatten_the_plot(ax, plot, parameters, typical):
    assert typical < plot(*parameters, ax=ax).get_ylim()[1] < 10 * typical


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: plot_gamma(0.5, 1, mode=True), "no mode"),
        (lambda: plot_gamma(2, 0), "rate must be a positive number"),
        (lambda: plot_poisson_gamma(2, 1, ..., 25), "sum_y must be a number"),
        (lambda: plot_beta_binomial(2, 2, 50, 38), "50 successes"),
    ],
)
def test_bad_arguments_are_refused(call, message):
    with pytest.raises(ValueError, match=message):
        call()


@pytest.mark.parametrize(
    "call",
    [
        lambda ax: plot_gamma(2, 1, "t", ax),
        lambda ax: plot_gamma(2, 1, ax),
        lambda ax: plot_poisson_gamma(2, 1, 20, 25, ax),
    ],
)
def test_axes_given_without_their_name_are_refused(ax, call):
    figures = plt.get_fignums()
    with pytest.raises(TypeError, match="ax=my_ax"):
        call(ax)
    assert plt.get_fignums() == figures


def test_the_axis_keeps_its_symbol(ax):
    plot_gamma(2, 4, xlabel="λ", ax=ax)
    assert plot_gamma(1, 2, ax=ax).get_xlabel() == "λ"


def test_a_zoomed_plot_gives_the_range_of_the_prior(ax):
    low, high = stats.gamma.ppf([1e-5, 0.99999], 36, scale=1 / 2)
    label = plot_poisson_gamma(36, 2, 20, 25, ax=ax).get_xlabel()
    assert f"the prior runs from {low:.3f} to {high:.4g}" in label


@pytest.mark.parametrize(
    "draw",
    [
        lambda ax: plot_gamma(3, 0.5, mean=True, mode=True, ax=ax),
        lambda ax: plot_beta(8, 2, ax=ax),
        lambda ax: plot_beta(0.5, 0.5, ax=ax),
        lambda ax: plot_poisson_gamma(18, 1, 500, 25, ax=ax),
        lambda ax: plot_beta_binomial(2, 2, 38, 50, ax=ax),
    ],
)
def test_the_legend_covers_no_curve(ax, draw):
    box = draw(ax).get_legend().get_window_extent()
    assert not any(box.count_contains(ax.transData.transform(c.get_xydata())) for c in ax.lines)


@given(st.floats(0.05, 1000), st.floats(0.05, 1000), st.floats(0.01, 0.99))
def test_the_densities_agree_with_scipy(a, b, p):
    pairs = (
        (gamma_density(a, b), stats.gamma(a, scale=1 / b)),
        (beta_density(a, b), stats.beta(a, b)),
    )
    for density, scipys in pairs:
        assert density.mean == approx(scipys.mean())
        assert density.quantile(p) == approx(scipys.ppf(p))
        assert density.log_pdf(p) == approx(scipys.logpdf(p), abs=1e-8)


@pytest.mark.parametrize("plot", [plot_gamma, plot_beta, plot_poisson_gamma, plot_beta_binomial])
def test_a_docstring_has_every_parameter_and_an_example_that_runs(plot):
    lines = [line for line in inspect.getdoc(plot).splitlines() if " : " in line]
    described = [name for line in lines for name in line.partition(" : ")[0].split(", ")]
    assert described == list(inspect.signature(plot).parameters)
    [example] = doctest.DocTestFinder().find(plot)
    failed, tried = doctest.DocTestRunner().run(example)
    plt.close("all")
    assert tried > failed == 0


def curve_in(picture):
    """The rows and columns of the blue pixels."""
    pixels = np.asarray(Image.open(io.BytesIO(picture.value))).astype(int)
    return np.nonzero(pixels[..., 2] - pixels[..., 0] > 100)


def test_the_peak_follows_the_sliders():
    shape, rate, picture = explore_gamma().children

    def peak():
        rows, columns = curve_in(picture)
        return columns[rows.argmin()]

    start = peak()
    shape.value = 20
    further = peak()
    rate.value = 2
    assert start < peak() < further


@pytest.mark.parametrize("start", [(40, 0.5), (6, 5), (40, 0.1), (40, 5), (1.5, 5), (1.5, 0.1)])
def test_the_sliders_show_the_whole_density(start):
    rows, columns = curve_in(explore_gamma(*start).children[2])
    top_of_axes, bottom_of_axes = 36, 306
    assert top_of_axes + 1 < rows.min() < bottom_of_axes - 15
    assert rows[columns.argmax()] > bottom_of_axes - 5
