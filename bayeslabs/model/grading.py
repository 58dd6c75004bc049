"""What is on record about one student's work for one lab."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime

from bayeslabs.model.judgement import Answer, Judgement
from bayeslabs.model.problem import Cause, Problem


@dataclass(frozen=True)
class Grading:
    """What `grade` made of one attempt. Every attempt's is kept."""

    work: str  # fingerprint of the submitted files
    release: str  # the id of the release that the work was done on
    answers: Mapping[str, Answer]  # by the question's id
    judgements: Mapping[str, Judgement]  # the same; none where a person must decide
    problems: tuple[Problem, ...] = ()
    notes: tuple[str, ...] = ()  # what was restored, chosen, cut or stopped
    limits: str = ""  # the limits in force, if the work ran into one
    files: Mapping[str, str] = field(default_factory=dict)  # digests, as autograded/ shows them

    @property
    def unread(self) -> bool:
        return all(answer.unread for answer in self.answers.values())

    @property
    def answered(self) -> set[str]:
        return {name for name, a in self.answers.items() if not (a.blank or a.unread)}


@dataclass(frozen=True)
class Resolution:
    """A person's decision on held work. A later one for the same work replaces it."""

    work: str
    accepted: frozenset[Cause]  # these no longer hold it
    counts: str = ""  # the attempt that counts, if they chose one
    by: str = ""
    at: datetime | None = None


@dataclass(frozen=True)
class Record:
    student: str
    name: str
    work: str  # fingerprint of what is handed in now
    cleared: bool  # the submitted files have been taken away, so nothing can be graded again
    gradings: tuple[Grading, ...] = ()  # these three are in the order in which they were made
    judgements: tuple[Judgement, ...] = ()  # by markers
    resolutions: tuple[Resolution, ...] = ()
