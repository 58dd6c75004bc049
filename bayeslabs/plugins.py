"""What nbgrader_config.py names, so that nbgrader and the formgrader run our stages.

nbgrader's converters delete the old output before any hook runs, and pass over a renamed notebook.
The exporter is the one part that they make before that. So each exporter here does the whole job
as it is made, and leaves the converter with nothing to do.
"""

from functools import partial
from pathlib import Path
from typing import Any

from nbconvert.exporters import NotebookExporter
from nbgrader.api import Gradebook
from nbgrader.converters import NbGraderException
from nbgrader.plugins import ExportPlugin

from bayeslabs import CourseError
from bayeslabs.store.book import class_marks
from bayeslabs.store.course import Course


class Stage(NotebookExporter):
    def __init__(self, parent: Any, **options: Any) -> None:
        super().__init__(parent=parent, **options)
        course = Course(parent.coursedir, parent.config)
        self.converter, parent.assignments = parent, {}
        try:
            for lab in course.labs(course.directory.assignment_id) or [
                course.directory.assignment_id
            ]:
                self.run(course, lab)
        except CourseError as error:
            parent.log.error("%s", error)
            raise NbGraderException(str(error)) from None

    def run(self, course: Course, lab: str) -> None:
        raise NotImplementedError


class Build(Stage):
    def run(self, course: Course, lab: str) -> None:
        from bayeslabs.build.command import build

        build(course, lab, partial(self.converter.log.info, "%s"))


class Grade(Stage):
    def run(self, course: Course, lab: str) -> None:
        from bayeslabs.grade.command import grade_class, summary

        outcome = grade_class(course, lab, course.directory.student_id, self.converter.force)
        if outcome.needs_attention:
            raise CourseError(summary(lab, outcome))
        self.converter.log.info("%s", summary(lab, outcome))


class Feedback(Stage):
    def run(self, course: Course, lab: str) -> None:
        from bayeslabs.feedback.command import give_feedback

        summary, everyone_has_a_page = give_feedback(course, lab, course.directory.student_id)
        if not everyone_has_a_page:
            raise CourseError(summary)
        self.converter.log.info("%s", summary)


class Export(ExportPlugin):
    def export(self, gradebook: Gradebook) -> None:
        from bayeslabs.export.table import write_every_lab

        course = Course(self.parent.coursedir, self.config)
        labs = list(map(str, self.assignment)) or [each.name for each in gradebook.assignments]
        try:
            write_every_lab(Path(self.to or "grades.csv"), course, labs, [*map(str, self.student)])
        except CourseError as error:
            self.parent.fail("%s", error)
