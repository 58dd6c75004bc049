"""Confining a process on Linux, with no privileges: Landlock for files, seccomp for the rest.

Every system imports this module, so Linux's own libraries are imported only where they are used.
"""

import ctypes
import errno
import functools
import os
import signal
import socket
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from bayeslabs.sandbox.launcher import environment

WAYS_TO_CONFINE = (
    "Grade on Linux 5.13 or later. On Windows, use WSL 2 with Python on its own file system "
    "(under ~, and not /mnt/c). On a Mac, use a Linux container or virtual machine."
)
SYSTEM = """
    /usr /bin /lib /lib64 /etc/ld.so.cache /etc/alternatives /etc/localtime /etc/fonts
    /etc/mime.types /etc/os-release /dev/urandom /dev/random /dev/zero
    /proc/cpuinfo /proc/meminfo /proc/stat /sys/devices/system/cpu
"""
REFUSED_CALLS = """
    socket connect io_uring_setup
    setsid setpgid unshare setns
    ptrace process_vm_readv process_vm_writev pidfd_getfd perf_event_open bpf
    keyctl add_key request_key inotify_add_watch fanotify_init truncate
    shmget shmat shmctl msgget msgsnd msgrcv msgctl semget semop semtimedop semctl mq_open mq_unlink
    memfd_create
"""
# Landlock lets these through on any file. They do nothing and succeed, so shutil.copy still works.
IGNORED_CALLS = """
    chmod fchmod fchmodat fchmodat2 chown fchown lchown fchownat utime utimes futimesat utimensat
    setxattr lsetxattr fsetxattr removexattr lremovexattr fremovexattr setpriority ioprio_set
"""
FOR_ANY_PROCESS = "prlimit64 sched_setaffinity sched_setscheduler sched_setparam sched_setattr"
SIGNAL_CALLS = "kill tkill tgkill rt_sigqueueinfo rt_tgsigqueueinfo"
# Calls too new for some versions of libseccomp to name. They have one number on every processor.
NUMBERED_CALLS = {"openat2": 437, "fchmodat2": 452, "setxattrat": 463, "removexattrat": 466}
LANDLOCK_WITH_SIGNALS = 6  # Linux 6.12
PR_SET_PDEATHSIG, CAPABILITY_VERSION = 1, 0x20080522
# These choose a process for a file to signal: F_SETOWN and F_SETOWN_EX, FIOSETOWN and SIOCSPGRP.
OWNER_COMMANDS = {"fcntl": (8, 15), "ioctl": (0x8901, 0x8902)}
LOW_32_BITS = 0xFFFFFFFF  # all that the kernel reads of a command, though seccomp sees 64


@functools.cache
def why_unavailable() -> str:
    """Empty if this machine can confine a process. It finds out by confining one."""
    if sys.platform != "linux":
        return "confinement needs Linux"
    with tempfile.TemporaryDirectory() as folder:
        line = [sys.executable, "-P", "-m", "bayeslabs.sandbox.probe"]
        probe = subprocess.run(
            line, cwd=folder, env=environment(Path(folder)), capture_output=True, text=True
        )
    if probe.returncode == 0:
        return ""
    return probe.stderr.strip().rpartition("\n")[2] or "a confined process crashed"


class Confinement:
    """Prepared once, and applied in each forked child."""

    def __init__(self, private: Iterable[str], readable: Iterable[Path]) -> None:
        from py_landlock import AccessFs, Landlock

        self.files = Landlock(strict=False)
        hidden = hidden_paths(private)
        for path in [*installation(hidden), *readable]:
            listing = AccessFs.READ_DIR if path.is_dir() else AccessFs(0)
            self.files.add_path_rule(path, access=AccessFs.READ_FILE | AccessFs.EXECUTE | listing)
        # An import lists the folders on sys.path, even one with a hidden folder in it.
        self.files.add_path_rule(*_imported_from() - hidden, access=AccessFs.READ_DIR)
        self.files.add_path_rule(os.devnull, access=AccessFs.READ_FILE | AccessFs.WRITE_FILE)
        self.calls = call_filter()

    def apply(self, scratch: Path) -> None:
        from py_landlock import AccessFs

        self.files.allow_read_write(scratch).allow_read("/proc/self")
        self.files.add_path_rule(scratch, access=AccessFs.REFER).apply()
        libc = ctypes.CDLL(None, use_errno=True)
        libc.prctl(PR_SET_PDEATHSIG, signal.SIGKILL)
        # Under root, capabilities would let the code lift its own limits.
        if libc.capset((ctypes.c_uint32 * 2)(CAPABILITY_VERSION, 0), (ctypes.c_uint32 * 6)()):
            raise OSError(ctypes.get_errno(), "cannot drop capabilities")
        if self.files.abi_version < LANDLOCK_WITH_SIGNALS:
            keep_signals_in(self.calls)
        self.calls.load()


