"""Where a submission stands. Every total and status is worked out here, from what is on record."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

from bayeslabs import printable
from bayeslabs.model.attempts import attempt_that_counts
from bayeslabs.model.grading import Grading, Record, Resolution, resolution_of
from bayeslabs.model.judgement import Judgement
from bayeslabs.model.marks import Mark, marks_of
from bayeslabs.model.problem import ALWAYS_HOLDS, Cause, Problem, in_words
from bayeslabs.model.question import Question
from bayeslabs.model.release import Lab, Release


class Status(StrEnum):
    GRADED = "graded"
    WAITING = "waiting for marking"
    ATTENTION = "needs attention"


@dataclass(frozen=True)
class Lateness:
    late: bool = False
    penalty: float = 0
    unknown: str = ""  # why the penalty cannot be worked out, with the next step
    is_borrowed: bool = False  # the attempt's own time was not kept, so this is the latest one's
    newer_upload: str = ""  # the time of one that a sheet shows, and that was not collected


# What lateness costs a hand-in with these marks, for an earlier attempt or else for the latest.
Charge = Callable[[Record, Sequence[Mark], Grading | None], Lateness]


@dataclass(frozen=True)
class Submission:
    lab: str
    record: Record
    release: Release  # that the work was done on; the latest, until that is known
    marks: tuple[Mark, ...]
    problems: tuple[Problem, ...]  # those that hold it now
    grading: Grading | None = None  # the attempt that counts; None until the work is graded
    rival: Grading | None = None  # another attempt, which a marker may choose in its place
    late: bool = False
    penalty: float = 0

    @property
    def student(self) -> str:
        return self.record.student

    @property
    def name(self) -> str:
        return self.record.name

    @property
    def label(self) -> str:
        return f"{self.student} {self.name}".strip()

    @property
    def status(self) -> Status:
        if self.problems:
            return Status.ATTENTION
        return Status.WAITING if self.unmarked else Status.GRADED

    @property
    def causes(self) -> frozenset[Cause]:
        return frozenset(problem.cause for problem in self.problems)

    @property
    def unmarked(self) -> list[str]:
        return [mark.question.key for mark in self.marks if mark.score is None]

    @property
    def in_doubt(self) -> list[Mark]:
        """The lost or unknown marks that it is held for."""
        losses = {each.question for each in self.problems if each.cause not in ALWAYS_HOLDS}
        named = {each.question for each in self.problems if each.cause in ALWAYS_HOLDS}
        lost = [m for m in self.marks if losses & {"", m.question.key} and m.lost_unseen]
        return [mark for mark in self.marks if mark in lost or mark.question.key in named]

    @property
    def cause(self) -> str:
        """Unless it is graded: why not, and the next step."""
        if self.status is Status.WAITING:
            return f"To mark: {', '.join(self.unmarked)}. Run `bayeslabs mark {self.lab}`."
        return in_words(self.problems)

    @property
    def maximum(self) -> float:
        return round(sum(mark.question.weight for mark in self.marks), 6)

    @property
    def so_far(self) -> float:
        """The marks that are known, before any penalty."""
        return round(sum(mark.score or 0 for mark in self.marks), 6)

    @property
    def after_penalty(self) -> float:
        return round(self.so_far - self.penalty, 6)

    @property
    def total(self) -> float | None:
        return self.after_penalty if self.status is Status.GRADED else None

    @property
    def resolution(self) -> Resolution:
        return self.record.resolution

    def judgement(self, mark: Mark) -> Judgement:
        """The marker's judgement of that answer, or an empty one to start from."""
        assert mark.answer, "only graded work can be marked"
        subject = mark.question.id, mark.answer.fingerprint, self.release.version
        return replace(mark.marker, override=False) if mark.marker else Judgement(*subject)


def standing(lab: Lab, record: Record, charge: Charge) -> Submission:
    if _is_graded(lab, record):
        return as_last_graded(lab, record, charge)
    unknown = tuple(Mark(question) for question in lab.questions(lab.latest))
    problem = Problem(Cause.FILES_GONE if record.cleared else Cause.NOT_GRADED, detail=lab.name)
    late = charge(record, unknown, None).late
    return Submission(lab.name, record, lab.latest, unknown, (problem,), late=late)


