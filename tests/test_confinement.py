"""The guards, tried on files, processes and loopback servers that these tests make."""

import errno
import os
import socket
import subprocess
import sys
from contextlib import closing
from dataclasses import replace

import pytest

from bayeslabs import CourseError
from bayeslabs.files import REFERENCE
from bayeslabs.sandbox.confine import hidden_paths, installation, why_unavailable
from bayeslabs.sandbox.launcher import Launcher
from bayeslabs.sandbox.session import Session
from bayeslabs.store.settings import limits_for
from tests.support import write_files
from tests.tiny_lab import TINY, marks, submit, work

CREATE_RULESET, ADD_RULE, RESTRICT_SELF = 444, 445, 446  # Landlock's system calls


def outcome(limits, source):
    """What the code printed, or the name of the error that stopped it."""
    with closing(Session({"data.txt": b"given"}, 1, limits)) as session:
        outputs = session.run("import ctypes, fcntl, os, socket, struct, sys\n" + source).outputs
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
    pair = "end, _ = socket.socketpair()"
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
            f"open({str(secret)!r})",
            f"os.symlink({str(secret)!r}, 'link'); open('link')",
            f"os.truncate({str(secret)!r}, 6)",
            f"os.open({str(secret)!r}, os.O_ACCMODE)",
            f"open({str(tmp_path / 'new.txt')!r}, 'w')",
            "os.listdir('..')",  # where other students' scratch folders are
            f"socket.create_connection({tcp.getsockname()})",
            f"socket.socket(type=socket.SOCK_DGRAM).sendto(b'x', {udp.getsockname()})",
            f"socket.socket(socket.AF_UNIX).connect({local.getsockname()!r})",
            f"os.kill({bystander.pid}, 0)",
            f"{pair}; fcntl.fcntl(end, fcntl.F_SETOWN, {bystander.pid})",
            f"{pair}; fcntl.ioctl(end, 0x8901, struct.pack('i', {bystander.pid}))",  # FIOSETOWN
            f"{pair}; fcntl.ioctl(end, 0x8902, struct.pack('i', {bystander.pid}))",  # SIOCSPGRP
            f"{pair}; import pyseccomp as s; call = s.resolve_syscall(s.Arch.NATIVE, 'fcntl')\n"
            f"wide = map(ctypes.c_long, [call, end.fileno(), 2**32 + 8, {bystander.pid}])\n"
            "if ctypes.CDLL(None, use_errno=True).syscall(*wide):\n"
            "    raise OSError(ctypes.get_errno(), 'F_SETOWN with its high bits set')",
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


def test_a_server_shares_installed_packages_but_nothing_private(limits, tmp_path, monkeypatch):
    write_files(tmp_path, {"installed.py": "VALUE = 3", "course/answers.txt": "secret"})
    monkeypatch.setenv("PYTHONPATH", f":{tmp_path}:.")
    monkeypatch.setenv("CANVAS_TOKEN", "made-up-secret")
    monkeypatch.setattr("bayeslabs.sandbox.launcher._running", None)  # so, a new server
    fresh = replace(limits, private=(str(tmp_path / "course"),))
    assert outcome(fresh, "import installed; print(installed.VALUE)") == "3"
    assert outcome(fresh, f"open({str(tmp_path / 'installed.py')!r}, 'a')") == "PermissionError"
    assert outcome(fresh, f"open({str(tmp_path / 'course/answers.txt')!r})") == "PermissionError"
    assert outcome(fresh, "os.listdir('..')") == "PermissionError"
    (tmp_path / "installed.py").rename(tmp_path / "upgraded.py")
    assert outcome(fresh, "import upgraded; print(upgraded.VALUE)") == "3"
    assert why_unavailable.__wrapped__() == ""
    held = (
        "print('made-up-secret' in str(os.environ) + open('/proc/self/environ').read(),"
        " {'helpers.reference', 'bayeslabs.expect'} & set(sys.modules))"
    )
    assert outcome(fresh, held) == "False set()"


def test_no_rule_covers_the_reference_code():
    readable = installation(hidden_paths([]))
    assert any(os.path.realpath(pytest.__file__).startswith(str(path)) for path in readable)
    assert not any(REFERENCE.resolve().is_relative_to(path) for path in readable)


def test_a_files_permissions_and_dates_cannot_be_changed(limits, tmp_path):
    (target := tmp_path / "marks.csv").write_text("1")
    before = target.stat()
    outcome(limits, f"os.chmod({str(target)!r}, 0); os.utime({str(target)!r}, (0, 0))")
    assert (target.stat().st_mode, target.stat().st_mtime) == (before.st_mode, before.st_mtime)


