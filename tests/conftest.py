import gc
import os
import shutil
import sysconfig
from pathlib import Path

import pytest
from filelock import FileLock
from hypothesis import settings

from bayeslabs.build import init
from bayeslabs.store.course import Course
from tests.tiny_lab import tiny_course

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

FIRST_ON_PATH = {
    "PATH": sysconfig.get_path("scripts"),  # stock nbgrader starts alembic and kernels by name
    "PYTHONPATH": str(Path(__file__).with_name("unused_grammar")),
}
for variable, folder in FIRST_ON_PATH.items():
    os.environ[variable] = os.pathsep.join(filter(None, [folder, os.environ.get(variable)]))
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # its idle threads spin, in every process


def pytest_xdist_auto_num_workers():
    """One more than there are cores, since some tests wait for a time limit or a browser."""
    return len(os.sched_getaffinity(0)) + 1


def pytest_collection_finish():
    gc.freeze()  # or each look for garbage goes through every library that the tests import


@pytest.fixture(scope="session")
def built_course(tmp_path_factory):
    """A course fresh from `bayeslabs init`. Tests that change anything use `course`."""
    own = tmp_path_factory.getbasetemp()
    shared = (own.parent if "PYTEST_XDIST_WORKER" in os.environ else own) / "built once"
    with FileLock(shared.with_suffix(".lock")):
        if not shared.exists():
            assert init.run(own / "being built") == 0
            (own / "being built").rename(shared)
    root = shutil.copytree(shared, tmp_path_factory.mktemp("built") / "a course")
    return Course.open(root)


@pytest.fixture
def course(built_course, tmp_path):
    return Course.open(shutil.copytree(built_course.root, tmp_path / "a course"))


@pytest.fixture
def tiny(tmp_path_factory):
    return tiny_course(tmp_path_factory)