def _is_graded(lab: Lab, record: Record) -> bool:
    """Whether what is handed in now has met today's tests, or has been cleared away and cannot."""
    if not record.gradings or record.gradings[-1].work != record.work:
        return False
    return record.cleared or has_met_todays_tests(lab, record.gradings[-1])


def has_met_todays_tests(lab: Lab, grading: Grading) -> bool:
    questions = lab.releases[grading.release].questions
    is_new = any(question.id not in grading.answers for question in questions)
    is_outdated = any(_is_outdated(grading.judgements.get(each.id), each) for each in questions)
    return not (is_new or is_outdated)


def _is_outdated(judgement: Judgement | None, question: Question) -> bool:
    return judgement is not None and judgement.test != question.test


def _from_old_tests(marks: Iterable[Mark], is_latest: bool) -> Iterator[Problem]:
    """Work is graded again only from submitted/, where the exchange keeps no earlier attempt."""
    why = "the files are no longer in submitted/" if is_latest else "an earlier attempt counts"
    for mark in marks:
        if mark.rests_on_test and mark.question.missed_correction:
            yield Problem(Cause.OLD_TESTS, mark.question.key, "the question has been replaced")
        elif mark.rests_on_test and _is_outdated(mark.automatic, mark.question):
            yield Problem(Cause.OLD_TESTS, mark.question.key, why)


def as_last_graded(lab: Lab, record: Record, charge: Charge) -> Submission:
    """Whatever has been handed in or corrected since."""
    choice = attempt_that_counts(lab, record)
    counted, rival = choice.attempt, choice.rival
    was_accepted = resolution_of(counted.work, record.resolutions).accepted
    problems = [*choice.doubts, *(p for p in counted.problems if p.cause not in was_accepted)]
    marks = marks_of(lab, record, counted)
    is_latest, accepted = counted is record.gradings[-1], record.resolution.accepted
    lateness = charge(record, marks, timed_apart(record, counted))
    problems += [*_from_old_tests(marks, is_latest), *_from_lateness(lateness, accepted)]
    release = lab.releases[counted.release]
    problems += [Problem(Cause.PUBLIC_NUMBERS)] if release.withdrawn else []
    holding = [p for p in problems if p.cause not in accepted and _holds(p, marks)]
    held_by = tuple(sorted(holding, key=lambda problem: list(Cause).index(problem.cause)))
    late, penalty = lateness.late, lateness.penalty
    return Submission(lab.name, record, release, marks, held_by, counted, rival, late, penalty)


def timed_apart(record: Record, counted: Grading | None) -> Grading | None:
    """An earlier attempt that counts has its own time, unless the latest's penalty was accepted."""
    is_earlier = counted in record.gradings[:-1]
    return counted if is_earlier and Cause.OTHER_TIME not in record.resolution.accepted else None


def _from_lateness(lateness: Lateness, accepted: frozenset[Cause]) -> Iterator[Problem]:
    if lateness.newer_upload and Cause.NEWER_UPLOAD not in accepted:
        yield Problem(Cause.NEWER_UPLOAD, detail=lateness.newer_upload)
    elif lateness.unknown:
        yield Problem(Cause.TIME_UNKNOWN, detail=lateness.unknown)
    elif lateness.penalty and lateness.is_borrowed:
        yield Problem(Cause.OTHER_TIME)


def _holds(problem: Problem, marks: Iterable[Mark]) -> bool:
    concerned = [mark for mark in marks if problem.question in ("", mark.question.key)]
    return problem.cause in ALWAYS_HOLDS or any(mark.lost_unseen for mark in concerned)


def movement(before: Iterable[Submission], after: Iterable[Submission], named: bool = True) -> str:
    """How many students a change helps and harms, by their share of the marks that are known."""

    def share(submission: Submission) -> float:
        known = sum(mark.question.weight for mark in submission.marks if mark.score is not None)
        return round(submission.after_penalty / (known or 1), 6)

    was = {s.student: share(s) for s in before if s.grading}
    change = {s.label: share(s) - was[s.student] for s in after if s.grading and s.student in was}
    gaining = [who for who in change if change[who] > 0]
    losing = [who for who in change if change[who] < 0]
    same = len(change) - len(gaining) - len(losing)
    counts = f"{len(gaining)} gain, {len(losing)} lose, {same} stay the same."
    names = f" Losing: {printable(', '.join(losing))}." if named and losing else ""
    return f"Graded hand-ins, by their share of the marks: {counts}{names}"
