"""A process on every core, each grading one submission at a time."""

import gc
import multiprocessing
import os
import signal
import sys
import threading
import time
from collections.abc import Generator
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor, as_completed
from pathlib import Path

from bayeslabs import CourseError
from bayeslabs.grade.job import Graded, grade_submission
from bayeslabs.grade.setting import Setting

BATCH_SECONDS = 2  # results are saved together, since a commit costs more than a result

_setting: Setting


def in_batches(
    setting: Setting, folders: dict[str, Path], workers: int
) -> Generator[list[Graded], None, None]:
    """`folders` go by student. 0 `workers` is one for each core."""
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    setting.shared(setting.latest)  # once, for all the workers that are forked from here
    executor = ProcessPoolExecutor(
        min(len(folders), workers or cores),
        multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn"),
        initializer=_prepare,
        initargs=(setting, os.getpid()),
    )
    try:
        futures = {executor.submit(_grade, student, folder) for student, folder in folders.items()}
        batch, began = [], time.monotonic()
        for future in as_completed(futures):
            futures.remove(future)  # so that its result is freed once it has been saved
            batch.append(future.result())
            if not futures or time.monotonic() - began > BATCH_SECONDS:
                yield batch
                batch, began = [], time.monotonic()
    except BrokenExecutor:
        raise CourseError("A grading process was killed. Run the command again.") from None
    finally:
        executor.shutdown(cancel_futures=True)


def _prepare(setting: Setting, grader: int) -> None:
    """End when the grader does, however it ends."""
    global _setting
    _setting = setting

    def end_with_grader() -> None:
        while os.getppid() == grader:
            time.sleep(0.1)
        os._exit(1)

    signal.set_wakeup_fd(-1)  # the formgrader's server may be our parent
    for ending in signal.SIGINT, signal.SIGTERM:
        signal.signal(ending, signal.SIG_DFL)  # end at once, with no traceback
    threading.Thread(target=end_with_grader, daemon=True).start()
    gc.freeze()  # or the collector would go through all that the grader had loaded
    gc.set_threshold(10_000)  # and through every cached syntax tree, several times a second


def _grade(student: str, folder: Path) -> Graded:
    return grade_submission(_setting, student, folder)
