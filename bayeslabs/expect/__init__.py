"""What hidden tests import. docs/writing-a-lab.md explains each method with examples."""

from bayeslabs.expect.expectation import RNG, expect, hints
from bayeslabs.expect.parts import either
from labkit.checking.patterns import Constant

__all__ = ["RNG", "Constant", "either", "expect", "hints"]
