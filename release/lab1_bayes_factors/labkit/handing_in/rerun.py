"""Running a notebook from the top in a fresh kernel, whatever its cells do."""

import logging
import os
import subprocess
from pathlib import Path
from typing import Any

from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from nbclient import NotebookClient
from nbclient.exceptions import CellTimeoutError, DeadKernelError
from nbformat import NotebookNode, ValidationError
from nbformat.v4 import new_output

from . import RERUNNING

CELL_SECONDS = 60
MAX_OUTPUTS = 100
MAX_CHARACTERS = 10_000


def rerun(notebook: NotebookNode, folder: Path) -> None:
    """Replace every output. A cell that hangs or ends the kernel is left out of another try."""
    faults: dict[int, str] = {}
    while fault := _first_fault(notebook, folder, skip=set(faults)):
        faults[fault[0]] = fault[1]
        print(f"A cell {fault[1]}. Starting again without it...", flush=True)
    for index, cause in faults.items():
        error = new_output("error", ename="Skipped", evalue=f"this cell {cause}", traceback=[])
        notebook.cells[index].outputs = [error]
    for cell in notebook.cells:
        if cell.cell_type == "code":
            _shorten(cell.outputs)


def _first_fault(notebook: NotebookNode, folder: Path, skip: set[int]) -> tuple[int, str] | None:
    quiet = logging.Logger(__name__, logging.CRITICAL)
    # With no folders to search, the only kernel is the Python that is running now.
    manager = AsyncKernelManager(kernel_spec_manager=KernelSpecManager(kernel_dirs=[]), log=quiet)
    client = NotebookClient(
        notebook,
        manager,
        log=quiet,
        allow_errors=True,
        timeout=CELL_SECONDS,
        record_timing=False,
        shutdown_kernel="immediate",
        on_cell_executed=_notice_exit,
    )
    client.reset_execution_trackers()
    with client.setup_kernel(
        cwd=str(folder),
        env={**os.environ, RERUNNING: "1"},
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        cleanup_kc=True,
    ):
        for index, cell in enumerate(notebook.cells):
            if cell.cell_type != "code" or index in skip:
                continue
            cell.outputs = []
            try:
                client.execute_cell(cell, index)
            except CellTimeoutError:
                return index, f"ran for more than {CELL_SECONDS} seconds"
            except DeadKernelError:
                return index, "stopped Python"
            except ValidationError:
                return index, "showed something that a notebook cannot hold"
    return None


def _notice_exit(execute_reply: dict[str, Any], **_: Any) -> None:
    """After exit() the kernel replies first and dies later, which would blame the next cell."""
    if any(item["source"] == "ask_exit" for item in execute_reply["content"].get("payload", [])):
        raise DeadKernelError("exit() was called")


def _shorten(outputs: list[NotebookNode]) -> None:
    if len(outputs) > MAX_OUTPUTS:
        outputs[MAX_OUTPUTS - 2 : -1] = [new_output("stream", text="[Some output is left out.]")]
    room = MAX_CHARACTERS
    for output in outputs:
        holder, key = (output.data, "text/plain") if "data" in output else (output, "text")
        if len(text := str(holder.get(key, ""))) > max(room, 200):
            holder[key] = text[: max(room, 0)] + "\n[Some output is left out.]"
        room -= len(text)
