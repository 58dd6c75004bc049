"""An answer, and what a test or a marker made of it."""

from dataclasses import dataclass
from datetime import datetime

from bayeslabs.model.finding import Finding
from bayeslabs.model.question import Question


@dataclass(frozen=True)
class Answer:
    """All that a student gave for one question: its cell, added cells and pictures."""

    fingerprint: str
    blank: bool = False
    unread: bool = False  # it may be in a scan or a damaged file, and the fingerprint is of those


@dataclass(frozen=True)
class Judgement:
    """It stands while its answer and its test are unchanged, whatever else happens."""

    question: str  # its id
    answer: str  # the fingerprint of the answer that it was given for
    test: str  # the question's `test`; for a marker, the release's `version`
    share: float | None = None  # from 0 to 1. None, with no ticks, is only a comment
    findings: tuple[Finding, ...] = ()
    ticks: tuple[str, ...] | None = None  # the ids of the scheme's points, in place of a share
    comment: str = ""  # for the student; of an override, its reason
    extra: float = 0  # extra credit, in marks
    override: bool = False  # made by `adjust`, which can take it back
    by: str = ""
    at: datetime | None = None

    @property
    def subject(self) -> tuple[str, str, str]:
        """A later judgement of the same subject replaces this one."""
        return self.question, self.answer, self.test

    def share_of(self, question: Question) -> float | None:
        """Ticks are worth what the scheme now says."""
        if self.ticks is None:
            return self.share
        if not set(self.ticks) <= {point.id for point in question.scheme}:
            return None  # a point that it was given has left the scheme, so it is marked again
        ticked = sum(point.share for point in question.scheme if point.id in self.ticks)
        return min(max(ticked, 0), 1)
