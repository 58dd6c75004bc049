"""Why a person must look at a submission. A problem is put into words only for display."""

from dataclasses import dataclass
from enum import StrEnum, auto


class Cause(StrEnum):
    GAVE_UP = auto()
    TEST_FAULT = auto()


WORDS = {
    Cause.GAVE_UP: "The code {detail}, so the rest was not run. Mark the rest by hand.",
    Cause.TEST_FAULT: "The test of {question} stopped with {detail}. Mend it and build again.",
}


@dataclass(frozen=True)
class Problem:
    cause: Cause
    question: str = ""  # its key, if only one is concerned
    detail: str = ""

    def __str__(self) -> str:
        return WORDS[self.cause].format(question=self.question, detail=self.detail)