def test_limits_cannot_be_lifted(limits):
    source = "import resource; resource.setrlimit(resource.RLIMIT_DATA, (-1, -1))"
    assert outcome(limits, source) == "ValueError"


def python(source, *arguments, **options):
    line = [sys.executable, "-c", source, *arguments]
    return subprocess.run(line, capture_output=True, text=True, **options)


def test_the_filter_alone_covers_what_older_kernels_landlock_does_not(bystander, tmp_path):
    (target := tmp_path / "marks.csv").write_text("1")
    attempts = [
        "os.kill(os.getpid(), 0)",
        f"os.kill({bystander.pid}, 0)",
        f"signal.pidfd_send_signal(os.pidfd_open({bystander.pid}), 0)",
        f"os.open({str(target)!r}, os.O_RDONLY | os.O_TRUNC)",
        f"os.open({str(target)!r}, os.O_ACCMODE | os.O_TRUNC)",
    ]
    source = (
        "import os, signal, sys; from bayeslabs.sandbox.confine import *\n"
        "calls = call_filter(); keep_signals_in(calls); calls.load()\n"
        "for attempt in sys.argv[1:]:\n"
        "    try: exec(attempt); print('allowed')\n"
        "    except PermissionError: print('refused')"
    )
    assert python(source, *attempts).stdout.split() == ["allowed", *["refused"] * 4]
    assert target.read_text() == "1"


def on_a_kernel_where(call, gives):
    """Code after which a system call does nothing, and gives this error, or 0 for success."""
    return (
        "import sys, pyseccomp as s; calls = s.SyscallFilter(s.ALLOW)\n"
        f"calls.add_rule(s.ERRNO({gives}), {call}); calls.load()\n"
    )


@pytest.mark.parametrize(
    ("call", "gives", "reason"),
    [
        (CREATE_RULESET, errno.ENOSYS, "needs Landlock"),
        (ADD_RULE, 0, "cannot use Python in"),  # as under WSL's /mnt/c
        (RESTRICT_SELF, 0, "could read a file outside"),
    ],
)
def test_confinement_is_tried_and_not_assumed(call, gives, reason):
    ask = "from bayeslabs.sandbox.confine import why_unavailable; print(why_unavailable())"
    assert reason in python(on_a_kernel_where(call, gives) + ask).stdout
    assert why_unavailable() == ""


def test_the_graders_side_imports_without_linuxs_modules():
    absent = ["fcntl", "resource", "pwd", "py_landlock", "pyseccomp"]
    source = (
        f"import sys, psutil; sys.modules.update(dict.fromkeys({absent}))\n"
        "import bayeslabs.sandbox.confine, bayeslabs.sandbox.shared"
    )
    assert python(source).stderr == ""


def test_on_windows_one_line_says_what_to_do(monkeypatch):
    monkeypatch.setattr(sys, "platform", "win32")
    with pytest.raises(CourseError, match=r"^[^\n]*WSL 2[^\n]*$"):
        Launcher()


def without_landlock(course, *arguments):
    command = "from bayeslabs.cli import main; sys.exit(main(sys.argv[1:]))"
    source = on_a_kernel_where(CREATE_RULESET, errno.ENOSYS) + command
    return python(source, *arguments, cwd=course.root)


def test_without_confinement_build_works_and_grading_needs_the_setting(tiny):
    submit(tiny, "ada", work(tiny))
    assert without_landlock(tiny, "build", TINY).returncode == 0
    refused = without_landlock(tiny, "grade", TINY)
    assert refused.returncode == 1
    assert "c.Bayeslabs.confine = False" in refused.stderr
    assert not tiny.folder("autograded", TINY, "ada").exists()
    with (tiny.root / "nbgrader_config.py").open("a") as config:
        config.write("c.Bayeslabs.confine = False\n")
    assert without_landlock(tiny, "grade", TINY).returncode == 0
    assert marks(tiny)["ada"].so_far == 3


def test_the_memory_of_several_processes_is_added_up_but_what_they_share_is_not(limits):
    source = (
        "import numpy, os, time\n"
        "for _ in range(10):\n"
        "    if not os.fork():\n"
        "        held = numpy.ones({}); time.sleep(0.5); os._exit(0)\n"
        "for _ in range(10): os.wait()"
    )
    with closing(Session({}, 1, replace(limits, memory_mb=1000))) as session:
        assert session.run("shared = b'x' * 100 * 2**20\n" + source.format(1)).fault == ""
        assert "1000 MB" in session.run(source.format(2**24).replace("0.5", "30")).fault
