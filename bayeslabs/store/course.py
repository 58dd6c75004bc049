"""A course folder: nbgrader's settings, folders and gradebook."""

import glob
import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from filelock import FileLock, Timeout
from jupyter_core.paths import jupyter_config_path
from nbgrader import api, dbutil
from nbgrader.api import Gradebook
from nbgrader.converters import Autograde, BaseConverter, GenerateAssignment, GenerateFeedback
from nbgrader.coursedir import CourseDirectory
from sqlalchemy import URL, make_url
from traitlets.config import Application, Config

from bayeslabs import CourseError
from bayeslabs.files import files_under

log = logging.getLogger("bayeslabs")

GRADEBOOK_PATIENCE = 300  # seconds to wait while another program has the gradebook locked


def _schema_version() -> str:
    from alembic.script import ScriptDirectory  # only a new gradebook needs it

    return str(ScriptDirectory(dbutil.ALEMBIC_DIR).get_current_head())


# nbgrader's own starts the `alembic` program, which takes seconds and must be on the path.
api.get_alembic_version = _schema_version


@contextmanager
def importing_from(root: Path) -> Iterator[None]:
    """nbgrader finds plugins in the course folder. Students' code must not, so it is brief."""
    sys.path.insert(0, str(root))
    try:
        yield
    finally:
        sys.path.remove(str(root))


@dataclass(frozen=True)
class Course:
    directory: CourseDirectory
    config: Config

    @classmethod
    def open(cls, root: Path) -> "Course":
        """Load the settings that nbgrader's own commands would load in `root`."""
        root = root.resolve()
        if not (root / "nbgrader_config.py").is_file():
            raise CourseError(
                f"{root} is not a course folder: it has no nbgrader_config.py. "
                "Change to your course's folder, or make one with `bayeslabs init DIR`."
            )
        app = Application(raise_config_file_errors=True)
        app.config.CourseDirectory.root = str(root)
        try:
            with importing_from(root):
                app.load_config_file("nbgrader_config", [str(root), *jupyter_config_path()])
        except Exception as error:
            raise CourseError(f"nbgrader_config.py cannot be read: {error!r}. Mend it.") from error
        return cls(CourseDirectory(config=app.config), app.config)

    @property
    def root(self) -> Path:
        return Path(self.directory.root)

    def folder(self, step: str, lab: str, student: str = ".") -> Path:
        """`step` is source, release, submitted, autograded or feedback."""
        step_folder = getattr(self.directory, f"{step}_directory")
        return Path(self.directory.format_path(step_folder, student, lab))

    def labs(self, pattern: str = "*") -> list[str]:
        folders = self._matching("source", pattern, ".")
        return [name for name, folder in folders.items() if any(folder.glob("*.ipynb"))]

    def students(self, lab: str, pattern: str = "*") -> list[str]:
        """Those with a folder for `lab` under submitted/."""
        return list(self._matching("submitted", lab, pattern))

    def _matching(self, step: str, lab: str, student: str) -> dict[str, Path]:
        """Folders by the lab's name under source/, and by the student's elsewhere."""
        marked = self.folder(step, "\0") if step == "source" else self.folder(step, lab, "\0")
        before, after = str(marked).split("\0")
        pattern = glob.escape(before) + (lab if step == "source" else student) + glob.escape(after)
        paths = sorted(path for path in glob.glob(pattern) if Path(path).is_dir())  # noqa: PTH207
        return {path[len(before) : len(path) - len(after)]: Path(path) for path in paths}

    def require(self, lab: str) -> None:
        if lab not in self.labs():
            known = ", ".join(self.labs()) or "none"
            raise CourseError(f"There is no lab called {lab!r}. This course has: {known}.")

    def gradebook_url(self) -> URL:
        """nbgrader's default puts the course's path into a URL as it is, ? and % included."""
        default = self.root.absolute() / "gradebook.db"
        url = make_url(self.directory.db_url)
        if self.directory.db_url == f"sqlite:///{default}":
            url = URL.create("sqlite", database=str(default))
        if url.get_backend_name() == "sqlite" and "timeout" not in url.query:
            url = url.update_query_dict({"timeout": str(GRADEBOOK_PATIENCE)})
        return url

    def has_gradebook(self) -> bool:
        url = self.gradebook_url()
        return url.get_backend_name() != "sqlite" or Path(str(url.database)).exists()

    def gradebook(self) -> Gradebook:
        url = self.gradebook_url()
        gradebook = Gradebook(url, self.directory.course_id)
        if self.directory.groupshared and url.get_backend_name() == "sqlite":
            file = Path(str(url.database))
            with suppress(PermissionError):  # another grader made it, and has shared it
                file.chmod(file.stat().st_mode | 0o660)  # SQLite makes it 644 under any umask
        return gradebook

    def set_permissions(self, step: str, lab: str, student: str = ".") -> None:
        """As nbgrader's own command for that step would."""
        self._converters[step].set_permissions(lab, student)
        if self.directory.groupshared:  # nbgrader passes over the student's own folder
            above = self.folder(step, lab, student).parents
            for folder in (folder for folder in above if self.root in folder.parents):
                with suppress(PermissionError):  # another grader made it, and has shared it
                    folder.chmod(folder.stat().st_mode | 0o2770)

    @cached_property
    def _converters(self) -> dict[str, BaseConverter]:
        steps = {
            "release": GenerateAssignment,
            "autograded": Autograde,
            "feedback": GenerateFeedback,
        }
        quiet = log.getChild("nbgrader")
        quiet.setLevel("WARNING")
        return {
            step: converter(coursedir=self.directory, config=self.config, log=quiet)
            for step, converter in steps.items()
        }

    def is_edited_since_build(self, lab: str) -> bool:
        def saved(step: str) -> float:
            notebooks = self.folder(step, lab).glob("*.ipynb")
            return max((path.stat().st_mtime for path in notebooks), default=0)

        return 0 < saved("release") < saved("source")

    def data_files(self, folder: Path) -> dict[str, Path]:
        return files_under(folder, ignore=[*self.directory.ignore, "*.ipynb"])

    def source_files(self, lab: str) -> dict[str, Path]:
        """The data files in a lab's source folder. The instructor's own links are followed."""
        folder = self.folder("source", lab)
        found = self.data_files(folder)
        for link in filter(Path.is_symlink, sorted(folder.rglob("*"))):
            name = link.relative_to(folder).as_posix()
            if link.is_dir():
                found |= {f"{name}/{rest}": path for rest, path in self.data_files(link).items()}
            elif link.is_file() and link.suffix != ".ipynb":
                found[name] = link
        return found

    @contextmanager
    def lock(self) -> Iterator[None]:
        """One build, collection or grading at a time. A killed holder frees the lock."""
        lock = FileLock(self.root / ".bayeslabs.lock", mode=0o666)
        try:
            lock.acquire(blocking=False)
        except Timeout:
            log.warning("Waiting for another command in this course to finish.")
            lock.acquire()
        try:
            yield
        finally:
            lock.release()
