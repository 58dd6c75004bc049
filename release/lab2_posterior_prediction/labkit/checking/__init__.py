"""Comparing a student's work with rules. `check` and the grader share all of it."""
