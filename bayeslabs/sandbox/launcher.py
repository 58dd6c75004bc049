"""Starting the fork server, and asking it for students' processes."""

import json
import os
import site
import socket
import subprocess
import sys
import sysconfig
import tempfile
from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path
from typing import Any

from bayeslabs import CourseError
from bayeslabs.sandbox.limits import Limits

KIT = ("helpers", "labkit")  # the packages that are released with a lab
KITS = "kits"  # in the server's folder; every student can read what is put there
# Everything else in the grader's environment might be a secret.
INHERITED = ("LD_LIBRARY_PATH", "OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE", "TZ")


class Launcher:
    """The server ends, killing its children and removing `home`, when this process does."""

    def __init__(self, limits: Limits) -> None:
        if sys.platform == "win32":
            raise CourseError(
                "This runs notebooks, which needs Linux or a Mac. On Windows, run it in WSL 2, "
                "with Python on its own file system (under ~, and not /mnt/c)."
            )
        self.home = Path(tempfile.mkdtemp(prefix="bayeslabs-"))
        self.kits = self.home / KITS
        self.kits.mkdir()
        self.libraries: set[str] = set()
        self.owes_reply = False
        self.control, theirs = socket.socketpair()
        arguments = [str(theirs.fileno()), json.dumps(asdict(limits))]
        with theirs:
            self.server = subprocess.Popen(
                [sys.executable, "-P", "-m", "bayeslabs.sandbox.server", *arguments],
                cwd=self.home,
                env=environment(self.home),
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                start_new_session=True,  # so that it outlasts a killed grader, to clean up
            )

    def load(self, libraries: Iterable[str]) -> None:
        """Have these modules ready in every later process. This does not wait for them."""
        if new := set(libraries) - self.libraries:
            self.libraries |= new
            self._send({"load": sorted(new)})

    def start(self, folder: Path, seed: int, values_only: bool) -> tuple[int, socket.socket]:
        """A new process's id, which is also its process group's, and a connection to it."""
        ours, theirs = socket.socketpair()
        with theirs:
            self._send({"folder": str(folder), "seed": seed, "values_only": values_only}, theirs)
        return self._reply(), ours

    def stop(self, child: int) -> None:
        """Kill the process and everything that it started."""
        self._send({"stop": child})
        self._reply()

    def _send(self, request: dict[str, Any], *channels: socket.socket) -> None:
        if self.owes_reply:
            self._reply()
        descriptors = [channel.fileno() for channel in channels]
        socket.send_fds(self.control, [json.dumps(request).encode()], descriptors)
        self.owes_reply = True

    def _reply(self) -> int:
        if not (reply := self.control.recv(32)):
            raise ConnectionError("the fork server has ended")
        self.owes_reply = False
        return int(reply)


_running: dict[Limits, Launcher] = {}
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_running.clear)  # two processes cannot share a server


def launcher_for(limits: Limits, libraries: Iterable[str] = ()) -> Launcher:
    """This process's server. `libraries` come from `libraries_in`, and stay loaded."""
    if limits not in _running or _running[limits].server.poll() is not None:
        _running[limits] = Launcher(limits)
    _running[limits].load(libraries)
    return _running[limits]


def environment(home: Path) -> dict[str, str]:
    # A relative entry would come to mean `home`, and so let students read each other's folders.
    imported_from = os.environ.get("PYTHONPATH", "").split(os.pathsep)
    return {name: os.environ[name] for name in INHERITED if name in os.environ} | {
        "PATH": os.pathsep.join([sysconfig.get_path("scripts"), "/usr/local/bin", os.defpath]),
        "HOME": str(home),
        "LANG": "C.UTF-8",
        "PYTHONPATH": os.pathsep.join(filter(os.path.isabs, imported_from)),
        "PYTHONUSERBASE": site.getuserbase(),
        "PYTHONHASHSEED": "0",
        "XDG_CACHE_HOME": os.environ.get("XDG_CACHE_HOME") or str(Path.home() / ".cache"),  # fonts
        "MPLBACKEND": "module://matplotlib_inline.backend_inline",
        "NBGRADER_EXECUTION": "autograde",
        "PIP_NO_INDEX": "1",
        # The cores go to other students, and threads would not survive the fork.
        **dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1"),
    }
