"""`bayeslabs init`: a course folder with both labs, built and ready to hand out."""

import shutil
from pathlib import Path

from bayeslabs import CourseError
from bayeslabs.build import command as build
from bayeslabs.files import STARTER, files_under
from bayeslabs.store.course import Course

GITIGNORE = """\
# Students' work and marks never go into version control.
/submitted/
/autograded/
/feedback/
/reports/
/marking/
/*.csv
/*.zip
gradebook.db*
.bayeslabs.*
.ipynb_checkpoints/
"""


def run(folder: Path) -> int:
    labs = {f"source/{name}": path for name, path in files_under(STARTER / "source").items()}
    files = {"nbgrader_config.py": STARTER / "nbgrader_config.py", **labs}
    if present := [name for name in files if (folder / name).exists()]:
        raise CourseError(f"{folder} already has {present[0]}. Choose a new folder.")
    for name, path in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(path, folder / name)
    with (folder / ".gitignore").open("a", encoding="utf-8") as ignored:
        ignored.write(GITIGNORE)
    build.run(Course.open(folder), None, check=False)
    print(f"The course is ready in {folder}. Run the other commands from inside it.")
    return 0
