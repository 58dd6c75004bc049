import shutil
import subprocess
import sys

import pytest
from hypothesis import settings

from bayeslabs.store.course import Course
from tests.tiny_lab import tiny_course

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def built_course(tmp_path_factory):
    """A course fresh from `bayeslabs init`. Tests that change anything use `course`."""
    root = tmp_path_factory.mktemp("built") / "a course"
    subprocess.run([sys.executable, "-m", "bayeslabs", "init", root], check=True)
    return Course.open(root)


@pytest.fixture
def course(built_course, tmp_path):
    return Course.open(shutil.copytree(built_course.root, tmp_path / "a course"))


@pytest.fixture
def tiny(tmp_path_factory):
    return tiny_course(tmp_path_factory)
