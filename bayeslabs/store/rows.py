"""nbgrader's own rows, which mirror our records so that the formgrader shows the same marks."""

import json
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from typing import Any

from nbgrader import api
from nbgrader.api import BaseCell, Comment, Grade, Gradebook, SubmittedAssignment, SubmittedNotebook
from sqlalchemy import insert, select, update

from bayeslabs.model.marks import Mark
from bayeslabs.model.standing import Submission
from bayeslabs.notebooks.cells import Notebook, flags, grade_id, is_answer, is_locked, points

Update = tuple[Any, dict[str, Any]]  # a table, and new values with the id of their row
Place = tuple[str, str]  # a notebook, and the name of a cell in it


@dataclass(frozen=True)
class Rows:
    """One student's, for one lab."""

    id: str
    timestamp: datetime | None
    extension: timedelta | None
    notebooks: dict[str, Any] = field(default_factory=dict)
    grades: dict[Place, Any] = field(default_factory=dict)
    comments: dict[Place, Any] = field(default_factory=dict)

    @property
    def flagged(self) -> bool:
        return any(notebook.flagged for notebook in self.notebooks.values())

    def comment(self, notebook: str, cells: Iterable[str]) -> str:
        found = (self.comments.get((notebook, cell)) for cell in cells)
        return "\n\n".join(row.manual_comment for row in found if row and row.manual_comment)


def student_names(gradebook: Gradebook, students: Collection[str] | None = None) -> dict[str, str]:
    query = select(api.Student.id, api.Student.first_name, api.Student.last_name)
    query = query if students is None else query.where(api.Student.id.in_(students))
    found = gradebook.db.execute(query)
    return {student: " ".join(filter(None, names)) for student, *names in found}


def has_assignment(gradebook: Gradebook, lab: str) -> bool:
    notebooks = select(api.Notebook.id).join(api.Assignment).where(api.Assignment.name == lab)
    return bool(gradebook.db.scalar(notebooks))


def _handed_in(lab: str) -> Any:
    students = select(SubmittedAssignment.student_id).select_from(SubmittedAssignment)
    return students.join(SubmittedAssignment.assignment).where(api.Assignment.name == lab)


def owners(gradebook: Gradebook, lab: str) -> list[str]:
    return list(gradebook.db.scalars(_handed_in(lab)))


def read(gradebook: Gradebook, lab: str, students: Collection[str] | None) -> dict[str, Rows]:
    """In four queries, however large the class."""
    chosen = _handed_in(lab)
    if students is not None:
        chosen = chosen.where(SubmittedAssignment.student_id.in_(students))
    notebooks = chosen.join(
        SubmittedNotebook, SubmittedNotebook.assignment_id == SubmittedAssignment.id
    ).join(api.Notebook, api.Notebook.id == SubmittedNotebook.notebook_id)
    notebooks = notebooks.add_columns(api.Notebook.name.label("notebook"))

    def per_cell(table: Any, *columns: Any) -> Any:
        # The table's only index is on (cell_id, notebook_id), so the join names both.
        own = (table.cell_id == BaseCell.id) & (table.notebook_id == SubmittedNotebook.id)
        cells = notebooks.join(BaseCell, BaseCell.notebook_id == api.Notebook.id).join(table, own)
        return run(cells.add_columns(BaseCell.name.label("cell"), table.id, *columns))

    run, submission, notebook = gradebook.db.execute, SubmittedAssignment, SubmittedNotebook
    times = run(chosen.add_columns(submission.id, submission.timestamp, submission.extension))
    found = {student: Rows(*rest) for student, *rest in times}
    columns = notebook.id, notebook.flagged, notebook.late_submission_penalty
    for row in run(notebooks.add_columns(*columns)):
        found[row.student_id].notebooks[row.notebook] = row
    scores = Grade.auto_score, Grade.manual_score, Grade.extra_credit, Grade.needs_manual_grade
    for row in per_cell(Grade, *scores):
        found[row.student_id].grades[row.notebook, row.cell] = row
    for row in per_cell(Comment, Comment.manual_comment, Comment.auto_comment):
        found[row.student_id].comments[row.notebook, row.cell] = row
    return found


def record_cells(
    gradebook: Gradebook, lab: str, notebooks: dict[str, Notebook], in_use: Collection[Place]
) -> None:
    """What nbgrader's SaveCells records, but uncommitted, and even after work has been graded.

    A removed cell stays, at 0 points, if it has marks or is `in_use` in an earlier release.
    """
    db = gradebook.db
    assignment = db.scalar(select(api.Assignment).filter_by(name=lab))
    assignment = assignment or api.Assignment(name=lab, course_id=gradebook.course_id)
    db.add(assignment)
    rows = {row.name: row for row in assignment.notebooks}
    for name in {*rows, *notebooks}:
        row = rows.get(name) or api.Notebook(name=name, assignment=assignment)
        db.add(row)
        kernel = notebooks[name]["metadata"].get("kernelspec", {}) if name in notebooks else {}
        row.kernelspec = json.dumps(kernel)
        left = {(type(cell), cell.name): cell for cell in [*row._base_cells, *row.source_cells]}
        for table, cell_name, values in _cell_rows(notebooks.get(name, {"cells": []})):
            cell = left.pop((table, cell_name), None) or table(name=cell_name, notebook=row)
            for column, value in values.items():
                setattr(cell, column, value)
            db.add(cell)
        for cell in left.values():
            is_needed = assignment.submissions or (name, cell.name) in in_use
            if isinstance(cell, api.SourceCell) or not is_needed:
                db.delete(cell)
            elif isinstance(cell, api.GradedMixin):
                cell.max_score = 0
        if name not in {*notebooks, *(used for used, _ in in_use)} and not assignment.submissions:
            db.delete(row)
    db.flush()


