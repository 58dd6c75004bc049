"""The commands that `bayeslabs` takes, and their options, in the order of --help."""

from argparse import ArgumentParser, _SubParsersAction
from pathlib import Path
from typing import TypeAlias

Commands: TypeAlias = "_SubParsersAction[ArgumentParser]"


def parser() -> ArgumentParser:
    top = ArgumentParser(
        prog="bayeslabs",
        description="Build, collect, grade, mark and export labs. Run it in a course folder.",
    )
    commands = top.add_subparsers(dest="stage", required=True, metavar="COMMAND")
    _add_before_the_lab(commands)
    _add_taking_work_in(commands)
    _add_grading(commands)
    _add_running_the_term(commands)
    _add_returning_marks(commands)
    return top


def _add_before_the_lab(commands: Commands) -> None:
    init = _command(commands, "init", "write a ready course folder", takes_lab=False)
    init.add_argument("folder", metavar="DIR", type=Path)

    build = _command(
        commands, "build", "make release/ and a zip of each lab for laptops", takes_lab=False
    )
    _optional_lab(build, "default: every lab")
    build.add_argument("--check", action="store_true", help="only say what a build would change")

    renumber = _command(commands, "renumber", "write fresh data and numbers into a lab's source")
    renumber.add_argument("--seed", metavar="N", type=int, help="the same seed gives the same draw")


def _add_taking_work_in(commands: Commands) -> None:
    roster = _command(
        commands, "roster", "take the class from a Canvas or Moodle sheet", takes_lab=False
    )
    roster.add_argument("sheets", metavar="CSV", type=Path, nargs="*", help="none: list the class")
    roster.add_argument("--lab", type=_lab_name, help="also take this lab's groups and times")
    _encoding(roster)

    group = _about_students(commands, "group", "let one hand-in count for several students")
    group.add_argument("--undo", action="store_true", help="each is on their own again")

    collect = _command(
        commands, "collect", "file Canvas or Moodle downloads, folders and single hand-ins"
    )
    collect.add_argument("paths", metavar="PATH", type=Path, nargs="+")
    collect.add_argument("--student", help="whose work this is, if the file names do not say")
    collect.add_argument(
        "--roster",
        dest="sheets",
        metavar="CSV",
        type=Path,
        action="append",
        help="this lab's sheet",
    )
    _encoding(collect)


def _add_grading(commands: Commands) -> None:
    grade = _command(commands, "grade", "grade what is new or changed in submitted/")
    grade.add_argument("--force", action="store_true", help="grade everything again")
    grade.add_argument("--student", default="*", help="grade only this student")

    accept = _command(commands, "accept", "let the marks of work that is held for one cause stand")
    accept.add_argument("cause", metavar="CAUSE", help="as `grade` lists it")
    accept.add_argument("--student", help="only this student's")
    accept.add_argument("--undo", action="store_true", help="hold it again")

    adjust = _command(
        commands, "adjust", "override one student's mark, or give a question to everybody"
    )
    adjust.add_argument(
        "question", metavar="QUESTION", help="its number, or its key as in the export"
    )
    whose = adjust.add_mutually_exclusive_group(required=True)
    whose.add_argument("--student", help="whose mark to override, with --score")
    whose.add_argument("--everyone", dest="student", action="store_const", const=None)
    adjust.add_argument("--score", type=float)
    adjust.add_argument("--reason", default="", help="students see this beside the mark")
    adjust.add_argument("--undo", action="store_true", help="take it back")
    adjust.add_argument("--dry-run", action="store_true", help="only say who would gain and lose")


def _add_running_the_term(commands: Commands) -> None:
    late = _about_students(
        commands, "late", "give an extension, waive a penalty, or say when work came"
    )
    decision = late.add_mutually_exclusive_group(required=True)
    decision.add_argument("--until", metavar="TIME", help="their due date, as '2027-03-08 17:00'")
    decision.add_argument("--waive", action="store_true", help="no penalty, however late")
    decision.add_argument("--handed-in", metavar="TIME", help="when the collected work came")
    decision.add_argument("--undo", action="store_true", help="take all of these back")

    excuse = _about_students(commands, "excuse", "leave a lab out of a student's course total")
    excuse.add_argument("--undo", action="store_true", help="count it again")

    status = _command(
        commands, "status", "show where each lab stands, and what to do next", takes_lab=False
    )
    _optional_lab(status, "also list this lab's students who are not finished")


def _add_returning_marks(commands: Commands) -> None:
    _command(commands, "mark", "mark written answers, question by question, in JupyterLab")
    _command(commands, "feedback", "write each student's feedback page")
    _command(commands, "report", "write a page on how the class did")

    export = _command(
        commands, "export", "write the marks as CSV, or fill in a sheet", takes_lab=False
    )
    _optional_lab(export, "default: the final sheet, with every lab")
    export.add_argument("--to", metavar="FILE", type=Path, required=True, help="the file to write")
    sheet = export.add_mutually_exclusive_group()
    sheet.add_argument("--canvas", metavar="CSV", type=Path, help="your Canvas gradebook export")
    sheet.add_argument("--moodle", metavar="CSV", type=Path, help="your Moodle grading worksheet")
    export.add_argument("--column", help="the heading of the column to fill, if it is not found")
    _encoding(export)


def _command(commands: Commands, name: str, summary: str, takes_lab: bool = True) -> ArgumentParser:
    added = commands.add_parser(name, help=summary, description=summary)
    if takes_lab:
        added.add_argument("lab", metavar="LAB", type=_lab_name, help="a folder in source/")
    return added


def _about_students(commands: Commands, name: str, summary: str) -> ArgumentParser:
    added = _command(commands, name, summary)
    added.add_argument("students", metavar="STUDENT", nargs="+", help="an id, login or address")
    return added


def _optional_lab(command: ArgumentParser, meaning: str) -> None:
    command.add_argument("lab", metavar="LAB", type=_lab_name, nargs="?", help=meaning)


def _encoding(command: ArgumentParser) -> None:
    command.add_argument("--encoding", help="of a sheet that is not Unicode or Western Windows")


def _lab_name(text: str) -> str:
    """Accept what tab completion gives, such as source/lab1/."""
    return Path(text).name
