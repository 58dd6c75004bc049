"""The `bayeslabs` command. Each stage is imported only when it runs, so --help is instant."""

import gc
import importlib
import io
import logging
import os
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

from bayeslabs import CourseError
from bayeslabs.arguments import parser

# Any other command is run by the command.py of the folder with its name.
MODULES = {"init": "build.init", "accept": "adjust.accept"}
MODULES |= {name: f"term.{name}" for name in ("roster", "group", "late", "excuse", "status")}
TAKE_A_HAND_IN = "grade", "accept", "adjust"
RUN_NOTEBOOKS = "init", "build", "grade"


def main(argv: list[str] | None = None) -> int:
    options = vars(parser().parse_args(argv))
    stage = options.pop("stage")
    _set_up_output()
    _start_quickly(stage)
    from sqlalchemy.exc import OperationalError
    from traitlets import TraitError

    try:
        return _run(stage, options)
    except (CourseError, OSError) as error:
        cause = str(error)
    except OperationalError as error:
        cause = f"the gradebook cannot be used: {error.orig}."
    except TraitError as error:
        cause = f"mend nbgrader_config.py. {error}"
    except KeyboardInterrupt:
        print("Stopped. Run the command again to finish.", file=sys.stderr)
        return 130
    print(f"bayeslabs {stage}: {cause}", file=sys.stderr)
    return 1


def _set_up_output() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):  # not every terminal can show every name
        sys.stdout.reconfigure(errors="replace")
    log = logging.getLogger("bayeslabs")
    log.setLevel(logging.INFO)
    log.handlers = [logging.StreamHandler()]


def _start_quickly(stage: str) -> None:
    # If it can, jsonschema spends 0.8 s building a grammar for IRIs, which no notebook schema uses.
    sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # each grading worker has one core
    gc.disable()  # a quarter of the time to import nbgrader would go on looking for garbage
    if stage in RUN_NOTEBOOKS:
        from bayeslabs.sandbox.launcher import launcher

        with suppress(CourseError, OSError):  # the stage will say so, if it needs one
            launcher()  # it loads Matplotlib on another core while this one loads nbgrader


def _run(stage: str, options: dict[str, Any]) -> int:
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
