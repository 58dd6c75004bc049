"""What a hidden test found in one part of an exercise."""

from dataclasses import dataclass
from typing import Literal

State = Literal["right", "followed", "wrong", "blank"]


@dataclass(frozen=True)
class Finding:
    """Every field may be shown to the student."""

    subject: str  # the variable
    state: State
    earned: float
    available: float  # only in proportion to the exercise's other parts
    message: str = ""  # why marks were lost, or given as follow-through
    named: bool = False  # the message names the mistake
    mistake: str = ""  # that mistake in words that do not vary by exercise, even where repeated
    value: str = ""  # a wrong value that no test names, in short, so that a class's can be compared
    error: str = ""  # what a call of the student's function raised, as "Type: message"
    unseen: bool = False  # it went wrong only on inputs that `check` does not try
    listed: bool = False  # the test lists the mistake, so a repeat of it costs nothing
    entry: str = ""  # which of the variable's values, if they are judged separately
