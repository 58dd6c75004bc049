"""The grader's side of `labkit.diagnosing`."""
