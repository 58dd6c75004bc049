"""What is on record about one student's work for one lab."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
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

    @property
    def content(self) -> tuple[str, Mapping[str, Answer]]:
        """The same for copies, though the exchange stamps each and either may be saved again."""
        return self.release, self.answers

    @property
    def causes(self) -> set[Cause]:
        return {problem.cause for problem in self.problems}

    def after(self, old: "Grading") -> "Grading":
        """In place of `old`, of the same files. They hold the same answers, whoever reads them."""
        if old.unread and self.unread:
            return old
        answers, judgements = dict(self.answers), dict(self.judgements)
        for name in answers.keys() & old.answers.keys():
            was, now = old.answers[name], answers[name]
            if (was.blank, was.unread) == (now.blank, now.unread):
                answers[name] = was
            if name in judgements:
                judgements[name] = replace(judgements[name], answer=answers[name].fingerprint)
        # An attempt that is graded again from _collected/ has no timestamp there.
        beside = {name: key for name, key in old.files.items() if not name.endswith(".ipynb")}
        return replace(self, answers=answers, judgements=judgements, files=beside | {**self.files})

    def spread_since(self, old: "Grading") -> set[Cause]:
        """The causes that now concern questions that they did not, so must be accepted again."""
        before = {(problem.cause, problem.question) for problem in old.problems}
        new = {p.cause for p in self.problems if (p.cause, p.question) not in before}
        return new & {cause for cause, _ in before}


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

    @property
    def resolution(self) -> Resolution:
        """The decision that stands on the work that was last graded."""
        return resolution_of(self.gradings[-1].work if self.gradings else "", self.resolutions)


def resolution_of(work: str, resolutions: Iterable[Resolution]) -> Resolution:
    made = [resolution for resolution in resolutions if resolution.work == work]
    return made[-1] if made else Resolution(work, frozenset())
