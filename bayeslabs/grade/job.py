"""Grading one submission. A job reads only its own inputs and writes nothing to the course."""

import hashlib
import os
import signal
import threading
import time
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path

from bayeslabs import CourseError
from bayeslabs.files import fingerprint, submitted_files
from bayeslabs.grade.choose import choose
from bayeslabs.judging.run import Run, Runner
from bayeslabs.lab import Lab
from bayeslabs.model.suite import Suite
from bayeslabs.notebooks.sanitise import sanitise
from bayeslabs.sandbox.launcher import launcher_for
from bayeslabs.sandbox.limits import Limits
from bayeslabs.sandbox.session import Session


@dataclass(frozen=True)
class Job:
    lab: Lab
    student: str
    folder: Path
    limits: Limits
    students_own: tuple[str, ...] = ()  # the lab's files that the student's copies replace


@dataclass
class Graded:
    student: str
    fingerprint: str = ""
    runs: dict[str, Run] = field(default_factory=dict)  # by notebook; a missing one has none
    notes: list[str] = field(default_factory=list)
    attention: list[str] = field(default_factory=list)
    all_readable: bool = False


def grade_submission(job: Job) -> Graded:
    graded = Graded(job.student)
    try:
        files = submitted_files(job.folder)
        graded.fingerprint = fingerprint(files)
        chosen = choose(job.lab, files)
        graded.notes, graded.attention = chosen.notes, chosen.attention
        graded.all_readable = not chosen.unreadable
        kept = {name: files[name] for name in job.students_own if name in files}
        seed = int(hashlib.sha256(os.fsencode(job.student)).hexdigest()[:15], 16)
        with closing(
            Session({**chosen.data, **job.lab.files, **kept}, seed, job.limits)
        ) as session:
            for stem, rebuilt in sorted(chosen.notebooks.items()):
                run = Runner(session, Suite(job.lab.tests[stem])).run(rebuilt.notebook)
                sanitise(run.notebook)
                graded.runs[stem] = run
                graded.notes += run.notes
                graded.attention += map(str, run.problems)
                findings = [finding for found in run.findings.values() for finding in found]
                if rebuilt.outdated and any(f.state == "wrong" and not f.named for f in findings):
                    graded.attention.append(
                        f"The student had other numbers in {rebuilt.outdated[0]}, probably from an "
                        "earlier release. Check the lost marks by hand."
                    )
    except CourseError:
        raise
    except Exception as error:  # whatever one submission does, the class goes on
        graded.all_readable = False
        graded.attention.append(
            f"Grading stopped with {error!r}. Look at the files, and mark by hand."
        )
    return graded


def prepare_worker(limits: Limits, grader: int) -> None:
    """Start loading the students' libraries, and end when the grader does, however it ends."""

    def end_with_grader() -> None:
        while os.getppid() == grader:
            time.sleep(0.1)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_DFL)  # end at once on Ctrl+C, with no traceback
    threading.Thread(target=end_with_grader, daemon=True).start()
    launcher_for(limits)
