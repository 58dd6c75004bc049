"""What `labkit.diagnosing` needs from the released notebook."""
