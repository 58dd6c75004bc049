"""A process that loads the libraries once, and forks a clean copy of itself for each notebook.

It is told only modules' names, folders, limits and seeds, so it never holds a test, an answer or a
student's work.
"""

import contextlib
import functools
import gc
import importlib
import json
import os
import shutil
import signal
import socket
import sys
import traceback
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NoReturn

from bayeslabs.sandbox.confine import Confinement
from bayeslabs.sandbox.launcher import KITS, LENGTH_BYTES
from bayeslabs.sandbox.libraries import FIRST_USE, KIT_PACKAGES
from bayeslabs.sandbox.limits import Limits
from bayeslabs.sandbox.shell import Shell
from bayeslabs.sandbox.student import become_student


def main() -> None:
    gc.disable()  # all that is loaded here stays, so looking for garbage only slows the start
    serve(int(sys.argv[1]), Path.cwd(), Path.cwd() / KITS)


def serve(channel: int, home: Path, kits: Path) -> NoReturn:
    """Do as the launcher asks until it hangs up, and then leave nothing behind."""
    control, children = socket.socket(fileno=channel), set[int]()
    try:
        shell = warm_shell()
        for request, channels in requests(control):
            if "load" in request:
                load(shell, request["load"])
            elif "copy" in request:
                copy_server(control, channels[0], Path(request["copy"]), kits)
            elif "stop" in request:
                children.remove(request["stop"])
                end(request["stop"])
                control.sendall(b"0")
            else:
                limits = Limits(**request["limits"])
                confinement = confinement_for(limits, kits)
                if not (child := os.fork()):
                    control.close()
                    become_student(shell, channels[0], limits, confinement, **request["start"])
                children.add(child)
                os.close(channels[0])
                control.sendall(str(child).encode())
    except ConnectionError:
        pass
    except Exception:
        traceback.print_exc(file=sys.__stderr__)
    finally:
        for child in children:
            end(child)
        shutil.rmtree(home, ignore_errors=True)
        os._exit(0)


def requests(control: socket.socket) -> Iterator[tuple[dict[str, Any], list[int]]]:
    """Each comes with the connection for the process that it asks for, if any."""
    while True:
        length, channels, *_ = socket.recv_fds(control, LENGTH_BYTES, 1)
        if not length:
            return
        yield json.loads(control.recv(int.from_bytes(length), socket.MSG_WAITALL)), channels


def copy_server(control: socket.socket, channel: int, home: Path, kits: Path) -> None:
    """It is forked twice over, so that this server need not wait for it to end."""
    if not (go_between := os.fork()):
        control.close()
        if not os.fork():
            serve(channel, home, kits)
        os._exit(0)
    os.close(channel)
    os.waitpid(go_between, 0)


def confinement_for(limits: Limits, kits: Path) -> Confinement | None:
    """Prepared afresh once a package is installed or removed: the formgrader keeps its server."""
    changed = tuple(Path(entry).stat().st_mtime_ns for entry in sys.path if Path(entry).is_dir())
    return _prepared(tuple(limits.private), kits, changed) if limits.confine else None


@functools.lru_cache(maxsize=4)
def _prepared(private: tuple[str, ...], kits: Path, _changed: tuple[int, ...]) -> Confinement:
    return Confinement(private, [kits])


def end(child: int) -> None:
    """Kill a process and everything that it started."""
    for kill in os.killpg, os.kill:
        with contextlib.suppress(OSError):
            kill(child, signal.SIGKILL)
    os.waitpid(child, 0)


@functools.cache
def warm_shell() -> Shell:
    shell = Shell.create()  # before Matplotlib, which looks for a shell to send figures to
    importlib.import_module("bayeslabs.sandbox.figures").print_figures_quickly()
    importlib.import_module("bayeslabs.sandbox.fonts").set_text_quickly()
    shell.run("raise NotImplementedError()", False, (), None)
    # Always, since confined code can neither read its list of fonts nor keep a new one.
    load(shell, ["matplotlib"])
    # The student imports the released `helpers`, or an assignment's own module of that name.
    for name in [name for name in sys.modules if name.partition(".")[0] in KIT_PACKAGES]:
        del sys.modules[name]
    sys.argv[1:] = []
    del os.environ["XDG_CACHE_HOME"]
    return shell


def load(shell: Shell, modules: list[str]) -> None:
    """One that is not installed fails here unseen, and again in the cell that imports it."""
    libraries = {module.partition(".")[0] for module in modules}
    for source in [*(f"import {name}" for name in modules), *map(FIRST_USE.get, sorted(libraries))]:
        shell.run(source or "", False, (), None)
    shell.reset()
    gc.freeze()  # or each child's collector would touch, and so copy, every page


if __name__ == "__main__":
    main()
