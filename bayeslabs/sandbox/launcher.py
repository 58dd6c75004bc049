"""Starting the fork server, and asking it for students' processes."""

import json
import os
import site
import socket
import subprocess
import sys
import sysconfig
import tempfile
from dataclasses import asdict
from pathlib import Path

from bayeslabs.sandbox.limits import Limits

# Everything else in the grader's environment might be a secret.
INHERITED = ("LD_LIBRARY_PATH", "PYTHONPATH", "OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE", "TZ")


class Launcher:
    """The server ends, killing its children and removing `home`, when this process does."""

    def __init__(self, limits: Limits) -> None:
        self.home = Path(tempfile.mkdtemp(prefix="bayeslabs-"))
        self.control, theirs = socket.socketpair()
        arguments = [str(theirs.fileno()), json.dumps(asdict(limits))]
        with theirs:
            self.server = subprocess.Popen(
                [sys.executable, "-P", "-m", "bayeslabs.sandbox.server", *arguments],
                cwd=self.home,
                env=_environment(self.home),
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                start_new_session=True,  # so that it outlasts a killed grader, to clean up
            )

    def start(self, folder: Path, seed: int, values_only: bool) -> tuple[int, socket.socket]:
        """A new process's id, which is also its process group's, and a connection to it."""
        ours, theirs = socket.socketpair()
        with theirs:
            request = {"folder": str(folder), "seed": seed, "values_only": values_only}
            socket.send_fds(self.control, [json.dumps(request).encode()], [theirs.fileno()])
        if not (child := self.control.recv(32)):
            raise ConnectionError("the fork server has ended")
        return int(child), ours

    def stop(self, child: int) -> None:
        """Kill the process and everything that it started."""
        self.control.sendall(str(child).encode())
        self.control.recv(1)


_running: dict[Limits, Launcher] = {}


def launcher_for(limits: Limits) -> Launcher:
    if limits not in _running or _running[limits].server.poll() is not None:
        _running[limits] = Launcher(limits)
    return _running[limits]


def _environment(home: Path) -> dict[str, str]:
    return {name: os.environ[name] for name in INHERITED if name in os.environ} | {
        "PATH": os.pathsep.join([sysconfig.get_path("scripts"), "/usr/local/bin", os.defpath]),
        "HOME": str(home),
        "LANG": "C.UTF-8",
        "PYTHONUSERBASE": site.getuserbase(),
        "PYTHONHASHSEED": "0",
        "PYTHONDONTWRITEBYTECODE": "1",
        "XDG_CACHE_HOME": os.environ.get("XDG_CACHE_HOME") or str(Path.home() / ".cache"),  # fonts
        "MPLBACKEND": "module://matplotlib_inline.backend_inline",
        "NBGRADER_EXECUTION": "autograde",
        "PIP_NO_INDEX": "1",
        # The cores go to other students, and threads would not survive the fork.
        **dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1"),
    }
