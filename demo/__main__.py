"""`make demo`: a made-up class, from a Canvas download to a filled gradebook."""

import csv
import os
import shutil
import sys
from dataclasses import replace
from pathlib import Path

from bayeslabs import cli
from bayeslabs.model.standing import Status
from bayeslabs.sandbox.confine import why_unavailable
from bayeslabs.store.book import Book
from bayeslabs.store.course import Course
from demo.downloads import canvas_download
from demo.work import LAB1, LABS, bank, random_answers, right_answers

# Canvas's user id: the first name, and the chance of a mistake and of a blank in each exercise.
CLASS = {
    101: ("Strong", 0, 0),
    102: ("Typical", 0.25, 0.05),
    103: ("Mistaken", 0.7, 0),
    104: ("Careful", 0.1, 0),
    105: ("Hurried", 0.25, 0.2),
    106: ("Blank", 0, 1),
    107: ("Late", 0.15, 0),
    108: ("Scanned", 0, 0),
}


def bayeslabs(*arguments: str, expected: int = 0) -> None:
    print("\n$ bayeslabs", *arguments, flush=True)
    if cli.main(list(arguments)) != expected:
        sys.exit("The demo stopped.")


def answers_of(lab: str, student: int) -> dict[str, str] | None:
    name, slips, blanks = CLASS[student]
    if name == "Scanned":
        return None
    return right_answers(lab) if name == "Strong" else random_answers(lab, student, slips, blanks)


def mark_written_answers(course: Course, lab: str) -> None:
    """Stands in for a person using `bayeslabs mark`: the bank lists answers from best to worst."""
    print(f"\n(A made-up marker now does `bayeslabs mark {lab}`.)")
    with Book(course, lab) as book, book.changing():
        for submission in (s for s in book.submissions() if s.status is Status.WAITING):
            answers = answers_of(lab, int(submission.student)) or {}
            for mark in (mark for mark in submission.marks if mark.score is None):
                key, scheme = mark.question.key, mark.question.scheme
                rank = bank(lab)[key]["written"].index(answers[key])
                ticks = tuple(point.id for point in scheme[: max(len(scheme) - rank, 0)])
                comment = "" if rank else "Well put."
                made = replace(submission.judgement(mark), ticks=ticks, comment=comment)
                book.add(replace(made, by="demo"), submission.student)


def main(folder: Path) -> None:
    if (folder / ".demo").exists():
        shutil.rmtree(folder)
    bayeslabs("init", str(folder))
    os.chdir(folder)
    Path(".demo").touch()
    if reason := why_unavailable():
        print(f"This class is our own code, so it runs unconfined: {reason}.")
        with Path("nbgrader_config.py").open("a") as config:
            config.write("c.Bayeslabs.confine = False\n")
    with Path("canvas.csv").open("w", newline="") as file:
        sheet = csv.writer(file)
        sheet.writerow(
            ["Student", "ID", "SIS User ID", "SIS Login ID", "Section", "Lab 1 (41)", "Lab 2 (42)"]
        )
        sheet.writerow(["    Points Possible", "", "", "", "", "100.00", "100.00"])
        sheet.writerows(
            [f"Example, {name}", n, "", f"s{n}", "A", "", ""] for n, (name, *_) in CLASS.items()
        )
    for lab in LABS:
        work = {
            f"example{name.lower()}{'_LATE' * (name == 'Late')}_{number}": answers_of(lab, number)
            for number, (name, *_) in CLASS.items()
        }
        bayeslabs("collect", lab, canvas_download(Path(), lab, work).name)
        bayeslabs("grade", lab, expected=1)  # the scan needs attention
        mark_written_answers(Course.open(Path()), lab)
        bayeslabs("feedback", lab)
        bayeslabs("report", lab)
        bayeslabs("export", lab, "--to", f"{lab}.csv")
        bayeslabs("export", lab, "--canvas", "canvas.csv", "--to", "canvas.csv")

    print(f"\nThe filled Canvas gradebook, {folder / 'canvas.csv'}:")
    with Path("canvas.csv").open(encoding="utf-8-sig") as file:
        for student, *_, first, second in csv.reader(file):
            print(f"  {student.strip():<20}{first:>12}{second:>12}")
    print(f"\nThe class report:  {folder / 'reports' / LAB1}.html")
    print(f"A feedback page:   {folder / 'feedback' / '102' / LAB1 / LAB1}.html")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
