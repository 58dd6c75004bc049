"""Settings for nbgrader, the formgrader and the bayeslabs command."""

from pathlib import Path
from urllib.parse import quote

c = get_config()

c.CourseDirectory.course_id = "bayeslabs"
# nbgrader's default, but safe in a folder with ? or % in its name.
c.CourseDirectory.db_url = "sqlite:///" + quote(str(Path(__file__).with_name("gradebook.db")))

# Seconds that one cell may work for.
c.Execute.timeout = 60

# These lines make nbgrader's commands and buttons do what the bayeslabs command does.
c.GenerateAssignment.exporter_class = "bayeslabs.plugins.Build"
c.Autograde.exporter_class = "bayeslabs.plugins.Grade"
c.GenerateFeedback.exporter_class = "bayeslabs.plugins.Feedback"
c.ExchangeFactory.collect = "bayeslabs.plugins.Collect"
c.ExchangeFactory.release_feedback = "bayeslabs.plugins.ReleaseFeedback"
c.ExportApp.plugin_class = "bayeslabs.plugins.Export"
