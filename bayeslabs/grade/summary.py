"""What `grade` says when it has finished."""

from collections import Counter, defaultdict
from dataclasses import dataclass

from bayeslabs import printable
from bayeslabs.model.problem import NOT_TO_ACCEPT, Cause, in_words
from bayeslabs.model.standing import Status, Submission

ACCEPTING = {
    Cause.EARLIER_KEPT: "let the earlier attempt count",
    Cause.SCAN_MARKED: "let the latest attempt count",
    Cause.SHRUNK: "let the latest, emptier attempt count",
}


@dataclass(frozen=True)
class Outcome:
    submissions: list[Submission]
    graded_now: int
    moved: str  # what grading the same work again did to the marks
    numbers: str  # the latest release's `version`

    @property
    def needs_attention(self) -> bool:
        return any(submission.status is Status.ATTENTION for submission in self.submissions)


def summary(lab: str, outcome: Outcome) -> str:
    submissions = outcome.submissions
    counts = Counter(submission.status for submission in submissions)
    lines = [f"{lab}: {len(submissions)} handed in, {outcome.graded_now} graded in this run"]
    lines += [f"{counts[status]:>6}  {status}" for status in Status]
    if outcome.moved:
        lines.append(outcome.moved)
    if cleared := sum(s.record.cleared and s.grading is not None for s in submissions):
        lines.append(f"{cleared} are no longer in submitted/, so they cannot be graded again.")
    if stopped := [s.student for s in submissions if s.grading and s.grading.limits]:
        lines.append(f"Crashed, or ran into a limit, in some cell: {', '.join(stopped)}")
    if others := [s.student for s in submissions if s.release.version != outcome.numbers]:
        lines.append(f"Done with an earlier release's numbers: {', '.join(others)}")
    groups: dict[Cause, list[Submission]] = defaultdict(list)
    for submission in (s for s in submissions if s.problems):
        groups[submission.problems[0].cause].append(submission)
    for cause in sorted(groups, key=list(Cause).index):
        lines += _group(lab, cause, groups[cause])
    # No marker can settle these, and each has been given its own next step.
    if any(s.unmarked or s.causes - NOT_TO_ACCEPT - {Cause.NEWER_UPLOAD} for s in submissions):
        lines.append(f"Next: bayeslabs mark {lab}")
    return "\n".join(filter(None, lines))


def _group(lab: str, cause: Cause, held: list[Submission]) -> list[str]:
    """Students who would be told the same thing share a line."""
    said = defaultdict(list)
    for submission in held:
        said[in_words(submission.problems)].append(
            f"{submission.student} {submission.name}".strip()
        )
    lines = [f"\nHeld for {cause} ({len(held)}):"]
    lines += [printable(f"  {', '.join(who)}: {words}") for words, who in said.items()]
    have_marks = all(submission.grading and not submission.grading.unread for submission in held)
    if have_marks and cause not in NOT_TO_ACCEPT:
        effect = ACCEPTING.get(cause, "accept these marks as they are")
        lines.append(f"  To {effect}: bayeslabs accept {lab} {cause}")
    return lines
