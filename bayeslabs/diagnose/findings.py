"""Putting diagnoses into a graded exercise. They change what it says, and never what it earns."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from bayeslabs.expect.judge import Compared, Judge
from bayeslabs.expect.parts import FunctionPart, Part, ValuePart
from bayeslabs.model.finding import Finding
from bayeslabs.sandbox.session import Session
from labkit.checking.rules import Outcome, Rule
from labkit.diagnosing.asking import Stated, Told, ask


def diagnose_misses(
    judge: Judge,
    findings: Sequence[Finding],
    session: Session,
    stated: Stated,
    has_wrong_inputs: bool,
) -> list[Told]:
    """Ask while the student's process is as the exercise left it.

    With wrong inputs only functions are diagnosed, since the test gives those their inputs.
    """
    outcomes = [
        replace(compared.conclusion, mistake=finding.mistake)
        if _is_lost(finding) and (isinstance(part, FunctionPart) or not has_wrong_inputs)
        else Outcome("right")
        for part, compared, finding in zip(judge.parts, judge.compared, findings, strict=True)
    ]
    parts = list(map(_goal, judge.parts, judge.compared))
    return ask(parts, outcomes, partial(session.diagnose, stated=stated))


def _goal(part: Part, compared: Compared) -> Sequence[Rule]:
    """A simulation cannot be mended to the exact value, but it can to what `confirm` accepts."""
    if isinstance(part, ValuePart) and part.confirm:
        return [replace(part.confirming(rule), exact=rule.exact) for rule in compared.rules]
    return compared.rules


def with_diagnoses(findings: Sequence[Finding], diagnoses: Sequence[Told]) -> list[Finding]:
    """Once a function's slip is known, the errors that it raises in other parts add nothing."""
    named: dict[str, Finding] = {}
    explained = []
    for finding, told in zip(findings, diagnoses, strict=True):
        if finding.error and _is_lost(finding) and (first := named.get(finding.subject)):
            finding = replace(finding, message=first.message, named=True, mistake=first.mistake)
        elif told and _is_lost(finding):
            finding = replace(finding, message=told[0], named=True, mistake=told[1], value="")
            named[finding.subject] = finding
        explained.append(finding)
    return explained


def _is_lost(finding: Finding) -> bool:
    return finding.state in ("wrong", "blank")
