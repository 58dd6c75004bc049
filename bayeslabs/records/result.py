"""result.json: what grading found, beside the graded notebooks. The marks are in the gradebook."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path

from bayeslabs import CourseError
from bayeslabs.files import write_whole
from bayeslabs.model.finding import Finding

FORMAT = 1
FILE_NAME = "result.json"


@dataclass(frozen=True)
class Result:
    submission: str  # fingerprint of the files that were graded
    lab: str  # fingerprint of the lab that they were graded against
    attention: list[str] = field(default_factory=list)  # each a cause and the next step
    notes: list[str] = field(default_factory=list)  # what was restored, chosen, cut or stopped
    limits: str = ""  # the limits in force, if the work ran into one
    # These two go by notebook, then by grade_id. A score of None awaits a marker.
    scores: dict[str, dict[str, float | None]] = field(default_factory=dict)
    findings: dict[str, dict[str, list[Finding]]] = field(default_factory=dict)

    def write(self, folder: Path) -> None:
        text = json.dumps({"format": FORMAT, **asdict(self)}, indent=1)
        write_whole(folder / FILE_NAME, text.encode() + b"\n")

    @classmethod
    def read(cls, folder: Path) -> "Result | None":
        try:
            stored = json.loads((folder / FILE_NAME).read_bytes())
        except (FileNotFoundError, ValueError):
            return None  # grading again writes it anew
        if stored.pop("format", 0) > FORMAT:
            raise CourseError(f"A newer bayeslabs wrote {folder / FILE_NAME}. Upgrade this one.")
        if "submission" not in stored or "lab" not in stored:
            return None  # a student's own file, which stock nbgrader copies here
        stored["findings"] = {
            notebook: {name: [Finding(**f) for f in found] for name, found in cells.items()}
            for notebook, cells in stored["findings"].items()
        }
        return cls(**stored)
