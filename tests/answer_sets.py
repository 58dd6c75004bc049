"""What `check` and grading say to each answer in a set. docs/naming-mistakes.md describes the sets.

    python -m tests.answer_sets SET.toml [KEY or NUMBER ...]

prints each entry's labelled mistake beside both messages.

The real Runner works through the lab with right answers, and at each exercise a forked copy of it
takes one entry instead. For speed, the entries run in that process and not in a sandbox.
"""

import argparse
import contextlib
import gc
import io
import json
import os
import signal
import subprocess
import sys
import tempfile
import time
import tomllib
from pathlib import Path
from types import SimpleNamespace

import matplotlib.pyplot as plt
from IPython.core.interactiveshell import InteractiveShell
from IPython.utils.capture import capture_output
from traitlets.config import Config

from bayeslabs.judging import run as running
from bayeslabs.notebooks.cells import grade_id, is_answer
from bayeslabs.notebooks.rebuild import rebuild
from bayeslabs.sandbox.session import CellRun
from bayeslabs.store.course import Course
from demo.work import LABS, filled, right_answers
from labkit.checking import history, verdict
from labkit.checking.work import Namespace
from labkit.diagnosing import misses
from tests.judging import _built

SETS = sorted(Path(__file__).with_name("data").glob("answers/*.toml"))
SECONDS_AN_ENTRY = 60  # of processor time


class Kernel(Namespace):
    """As much of a sandbox Session as a Runner uses."""

    faults, stuck = 0, {}
    launcher = SimpleNamespace(home=None)
    diagnosing_seconds = 0.0

    def __init__(self):
        plt.switch_backend("agg")
        config = Config({"HistoryManager": {"enabled": False}})
        self.shell = InteractiveShell.instance(config=config, xmode="Minimal")
        self.shell.showtraceback = self.shell.showsyntaxerror = lambda *_, **__: None
        self.shell.events.register("post_run_cell", history._record)
        super().__init__(self.shell.user_ns)

    def start_notebook(self):
        pass

    def run(self, source, test=False, resume=False):
        with capture_output() as self.captured:
            result = self.shell.run_cell(source, store_history=True)
        plt.close("all")  # as JupyterLab does after each cell
        errors = filter(None, [result.error_before_exec, result.error_in_exec])
        shown = [
            {"output_type": "error", "ename": type(error).__name__, "evalue": str(error)}
            for error in errors
        ]
        return CellRun(source, test, resume, outputs=shown)

    def diagnose(self, parts, wanted, stated):
        started = time.process_time()
        told = misses.diagnose(json.loads(json.dumps(parts)), wanted, self.names, stated)
        self.diagnosing_seconds += time.process_time() - started
        return told


class Branching(running.Runner):
    entry = None  # set in a copy, which stops after that entry's exercise
    patience = 0

    def _take_step(self, cell):
        for entry in self.entries if is_answer(cell) else ():
            if entry["key"] == grade_id(cell):
                if not (child := os.fork()):
                    signal.setitimer(signal.ITIMER_VIRTUAL, SECONDS_AN_ENTRY)
                    self.entry, cell["source"] = entry, entry["code"].strip("\n")
                    if self.patience:  # a test looks only for what was named before
                        misses.SECONDS *= self.patience if "told" in entry else 0
                    break
                os.waitpid(child, 0)
        return super()._take_step(cell)

    def _second_run(self, folder):
        """It could change only the exercises after an entry's."""

    def _judge_exercise(self, test, waiting):
        if self.entry:  # first, as the student would
            self.session.run(f"check({self.entry['key']!r})")
            self.shown = self.session.captured.outputs[-1]
            waiting.clear()
        super()._judge_exercise(test, waiting)


def try_entries(root, lab, entries, earlier, results):
    """Write a line of JSON to `results` for each entry. This process is of no use afterwards."""
    released, suite, files, _ = _built(root, lab)
    verdict.HELPERS = files["helpers/checks.json"].parent
    # The first copy to finish would delete a temporary folder under the rest.
    running.folder_of = lambda *_: contextlib.nullcontext(verdict.HELPERS.parent)
    notebook = rebuild(released, filled(released, right_answers(lab) | earlier)).notebook
    notebook["cells"] = [cell for cell in notebook["cells"] if grade_id(cell) != "hand_in"]
    runner = Branching(Kernel(), suite, files=files)
    runner.entries = entries
    gc.freeze()  # or each copy would write to every page
    run = runner.run(notebook)
    if runner.entry:
        findings = run.findings[f"{runner.entry['key']}_test"]
        lost = [finding for finding in findings if finding.state in ("wrong", "blank")]
        lines = runner.shown.data["text/plain"].splitlines()
        told = {
            "check": " ".join(line for line in lines if not line.startswith("For a hint")),
            "is_ticked": runner.shown.metadata["bayeslabs"]["state"] in ("right", "form"),
            "grading": " ".join(dict.fromkeys(finding.message for finding in lost)),
            "is_named": any(finding.named for finding in lost),
            "has_full_marks": not lost,
            "seconds": runner.session.diagnosing_seconds,
        }
        print(json.dumps(runner.entry | told), file=results, flush=True)


def entries_in(path):
    return tomllib.loads(path.read_text(encoding="utf-8"))["answer"]


def tried(root, path, chosen, patience):
    """Each entry with what was said to it, after the set's first right answer to earlier ones."""
    Branching.patience = patience
    entries = [entry | {"number": number} for number, entry in enumerate(entries_in(path))]
    with tempfile.TemporaryFile("a+") as results, contextlib.redirect_stdout(io.StringIO()):
        for lab in LABS:
            own = [entry for entry in entries if entry["lab"] == lab]
            earlier = {entry["key"]: entry["code"] for entry in own[::-1] if entry["right"]}
            own = [e for e in own if not chosen or {e["key"], str(e["number"])} & set(chosen)]
            if own and not (child := os.fork()):
                try:
                    try_entries(root, lab, own, earlier, results)
                except BaseException:
                    sys.excepthook(*sys.exc_info())
                finally:
                    os._exit(0)
            if own:
                os.waitpid(child, 0)
        results.seek(0)
        return sorted(map(json.loads, results), key=lambda told: told["number"])


def report(results):
    for told in results:
        if not (told["right"] and told["is_ticked"] and told["has_full_marks"]):
            alarm = "  !! WRONGLY MARKED" if told["right"] != told["has_full_marks"] else ""
            print(f"{told['number']} {told['key']}: {told.get('mistake', 'It is right.')}{alarm}")
            print(f"   check: {told['check']}")
            print(f"   grade: {'' if told['is_named'] else '(unnamed) '}{told['grading']}")
    wrong = [told for told in results if not told["right"]]
    named, seconds = (sum(told[field] for told in wrong) for field in ("is_named", "seconds"))
    print(f"{len(results)} entries ran. Grading flags {named} of {len(wrong)} wrong ones as named,")
    print(f"after {seconds:.1f} s of diagnosing. Judge by the messages, and not by that flag.")


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("set", type=Path)
    parser.add_argument("chosen", nargs="*", help="keys or numbers of entries; by default, all")
    parser.add_argument("--course", type=Path, help="a built course; by default, a fresh one")
    parser.add_argument("--patience", type=float, default=0, help="times the usual time to search")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        root = options.course or Path(folder, "course")
        if not options.course:
            subprocess.run([sys.executable, "-m", "bayeslabs", "init", root], check=True)
        results = tried(Course.open(root).root, options.set, options.chosen, options.patience)
    report(results)


if __name__ == "__main__":
    main()
