"""Naming mistakes that no test lists. It knows statistics, NumPy, SciPy and R, but no lab."""