def call_filter() -> Any:
    import pyseccomp as seccomp
    from pyseccomp import MASKED_EQ, NE, Arg

    calls = seccomp.SyscallFilter(seccomp.ALLOW)
    refuse = seccomp.ERRNO(errno.EPERM)
    for name in REFUSED_CALLS.split():
        calls.add_rule(refuse, name)
    for name in set(IGNORED_CALLS.split()) - set(NUMBERED_CALLS):
        calls.add_rule(seccomp.ERRNO(0), name)
    for number in NUMBERED_CALLS.values():
        calls.add_rule(seccomp.ERRNO(errno.ENOSYS), number)
    for name in FOR_ANY_PROCESS.split():
        calls.add_rule(refuse, name, Arg(0, NE, 0))  # 0 means the caller
    # A datagram socket can send to an address without connecting. asyncio needs a stream pair.
    for kind in socket.SOCK_DGRAM, socket.SOCK_RAW:
        calls.add_rule(refuse, "socketpair", Arg(1, MASKED_EQ, 0xF, kind))
    for name, flags in ("open", 1), ("openat", 2):
        # Before Linux 6.2, Landlock lets a read-only open empty a file.
        calls.add_rule(refuse, name, Arg(flags, MASKED_EQ, os.O_ACCMODE | os.O_TRUNC, os.O_TRUNC))
        # Mode 3 neither reads nor writes, so Landlock allows it on any file. It too can empty one.
        calls.add_rule(refuse, name, Arg(flags, MASKED_EQ, os.O_ACCMODE, os.O_ACCMODE))
    for name, commands in OWNER_COMMANDS.items():
        for command in commands:
            calls.add_rule(refuse, name, Arg(1, MASKED_EQ, LOW_32_BITS, command))
    return calls


def keep_signals_in(calls: Any) -> None:
    """For kernels whose Landlock does not. The process may then signal only itself."""
    import pyseccomp as seccomp

    refuse = seccomp.ERRNO(errno.EPERM)
    for name in SIGNAL_CALLS.split():
        calls.add_rule(refuse, name, seccomp.Arg(0, seccomp.NE, os.getpid()))
    calls.add_rule(refuse, "pidfd_send_signal")  # a filter cannot see which process this names


def hidden_paths(private: Iterable[str]) -> set[Path]:
    return {Path(path).resolve() for path in private} | set(_copies_of_the_answers())


def installation(hidden: set[Path]) -> list[Path]:
    """Python, its packages and the system's programs, less what is hidden."""
    installed = [Path(prefix, part) for prefix in _prefixes() for part in ("bin", "lib", "share")]
    roots = [*map(Path, SYSTEM.split()), *installed, Path(sys.prefix, "pyvenv.cfg")]
    existing = {path.resolve() for path in roots if path.exists()} | _imported_from()
    return list({path for root in existing for path in _without(root, hidden)})


def _imported_from() -> set[Path]:
    return {Path(entry).resolve() for entry in sys.path if Path(entry).is_dir()}


def _prefixes() -> set[str]:
    return {sys.prefix, sys.base_prefix}


def _copies_of_the_answers() -> Iterator[Path]:
    """This package holds the labs' solutions, and `helpers` the reference code."""
    home = Path(__file__).resolve().parents[2]
    if (home / "pyproject.toml").exists():  # a checkout
        yield home
    sites = [site for p in _prefixes() for site in Path(p).glob("lib/python*/site-packages")]
    for folder in home, *sites:
        yield from (path.resolve() for path in (folder / "bayeslabs", folder / "helpers"))


def _without(root: Path, hidden: set[Path]) -> Iterator[Path]:
    """Landlock can only allow, so a folder that holds something hidden is allowed in pieces."""
    if root in hidden:
        return
    inside = {path for path in hidden if path.is_relative_to(root) and path.exists()}
    if not inside:
        yield root
        return
    for child in root.iterdir():
        if not child.is_symlink():
            yield from _without(child, inside)
