"""What each question earned."""

from dataclasses import dataclass, replace

from bayeslabs.model.finding import Finding
from bayeslabs.model.grading import Grading, Record
from bayeslabs.model.judgement import Answer, Judgement
from bayeslabs.model.question import Question
from bayeslabs.model.release import Gift, Lab


@dataclass(frozen=True)
class Mark:
    question: Question
    answer: Answer | None = None  # None until the work is graded
    automatic: Judgement | None = None
    marker: Judgement | None = None
    earlier: Judgement | None = None  # a marker's, of an answer that has since changed
    gift: Gift | None = None

    @property
    def manual(self) -> bool:
        """A marker gave a score, and not just a comment."""
        return self.marker is not None and self.marker.share_of(self.question) is not None

    @property
    def share(self) -> float | None:
        """A gift comes first, then a marker, then the test. None until it is known."""
        if self.gift:
            return 1
        judgement = self.marker if self.manual else self.automatic
        return judgement.share_of(self.question) if judgement else None

    @property
    def rests_on_test(self) -> bool:
        """Another test could give it another score."""
        is_blank = bool(self.answer and self.answer.blank and not self.share)
        counts = bool(self.automatic and self.question.weight)
        return counts and not (self.gift or self.manual or is_blank)

    @property
    def lost_unseen(self) -> bool:
        """Marks were lost or could not be given, and no marker has seen or is due to see it."""
        if self.manual or not self.question.weight:
            return False
        if self.share is None:
            return not self.question.by_hand or self.answer is None or self.answer.unread
        return self.share < 1

    @property
    def extra(self) -> float:
        return self.marker.extra if self.marker else 0

    @property
    def earned(self) -> float | None:
        """Without extra credit. A question of no weight waits for nobody."""
        if self.share is None:
            return None if self.question.weight or self.answer is None else 0
        return round(self.share * self.question.weight, 4)

    @property
    def manual_score(self) -> float | None:
        return self.earned if self.manual else None

    @property
    def score(self) -> float | None:
        return None if self.earned is None else self.earned + self.extra

    @property
    def comment(self) -> str:
        return self.marker.comment if self.marker else ""

    @property
    def findings(self) -> list[Finding]:
        """The test's, in marks at the question's present weight."""
        found = self.automatic.findings if self.automatic else ()
        scale = self.question.weight / (sum(finding.available for finding in found) or 1)
        return [replace(f, earned=f.earned * scale, available=f.available * scale) for f in found]


def marks_of(lab: Lab, record: Record, grading: Grading) -> tuple[Mark, ...]:
    """One for each question that counts in the release that the work was done on."""
    release = lab.releases[grading.release]
    standing = {judgement.subject: judgement for judgement in record.judgements}
    latest = {judgement.question: judgement for judgement in record.judgements}
    marks = []
    for question in lab.questions(release):
        answer, marker = grading.answers.get(question.id), None
        if answer:
            marker = standing.get((question.id, answer.fingerprint, release.version))
        earlier = None if marker else latest.get(question.id)
        automatic = grading.judgements.get(question.id)
        marks.append(Mark(question, answer, automatic, marker, earlier, lab.gift(question)))
    return tuple(marks)
