"""Running a notebook from the top in a fresh kernel, whatever its cells do.

This talks to the kernel itself, as importing nbclient takes longer than running a lab.
"""

import logging
import os
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from queue import Empty
from tempfile import TemporaryDirectory
from typing import Any

from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import KernelManager

from ..cells import Cell
from . import INSTEAD, RERUNNING, NotMade, watching
from .outputs import Output, outputs_from

CELL_SECONDS = 60
START_SECONDS = 120


class KernelLost(Exception):
    """The kernel can run nothing more. The message says what the cell did."""


def rerun(cells: list[Cell], folder: Path) -> set[Path]:
    """Replace every output, and return the files that the cells read.

    A cell that hangs or ends the kernel is left out of another try.
    """
    to_run = [cell for cell in cells if cell["cell_type"] == "code"]
    with TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        log = Path(scratch, "opened")
        log.touch()
        while (at_fault := _run_all(to_run, folder, log)) is not None:
            del to_run[at_fault]
        return watching.files_read(log)


def _run_all(cells: list[Cell], folder: Path, log: Path) -> int | None:
    """The position of the cell that lost the kernel, if any did."""
    with _kernel(folder) as client:
        client.execute(watching.starter(log), silent=True)
        for position, cell in enumerate(cells):
            try:
                cell["outputs"] = _execute(client, cell["source"])
            except KernelLost as cause:
                print(f"A cell {cause}. Starting again without it...", flush=True)
                error = {"ename": "Skipped", "evalue": f"this cell {cause}", "traceback": []}
                cell["outputs"] = [{"output_type": "error", **error}]
                return position
    return None


@contextmanager
def _kernel(folder: Path) -> Iterator[Any]:
    quiet = logging.Logger(__name__, logging.CRITICAL)
    # With no folders to search, the only kernel is the Python that is running now.
    manager = KernelManager(kernel_spec_manager=KernelSpecManager(kernel_dirs=[]), log=quiet)
    client = None
    try:
        manager.start_kernel(
            cwd=str(folder),
            env={**os.environ, RERUNNING: "1"},
            extra_arguments=["--HistoryManager.hist_file=:memory:"],
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        client = manager.client()
        client.start_channels(stdin=False, hb=False, control=False)
        deadline = time.monotonic() + START_SECONDS
        while not client.iopub_channel.msg_ready():  # until then, outputs would be lost
            if not manager.is_alive() or time.monotonic() > deadline:
                raise NotMade(f"A fresh kernel would not start. Instead, {INSTEAD}.")
            client.kernel_info()
            time.sleep(0.05)
        yield client
    finally:
        if manager.has_kernel:
            manager.shutdown_kernel(now=True)
        if client:
            client.stop_channels()


def _execute(client: Any, source: str) -> list[Output]:
    request = client.execute(source, allow_stdin=False, stop_on_error=False)
    outputs = outputs_from(_messages(client, client.iopub_channel, request))
    reply = next(_messages(client, client.shell_channel, request))
    # After exit() the kernel replies first and dies later, which would blame the next cell.
    if any(item["source"] == "ask_exit" for item in reply["content"].get("payload", [])):
        raise KernelLost("stopped Python")
    return outputs


def _messages(client: Any, channel: Any, request: str) -> Iterator[dict[str, Any]]:
    """What the kernel says about `request` on this channel, until it is idle."""
    deadline = time.monotonic() + CELL_SECONDS
    while time.monotonic() < deadline:
        try:
            message = channel.get_msg(timeout=0.2)
        except Empty:
            if not client.parent.is_alive():
                raise KernelLost("stopped Python") from None
            continue
        if message["parent_header"].get("msg_id") == request:
            if message["content"].get("execution_state") == "idle":
                return
            yield message
    raise KernelLost(f"ran for more than {CELL_SECONDS} seconds")
