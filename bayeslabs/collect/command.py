"""`bayeslabs collect`."""

import tempfile
from collections import defaultdict
from collections.abc import Container
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path

from bayeslabs import CourseError, printable
from bayeslabs.collect.filing import file_attempts
from bayeslabs.collect.names import Sender, as_a_groups
from bayeslabs.collect.sources import ASK, File, Stray, sort_out, stop_if_disk_is_full
from bayeslabs.model.roster import Roster
from bayeslabs.notebooks.reading import Unreadable, notebooks_in
from bayeslabs.store.book import Book
from bayeslabs.store.course import Course
from bayeslabs.store.enrolment import editing, linked, record_names, student_id, take_in, with_sheet
from bayeslabs.store.receipt import Receipt, copies
from bayeslabs.store.roster import read_roster, write_roster
from bayeslabs.store.sheet import Sheet, read_sheet
from labkit import some

SAMPLE = 20  # hand-ins that are read to see which lab a download is for

# Each sender's files, by the download or folder that they came in.
Batches = dict[tuple[str, Path | None], list[File]]


def run(
    course: Course,
    lab: str,
    paths: list[Path],
    student: str | None = None,
    sheets: list[Path] | None = None,
    encoding: str | None = None,
) -> int:
    course.require(lab)
    _check_paths(course, lab, paths)
    lists = [read_sheet(path, encoding) for path in sheets or []]
    with course.lock(), tempfile.TemporaryDirectory() as scratch, Book(course, lab) as book:
        roster = read_roster(book.ledger, lab)
        for sheet in lists:
            roster, _ = with_sheet(roster, sheet)
        taken = {who.casefold(): who for each in course.labs() for who in course.students(each)}
        if student is not None and roster.person(student).id not in roster.people:
            _check_id(student, taken)
        lab_names = [lab, *_notebooks(book)]
        batches, strays = _gather(paths, lab_names, student, roster.people, Path(scratch))
        _refuse_another_labs_download(course, lab, batches)
        work = _by_hand_in(batches, student, linked(book, roster), book, taken)
        receipts, names = _file(book, roster, work, strays)
        for stray in strays:
            print(printable(f"Not collected: {stray.name}: {stray.cause}"))
        _record(book, receipts, names, lists)
    next_step = f" Next: `bayeslabs grade {lab}`." if names else ""
    print(f"Students collected: {len(names)}.{next_step}")
    return 1 if strays else 0


def _notebooks(book: Book) -> list[str]:
    return sorted(path.stem for path in book.course.folder("source", book.name).glob("*.ipynb"))


def _file(
    book: Book, roster: Roster, work: dict[str, list[list[File]]], strays: list[Stray]
) -> tuple[dict[str, Receipt], dict[str, str]]:
    """The receipts that have changed, and the name on each hand-in. Any failure joins `strays`."""
    kept, notebooks, receipts, names = copies(book.ledger, book.name), _notebooks(book), {}, {}
    for who, attempts in work.items():
        folder = book.course.folder("submitted", book.name, who)
        try:
            receipts[who], outcome = file_attempts(folder, attempts, notebooks, kept.get(who))
        except (OSError, CourseError) as error:
            stop_if_disk_is_full(error)
            strays.append(Stray(who, f"{error}. Mend that, and collect again."))
            continue
        names[who] = attempts[-1][0].sender.name
        files = some([file.name for attempt in attempts for file in attempt])
        print(printable(f"{who:<12} {roster.name_on(who, names[who]):<20} {files:<30} {outcome}"))
    return {who: new for who, new in receipts.items() if new != kept.get(who)}, names


def _record(
    book: Book, receipts: dict[str, Receipt], names: dict[str, str], sheets: list[Sheet]
) -> None:
    with editing(book, students=[]) as roster:
        for who, receipt in receipts.items():
            book.ledger.add(receipt, book.name, who, slot="latest")
        record_names(book.gradebook, names)
        roster = linked(book, roster)
        write_roster(book.ledger, book.name, roster)
    for sheet in sheets:
        with editing(book) as roster:
            roster, _ = take_in(book, roster, sheet)
        for note in sheet.notes:
            print(printable(note))
    if roster.people and (strangers := roster.strangers(names)):
        print(f"Not on the roster: {', '.join(strangers)}. See `bayeslabs status {book.name}`.")


