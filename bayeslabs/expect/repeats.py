"""A listed mistake costs marks in the first answer that shows it, and not again."""

from dataclasses import replace

from bayeslabs.model.finding import Finding


def charge_once(exercises: dict[str, list[Finding]]) -> dict[str, list[Finding]]:
    """An answer is one value or one plot, so each wrong curve on a plot is charged."""
    first_made_in: dict[str, tuple[str, str, str]] = {}

    def charged(exercise: str, finding: Finding) -> Finding:
        answer = (exercise, finding.subject, finding.entry)
        if not (finding.listed and finding.available):
            return finding
        if first_made_in.setdefault(finding.message, answer) == answer:
            return finding
        again = f"`{finding.subject}` repeats a mistake that counts only where you first made it: "
        full = replace(finding, state="followed", earned=finding.available, named=False)
        return replace(full, message=again + finding.message)

    return {name: [charged(name, f) for f in findings] for name, findings in exercises.items()}
