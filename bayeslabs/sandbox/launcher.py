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

KITS = "kits"  # in the server's folder; every student can read what is put there
LENGTH_BYTES = 4  # each request starts with its length
# Everything else in the grader's environment might be a secret.
INHERITED = ("LD_LIBRARY_PATH", "OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE", "TZ")


class Launcher:
    """The server ends, killing its children and removing `home`, when this process does."""

    def __init__(self, original: "Launcher | None" = None) -> None:
        """A copy of the `original` server starts at once, with all that it has loaded."""
        if sys.platform == "win32":
            raise CourseError(
                "This runs notebooks, which needs Linux or a Mac. On Windows, run it in WSL 2, "
                "with Python on its own file system (under ~, and not /mnt/c)."
            )
        self.owner = os.getpid()
        self.home = Path(tempfile.mkdtemp(prefix="bayeslabs-"))
        self.kits: Path = original.kits if original else self.home / KITS
        self.libraries: set[str] = original.libraries if original else set()
        self.control, servers_end = socket.socketpair()
        with servers_end:
            if original:
                original._send({"copy": str(self.home)}, servers_end)
                original.control.close()
            else:
                self.kits.mkdir()
                self.server = _new_server(self.home, servers_end.fileno())

    @property
    def has_ended(self) -> bool:
        try:
            return not self.control.recv(1, socket.MSG_PEEK | socket.MSG_DONTWAIT)
        except OSError as error:
            return not isinstance(error, BlockingIOError)

    def load(self, libraries: Iterable[str]) -> None:
        """Have these modules ready in every later process. This does not wait for them."""
        if new := set(libraries) - self.libraries:
            self.libraries |= new
            self._send({"load": sorted(new)})

    def start(
        self, folder: Path, seed: int, limits: Limits, values_only: bool
    ) -> tuple[int, socket.socket]:
        """A new process's id, which is also its process group's, and a connection to it."""
        connection, students_end = socket.socketpair()
        student = {"folder": str(folder), "seed": seed, "values_only": values_only}
        with students_end:
            self._send({"start": student, "limits": asdict(limits)}, students_end)
        return self._reply(), connection

    def stop(self, child: int) -> None:
        """Kill the process and everything that it started."""
        self._send({"stop": child})
        self._reply()

    def _send(self, request: dict[str, Any], *channels: socket.socket) -> None:
        body = json.dumps(request).encode()
        message = len(body).to_bytes(LENGTH_BYTES) + body
        socket.send_fds(self.control, [message], [channel.fileno() for channel in channels])

    def _reply(self) -> int:
        if not (reply := self.control.recv(32)):
            raise ConnectionError("the fork server has ended")
        return int(reply)


def _new_server(home: Path, channel: int) -> subprocess.Popen[bytes]:
    return subprocess.Popen(
        [sys.executable, "-P", "-m", "bayeslabs.sandbox.server", str(channel)],
        cwd=home,
        env=environment(home),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        pass_fds=[channel],
        start_new_session=True,  # so that it outlasts a killed grader, to clean up
    )


_running: Launcher | None = None


def launcher(libraries: Iterable[str] = ()) -> Launcher:
    """This process's server. `libraries` come from `libraries_in`, and stay loaded."""
    global _running
    if _running is None or _running.has_ended:
        _running = Launcher()
    elif _running.owner != os.getpid():  # a forked worker cannot share its parent's
        _running = Launcher(_running)
    _running.load(libraries)
    return _running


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
