"""Stands in front of the real package in every program that the tests start.

If it can import that, jsonschema spends a second building a grammar that no notebook schema uses.
"""

raise ImportError("left out of the tests")
