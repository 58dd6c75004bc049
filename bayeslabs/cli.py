"""The `bayeslabs` command. Each stage is imported only when it runs, so --help is instant."""

import argparse
import gc
import importlib
import io
import logging
import os
import sys
from contextlib import suppress
from pathlib import Path

from bayeslabs import CourseError

# Any other command is run by the command.py of the folder with its name.
MODULES = {"init": "build.init", "accept": "adjust.accept"}
MODULES |= {name: f"term.{name}" for name in ("roster", "group", "late", "excuse", "status")}
TAKE_A_HAND_IN = "grade", "accept", "adjust"
RUN_NOTEBOOKS = "init", "build", "grade"


def parser() -> argparse.ArgumentParser:
    top = argparse.ArgumentParser(
        prog="bayeslabs",
        description="Build, collect, grade, mark and export labs. Run it in a course folder.",
    )
    commands = top.add_subparsers(dest="stage", required=True, metavar="COMMAND")

    def command(name: str, summary: str, takes_lab: bool = True) -> argparse.ArgumentParser:
        added = commands.add_parser(name, help=summary, description=summary)
        if takes_lab:
            added.add_argument("lab", metavar="LAB", type=lab_name, help="a folder in source/")
        return added

    def optional_lab(added: argparse.ArgumentParser, meaning: str) -> None:
        added.add_argument("lab", metavar="LAB", type=lab_name, nargs="?", help=meaning)

    def encoding(added: argparse.ArgumentParser) -> None:
        added.add_argument("--encoding", help="of a sheet that is not Unicode or Western Windows")

    def about_students(name: str, summary: str) -> argparse.ArgumentParser:
        added = command(name, summary)
        added.add_argument("students", metavar="STUDENT", nargs="+", help="an id, login or address")
        return added

    init = command("init", "write a ready course folder", takes_lab=False)
    init.add_argument("folder", metavar="DIR", type=Path)

    build = command("build", "make release/ and a zip of each lab for laptops", takes_lab=False)
    optional_lab(build, "default: every lab")
    build.add_argument("--check", action="store_true", help="only say what a build would change")

    renumber = command("renumber", "write fresh data and numbers into a lab's source")
    renumber.add_argument("--seed", metavar="N", type=int, help="the same seed gives the same draw")

    roster = command("roster", "take the class from a Canvas or Moodle sheet", takes_lab=False)
    roster.add_argument("sheets", metavar="CSV", type=Path, nargs="*", help="none: list the class")
    roster.add_argument("--lab", type=lab_name, help="also take this lab's groups and times")
    encoding(roster)

    group = about_students("group", "let one hand-in count for several students")
    group.add_argument("--undo", action="store_true", help="each is on their own again")

    collect = command("collect", "file Canvas or Moodle downloads, folders and single hand-ins")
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
    encoding(collect)

    grade = command("grade", "grade what is new or changed in submitted/")
    grade.add_argument("--force", action="store_true", help="grade everything again")
    grade.add_argument("--student", default="*", help="grade only this student")

    accept = command("accept", "let the marks of work that is held for one cause stand")
    accept.add_argument("cause", metavar="CAUSE", help="as `grade` lists it")
    accept.add_argument("--student", help="only this student's")
    accept.add_argument("--undo", action="store_true", help="hold it again")

    adjust = command("adjust", "override one student's mark, or give a question to everybody")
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

    late = about_students("late", "give an extension, waive a penalty, or say when work came")
    decision = late.add_mutually_exclusive_group(required=True)
    decision.add_argument("--until", metavar="TIME", help="their due date, as '2027-03-08 17:00'")
    decision.add_argument("--waive", action="store_true", help="no penalty, however late")
    decision.add_argument("--handed-in", metavar="TIME", help="when the collected work came")
    decision.add_argument("--undo", action="store_true", help="take all of these back")

    excuse = about_students("excuse", "leave a lab out of a student's course total")
    excuse.add_argument("--undo", action="store_true", help="count it again")

    status = command("status", "show where each lab stands, and what to do next", takes_lab=False)
    optional_lab(status, "also list this lab's students who are not finished")

    command("mark", "mark written answers, question by question, in JupyterLab")
    command("feedback", "write each student's feedback page")
    command("report", "write a page on how the class did")

    export = command("export", "write the marks as CSV, or fill in a sheet", takes_lab=False)
    optional_lab(export, "default: the final sheet, with every lab")
    export.add_argument("--to", metavar="FILE", type=Path, required=True, help="the file to write")
    sheet = export.add_mutually_exclusive_group()
    sheet.add_argument("--canvas", metavar="CSV", type=Path, help="your Canvas gradebook export")
    sheet.add_argument("--moodle", metavar="CSV", type=Path, help="your Moodle grading worksheet")
    export.add_argument("--column", help="the heading of the column to fill, if it is not found")
    encoding(export)
    return top


def lab_name(text: str) -> str:
    """Accept what tab completion gives, such as source/lab1/."""
    return Path(text).name


def main(argv: list[str] | None = None) -> int:
    options = vars(parser().parse_args(argv))
    if isinstance(sys.stdout, io.TextIOWrapper):  # not every terminal can show every name
        sys.stdout.reconfigure(errors="replace")
    log = logging.getLogger("bayeslabs")
    log.setLevel(logging.INFO)
    log.handlers = [logging.StreamHandler()]
    # If it can, jsonschema spends 0.8 s building a grammar for IRIs, which no notebook schema uses.
    sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # each grading worker has one core
    gc.disable()  # a quarter of the time to import nbgrader would go on looking for garbage
    stage = options.pop("stage")
    if stage in RUN_NOTEBOOKS:
        from bayeslabs.sandbox.launcher import launcher

        with suppress(CourseError, OSError):  # the stage will say so, if it needs one
            launcher()  # it loads Matplotlib on another core while this one loads nbgrader
    from sqlalchemy.exc import OperationalError
    from traitlets import TraitError

    try:
        command = importlib.import_module("bayeslabs." + MODULES.get(stage, f"{stage}.command"))
        gc.freeze()
        gc.enable()
        if stage != "init":
            from bayeslabs.store.course import Course

            options["course"] = Course.open(Path.cwd())
        if stage in TAKE_A_HAND_IN and options["student"] not in (None, "*"):
            from bayeslabs.store.enrolment import filed_as

            options["student"] = filed_as(options["course"], options["lab"], options["student"])
        return int(command.run(**options))
    except (CourseError, OSError) as error:
        print(f"bayeslabs {stage}: {error}", file=sys.stderr)
        return 1
    except OperationalError as error:
        print(f"bayeslabs {stage}: the gradebook cannot be used: {error.orig}.", file=sys.stderr)
        return 1
    except TraitError as error:
        print(f"bayeslabs {stage}: mend nbgrader_config.py. {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("Stopped. Run the command again to finish.", file=sys.stderr)
        return 130
