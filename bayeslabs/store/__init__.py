"""The course folder and the gradebook."""
