"""Made-up students' notebooks, put together from the answers in this folder's TOML files.

Each exercise there has several `right` answers, and `mistakes` that edit the first of them.
`told` is part of the message that the student should get. `unchecked` marks a mistake that `check`
cannot see, `subtle` one that a simulation test may miss, and `spreads` one that stops later cells.
`written` answers go from best to worst.
"""

import copy
import random
import tomllib
from functools import cache
from pathlib import Path
from typing import Any

from bayeslabs.notebooks.cells import Notebook, grade_id, is_answer

LAB1, LAB2 = LABS = ("lab1_bayes_factors", "lab2_posterior_prediction")


@cache
def bank(lab: str) -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_name(f"{lab}.toml").read_text(encoding="utf-8"))


def right_answers(lab: str, style: int = 0) -> dict[str, str]:
    return {
        key: exercise["right"][style % len(exercise["right"])]
        if "right" in exercise
        else exercise["written"][0]
        for key, exercise in bank(lab).items()
    }


def mistaken(lab: str, key: str, mistake: dict[str, Any]) -> str:
    source: str = bank(lab)[key]["right"][0]
    for old, new in zip(mistake["edit"][::2], mistake["edit"][1::2], strict=True):
        if old not in source:
            raise ValueError(f"{key} has no {old!r} to replace")
        source = source.replace(old, new)
    return source


def random_answers(
    lab: str, seed: int, slips: float = 0.15, blanks: float = 0.04
) -> dict[str, str]:
    """A different student for each seed. `slips` and `blanks` are chances per exercise."""
    chance = random.Random(seed)
    answers = {}
    for key, exercise in bank(lab).items():
        if chance.random() < blanks:
            continue
        if "written" in exercise:
            answers[key] = chance.choice(exercise["written"])
        elif chance.random() < slips:
            answers[key] = mistaken(lab, key, chance.choice(exercise["mistakes"]))
        else:
            answers[key] = chance.choice(exercise["right"])
    return answers


def filled(released: Notebook, answers: dict[str, str]) -> Notebook:
    notebook = copy.deepcopy(released)
    for cell in filter(is_answer, notebook["cells"]):
        cell["source"] = answers.get(grade_id(cell), cell["source"]).strip("\n")
    return notebook
