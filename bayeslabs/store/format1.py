"""One student's records, from what format 1 kept: result.json, graded notebooks and rows."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from bayeslabs.files import TIMESTAMP, files_under
from bayeslabs.model.finding import Finding
from bayeslabs.model.grading import Grading, Resolution
from bayeslabs.model.judgement import Answer, Judgement
from bayeslabs.model.problem import Cause, Problem
from bayeslabs.model.question import Question
from bayeslabs.model.release import Release
from bayeslabs.notebooks import cells
from bayeslabs.notebooks.answers import answers_in
from bayeslabs.notebooks.cells import Notebook, grade_id
from bayeslabs.notebooks.questions import meaning
from bayeslabs.store import formgrader
from bayeslabs.store.autograded import RESULT
from bayeslabs.store.ledger import Ledger
from bayeslabs.store.rows import Rows

KEPT = " and its marks are kept."  # how it said that an earlier attempt was on show
# A marker who resolved a submission then cannot have been told of these.
UNKNOWN_THEN = {Cause.MISSING_PACKAGE, Cause.MISSING_FILE, Cause.REFUSED, Cause.DISAGREES}
UNKNOWN_THEN |= {Cause.NEWER_UPLOAD}


@dataclass(frozen=True)
class Format1:
    folder: Path  # under autograded/
    result: dict[str, Any]
    rows: Rows
    release: Release
    released: Mapping[str, Notebook]

    def records(self, ledger: Ledger) -> Iterator[tuple[object, str]]:
        """Each with its slot."""
        yield from ((grading, grading.work) for grading in self._gradings(ledger))
        yield from ((judgement, "") for judgement in self._by_markers())
        causes = frozenset(Cause) - UNKNOWN_THEN if self.result["attention"] else frozenset()
        if not any(TIMESTAMP in text for text in self.result["attention"]):
            causes -= {Cause.TIME_UNKNOWN}
        if causes and not self.rows.flagged:
            yield Resolution(self.result["submission"], causes), ""
        boxes = {question.id: formgrader.boxes(self.rows, question) for question in self._asked}
        yield formgrader.Mirrored(boxes, causes if self.rows.flagged else frozenset()), "latest"

    def _gradings(self, ledger: Ledger) -> list[Grading]:
        work, said = self.result["submission"], self.result["attention"]
        is_kept = any(KEPT in text for text in said)
        is_scan = is_kept or self._unread in self._answers.values()
        noted = " ".join(text for text in said if KEPT not in text)
        problem = Problem(Cause.NOTED, detail=noted)
        if is_scan:  # the problem's own words give the next step
            problem = Problem(Cause.UNREADABLE, detail=noted.partition(" Ask the student")[0])
        notebooks = {f"{name}.ipynb": json.dumps(nb).encode() for name, nb in self._graded.items()}
        on_show = Grading(
            work if self._is_in_step() else "unfinished",
            self.release.id,
            self._answers,
            {judgement.question: judgement for judgement in self._automatic()},
            (problem,) if noted else (),
            tuple(self.result["notes"]),
            self.result["limits"],
            ledger.keep(self._files | notebooks),
        )
        if not is_kept:
            return [on_show]
        blank = {f"{name}.ipynb": self.release.files[f"{name}.ipynb"] for name in self.released}
        unread = dict.fromkeys(self._answers, self._unread)
        damaged = Grading(work, self.release.id, unread, {}, on_show.problems, files=blank)
        return [replace(on_show, work=f"before {work}", problems=()), damaged]

    def _is_in_step(self) -> bool:
        """A killed run could leave the gradebook ahead of the files."""
        agree = (
            self._row(question).auto_score == self._score(question) for question in self._asked
        )
        return len(self._graded) == len(self.released) and all(agree)

    def _automatic(self) -> Iterator[Judgement]:
        for question in self._asked:
            score, out_of = self._score(question), self._out_of(question)
            if score is None or self._changed_since_marked(question):
                continue
            stored = self.result["findings"].get(question.notebook, {}).get(question.cell, [])
            findings = tuple(map(_finding, stored))
            is_right = bool(findings) and all(finding.state == "right" for finding in findings)
            share = score / out_of if out_of else float(is_right)
            test = question.test if question.notebook in self._up_to_date else "earlier"
            yield Judgement(
                question.id, self._answers[question.id].fingerprint, test, share, findings
            )

    def _by_markers(self) -> Iterator[Judgement]:
        for question in self._asked:
            typed, answer = formgrader.boxes(self.rows, question), self._answers[question.id]
            given_for = "" if self._changed_since_marked(question) else answer.fingerprint
            if typed != formgrader.Boxes():
                start = Judgement(
                    question.id, given_for, self.release.version, comment=typed.comment
                )
                yield formgrader.judgement(typed, self._out_of(question), start)

    def _changed_since_marked(self, question: Question) -> bool:
        row = self._row(question)
        return row.needs_manual_grade and row.manual_score is not None

    def _row(self, question: Question) -> Any:
        return self.rows.grades[question.notebook, question.cell]

    def _score(self, question: Question) -> Any:
        return self.result["scores"].get(question.notebook, {}).get(question.cell)

    def _out_of(self, question: Question) -> float:
        graded = self._graded[question.notebook]["cells"]
        return next(cells.points(cell) for cell in graded if grade_id(cell) == question.cell)

    @property
    def _unread(self) -> Answer:
        return Answer(self.result["submission"][:16], unread=True)

    @cached_property
    def _asked(self) -> list[Question]:
        return [question for question in self.release.asked if question.id in self._answers]

    @cached_property
    def _answers(self) -> dict[str, Answer]:
        """In place of a notebook that could not be read, it kept a blank one with no scores."""
        found = {}
        for name, notebook in self._graded.items():
            unscored = all(score is None for score in self.result["scores"].get(name, {}).values())
            for question, answer in answers_in(name, notebook, self._files).items():
                found[question] = self._unread if unscored and answer.blank else answer
        return found

    @cached_property
    def _up_to_date(self) -> set[str]:
        """The notebooks that were graded with today's tests. Each holds those that it met."""

        def is_todays(name: str, test: cells.Cell) -> bool:
            todays = self.release.sheets[name].suite.tests[grade_id(test)]
            return meaning(test["source"]) == meaning(todays)

        return {
            name
            for name, notebook in self._graded.items()
            if all(is_todays(name, test) for test in filter(cells.is_test, notebook["cells"]))
        }

    @cached_property
    def _files(self) -> dict[str, bytes]:
        found = files_under(self.folder, ignore=[RESULT])
        return {name: path.read_bytes() for name, path in found.items()}

    @cached_property
    def _graded(self) -> dict[str, Notebook]:
        found = {}
        for name in (name for name in self.released if f"{name}.ipynb" in self._files):
            found[name] = notebook = cells.read_notebook(self.folder / f"{name}.ipynb")
            notebook["metadata"]["bayeslabs"] = {"graded": self.rows.id}  # as `grade` marks its own
            _note_edits(notebook, self.released[name])
        return found


def _finding(stored: dict[str, Any]) -> Finding:
    return Finding(**stored, mistake=stored["message"] if stored["named"] else "")


def _note_edits(graded: Notebook, released: Notebook) -> None:
    """Format 1 did not note which unlocked given cells the student had changed."""
    given = (cell for cell in graded["cells"] if not cells.is_added(cell))
    for cell, original in zip(given, released["cells"], strict=False):
        is_open = not (cells.is_answer(cell) or cells.is_locked(cell))
        if is_open and cell["cell_type"] == "code" and cell["source"] != original["source"]:
            cell["metadata"]["bayeslabs"] = {"edited": True}
