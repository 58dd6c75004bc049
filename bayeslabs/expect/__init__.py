"""What hidden tests import. docs/expect.md explains each method, and `judge.py` decides marks."""

from bayeslabs.expect.comparisons import either
from bayeslabs.expect.expectation import RNG, expect, formula, hints
from labkit.checking.samples import Constant

__all__ = ["RNG", "Constant", "either", "expect", "formula", "hints"]
