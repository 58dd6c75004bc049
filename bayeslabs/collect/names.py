"""Whose work a file is, from the name that Canvas, Moodle or a person gave it."""

import re
import unicodedata
from collections.abc import Container, Iterable
from dataclasses import dataclass

CANVAS = re.compile(
    r"(?P<prefix>"
    r"(?:(?P<anonymous_late>LATE_)?anon_(?P<anonymous>[A-Za-z0-9]+)"
    r"|(?P<name>(?:(?!_\d+_)\S)*?(?:_\d+(?=_LATE_))?)_(?P<late>LATE_|late_)?"
    r"(?!20\d\d_1?\d_)(?P<user>[1-9][0-9]*))"  # ada_2027_11_30_lab.pdf has a date, not two ids
    r"_(?:(?P<attachment>[1-9][0-9]*)_|(?=(?:text|link)\.html$))"
    r")(?P<file>[^/]+)"
)
QUIZ = re.compile(
    r"(?P<name>(?:(?!_\d+_(?!question_))[-\w])*?)(?P<user>[1-9][0-9]*)"
    r"_question_[0-9]+_(?P<attachment>[0-9]+)_(?P<file>[^/]+)"
)
MOODLE = re.compile(
    r"(?:^|/)(?P<name>[^/]*?)_(?P<participant>[0-9]+)"
    r"_assignsubmission_[a-z0-9]+(?:_?/|_)(?P<file>.+)"
)


@dataclass(frozen=True)
class Sender:
    student: str
    name: str = ""
    system: str = "files"
    prefix: str = ""
    late: bool = False
    order: int = 0


def parse(path: str) -> tuple[Sender, str] | None:
    """The sender and the student's own name for the file, if Canvas or Moodle named it."""
    path = unicodedata.normalize("NFC", path)
    moodle, canvas = MOODLE.search(path), CANVAS.fullmatch(path, path.rfind("/") + 1)
    quiz = QUIZ.fullmatch(path, path.rfind("/") + 1)

    def ends_first(match: re.Match[str]) -> bool:
        """A student's own file name may look like any of these, so the first prefix decides."""
        return not moodle or match.start("file") < moodle.start("file")

    if quiz and ends_first(quiz):
        sender = Sender(quiz["user"], quiz["name"], "quiz", order=int(quiz["attachment"]))
        return sender, quiz["file"]
    if canvas and ends_first(canvas):
        student = canvas["user"] or f"anon-{canvas['anonymous']}"
        late = bool(canvas["late"] or canvas["anonymous_late"])
        attachment = int(canvas["attachment"] or 0)
        prefix = canvas["prefix"] if attachment else ""  # a text entry takes no feedback file
        prefix = re.sub(r"_(\d+_LATE_)", r"\1", prefix)  # Canvas takes the first number for a user
        sender = Sender(student, canvas["name"] or "", "canvas", prefix, late, attachment)
        return sender, canvas["file"]
    if moodle:
        name, number = moodle["name"].replace("_", " "), moodle["participant"]
        prefix = f"{name}_{number}_assignsubmission_file_/"
        name = "" if name == "Participant" else name  # as under anonymous marking
        return Sender(f"moodle-{number}", name, "moodle", prefix), moodle["file"]
    return None


def names_nobody(stem: str, lab_names: Iterable[str]) -> bool:
    """Is this just what anyone's copy of the lab is called, such as `LAB1 (2)`?"""
    names = "|".join(map(re.escape, [*lab_names, "untitled"]))
    return bool(re.fullmatch(rf"({names})(_hand_in|copy|\W|\d\d?(?!\d))*", stem, re.I))


def as_a_groups(sender: Sender, file: str, known: Container[str]) -> tuple[Sender, str]:
    """team_1_101_900_lab.ipynb is either user 101's for Team_1, or user 1's 900_lab.ipynb.

    The roster decides. Failing that, a group's number is small, and a user's id is below a file's.
    """
    found = re.fullmatch(r"(\d+)_(.+)", file)
    if not found or sender.system != "canvas" or sender.late or not sender.student.isdecimal():
        return sender, file
    user, attachment = str(sender.order), int(found[1])
    is_plausible = int(sender.student) < 100 and int(sender.student) < sender.order < attachment
    roster_decides = (user in known) != (sender.student in known)
    if not (user in known if roster_decides else is_plausible):
        return sender, file
    name = sender.name + sender.student  # Canvas would take a number by itself for the user's
    return Sender(user, name, "canvas", f"{name}_{user}_{attachment}_", False, attachment), found[2]
