"""Why a person must look at a submission. A problem is put into words only for display."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum


class Cause(StrEnum):
    """From the most to the least telling. `bayeslabs accept` takes these names."""

    NOT_GRADED = "not-graded"
    FILES_GONE = "files-gone"
    TWO_HAND_INS = "two-hand-ins"
    EARLIER_KEPT = "earlier-kept"
    UNREADABLE = "unreadable"
    SCAN_MARKED = "scan-marked"
    SHRUNK = "less-than-before"
    OLD_TESTS = "old-tests"
    NEWER_UPLOAD = "newer-upload"
    OTHER_TIME = "other-attempt-late"
    OTHER_COPY = "other-copy"
    MIXED_UP = "mixed-up"
    PUBLIC_NUMBERS = "public-numbers"
    OTHER_RELEASE = "unknown-release"
    TEST_FAULT = "test-fault"
    NO_SCORE = "no-score"
    GAVE_UP = "gave-up"
    MISSING_PACKAGE = "missing-package"
    MISSING_FILE = "missing-file"
    REFUSED = "refused"
    UNUSED_FILE = "unused-file"
    UNUSED_TEXT = "unused-text"
    UNUSED_CODE = "unused-code"
    DISAGREES = "check-disagrees"
    TIME_UNKNOWN = "time-unknown"
    NOTED = "noted"


CHOOSE = "Choose which counts in the marking view."
# What happened, and the next step.
WORDS = {
    Cause.NOT_GRADED: ("Not graded as it now stands.", "Run `bayeslabs grade {detail}`."),
    Cause.FILES_GONE: ("The submitted files are gone.", "Put them back, or collect them again."),
    Cause.TWO_HAND_INS: (
        "Work was handed in as {detail}.",
        "Name the one that counts, with `bayeslabs group LAB ID`.",
    ),
    Cause.UNREADABLE: ("{detail}", "Ask the student for the notebook, or mark by hand."),
    Cause.EARLIER_KEPT: ("{detail} The earlier attempt and its marks are kept.", CHOOSE),
    Cause.SCAN_MARKED: ("An earlier attempt was marked by hand.", CHOOSE),
    Cause.SHRUNK: (
        "The latest attempt leaves {detail} blank, but an earlier one has marks at stake there.",
        "Choose which counts in the marking view, or mark those questions by hand.",
    ),
    Cause.OLD_TESTS: (
        "A corrected test could not be applied to {question}, as {detail}.",
        "Check those marks by hand.",
    ),
    Cause.NEWER_UPLOAD: (
        "The sheet shows an upload at {detail}, after this work was downloaded.",
        "Collect a fresh download. If its files are the same, accept these marks.",
    ),
    Cause.OTHER_TIME: (
        "An earlier attempt counts, but the late penalty is that of the latest.",
        "Give the earlier one's time with `bayeslabs late`, or accept the penalty.",
    ),
    Cause.OTHER_COPY: ("{detail} has other answers.", "Check which was meant; remove the other."),
    Cause.MIXED_UP: ("Too many cells were replaced to be sure which answer is which.", "Check."),
    Cause.PUBLIC_NUMBERS: (
        "It was done with the lab's public numbers, and not with yours.",
        "If you handed out that release, accept these marks. If not, ask for work on yours.",
    ),
    Cause.OTHER_RELEASE: (
        "The notebook {detail}, so it may be from a release that this course has no record of.",
        "Check the lost marks by hand.",
    ),
    Cause.TEST_FAULT: ("The test of {question} stopped with {detail}.", "Mend it and build again."),
    Cause.NO_SCORE: ("{detail}", ""),
    Cause.GAVE_UP: ("The code {detail}, so the rest was not run.", "Mark the rest by hand."),
    Cause.MISSING_PACKAGE: (
        "The code imports {detail}, which is not here.",
        "Install the package, or collect the student's own module, and grade again.",
    ),
    Cause.MISSING_FILE: (
        "The code reads a file that is not here: {detail}.",
        "Ask for the file, or mark by hand.",
    ),
    Cause.REFUSED: ("Confinement refused the code: {detail}.", "Mark {question} by hand."),
    Cause.UNUSED_FILE: ("Marks were lost, and {detail}", "See if answers are there."),
    Cause.UNUSED_TEXT: (
        "{question} has no answer in its place, but the student wrote text elsewhere ({detail}).",
        "Read it, and mark by hand.",
    ),
    Cause.UNUSED_CODE: (
        "{question} lost marks, but the student gives {detail} a value further down.",
        "See if that is the answer.",
    ),
    Cause.DISAGREES: (
        "The student's `check` passed {question}, and grading did not.",
        "Find out why, and mark by hand.",
    ),
    Cause.TIME_UNKNOWN: ("Lateness is unknown: {detail}", ""),
    Cause.NOTED: ("{detail}", ""),
}
# Any other holds a submission only while it may have cost a mark that no person has looked at.
ALWAYS_HOLDS = {
    Cause.TWO_HAND_INS,
    Cause.EARLIER_KEPT,
    Cause.SCAN_MARKED,
    Cause.SHRUNK,
    Cause.OLD_TESTS,
    Cause.NEWER_UPLOAD,
    Cause.OTHER_TIME,
    Cause.OTHER_COPY,
    Cause.MIXED_UP,
    Cause.PUBLIC_NUMBERS,
    Cause.TIME_UNKNOWN,
    Cause.NOTED,
}
# Accepting these would be a guess, so another command settles each.
INSTEAD_OF_ACCEPTING = {
    Cause.TIME_UNKNOWN: "Give the time, or waive the penalty, with `bayeslabs late {lab}`.",
    Cause.TWO_HAND_INS: "Name the hand-in that counts, with `bayeslabs group {lab} ID`.",
}
NOT_TO_ACCEPT = set(INSTEAD_OF_ACCEPTING)
# These can be mended outside the submission, so `grade` tries such work again.
WORTH_RETRYING = {
    Cause.OTHER_RELEASE,
    Cause.TEST_FAULT,
    Cause.NO_SCORE,
    Cause.MISSING_PACKAGE,
    Cause.MISSING_FILE,
    Cause.REFUSED,
    Cause.DISAGREES,
}


@dataclass(frozen=True)
class Problem:
    cause: Cause
    question: str = ""  # its key, if only one is concerned
    detail: str = ""

    def __str__(self) -> str:
        return " ".join(filter(None, self.words))

    @property
    def words(self) -> tuple[str, str]:
        happened, step = (
            text.format(question=self.question, detail=self.detail) for text in WORDS[self.cause]
        )
        return happened, step


def in_words(problems: Iterable[Problem]) -> str:
    """Each cause once, with the questions that it concerns and then the next step."""
    questions: dict[tuple[Cause, str], dict[str, None]] = {}
    for problem in problems:
        questions.setdefault((problem.cause, problem.detail), {})[problem.question] = None
    pooled = [
        Problem(cause, ", ".join(keys), detail) for (cause, detail), keys in questions.items()
    ]
    sentences = [problem.words[0] for problem in pooled] + [problem.words[1] for problem in pooled]
    return " ".join(filter(None, dict.fromkeys(sentences)))
