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
import random
import resource
import shutil
import signal
import socket
import sys
import tempfile
import traceback
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NoReturn

import numpy as np

from bayeslabs.sandbox import wire
from bayeslabs.sandbox.aside import aside
from bayeslabs.sandbox.confine import Confinement
from bayeslabs.sandbox.launcher import KITS, LENGTH_BYTES
from bayeslabs.sandbox.libraries import FIRST_USE, KIT_PACKAGES
from bayeslabs.sandbox.limits import MEGABYTE, Limits
from bayeslabs.sandbox.shell import Shell
from labkit.checking.work import Namespace, Unavailable
from labkit.diagnosing.misses import diagnose

# A figure makes thousands of objects. Full collections come about as often as they do by default.
GARBAGE_THRESHOLDS = 10_000, 2, 2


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
                confinement = prepared(kits, *limits.private) if limits.confine else None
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


@functools.lru_cache(maxsize=4)
def prepared(kits: Path, *private: str) -> Confinement:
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


def become_student(
    shell: Shell,
    channel: int,
    limits: Limits,
    confinement: Confinement | None,
    folder: str,
    seed: int,
    values_only: bool,
) -> NoReturn:
    """Answer the grader's requests until it hangs up."""
    connection, student = socket.socket(fileno=channel), os.getpid()

    def tell(**message: Any) -> None:
        if os.getpid() != student:  # a copy made by the student's own os.fork
            os._exit(0)
        connection.sendall(json.dumps(message, default=str).encode() + b"\n")
        if "fault" in message:
            os._exit(0)

    try:
        os.setsid()
        gc.set_threshold(*GARBAGE_THRESHOLDS)
        gc.enable()
        shell.recorder.limit(limits)
        shell.raw_output = settle_in(Path(folder), limits)
        seed_generators(seed)
        if confinement:
            confinement.apply(Path(folder))
        if values_only:
            shell.show_nothing()
        shell.tell = tell
        tell(ready=True)
        for line in connection.makefile("rb"):
            tell(reply=answer(shell, **json.loads(line)))
    except MemoryError:
        tell(fault="memory")
    except Exception as error:
        tell(fault=repr(error))
    finally:
        os._exit(0)


def answer(shell: Shell, name: str = "", arguments: Any = None, **cell: Any) -> Any:
    if "wanted" in cell:
        return aside(lambda: diagnose(names=shell.user_ns, **cell))
    if cell:
        return shell.run(**cell)
    work = Namespace(shell.user_ns)
    try:
        value = work.value(name) if arguments is None else work.call(name, arguments)
    except Unavailable as error:
        return {"unavailable": str(error), "blank": error.blank, "error": error.error}
    return {"value": wire.encode(value)}


def settle_in(folder: Path, limits: Limits) -> int:
    """Move into the scratch folder, under limits. Returns the file behind stdout and stderr."""
    os.chdir(folder)
    sys.path.insert(0, "")
    sys.dont_write_bytecode = True  # the server does write it, since uv installs none
    os.environ["HOME"] = os.environ["TMPDIR"] = tempfile.tempdir = str(folder)
    raw_output = os.open(folder / ".output", os.O_RDWR | os.O_CREAT | os.O_APPEND)
    (folder / ".output").unlink()
    os.dup2(raw_output, 1)
    os.dup2(raw_output, 2)
    for kind, most in {
        resource.RLIMIT_DATA: limits.memory_mb * MEGABYTE,
        resource.RLIMIT_FSIZE: limits.disk_mb * MEGABYTE,
        resource.RLIMIT_NOFILE: 256,
        resource.RLIMIT_CORE: 0,
    }.items():
        with contextlib.suppress(ValueError):  # the grader's own limit is lower still
            resource.setrlimit(kind, (most, most))
    return raw_output


def seed_generators(seed: int) -> None:
    """Forked copies would share one stream. Each gets its own, and the same one on a regrade."""
    random.seed(seed)
    np.random.seed(seed % 2**32)
    # This is where default_rng() goes for entropy when it is given no seed.
    np.random.bit_generator.randbits = random.Random(seed + 1).getrandbits  # type: ignore[attr-defined]


if __name__ == "__main__":
    main()
