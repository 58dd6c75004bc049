"""The hidden side of one released notebook."""

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Suite:
    # By grade_id, in order. One whose cell the notebook lacks runs only for the names it defines.
    tests: Mapping[str, str]
    solutions: Mapping[str, str] = field(default_factory=dict)  # by the answer cell's grade_id
    prelude: str = ""  # defines the lab's numbers, before the first test
