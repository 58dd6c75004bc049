"""Running a student's code in a confined process of its own.

The grader's side is `session`, `shared`, `launcher` and `watch`. The other side is `server` and all
that it imports, which must never include a hidden test or the reference code.
"""
