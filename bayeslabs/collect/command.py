"""`bayeslabs collect`."""

import re
import tempfile
from collections import defaultdict
from pathlib import Path

from nbgrader.api import Student

from bayeslabs import CourseError
from bayeslabs.collect.filing import file_attempts
from bayeslabs.collect.names import student_id
from bayeslabs.collect.sources import ASK, File, Stray, attempts, sort_out
from bayeslabs.store.course import Course


def run(course: Course, lab: str, paths: list[Path], student: str | None = None) -> int:
    course.require(lab)
    _check_paths(course, lab, paths)
    notebooks = sorted(path.stem for path in course.folder("source", lab).glob("*.ipynb"))
    names = {}
    with course.lock(), tempfile.TemporaryDirectory() as scratch:
        taken = {who.casefold(): who for each in course.labs() for who in course.students(each)}
        if student is not None and (safe := student_id(student, dict(taken))) != student:
            advice = taken.get(student.casefold(), safe)
            raise CourseError(f"{student!r} cannot be a student id here. Try {advice!r}.")
        work, strays = _gather(paths, [lab, *notebooks], student, Path(scratch))
        _refuse_another_labs_download(course, lab, work)
        for wanted, batches in work.items():
            who = student_id(wanted, taken)
            every = [attempt for files in batches for attempt in attempts(files, notebooks)]
            try:
                outcome = file_attempts(course.folder("submitted", lab, who), every, notebooks)
            except (OSError, CourseError) as error:
                strays.append(Stray(who, f"{error}. Mend that, and collect again."))
                continue
            names[who] = re.sub("[<>]", "", every[-1][0].sender.name)  # formgrader escapes nothing
            files = [file.name for batch in batches for file in batch]
            listed = ", ".join(files[:3]) + (f" and {len(files) - 3} more" if files[3:] else "")
            _show(f"{who:<12} {names[who]:<20} {listed:<30} {outcome}")
        _record_names(course, names)
    for stray in strays:
        _show(f"Not collected: {stray.name}: {stray.cause}")
    print(f"Students collected: {len(names)}.", *[f"Next: `bayeslabs grade {lab}`."] * bool(names))
    return 1 if strays else 0


def _check_paths(course: Course, lab: str, paths: list[Path]) -> None:
    submitted = course.folder("submitted", lab, "anyone").resolve()
    for path in paths:
        if not (path.is_file() or path.is_dir()):
            raise CourseError(f"There is no file or folder called {path}.")
        if submitted.is_relative_to(path.resolve()):
            raise CourseError(f"{path} holds the work already collected. Name just the new files.")


def _refuse_another_labs_download(
    course: Course, lab: str, work: dict[str, list[list[File]]]
) -> None:
    """One student may hand in the wrong lab. Most of a class does not."""
    names = [
        " ".join(file.name for batch in batches for file in batch) for batches in work.values()
    ]
    for other in course.labs():
        count = sum(other in name and lab not in name for name in names)
        if count > max(len(names) / 2, 1):
            raise CourseError(f"Most of these files are named for {other}, so none was collected.")


def _gather(
    paths: list[Path], lab_names: list[str], student: str | None, scratch: Path
) -> tuple[dict[str, list[list[File]]], list[Stray]]:
    """Each student's files, in one batch per download or folder, and what belongs to nobody."""
    batches: dict[tuple[str, Path | None], list[File]] = defaultdict(list)
    strays = []
    for path in paths:
        found = list(sort_out(path, lab_names, student, scratch))
        for item in found or [Stray(str(path), "it holds no files. Is it the right one?")]:
            if isinstance(item, Stray):
                strays.append(item)
            else:  # single files given together were handed in together
                batch = item.download or (None if item.path == path else path)
                batches[item.sender.student, batch].append(item)
    if student and len({sender for sender, _ in batches} - {student}) > 1:
        raise CourseError("These files are from several students. Leave out --student.")
    work = defaultdict(list)
    for (sender, batch), files in batches.items():
        people = {file.sender.name for file in files if file.sender.name}
        if batch is None and not student:  # as in */homework.ipynb
            people |= {str(f.path.parent) for f in files if f.sender.system == "files"}
        if len(people) > 1:
            cause = f"work from {' and '.join(sorted(people))} would share the id {sender}. {ASK}"
            strays += [Stray(file.sender.prefix + file.name, cause) for file in files]
        else:
            work[student or sender].append(files)
    return work, strays


def _record_names(course: Course, names: dict[str, str]) -> None:
    with course.gradebook() as gradebook:
        known = {student.id: student for student in gradebook.students}
        for who, name in names.items():
            student = known.get(who) or Student(id=who)
            if name and not (student.first_name or student.last_name):
                first, _, student.last_name = name.strip().rpartition(" ")
                student.first_name = first or None
            gradebook.db.add(student)
        gradebook.db.commit()


def _show(line: str) -> None:
    """Students choose their files' names, which must not steer the terminal."""
    print("".join(filter(str.isprintable, line)))
