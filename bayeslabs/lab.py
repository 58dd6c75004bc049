"""A built lab, or any other nbgrader assignment, as grading needs it."""

import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from bayeslabs.files import REFERENCE, fingerprint
from bayeslabs.notebooks.cells import Notebook, flags


@dataclass(frozen=True)
class Lab:
    name: str
    notebooks: dict[str, Notebook]  # as released, by name
    tests: dict[str, dict[str, str]]  # notebook -> grade_id -> source with its hidden tests
    files: dict[str, Path]  # what stands beside the notebooks, by relative name

    @cached_property
    def fingerprint(self) -> str:
        """Changes whenever a mark could. Rewording a question does not change it."""
        marked = {
            name: [
                [cell["source"] if cell["cell_type"] == "code" else "", flags(cell).get("points")]
                for cell in notebook["cells"]
                if cell["cell_type"] == "code" or flags(cell)
            ]
            for name, notebook in self.notebooks.items()
        }
        text = json.dumps([marked, self.tests], sort_keys=True)
        return fingerprint({**self.files, "": REFERENCE}, text)
