"""What a student is told about their marks. No hidden test or mark scheme gets past here."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

from bayeslabs.model.marks import Mark
from bayeslabs.model.question import Point
from bayeslabs.model.standing import Submission
from bayeslabs.notebooks.cells import Cell

NO_NOTE = "A point of the mark scheme."
TOO_SMALL_TO_SHOW = 0.001


@dataclass(frozen=True)
class Reason:
    text: str
    change: float = 0  # in marks
    label: str = ""
    is_markdown: bool = False  # a person wrote it


@dataclass(frozen=True)
class Sums:
    """The foot of a page's table, to two decimals."""

    elsewhere: float
    penalty: float
    rounding: float  # what the rows gain or lose by being shown to two decimals
    total: float


def sums(submission: Submission, elsewhere: Sequence[Mark]) -> Sums:
    """`elsewhere` are the marks in other notebooks, which share one row."""
    rows = [round(mark.score or 0, 2) for mark in submission.marks if mark not in elsewhere]
    others = round(sum(mark.score or 0 for mark in elsewhere), 2)
    penalty = round(submission.penalty, 2)
    total = round(submission.after_penalty, 2)
    return Sums(others, penalty, round(total - sum(rows) - others + penalty, 2), total)


def is_blank(mark: Mark) -> bool:
    """Nothing was written in the answer's place, and nothing was found anywhere else."""
    return bool(mark.answer and mark.answer.blank and not mark.manual and not mark.share)


def costly_points(mark: Mark) -> list[Point]:
    """The scheme's points that a marker left unticked, and any deductions that they ticked."""
    if mark.marker is None or mark.marker.ticks is None or mark.share == 1:
        return []
    ticks, scheme = mark.marker.ticks, mark.question.scheme
    return [
        point for point in scheme if (point.share < 0 if point.id in ticks else point.share > 0)
    ]


def verdict(mark: Mark) -> str:
    if mark.earned is None:
        return "not marked yet"
    if not mark.question.weight:
        return "not counted"
    if mark.gift:
        return "given to all"
    if round(mark.question.weight - mark.earned, 3) <= 0:
        followed = any(finding.state == "followed" for finding in mark.findings)
        return "follow-through" if followed and not mark.manual else "full marks"
    if mark.earned > 0:
        return "some marks"
    return "not answered" if is_blank(mark) else "no marks"


def reasons(mark: Mark, test: Cell) -> list[Reason]:
    """The question's weight plus these changes is its score, as the page rounds them."""
    if mark.score is None:
        return []
    if mark.gift:
        found = [Reason(mark.gift.reason, label="Full marks for everybody", is_markdown=True)]
    elif mark.manual:
        found = _from_marker(mark, test)
    else:
        found = _from_grading(mark, test)
    if mark.extra:
        what = "Extra credit" if mark.extra > 0 else "A deduction"
        found.append(Reason(f"{what} from the marker.", mark.extra))
    return _rounded(found, mark.question.weight, mark.score)


def _from_marker(mark: Mark, test: Cell) -> list[Reason]:
    assert mark.earned is not None
    lost = mark.question.weight - mark.earned
    if mark.question.by_hand:
        return _from_scheme(mark, lost) if lost > TOO_SMALL_TO_SHOW else []
    tested = replace(mark, marker=None)
    if tested.earned is None or is_blank(tested) or lost <= TOO_SMALL_TO_SHOW:
        return [Reason("A marker gave this mark by hand, after looking at your work.", -lost)]
    change = mark.earned - tested.earned
    said = "changed" if abs(change) > TOO_SMALL_TO_SHOW else "confirmed"
    override = Reason(f"A marker {said} this mark, after looking at your work.", change)
    return [*_from_grading(tested, test), override]


def _from_scheme(mark: Mark, lost: float) -> list[Reason]:
    """Each point that cost marks gives its note, and never its text."""
    changes: dict[tuple[str, str], float] = defaultdict(float)
    for point in costly_points(mark):
        label = "Missed" if point.share > 0 else "Deducted"
        changes[point.note or NO_NOTE, label] -= abs(point.share) * mark.question.weight
    found = [
        Reason(note, change, label, is_markdown=True) for (note, label), change in changes.items()
    ]
    if abs(sum(changes.values()) + lost) <= TOO_SMALL_TO_SHOW:
        return found
    # The score was typed, or markers have added points so that the scheme no longer adds up.
    notes = [replace(reason, change=0) for reason in found if reason.text != NO_NOTE]
    return [Reason("The marker found this answer incomplete or not right.", -lost), *notes]


def _from_grading(mark: Mark, test: Cell) -> list[Reason]:
    lost = mark.question.weight - (mark.earned or 0)
    if is_blank(mark):
        return [Reason("No answer was found here.", -lost)]
    if not mark.findings:
        return [Reason(_why_it_failed(test), -lost)] if lost > TOO_SMALL_TO_SHOW else []
    changes: dict[tuple[str, str], float] = defaultdict(float)  # parts that fail alike share a line
    for finding in mark.findings:
        if finding.state != "right":
            text = finding.message or f"`{finding.subject}` is not right."
            label = "Follow-through" if finding.state == "followed" else ""
            changes[text, label] += finding.earned - finding.available
    found = [Reason(text, change, label) for (text, label), change in changes.items()]
    return found if found or mark.question.weight else [Reason("Your answer is right.")]


def _why_it_failed(test: Cell) -> str:
    """Only the type of an error is told: its message and traceback may quote a hidden test."""
    errors = [o["ename"] for o in test.get("outputs", []) if o["output_type"] == "error"]
    if "Stopped" in errors:
        return "Your code crashed, or ran into a time or memory limit, during this test."
    if errors and errors[0].isidentifier():
        return f"Your code did not pass this test, which stopped with `{errors[0][:60]}`."
    return "Your code did not pass all of this test."


def _rounded(found: Sequence[Reason], start: float, end: float) -> list[Reason]:
    """Rounding the running total, and not each change, makes three thirds add up to one."""
    changing = [index for index, reason in enumerate(found) if reason.change]
    rounded, before = list(found), start
    for index in changing:
        after = end if index == changing[-1] else before + found[index].change
        rounded[index] = replace(found[index], change=round(round(after, 2) - round(before, 2), 2))
        before = after
    return rounded
