"""A student's process: it confines itself, and then answers the grader's requests."""

import contextlib
import gc
import json
import os
import random
import resource
import socket
import sys
import tempfile
from pathlib import Path
from typing import Any, NoReturn

import numpy as np

from bayeslabs.sandbox import wire
from bayeslabs.sandbox.aside import aside
from bayeslabs.sandbox.confine import Confinement
from bayeslabs.sandbox.limits import MEGABYTE, Limits
from bayeslabs.sandbox.shell import Shell
from labkit.checking.work import Namespace, Unavailable
from labkit.diagnosing.calls_made import arguments_behind
from labkit.diagnosing.misses import diagnose

# A figure makes thousands of objects. Full collections come about as often as they do by default.
GARBAGE_THRESHOLDS = 10_000, 2, 2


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
        tell(fault=f"{type(error).__name__}: {error}")
    finally:
        os._exit(0)


def answer(shell: Shell, name: str = "", arguments: Any = None, **cell: Any) -> Any:
    if "wanted" in cell:
        return aside(lambda: diagnose(names=shell.user_ns, **cell))
    if "function" in cell:  # not through Namespace, whose late import would find the release's kit
        return {"value": wire.encode(arguments_behind(name, cell["function"], shell.user_ns))}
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
