"""Adding up the parts of an exercise."""

from dataclasses import replace

from bayeslabs.model.finding import Finding


def weighed(findings: list[Finding]) -> list[Finding]:
    """If every part has `marks=0`, they count equally."""
    if any(finding.available for finding in findings):
        return findings
    return [
        replace(f, earned=float(f.state in ("right", "followed")), available=1) for f in findings
    ]


def earned(findings: list[Finding]) -> float:
    return sum(finding.earned for finding in findings)


def has_full_marks(findings: list[Finding]) -> bool:
    return all(finding.earned == finding.available for finding in findings)
