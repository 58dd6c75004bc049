"""Work done in a throwaway copy of the student's process, so that it cannot change a mark."""

import gc
import json
import os
import resource
import signal
from collections.abc import Callable
from typing import Any

CPU_SECONDS = 3
WALL_SECONDS = 30


def aside(work: Callable[[], Any]) -> Any:
    """What `work` returns, by way of JSON. None if it fails or takes too long."""
    reading, writing = os.pipe()
    if not (child := os.fork()):
        try:
            gc.freeze()  # or the collector would touch, and so copy, all that the student made
            resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS, CPU_SECONDS))
            signal.signal(signal.SIGALRM, signal.SIG_DFL)
            signal.alarm(WALL_SECONDS)
            with os.fdopen(writing, "w") as pipe:
                pipe.write(json.dumps(work()))
        finally:
            os._exit(0)
    os.close(writing)
    with os.fdopen(reading) as pipe:
        reply = pipe.read()
    os.waitpid(child, 0)
    return json.loads(reply) if reply else None
