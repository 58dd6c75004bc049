"""How the class's marks are spread, in all and in each exercise."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import mean, median

from bayeslabs.model.marks import Mark
from bayeslabs.model.question import Question
from bayeslabs.model.standing import Submission
from bayeslabs.pages.reasons import is_blank

KINDS = ("full", "some", "wrong", "blank", "unmarked")


@dataclass(frozen=True)
class Outcome:
    """How one exercise went, among those whose release had it."""

    question: Question
    marks: list[Mark]

    @property
    def counts(self) -> dict[str, int]:
        found = Counter(map(_kind, self.marks))
        return {kind: found[kind] for kind in KINDS}

    @property
    def average(self) -> float | None:
        """Blanks get their 0 first, so a mean would mislead until the rest are marked."""
        shares = [mark.share for mark in self.marks if mark.share is not None]
        return mean(shares) * self.question.weight if len(shares) == len(self.marks) else None


def _kind(mark: Mark) -> str:
    if mark.share is None:
        return "unmarked"
    if mark.share <= 0:
        return "blank" if is_blank(mark) else "wrong"
    return "full" if round(mark.share, 4) >= 1 else "some"


def outcomes(latest: Iterable[Question], submissions: Sequence[Submission]) -> list[Outcome]:
    """In the lab's order, followed by any question that only an earlier release had."""
    questions, marks = {question.id: question for question in latest}, defaultdict(list)
    for mark in (mark for submission in submissions for mark in submission.marks):
        questions.setdefault(mark.question.id, mark.question)
        marks[mark.question.id].append(mark)
    return [Outcome(q, marks[q.id]) for q in questions.values() if q.weight and marks[q.id]]


@dataclass(frozen=True)
class Distribution:
    name: str
    percentages: list[float]  # each of that student's own maximum, since releases may differ

    @property
    def median(self) -> float:
        return median(self.percentages)

    @property
    def tenths(self) -> list[int]:
        """How many lie in each tenth. The last includes full marks and extra credit."""
        found = Counter(min(max(int(round(p, 6) // 10), 0), 9) for p in self.percentages)
        return [found[tenth] for tenth in range(10)]


def distributions(submissions: Sequence[Submission]) -> list[Distribution]:
    """The final totals and, while marking is unfinished, those of the automatic part alone."""
    final = [100 * s.total / s.maximum for s in submissions if s.total is not None and s.maximum]
    found = [Distribution("Final totals", final)]
    if len(final) < len(submissions):
        code = [_automatic_percentage(submission) for submission in submissions]
        found.append(Distribution("Code exercises only", [p for p in code if p is not None]))
    return [each for each in found if each.percentages]


def _automatic_percentage(submission: Submission) -> float | None:
    marks = [mark for mark in submission.marks if not mark.question.by_hand]
    maximum = sum(mark.question.weight for mark in marks)
    if not maximum or any(mark.earned is None for mark in marks):
        return None
    return 100 * sum(mark.earned or 0 for mark in marks) / maximum
