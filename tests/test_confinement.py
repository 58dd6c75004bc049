"""The guards, tried on files, processes and loopback servers that these tests make."""

import os
import socket
import subprocess
import sys
from contextlib import closing
from dataclasses import replace

import pytest

from bayeslabs.lab import REFERENCE
from bayeslabs.sandbox.session import Session
from bayeslabs.store.settings import limits_for
from demo.work import LAB1
from tests.support import finished, marks, submit


def outcome(limits, source):
    """What the code printed, or the name of the error that stopped it."""
    with closing(Session({"data.txt": b"given"}, 1, limits)) as session:
        outputs = session.run("import os, socket, sys\n" + source).outputs
    return "".join(output.get("text", output.get("ename", "")) for output in outputs).strip()


@pytest.fixture
def limits(built_course):
    return limits_for(built_course)


@pytest.fixture
def bystander():
    with subprocess.Popen(["sleep", "60"]) as process:
        yield process
        process.kill()


@pytest.fixture
def attempts(built_course, tmp_path, bystander):
    secret = tmp_path / "secret.txt"
    secret.write_text("secret")
    with (
        socket.create_server(("127.0.0.1", 0)) as tcp,
        socket.socket(type=socket.SOCK_DGRAM) as udp,
        socket.socket(socket.AF_UNIX) as local,
    ):
        udp.bind(("127.0.0.1", 0))
        local.bind(f"\0bayeslabs-test-{os.getpid()}")
        local.listen()
        yield [
            f"open({str(built_course.root / 'gradebook.db')!r}, 'rb')",
            f"open({str(built_course.root / 'gradebook.db')!r}, 'ab')",
            f"os.listdir({str(built_course.root / 'source')!r})",
            f"open({str(REFERENCE)!r})",
            f"open({str(secret)!r})",
            f"os.symlink({str(secret)!r}, 'link'); open('link')",
            f"os.truncate({str(secret)!r}, 6)",
            f"open({str(tmp_path / 'new.txt')!r}, 'w')",
            "os.listdir('..')",  # where other students' scratch folders are
            f"socket.create_connection({tcp.getsockname()})",
            f"socket.socket(type=socket.SOCK_DGRAM).sendto(b'x', {udp.getsockname()})",
            f"socket.socket(socket.AF_UNIX).connect({local.getsockname()!r})",
            f"os.kill({bystander.pid}, 0)",
            f"open('/proc/{bystander.pid}/environ').read()",
            f"import resource; resource.prlimit({bystander.pid}, resource.RLIMIT_CORE, (0, 0))",
        ]


def test_each_guard_refuses_what_unconfined_code_can_do(limits, attempts):
    for attempt in attempts:
        source = f"{attempt}\nprint('allowed')"
        assert outcome(limits, source) == "PermissionError", attempt
        assert outcome(replace(limits, confine=False), source) == "allowed", attempt


def test_the_scratch_folder_and_the_installation_are_usable(limits):
    source = (
        "import asyncio, shutil, sqlite3, subprocess, tempfile\n"
        "os.mkdir('out'); shutil.copy('data.txt', 'out'); os.rename('out/data.txt', 'moved.txt')\n"
        "tempfile.TemporaryFile(); sqlite3.connect('a.db').execute('create table t (a)')\n"
        "line = [sys.executable, '-c', 'import numpy; print(1)']\n"
        "child = subprocess.check_output(line, text=True)\n"
        "print(open('moved.txt').read(), child)"
    )
    assert outcome(limits, source).split() == ["given", "1"]
    assert outcome(limits, "open(os.path.join(sys.prefix, 'lib', 'x'), 'w')") == "PermissionError"


def test_a_files_permissions_and_dates_cannot_be_changed(limits, tmp_path):
    (target := tmp_path / "marks.csv").write_text("1")
    before = target.stat()
    outcome(limits, f"os.chmod({str(target)!r}, 0); os.utime({str(target)!r}, (0, 0))")
    assert (target.stat().st_mode, target.stat().st_mtime) == (before.st_mode, before.st_mtime)


def test_limits_cannot_be_lifted(limits):
    source = "import resource; resource.setrlimit(resource.RLIMIT_DATA, (-1, -1))"
    assert outcome(limits, source) == "ValueError"


def test_the_process_holds_no_secret_and_no_test(limits, monkeypatch):
    monkeypatch.setenv("CANVAS_TOKEN", "made-up-secret")
    fresh = replace(limits, seconds=59)  # a server that starts with the secret set
    source = (
        "print('made-up-secret' in str(os.environ) + open('/proc/self/environ').read(),"
        " {'helpers.reference', 'bayeslabs.expect'} & set(sys.modules))"
    )
    assert outcome(fresh, source) == "False set()"


def test_older_kernels_keep_signals_in_with_seccomp(bystander):
    source = (
        "import os; from bayeslabs.sandbox.confine import filter_system_calls\n"
        f"filter_system_calls(signals=True); os.kill(os.getpid(), 0); print('own')\n"
        f"os.kill({bystander.pid}, 0)"
    )
    done = subprocess.run([sys.executable, "-c", source], capture_output=True, text=True)
    assert done.stdout == "own\n"
    assert "PermissionError" in done.stderr


def without_landlock(course, *arguments):
    """Run our command as on a kernel that has no Landlock."""
    source = (
        "import errno, sys, pyseccomp as s; calls = s.SyscallFilter(s.ALLOW)\n"
        "calls.add_rule(s.ERRNO(errno.ENOSYS), 444); calls.load()\n"
        "from bayeslabs.cli import main; sys.exit(main(sys.argv[1:]))"
    )
    line = [sys.executable, "-c", source, *arguments]
    return subprocess.run(line, cwd=course.root, capture_output=True, text=True)


def test_without_confinement_build_works_and_grading_needs_the_setting(course):
    submit(course, "ada", finished(course))
    assert without_landlock(course, "build", LAB1).returncode == 0
    refused = without_landlock(course, "grade", LAB1)
    assert refused.returncode == 1
    assert "c.Bayeslabs.confine = False" in refused.stderr
    assert not course.folder("autograded", LAB1, "ada").exists()
    with (course.root / "nbgrader_config.py").open("a") as config:
        config.write("c.Bayeslabs.confine = False\n")
    assert without_landlock(course, "grade", LAB1).returncode == 0
    assert marks(course)["ada"].so_far == 34
