"""What the first run notes about each exercise, so that the second can repeat it."""

from dataclasses import dataclass, field, replace

from bayeslabs.expect.judge import Judge
from bayeslabs.judging.follow_on import FollowOn, follow_ons


@dataclass(frozen=True)
class Step:
    """A code cell that ran."""

    source: str
    is_given: bool  # the lab's own code
    is_own: bool  # a cell that the student added
    faulted: bool  # it crashed Python or ran into a limit
    relies_on: frozenset[str]  # the wrong or overwritten variables that it may have used
    overwrote: frozenset[str]  # the lab's given variables, such as its data, that it changed

    @property
    def is_answer(self) -> bool:
        return not (self.is_given or self.is_own)


@dataclass
class Exercise:
    test: str = ""  # its test's grade_id
    steps: list[Step] = field(default_factory=list)  # every cell since the previous exercise
    mending: list[Step] = field(default_factory=list)  # the student's cells just below its check
    variables: set[str] = field(default_factory=set)  # those that it asks for
    missed: set[str] = field(default_factory=set)  # those of them that are not right
    relies_on: frozenset[str] = frozenset()  # empty if the student has not attempted it
    only_draws: bool = False  # all that it asks for is plots
    follow_ons: list[FollowOn] = field(default_factory=list)


def missed_variables(judge: Judge) -> set[str]:
    """An answer that follows from a wrong one has its marks, but is still not the right value."""
    judged = zip(judge.parts, judge.findings, strict=True)
    return {name for part, finding in judged if finding.state != "right" for name in part.variables}


def costly_follow_ons(answer: str, judge: Judge) -> list[FollowOn]:
    """Where a wrong variable may have cost the marks of a later one in the same cell.

    A part that is compared with the student's own values has had its allowance already.
    """
    judged = zip(judge.parts, judge.findings, strict=True)
    lost = [part for part, finding in judged if finding.state in ("wrong", "blank")]
    at_stake = {part.variables[0] for part in lost if not part.is_formula(part.right)}
    found = follow_ons(answer, missed_variables(judge))
    return [replace(f, affected=f.affected & at_stake) for f in found if f.affected & at_stake]
