"""What the class got wrong, ranked by how many students it concerns."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal

from bayeslabs.model.marks import Mark
from bayeslabs.model.standing import Submission
from bayeslabs.pages.reasons import costly_points

SEVERAL = 2  # students who must share a wrong value, or an error, that no test names

Kind = Literal["mistake", "point", "deduction", "value", "error"]


@dataclass(frozen=True)
class Sighting:
    """One thing that went wrong in one answer."""

    kind: Kind
    key: Hashable  # sightings with the same key are pooled
    text: str
    lost: float


@dataclass
class Topic:
    kind: Kind
    text: str
    students: set[str] = field(default_factory=set)
    questions: dict[str, str] = field(default_factory=dict)  # titles by id, in the lab's order
    lost: float = 0  # marks, over the whole class


def topics(submissions: Sequence[Submission]) -> list[Topic]:
    """A student counts once for each topic, however many exercises show it."""
    found: dict[Hashable, Topic] = {}
    answers = [(place, s, mark) for s in submissions for place, mark in enumerate(s.marks)]
    for _, submission, mark in sorted(answers, key=lambda answer: answer[0]):
        for seen in (*_in_findings(mark, submission.release.version), *_in_scheme(mark)):
            topic = found.setdefault((seen.kind, seen.key), Topic(seen.kind, seen.text))
            topic.students.add(submission.student)
            topic.questions[mark.question.id] = mark.question.title
            topic.lost += 0 if mark.gift else seen.lost
    return _ranked(found.values())


def _ranked(found: Iterable[Topic]) -> list[Topic]:
    kept = [t for t in found if t.kind not in ("value", "error") or len(t.students) >= SEVERAL]
    return sorted(kept, key=lambda topic: (-len(topic.students), -topic.lost, topic.text))


def _in_findings(mark: Mark, numbers: str) -> Iterator[Sighting]:
    if mark.manual and mark.share == 1:  # a marker has overruled the test
        return
    for finding in mark.findings:
        lost = finding.available - finding.earned
        if mistake := finding.mistake or (finding.message if finding.named else ""):
            yield Sighting("mistake", mistake, mistake, lost)
        elif finding.state == "wrong" and finding.value:
            key = mark.question.id, numbers, finding.subject, finding.value
            yield Sighting("value", key, f"`{finding.subject}` is `{finding.value}`", lost)
        elif finding.state == "wrong" and finding.error:
            yield Sighting("error", finding.error, f"`{finding.error}`", lost)


def _in_scheme(mark: Mark) -> Iterator[Sighting]:
    for point in costly_points(mark):
        kind: Kind = "point" if point.share > 0 else "deduction"
        lost = abs(point.share) * mark.question.weight
        yield Sighting(kind, (mark.question.id, point.id), point.text, lost)
