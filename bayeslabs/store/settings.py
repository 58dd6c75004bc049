"""The settings that bayeslabs adds to nbgrader_config.py."""

from datetime import datetime
from pathlib import Path
from zoneinfo import ZoneInfo

from nbgrader.preprocessors import Execute
from traitlets import Bool, Dict, Float, Int, List, Unicode
from traitlets.config import Configurable

from bayeslabs import CourseError
from bayeslabs.sandbox.limits import Limits
from bayeslabs.store.course import Course


class Bayeslabs(Configurable):
    confine = Bool(True, help="False runs students' code with your own rights").tag(config=True)
    memory_mb = Int(2048, min=512, help="Memory for one student's code").tag(config=True)
    disk_mb = Int(200, min=1, help="What one student's code may write").tag(config=True)
    jobs = Int(0, min=0, help="Submissions to grade at once; 0 is one per core").tag(config=True)
    unchecked = List(Unicode(), help="Assignments to build without running them").tag(config=True)

    timezone = Unicode("", help="The course's clock, such as Europe/London").tag(config=True)
    due = Dict(Unicode(), help="Each lab's due date, such as 2027-03-01 17:00").tag(config=True)
    grace_minutes = Float(0, min=0, help="Lateness that costs nothing").tag(config=True)
    percent_per_day = Float(0, min=0, max=100, help="Of the lab's maximum").tag(config=True)
    canvas_late_policy_is_off = Bool(False, help="So Canvas charges nothing").tag(config=True)

    @property
    def zone(self) -> ZoneInfo | None:
        try:
            return ZoneInfo(self.timezone) if self.timezone else None
        except (LookupError, ValueError, OSError):
            raise CourseError(
                f"c.Bayeslabs.timezone is {self.timezone!r}. Give one such as 'Europe/London'."
            ) from None

    def moment(self, text: str) -> datetime:
        """A time that the instructor typed. A server's own clock is often not the course's."""
        try:
            if ":" not in text:
                raise ValueError
            time = datetime.fromisoformat(text.strip())
        except ValueError:
            raise CourseError(f"Write the time {text!r} like this: '2027-03-01 17:00'.") from None
        if not (time.tzinfo or self.zone):
            raise CourseError(
                f"{text!r} needs a time zone. In nbgrader_config.py, set c.Bayeslabs.timezone to "
                "yours, such as 'Europe/London'."
            )
        fixed = time if time.tzinfo else time.replace(tzinfo=self.zone)
        return datetime.fromisoformat(fixed.isoformat())  # so that a change of clocks is counted


def limits_for(course: Course) -> Limits:
    settings, seconds = Bayeslabs(config=course.config), Execute(config=course.config).timeout
    private = (str(course.root), str(Path.home()))
    seconds = seconds if seconds and seconds > 0 else float("inf")
    return Limits(settings.confine, private, seconds, settings.memory_mb, settings.disk_mb)
