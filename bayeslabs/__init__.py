"""The instructor's side of the labs: build, collect, grade, mark, feedback, export."""


class CourseError(Exception):
    """A problem that the instructor can mend. Its message names the cause and the next step."""


def printable(line: str) -> str:
    """Students choose their files' names, which must not steer the terminal."""
    return "".join(filter(str.isprintable, line))
