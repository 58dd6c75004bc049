"""Assignments written for plain nbgrader, with `assert` tests, and made-up answers to them."""

import random
import tomllib
from pathlib import Path
from typing import Any

from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

BANK = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
ORDINARY = ("maths", "pandas", "seaborn")
SETUP = """import matplotlib.pyplot as plt
import numpy as np
from scipy import stats
rng = np.random.default_rng(1)
waits = rng.exponential(3, 200)
"""
KERNEL = {"name": "python3", "display_name": "Python 3", "language": "python"}


def exercises(name: str, repeats: int = 1) -> dict[str, dict[str, Any]]:
    listed = (BANK["common"] + BANK[name]["exercises"]) * repeats
    return {f"q{number}": exercise for number, exercise in enumerate(listed, 1)}


def source_notebook(name: str, repeats: int = 1) -> Any:
    cells = [_cell("setup", SETUP + BANK[name]["setup"], locked=True)]
    for key, exercise in exercises(name, repeats).items():
        answer = f"### BEGIN SOLUTION\n{exercise['answer'].strip()}\n### END SOLUTION"
        test = f"### BEGIN HIDDEN TESTS\nassert {exercise['test']}\n### END HIDDEN TESTS"
        cells += [
            new_markdown_cell(f"## Exercise {key}"),
            _cell(key, answer, solution=True),
            _cell(f"{key}_test", test, grade=True, locked=True, points=1),
        ]
    return new_notebook(cells=cells, metadata={"kernelspec": KERNEL})


def _cell(name: str, source: str, **flags: Any) -> Any:
    unset = {"grade": False, "locked": False, "solution": False, "task": False}
    metadata = {"nbgrader": {**unset, **flags, "grade_id": name, "schema_version": 3}}
    return new_code_cell(source, metadata=metadata)


def ordinary_answers(name: str, seed: int) -> dict[str, str]:
    """As often blank and mistaken as the labs' made-up answers are."""
    chance, answers = random.Random(seed), {}
    for key, exercise in exercises(name).items():
        if chance.random() >= 0.04:
            is_mistaken, answer = chance.random() < 0.15, exercise["answer"]
            answers[key] = answer.replace(*exercise["slip"]) if is_mistaken else answer
    return answers
