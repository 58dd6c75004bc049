"""What the marking view, the feedback and the report show."""