def _check_id(student: str, taken: dict[str, str]) -> None:
    if (safe := student_id(student, dict(taken))) != student:
        advice = taken.get(student.casefold(), safe)
        raise CourseError(f"{student!r} cannot be a student id here. Try {advice!r}.")


def _check_paths(course: Course, lab: str, paths: list[Path]) -> None:
    submitted = course.folder("submitted", lab, "anyone").resolve()
    for path in paths:
        if not (path.is_file() or path.is_dir()):
            raise CourseError(f"There is no file or folder called {path}.")
        if submitted.is_relative_to(path.resolve()):
            raise CourseError(f"{path} holds the work already collected. Name just the new files.")


def _refuse_another_labs_download(course: Course, lab: str, batches: Batches) -> None:
    """One student may hand in the wrong lab. Most of a class does not."""
    every_lab = course.labs()
    sample = [_labs_in(files, every_lab) for files in islice(batches.values(), SAMPLE)]
    for other in every_lab:
        if sum(other in labs and lab not in labs for labs in sample) > max(len(sample) / 2, 1):
            raise CourseError(f"Most of these files are work on {other}, so none was collected.")


def _labs_in(files: list[File], labs: list[str]) -> set[str]:
    """By what the notebooks say of themselves, or else by the files' names."""
    inside = set()
    for file in files:
        with suppress(Unreadable, OSError, AttributeError):  # a file may hold anything
            for _, notebook in notebooks_in(file.name, file.path.read_bytes()):
                inside.add(str(notebook["metadata"].get("bayeslabs", {}).get("lab")))
    return inside & set(labs) or {lab for lab in labs if any(lab in file.name for file in files)}


def _gather(
    paths: list[Path],
    lab_names: list[str],
    student: str | None,
    known: Container[str],
    scratch: Path,
) -> tuple[Batches, list[Stray]]:
    """The files that have a sender, and what belongs to nobody."""
    batches: Batches = defaultdict(list)
    strays = []
    for path in paths:
        found = list(sort_out(path, lab_names, student, scratch))
        for item in found or [Stray(str(path), "it holds no files. Is it the right one?")]:
            if isinstance(item, Stray):
                strays.append(item)
            else:  # single files given together were handed in together
                batch = item.download or (None if item.path == path else path)
                sender, name = as_a_groups(item.sender, item.name, known)
                batches[sender.student, batch].append(replace(item, sender=sender, name=name))
    if student and len({sender for sender, _ in batches} - {student}) > 1:
        raise CourseError("These files are from several students. Leave out --student.")
    for (sent_as, batch), files in list(batches.items()):
        people = {file.sender.name for file in files if file.sender.name}
        if batch is None and not student:  # as in */homework.ipynb
            people |= {str(f.path.parent) for f in files if f.sender.system == "files"}
        if len(people) > 1:
            cause = f"work from {' and '.join(sorted(people))} would share the id {sent_as}. {ASK}"
            strays += [Stray(file.sender.prefix + file.name, cause) for file in files]
            del batches[sent_as, batch]
    return batches, strays


def _by_hand_in(
    batches: Batches, student: str | None, roster: Roster, book: Book, taken: dict[str, str]
) -> dict[str, list[list[File]]]:
    """The attempts for each folder under submitted/."""
    existing = set(book.students())
    folders = roster.homes(sorted(existing))
    work: dict[str, dict[Path | None, list[File]]] = defaultdict(lambda: defaultdict(list))
    for (_, batch), files in batches.items():
        sender = Sender(student) if student else files[0].sender
        people, new = _people(sender, roster)
        known = [sender.student] if sender.student in existing else []
        known += [folders[who] for who in (new, *people) if who in folders]
        folder = known[0] if known else student_id(new, taken)
        for who in people:
            folders.setdefault(who, folder)
        work[folder][batch] += files
    return {folder: list(attempts.values()) for folder, attempts in work.items()}


def _people(sender: Sender, roster: Roster) -> tuple[list[str], str]:
    """Whose work it is, and the id to file it under if they have handed in nothing yet."""
    if sender.system != "moodle":
        person = roster.person(sender.student).id
        return roster.sharing_a_folder(person), person
    name, number, *_ = sender.prefix.split("_")
    people = roster.behind_moodle(name, number)
    is_one_person = len(people) == 1 and people[0] in roster.people
    members = [member for who in people[:1] for member in roster.sharing_a_folder(who)]
    return members, people[0] if is_one_person else sender.student
