"""The settings that bayeslabs adds to nbgrader_config.py."""

from pathlib import Path

from nbgrader.preprocessors import Execute
from traitlets import Bool, Int, List, Unicode
from traitlets.config import Configurable

from bayeslabs.sandbox.limits import Limits
from bayeslabs.store.course import Course


class Bayeslabs(Configurable):
    confine = Bool(True, help="False runs students' code with your own rights").tag(config=True)
    memory_mb = Int(2048, min=512, help="Memory for one student's code").tag(config=True)
    disk_mb = Int(200, min=1, help="What one student's code may write").tag(config=True)
    jobs = Int(0, min=0, help="Submissions to grade at once; 0 is one per core").tag(config=True)
    unchecked = List(Unicode(), help="Assignments to build without running them").tag(config=True)


def limits_for(course: Course) -> Limits:
    settings, seconds = Bayeslabs(config=course.config), Execute(config=course.config).timeout
    private = (str(course.root), str(Path.home()))
    seconds = seconds if seconds and seconds > 0 else float("inf")
    return Limits(settings.confine, private, seconds, settings.memory_mb, settings.disk_mb)
