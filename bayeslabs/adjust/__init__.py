"""An instructor's own decisions: overrides, gifts, and accepting held work."""
