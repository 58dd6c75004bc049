"""What a student is told about one exercise. No hidden test or mark scheme gets past here."""

from dataclasses import dataclass

from bayeslabs.mark.schemes import Scheme
from bayeslabs.notebooks.cells import Cell
from bayeslabs.notebooks.sections import Section
from bayeslabs.records.marks import Mark


@dataclass(frozen=True)
class Reason:
    text: str
    lost: float = 0
    followed: bool = False


def verdict(mark: Mark, section: Section) -> str:
    if mark.score is None:
        return "not marked yet"
    if not mark.exercise.maximum:
        return "optional"
    if mark.score >= mark.exercise.maximum:
        followed = any(finding.state == "followed" for finding in mark.findings)
        return "follow-through" if followed and not mark.manual else "full marks"
    if mark.score > 0:
        return "some marks"
    blank = section.blank or mark.exercise.by_hand  # only a blank gets a mark with no marker
    return "not answered" if blank and not mark.manual else "no marks"


def reasons(mark: Mark, section: Section, scheme: Scheme | None) -> list[Reason]:
    if mark.score is None:
        return []
    by_marker = [Reason("A marker gave this mark by hand, after looking at your work.")]
    full = mark.score >= mark.exercise.maximum
    if mark.exercise.by_hand and mark.manual:
        made = scheme.points_made(mark.score) if scheme else None
        if scheme and made is not None and not full:
            count = len(scheme.points)
            return [Reason(f"You made {made} of the {count} points that the marker looked for.")]
        return [] if full else [Reason("The marker found this answer incomplete or not right.")]
    if mark.manual and (full or section.blank):
        return by_marker
    if (section.blank or mark.exercise.by_hand) and not mark.score:
        return [Reason("No answer was found here.")]
    if not mark.exercise.maximum and mark.findings:
        return _from_findings(mark) or [Reason("Your answer is right.")]
    found = _from_findings(mark) if mark.findings or full else [_from_test(section.graded)]
    # The automatic deductions no longer add up to a mark that a marker has changed.
    return by_marker + [Reason(r.text, 0, r.followed) for r in found] if mark.manual else found


def _from_findings(mark: Mark) -> list[Reason]:
    """Parts that went wrong in the same way share a line."""
    lost: dict[tuple[str, bool], float] = {}
    for finding in mark.findings:
        if finding.state != "right":
            key = (
                finding.message or f"`{finding.subject}` is not right.",
                finding.state == "followed",
            )
            lost[key] = lost.get(key, 0) + finding.available - finding.earned
    return [Reason(text, marks, followed) for (text, followed), marks in lost.items()]


def _from_test(test: Cell) -> Reason:
    """Only the type of an error is told: its message and traceback may quote a hidden test."""
    errors = [o["ename"] for o in test.get("outputs", []) if o["output_type"] == "error"]
    if "Stopped" in errors:
        return Reason("Your code crashed, or ran into a time or memory limit, during this test.")
    if errors and errors[0].isidentifier():
        return Reason(f"Your code did not pass this test, which stopped with `{errors[0][:60]}`.")
    return Reason("Your code did not pass all of this test.")


def visible_test(graded: Cell, released: Cell) -> Cell:
    """The test as the student had it. Its outputs are kept only if none of it is hidden."""
    is_whole = graded["source"].split() == released["source"].split()
    outputs = graded["outputs"] if is_whole else []
    return {"cell_type": "code", "metadata": {}, "source": released["source"], "outputs": outputs}
