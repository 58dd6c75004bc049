"""A lab's data and numbers, declared once in its source. docs/writing-a-lab.md shows how."""

from bayeslabs.numbers.filling import Filled, fill

__all__ = ["Filled", "fill"]
