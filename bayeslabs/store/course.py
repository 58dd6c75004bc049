"""A course folder: nbgrader's settings, folders and gradebook."""

import fcntl
import glob
import logging
import os
import sysconfig
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from jupyter_core.paths import jupyter_config_path
from nbgrader.api import Gradebook, MissingEntry
from nbgrader.coursedir import CourseDirectory
from sqlalchemy import make_url
from traitlets.config import Application, Config

from bayeslabs import CourseError
from bayeslabs.files import CHECKS, files_under
from bayeslabs.lab import Lab
from bayeslabs.notebooks.cells import grade_id, is_test, read_notebook

log = logging.getLogger("bayeslabs")

GRADEBOOK_PATIENCE = 300  # seconds to wait while another program has the gradebook locked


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

    def gradebook_url(self) -> str:
        url = make_url(self.directory.db_url)
        if url.get_backend_name() != "sqlite" or "timeout" in url.query:
            return str(self.directory.db_url)
        return f"{self.directory.db_url}{'&' if url.query else '?'}timeout={GRADEBOOK_PATIENCE}"

    def gradebook(self) -> Gradebook:
        # nbgrader runs the `alembic` command on a new gradebook, activated environment or not.
        scripts = sysconfig.get_path("scripts")
        if scripts not in os.get_exec_path():
            os.environ["PATH"] = os.pathsep.join([scripts, *os.get_exec_path()])
        return Gradebook(self.gradebook_url(), self.directory.course_id)

    def lab(self, name: str) -> Lab:
        """The release, with the hidden tests that the last build put in the gradebook."""
        self.require(name)
        unbuilt = CourseError(f"{name} is not built in this course. Run `bayeslabs build {name}`.")
        release = self.folder("release", name)
        try:
            with self.gradebook() as gradebook:
                saved = {
                    notebook.name: {cell.name: cell.source for cell in notebook.source_cells}
                    for notebook in gradebook.find_assignment(name).notebooks
                }
            notebooks = {stem: read_notebook(release / f"{stem}.ipynb") for stem in saved}
            tests = {
                stem: {grade_id(c): saved[stem][grade_id(c)] for c in nb["cells"] if is_test(c)}
                for stem, nb in notebooks.items()
            }
        except (MissingEntry, FileNotFoundError, KeyError):
            raise unbuilt from None
        if not notebooks:
            raise unbuilt
        files = self.data_files(release)
        if CHECKS not in files:  # nbgrader takes an ordinary assignment's files from source/
            files |= self.source_files(name)
        return Lab(name, notebooks, tests, files)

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
        with (self.root / ".bayeslabs.lock").open("a") as file:
            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                log.warning("Waiting for another command in this course to finish.")
                fcntl.flock(file, fcntl.LOCK_EX)
            yield
