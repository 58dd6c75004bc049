"""The libraries that the fork server may load ahead of time, and which of them a release uses."""

import re
from collections.abc import Iterable

KIT_PACKAGES = ("helpers", "labkit")  # released with a lab, and so never loaded ahead

# Libraries that survive a fork, each with a first use that loads what it would otherwise put off.
# Any other is imported by each student's process, as in a kernel.
FIRST_USE = {
    "matplotlib": r"""
import matplotlib.pyplot as plt
plt.hist([1, 2, 2], label="a")
plt.plot([1, 2], [0.5, 1], "--", label=r"$\lambda_1$")
plt.fill_between([1, 2], [0.5, 1])
plt.title(r"$\Gamma(\alpha) = \frac{1}{2}$")
plt.legend()
""",
    "scipy": "import scipy.integrate, scipy.stats; scipy.stats.gamma(2).pdf([1, 2])",
    "pandas": """
import io, pandas
table = pandas.read_csv(io.StringIO("a,b\\nx,1\\ny,2"))
table.plot()
table.groupby("a").describe()
""",
    "seaborn": "import seaborn; seaborn.histplot([1, 2, 2], kde=True)",
    "ipywidgets": "import ipywidgets",
    **dict.fromkeys(("networkx", "numpy", "sklearn", "statsmodels", "sympy", "xarray"), ""),
}
IMPORT = re.compile(r"(?:^|;)\s*(?:from\s+([\w.]+)\s+import|import\s+([\w., ]+))", re.MULTILINE)


def libraries_in(sources: Iterable[str]) -> list[str]:
    """The modules of those libraries that these cells or files import."""
    listed = [one or several for source in sources for one, several in IMPORT.findall(source)]
    modules = {word for names in listed for word in names.replace(",", " ").split()}
    return sorted(module for module in modules if module.partition(".")[0] in FIRST_USE)
