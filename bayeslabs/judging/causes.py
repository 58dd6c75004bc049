"""Saying so when marks were lost to the code around an answer, and not to its statistics."""

from collections.abc import Collection
from dataclasses import replace

from bayeslabs.model.finding import Finding
from bayeslabs.sandbox.session import CellRun
from labkit.checking.stopping import cuts_short, stopped


def error_that_stopped(answer: CellRun) -> str:
    """As "Type: message", or nothing if all of the student's code ran."""
    errors = (o for o in answer.outputs if o["output_type"] == "error")
    error = next((f"{o['ename']}: {o['evalue']}" for o in errors), "")
    return error if cuts_short(error, answer.source) else ""


def given_how_it_ran(findings: list[Finding], answer: CellRun) -> list[Finding]:
    """Every part that the cell's error left undone gets the same message, to be shown once."""
    if answer.fault:
        message = f"Your code {answer.fault}."
        return [Finding(f.subject, "wrong", 0, f.available, message) for f in findings]
    if not (error := error_that_stopped(answer)):
        return findings
    message, slip = stopped("Your cell", error, answer.source)
    undefined = [f for f in findings if f.state == "blank"]
    wrong = [f for f in findings if f.state == "wrong" and not f.listed]

    def explained(finding: Finding) -> Finding:
        if finding.named and not slip:  # a missing title, say, may be the error's cause or effect
            return replace(finding, message=f"{finding.message} {message}")
        named = replace(finding, named=bool(slip), mistake=slip, value="")
        return replace(named, state="wrong", message=message)

    return [explained(f) if f in (undefined or wrong) else f for f in findings]


def given_overwriting(findings: list[Finding], overwritten: Collection[str]) -> list[Finding]:
    notes = "".join(
        f" An earlier cell of yours overwrote `{name}`, which the lab had set."
        for name in sorted(overwritten)
    )
    return [replace(f, message=f.message + notes) if f.state == "wrong" else f for f in findings]
