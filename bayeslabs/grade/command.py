"""`bayeslabs grade`: jobs on every core, and one writer for the gradebook."""

import os
from collections import Counter
from collections.abc import Generator
from concurrent.futures import BrokenExecutor, as_completed
from contextlib import closing, suppress

import loky
from nbgrader.converters import Autograde
from tqdm import tqdm

from bayeslabs import CourseError
from bayeslabs.grade.job import Graded, Job, grade_submission, prepare_worker
from bayeslabs.grade.save import save
from bayeslabs.lab import Lab
from bayeslabs.notebooks.cells import grade_id, is_python, read_notebook
from bayeslabs.records import rows
from bayeslabs.records.marks import Status, Submission, class_marks
from bayeslabs.sandbox.confine import why_unavailable
from bayeslabs.sandbox.limits import Limits
from bayeslabs.store.course import Course, log
from bayeslabs.store.settings import Bayeslabs, limits_for

STOCK = "nbgrader autograde {} --Autograde.exporter_class=nbconvert.NotebookExporter"


def run(course: Course, lab: str, force: bool, student: str) -> int:
    submissions, count = grade_class(course, lab, student, force, progress=True)
    print(summary(lab, submissions, count))
    return int(any(submission.status is Status.ATTENTION for submission in submissions))


def grade_class(
    course: Course, name: str, pattern: str = "*", force: bool = False, progress: bool = False
) -> tuple[list[Submission], int]:
    """Grade what is new or changed. Returns everyone's marks, and how many were graded now."""
    stock = Autograde(
        coursedir=course.directory, config=course.config, log=log.getChild("nbgrader")
    )
    stock.log.setLevel("WARNING")
    limits = limits_for(course)
    with course.lock():
        lab = course.lab(name)
        _refuse_what_we_cannot_do(course, lab, limits)
        if changed := _unbuilt_tests(course, lab):
            log.warning("%s changed in source/. To use that, run `bayeslabs build`.", changed[0])
        students = _students(course, name, pattern, stock)
        own_files = tuple(stock.exclude_overwriting.get(name, ()))
        jobs = [
            Job(lab, s.student, course.folder("submitted", name, s.student), limits, own_files)
            for s in class_marks(course, lab, students)
            if force or s.result is None or s.result.limits not in ("", repr(limits))
        ]
        if jobs:
            stock.run_pre_convert_hook()
        by_student = {job.student: job for job in jobs}
        with course.gradebook() as gradebook, closing(_results(course, jobs)) as results:
            quiet = not (progress and jobs)
            for graded in tqdm(
                results, name, len(jobs), mininterval=1, unit="student", disable=quiet
            ):
                save(course, gradebook, by_student[graded.student], graded)
                stock.set_permissions(name, graded.student)
                stock.notebooks = list(map(str, by_student[graded.student].folder.glob("*.ipynb")))
                stock.run_post_convert_hook()
        return class_marks(course, lab, students), len(jobs)


def _results(course: Course, jobs: list[Job]) -> Generator[Graded, None, None]:
    if not jobs:
        return
    workers = min(len(jobs), Bayeslabs(config=course.config).jobs or loky.cpu_count())
    executor = loky.ProcessPoolExecutor(
        workers,
        initializer=prepare_worker,
        initargs=(jobs[0].limits, os.getpid()),
        env={"OPENBLAS_NUM_THREADS": "1"},
    )
    futures = {executor.submit(grade_submission, job) for job in jobs}
    try:
        for future in as_completed(futures):
            futures.remove(future)  # so that its result is freed once it has been saved
            yield future.result()
    except BrokenExecutor:
        raise CourseError("A grading process was killed. Run the command again.") from None
    finally:
        for future in futures:
            future.cancel()
        executor.shutdown()


def _students(course: Course, lab: str, pattern: str, stock: Autograde) -> list[str]:
    excluded = course.directory.student_id_exclude.split(",")
    students = [student for student in course.students(lab, pattern) if student not in excluded]
    if not students and course.students(lab):
        raise CourseError(
            f"No student has the id {pattern!r}. The ids are the names in submitted/."
        )
    if not students:
        folder = course.folder("submitted", lab, pattern)
        raise CourseError(f"There is nothing in {folder}. Run `bayeslabs collect {lab} PATH`.")
    if not stock.create_student:
        with course.gradebook() as gradebook:
            if unknown := sorted(set(students) - set(rows.student_names(gradebook))):
                raise CourseError(f"Not in the gradebook: {', '.join(unknown)}. Add them first.")
    return students


def _unbuilt_tests(course: Course, lab: Lab) -> list[str]:
    """Autotests are left out, since a build always rewrites them."""
    changed = []
    for stem, built in lab.tests.items():
        with suppress(OSError, ValueError):
            cells = read_notebook(course.folder("source", lab.name) / f"{stem}.ipynb")["cells"]
            now = {grade_id(c): c["source"] for c in cells if "AUTOTEST" not in c["source"]}
            changed += [name for name, source in built.items() if now.get(name, source) != source]
    return changed


def _refuse_what_we_cannot_do(course: Course, lab: Lab, limits: Limits) -> None:
    unconfined = f"`{STOCK.format(lab.name)}` grades it as stock nbgrader does, unconfined."
    if not all(map(is_python, lab.notebooks.values())):
        raise CourseError(f"{lab.name} is not in Python. {unconfined}")
    theirs = {"sanitize_preprocessors", "autograde_preprocessors"} & set(course.config.Autograde)
    if theirs or course.config.Execute.get("enabled") is False:
        raise CourseError(
            f"bayeslabs cannot follow {min(theirs or ['--no-execute'])}. {unconfined}"
        )
    if limits.confine and (reason := why_unavailable()):
        raise CourseError(
            f"Students' code cannot be confined here: {reason}. Either grade on a recent Linux "
            "(a server, a virtual machine or WSL 2), or let their code run with your own rights, "
            "as stock nbgrader does, by adding this line to nbgrader_config.py:\n"
            "    c.Bayeslabs.confine = False"
        )


def summary(lab: str, submissions: list[Submission], graded_now: int) -> str:
    counts = Counter(submission.status for submission in submissions)
    lines = [f"{lab}: {len(submissions)} handed in, {graded_now} graded in this run"]
    lines += [f"{counts[status]:>6}  {status}" for status in Status]
    stopped = [s.student for s in submissions if s.result and s.result.limits]
    if stopped:
        lines.append(f"Crashed, or ran into a limit, in some cell: {', '.join(stopped)}")
    for submission in submissions:
        if submission.status is Status.ATTENTION:
            who = f"{submission.student} {submission.name}".strip()
            lines.append(f"{who}: {submission.cause}")
    if counts[Status.WAITING] or counts[Status.ATTENTION]:
        lines.append(f"Next: bayeslabs mark {lab}")
    return "\n".join(lines)
