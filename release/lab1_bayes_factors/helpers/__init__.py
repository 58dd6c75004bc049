"""What the lab notebooks import. Keep this folder beside the notebook."""

from labkit.checking import check
from labkit.handing_in import hand_in

from .plots import plot_beta, plot_beta_binomial, plot_gamma, plot_poisson_gamma
from .sliders import explore_gamma

__all__ = [
    "check",
    "explore_gamma",
    "hand_in",
    "plot_beta",
    "plot_beta_binomial",
    "plot_gamma",
    "plot_poisson_gamma",
]
