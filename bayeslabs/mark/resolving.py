"""The ways to settle a held submission, each with where it would leave the student."""

from dataclasses import dataclass, replace

from bayeslabs.model.grading import Grading, Resolution
from bayeslabs.model.problem import NOT_TO_ACCEPT
from bayeslabs.model.standing import Submission
from bayeslabs.store.book import Book


@dataclass(frozen=True)
class Choice:
    resolution: Resolution
    attempt: Grading
    outcome: Submission


def choices(book: Book, submission: Submission) -> list[Choice]:
    """One for each attempt that could count. Each accepts only the causes that are on show."""
    causes = submission.causes - NOT_TO_ACCEPT
    if not (submission.grading and causes):
        return []
    made, record, found = submission.resolution, submission.record, []
    accepted = made.accepted | causes
    for attempt in filter(None, (submission.grading, submission.rival)):
        resolution = Resolution(made.work, accepted, attempt.work if submission.rival else "")
        resolved = replace(record, resolutions=(*record.resolutions, resolution))
        found.append(Choice(resolution, attempt, *book.as_last_graded([resolved])))
    return found
