"""The automatic score of each graded cell."""

from nbformat import from_dict
from nbgrader.utils import determine_grade

from bayeslabs.judging.run import Run
from bayeslabs.judging.weights import earned
from bayeslabs.notebooks.cells import grade_id, is_marked_by_hand, is_test, ours, points
from bayeslabs.notebooks.sanitise import show_findings


def score(run: Run, attention: list[str]) -> dict[str, float | None]:
    """By grade_id; None where a person must decide. Adds to `attention` if a test is at fault."""
    scores: dict[str, float | None] = {}
    for cell in run.notebook["cells"]:
        name = grade_id(cell)
        if name in run.findings:
            findings = run.findings[name]
            share = earned(findings) / sum(finding.available for finding in findings)
            scores[name] = marks = round(share * points(cell), 4)
            show_findings(cell, marks, findings)
        elif name in run.verdicts:
            try:
                scores[name] = determine_grade(from_dict({**cell, "outputs": run.verdicts[name]}))[
                    0
                ]
            except (ValueError, KeyError) as error:
                scores[name] = None
                attention.append(
                    f"The test {name} gave no usable score ({error}). Mark it by hand."
                )
        elif is_test(cell) or is_marked_by_hand(cell):
            scores[name] = 0 if ours(cell).get("blank") else None
    return scores
