"""A question, as `build` writes it once for every later stage."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Point:
    """One thing to tick in a mark scheme."""

    id: str  # stays the same when the point is reworded or revalued
    share: float  # of the question's weight
    text: str  # for markers
    note: str = ""  # for a student who missed it


@dataclass(frozen=True)
class Question:
    notebook: str
    cell: str  # the grade_id of its test, written answer or task
    key: str
    title: str
    weight: float
    by_hand: bool
    test: str = ""  # fingerprint of all that its automatic mark depends on, bar the student's work
    test_out_of: float = 1  # what an ordinary test that gives partial credit counts up to
    model_answer: str = ""  # Markdown
    scheme: tuple[Point, ...] = ()
    # The latest release's questions whose weight it takes, and how much of each. At first, itself.
    worth: tuple[tuple[str, float], ...] = ()
    comment_cells: tuple[str, ...] = ()  # where the formgrader offers a comment
    # Fingerprint of the last correction that was made to its successors' tests, and not to its own.
    missed_correction: str = ""

    @property
    def id(self) -> str:
        return f"{self.notebook}/{self.cell}"

    @property
    def present_id(self) -> str:
        """Its id in the latest release, where its notebook may have another name."""
        same = [name for name, _ in self.worth if name.partition("/")[2] == self.cell]
        return same[0] if same else self.id

    @property
    def dropped(self) -> bool:
        return not self.worth
