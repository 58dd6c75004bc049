"""What `check` and grading say to each answer in a set.

    python -m tests.answer_sets SET.toml [WORD ...]

prints each entry's labelled mistake beside both messages. Words choose entries by key or number.
docs/naming-mistakes.md describes the sets.
"""

import subprocess
import sys
import tempfile
import tomllib
from contextlib import closing
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from bayeslabs.build.strip import strip
from bayeslabs.files import files_under
from bayeslabs.judging.run import Runner
from bayeslabs.notebooks.cells import exercise_key, grade_id, is_answer, is_test
from bayeslabs.notebooks.rebuild import rebuild
from bayeslabs.sandbox.session import Session
from bayeslabs.store.course import Course
from bayeslabs.store.settings import limits_for
from demo.work import filled, right_answers

# No later exercise uses what these draw, and drawing is most of a notebook's time.
ONLY_PLOTS = {"histogram", "grid_plot", "gamma_plots", "convergence"}


@dataclass(frozen=True)
class Told:
    check: str
    is_ticked: bool
    grading: str
    is_named: bool
    has_full_marks: bool


def read_set(path):
    """Its entries. Each is tried after the set's first right answer to every earlier exercise."""
    entries = tomllib.loads(Path(path).read_text(encoding="utf-8"))["answer"]
    first = {}
    for entry in entries:
        if entry["right"]:
            first.setdefault(entry["lab"], {}).setdefault(entry["key"], entry["code"])
    return [entry | {"earlier": first.get(entry["lab"], {})} for entry in entries]


@cache
def _lab(root, lab):
    course = Course.open(root)
    stripped = strip(course, lab, course.folder("source", lab) / f"{lab}.ipynb")
    return stripped, files_under(course.folder("release", lab)), limits_for(course)


def _matters(cell, key):
    exercise = exercise_key(grade_id(cell))
    if is_answer(cell) or is_test(cell):
        return exercise == key or exercise not in ONLY_PLOTS
    return cell["cell_type"] != "code" or "import " in cell["source"] or " = np." in cell["source"]


def told(root, entry):
    """Run the notebook as far as the entry's exercise, as grading does, and then its check."""
    lab, key = entry["lab"], entry["key"]
    stripped, files, limits = _lab(root, lab)
    answers = right_answers(lab) | entry["earlier"] | {key: entry["code"]}
    notebook = rebuild(stripped.released, filled(stripped.released, answers)).notebook
    end = [grade_id(cell) for cell in notebook["cells"]].index(f"{key}_test") + 1
    notebook["cells"] = [cell for cell in notebook["cells"][:end] if _matters(cell, key)]
    with closing(Session(files, 0, limits)) as session:
        findings = Runner(session, stripped.suite).run(notebook).findings[f"{key}_test"]
        shown = session.run(f"check({key!r})").outputs[-1]
    lines = shown["data"]["text/plain"].splitlines()
    lost = [finding for finding in findings if finding.state in ("wrong", "blank")]
    return Told(
        check=" ".join(line for line in lines if not line.startswith("For a hint")),
        is_ticked=shown["metadata"]["bayeslabs"]["state"] in ("right", "form"),
        grading=" ".join(dict.fromkeys(finding.message for finding in lost)),
        is_named=any(finding.named for finding in lost),
        has_full_marks=not lost,
    )


def main(path, *chosen):
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder, "course")
        subprocess.run([sys.executable, "-m", "bayeslabs", "init", root], check=True)
        report(root, path, chosen)


def report(root, path, chosen):
    flags = []
    for number, entry in enumerate(read_set(path)):
        if chosen and not {entry["key"], str(number)} & set(chosen):
            continue
        said = told(root, entry)
        if entry["right"] and said.is_ticked and said.has_full_marks:
            continue
        alarm = "  !! WRONGLY MARKED" if entry["right"] != said.has_full_marks else ""
        flags += [] if entry["right"] else [said.is_named]
        print(f"{number} {entry['key']}: {entry.get('mistake', 'A right answer.')}{alarm}")
        print(f"   check: {said.check}")
        print(f"   grade: {'' if said.is_named else '(unnamed) '}{said.grading}", flush=True)
    print(f"Grading flags {sum(flags)} of {len(flags)} as named. Read the messages to judge them.")


if __name__ == "__main__":
    main(*sys.argv[1:])
