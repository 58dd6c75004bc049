"""`bayeslabs report`: one page for planning the next class."""

from collections import Counter
from dataclasses import dataclass
from statistics import mean, median

from bayeslabs import CourseError
from bayeslabs.files import write_whole
from bayeslabs.notebooks.sections import heading, titles
from bayeslabs.pages import templates
from bayeslabs.records.marks import Mark, Status, Submission, class_marks, exercises
from bayeslabs.store.course import Course


@dataclass(frozen=True)
class Outcome:
    """How one exercise went, among those whose mark for it is known."""

    title: str
    maximum: float
    scores: list[float]
    unmarked: int
    mistakes: Counter[str]  # the number of students who made each

    @property
    def average(self) -> float | None:
        return mean(self.scores) if self.scores else None

    @property
    def counts(self) -> dict[str, int]:
        full = sum(score >= self.maximum for score in self.scores)
        none = sum(score <= 0 for score in self.scores)
        return {"full": full, "some": len(self.scores) - full - none, "none": none}


def run(course: Course, lab: str) -> int:
    built = course.lab(lab)
    submissions = class_marks(course, built)
    if not submissions:
        raise CourseError(f"Nobody has handed in {lab}. Run `bayeslabs collect` first.")
    # Marks that need attention may be wrong, so they count as unknown too.
    sound = [s for s in submissions if s.status is not Status.ATTENTION]
    title_of = titles(built.notebooks)
    outcomes = [
        outcome(title_of[e.notebook, e.grade_id], e.maximum, [s.marks[index] for s in sound])
        for index, e in enumerate(exercises(built))
        if e.maximum
    ]
    mistakes = [(n, o.title, text) for o in outcomes for text, n in o.mistakes.items()]
    first, *others = built.notebooks.values()
    page = templates.page(
        "report",
        lab if others else heading(first, lab),
        lab=lab,
        submissions=submissions,
        distributions=distributions(sound),
        outcomes=outcomes,
        mistakes=sorted(mistakes, key=lambda mistake: -mistake[0]),
    )
    path = course.root / "reports" / f"{lab}.html"
    write_whole(path, page)
    print(path)
    return 0


def outcome(title: str, maximum: float, marks: list[Mark]) -> Outcome:
    scores = [mark.score for mark in marks if mark.score is not None]
    mistakes = Counter(
        text for mark in marks for text in sorted({f.message for f in mark.findings if f.named})
    )
    return Outcome(title, maximum, scores, len(marks) - len(scores), mistakes)


@dataclass(frozen=True)
class Distribution:
    name: str
    maximum: float
    totals: list[float]

    @property
    def median(self) -> float:
        return median(self.totals)

    @property
    def tenths(self) -> list[int]:
        """How many totals lie in each tenth of the maximum. The last includes full marks."""
        found = Counter(min(int(round(10 * total / self.maximum, 6)), 9) for total in self.totals)
        return [found[tenth] for tenth in range(10)]


def distributions(submissions: list[Submission]) -> list[Distribution]:
    """The final totals and, while marking is unfinished, those of the automatic part alone."""
    if not submissions:
        return []
    totals = [s.total for s in submissions if s.total is not None]
    found = [Distribution("Final totals", submissions[0].maximum, totals)]
    if len(totals) < len(submissions):
        code = [[mark for mark in s.marks if not mark.exercise.by_hand] for s in submissions]
        known = [marks for marks in code if all(mark.score is not None for mark in marks)]
        maximum = sum(mark.exercise.maximum for mark in code[0])
        sums = [sum(mark.score or 0 for mark in marks) for marks in known]
        found.append(Distribution("Code exercises only", maximum, sums))
    return [each for each in found if each.totals and each.maximum]
