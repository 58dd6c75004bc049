"""`bayeslabs status`: where each lab stands, and what to do next. It changes nothing."""

from collections import Counter

from bayeslabs import printable
from bayeslabs.model.problem import Cause
from bayeslabs.model.roster import Entry, Roster
from bayeslabs.model.standing import Status
from bayeslabs.store.book import Book
from bayeslabs.store.course import Course
from bayeslabs.store.lateness import due_date
from bayeslabs.store.roster import read_roster
from bayeslabs.store.settings import Bayeslabs
from bayeslabs.term.places import describe
from labkit import some


def run(course: Course, lab: str | None) -> int:
    if lab:
        course.require(lab)
    for name in [lab] if lab else course.labs():
        with Book(course, name) as book:
            first, *rest = _report(book, each_student=bool(lab))
        print(first, *(f"  {printable(line)}" for line in rest), sep="\n")
    return 0


def _report(book: Book, each_student: bool) -> list[str]:
    lab, settings = book.name, Bayeslabs(config=book.course.config)
    if not book.is_built:
        return [f"{lab}: not built", f"Next: bayeslabs build {lab}"]
    submissions = book.submissions()
    roster = read_roster(book.ledger, lab).settled(submissions)
    entries, lines = roster.entries(submissions), [lab]
    if due := due_date(book.course, book.gradebook, lab):
        lines[0] += f", due {due.astimezone(settings.zone or due.tzinfo):%Y-%m-%d %H:%M %Z}"
    elif settings.percent_per_day:
        lines[0] += ", with no due date"
    if not submissions:
        lines.append("Nobody has handed in.")
    else:
        counts = Counter(entry.status for entry in entries)
        counts["late"] = sum(bool(entry.work and entry.work.late) for entry in entries)
        words = [word for word in (*Status, "missing", "excused", "late") if counts[word]]
        counted = ", ".join(f"{word}: {counts[word]}" for word in words)
        lines.append(f"{counted.capitalize()} (of {len(entries)} students)")
    if each_student and submissions:
        lines += [describe(e) for e in entries if e.total is None or (e.work and e.work.late)]
    if unused := [s.student for s in submissions if not roster.owners(s.student)]:
        lines.append(f"Set aside for another hand-in: {', '.join(unused)}")
    lines += _strangers(lab, roster, [submission.student for submission in submissions])
    return [*lines, f"Next: {_next_step(book, entries)}"]


def _strangers(lab: str, roster: Roster, hand_ins: list[str]) -> list[str]:
    found = roster.strangers(hand_ins)
    if not found:
        return []
    return [
        f"Not on the roster: {some(found, 10)}. Give a fresh sheet to `bayeslabs roster --lab "
        f"{lab}`, say whose one is with `bayeslabs group {lab} {found[0]} STUDENT`, or "
        f"if it is a visitor's, run `bayeslabs excuse {lab} {found[0]}`."
    ]


def _next_step(book: Book, entries: list[Entry]) -> str:
    course, lab = book.course, book.name
    counted = [entry for entry in entries if entry.hand_ins and not entry.place.is_excused]
    work = [entry.work for entry in counted if entry.work]
    causes = {cause for each in work for cause in each.causes}
    if course.is_edited_since_build(lab):
        return f"bayeslabs build {lab}"
    if not counted:
        return f"bayeslabs collect {lab} DOWNLOAD"
    if Cause.NEWER_UPLOAD in causes or any(e.cause and not e.hand_ins for e in entries):
        return f"bayeslabs collect {lab} DOWNLOAD, as the sheet shows newer work"
    if Cause.NOT_GRADED in causes:
        return f"bayeslabs grade {lab}"
    if any(each.unmarked for each in work) or causes - {Cause.TIME_UNKNOWN}:
        return f"bayeslabs mark {lab}"
    if held := [entry for entry in counted if entry.cause]:
        return f"{held[0].person}: {held[0].cause}"
    from bayeslabs.pages.feedback import has_current_pages  # slow to load, and seldom reached

    if not all(has_current_pages(book, each.student, each) for each in work):
        return f"bayeslabs feedback {lab}"
    return f"bayeslabs export {lab} --to FILE, if the marks have not gone back yet"