def _cell_rows(notebook: Notebook) -> Iterable[tuple[Any, str, dict[str, Any]]]:
    for cell in filter(grade_id, notebook["cells"]):
        name, kind = grade_id(cell), {"cell_type": cell["cell_type"]}
        for flag, table in ("grade", api.GradeCell), ("task", api.TaskCell):
            if flags(cell).get(flag):
                yield table, name, {**kind, "max_score": points(cell)}
        if is_answer(cell):
            yield api.SolutionCell, name, {}
        source = {"source": cell["source"], "checksum": flags(cell).get("checksum")}
        yield api.SourceCell, name, {**kind, **source, "locked": is_locked(cell)}


def complete(gradebook: Gradebook, lab: str, students: Collection[str]) -> dict[str, Rows]:
    """These students' rows, with any that they lack added as nbgrader's add_submission would."""
    run, found = gradebook.db.execute, read(gradebook, lab, students)
    assignment = gradebook.db.scalar(select(api.Assignment.id).filter_by(name=lab))
    notebooks = run(select(api.Notebook.id, api.Notebook.name).filter_by(assignment_id=assignment))
    cells = select(BaseCell.id, BaseCell.name, BaseCell.type)
    layout = {nb: run(cells.filter_by(notebook_id=nb.id)).all() for nb in notebooks.all()}
    known = student_names(gradebook, students)
    new: dict[Any, list[dict[str, str]]] = {
        table: [] for table in (api.Student, SubmittedAssignment, SubmittedNotebook, Grade, Comment)
    }

    def made(table: Any, **values: str) -> str:
        new[table].append({"id": api.new_uuid(), **values})
        return new[table][-1]["id"]

    for student in students:
        if student not in known:
            made(api.Student, id=student)
        rows = found.get(student) or Rows(
            made(SubmittedAssignment, assignment_id=assignment, student_id=student), None, None
        )
        for notebook, its_cells in layout.items():
            if notebook.name in rows.notebooks:
                copy = rows.notebooks[notebook.name].id
            else:
                copy = made(SubmittedNotebook, assignment_id=rows.id, notebook_id=notebook.id)
            for cell in its_cells:
                if cell.type != "SolutionCell" and (notebook.name, cell.name) not in rows.grades:
                    made(Grade, cell_id=cell.id, notebook_id=copy)
                if cell.type != "GradeCell" and (notebook.name, cell.name) not in rows.comments:
                    made(Comment, cell_id=cell.id, notebook_id=copy)
    for table, values in new.items():
        if values:
            run(insert(table.__table__), values)
    return read(gradebook, lab, students) if any(new.values()) else found


def changes(rows: Rows, submission: Submission, flagged: bool | None) -> Iterable[Update]:
    """The updates that would make one student's rows show their marks. None leaves the flag."""
    marks = {(mark.question.notebook, mark.question.cell): mark for mark in submission.marks}
    wanted = [(Grade, row, _grade_columns(marks.get(place))) for place, row in rows.grades.items()]
    for mark in submission.marks:
        notebook, cells = mark.question.notebook, mark.question.comment_cells
        said = "No response." if mark.answer and mark.answer.blank else None
        wanted += [(Comment, rows.comments[notebook, c], {"auto_comment": said}) for c in cells]
        if rows.comment(notebook, cells) != mark.comment:
            for cell in cells:
                text = mark.comment if mark.comment and cell == cells[-1] else None
                wanted.append((Comment, rows.comments[notebook, cell], {"manual_comment": text}))
    for name, row in rows.notebooks.items():
        earned = sum(mark.score or 0 for mark in marks.values() if mark.question.notebook == name)
        penalty = submission.penalty * earned / (submission.so_far or 1)
        wanted.append((SubmittedNotebook, row, {"late_submission_penalty": penalty or None}))
        if flagged is not None:
            wanted.append((SubmittedNotebook, row, {"flagged": flagged}))
    for table, row, values in wanted:
        if any(getattr(row, column) != value for column, value in values.items()):
            yield table, {"id": row.id, **values}


def time_changes(rows: Rows, timestamp: datetime | None) -> Iterable[Update]:
    if timestamp and timestamp != rows.timestamp:
        yield SubmittedAssignment, {"id": rows.id, "timestamp": timestamp}


def _grade_columns(mark: Mark | None) -> dict[str, Any]:
    """A question that does not count for this student has no mark, and shows 0."""
    if mark is None:
        nothing = dict.fromkeys(("manual_score", "extra_credit"))
        return {**nothing, "auto_score": 0, "needs_manual_grade": False}
    return {
        "auto_score": replace(mark, marker=None).earned,
        "manual_score": mark.manual_score,
        "extra_credit": mark.extra or None,
        "needs_manual_grade": mark.earned is None,
    }


def write(gradebook: Gradebook, updates: Collection[Update]) -> None:
    for table in {table for table, _ in updates}:
        own = sorted((values for each, values in updates if each is table), key=list)
        gradebook.db.execute(update(table), own)
