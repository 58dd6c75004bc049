"""JupyterLab's own Python shell, without the kernel's sockets and threads, so it can be forked."""

import os
import re
import sys
import traceback
from collections.abc import Callable, Collection
from types import SimpleNamespace
from typing import Any

import comm
from ipykernel.zmqshell import ZMQInteractiveShell
from IPython.core.inputtransformer2 import TransformerManager
from traitlets.config import Config

from bayeslabs.sandbox.limits import Limits
from bayeslabs.sandbox.outputs import Recorder, Stream

MAY_BE_MAGIC = re.compile(r"[%!?]|^\s*[,;/]")  # IPython's own syntax needs one


class Transformers(TransformerManager):
    def do_token_transforms(self, lines: list[str]) -> Any:
        """Splitting a cell into tokens takes longer than most cells take to run."""
        return super().do_token_transforms(lines) if any(map(MAY_BE_MAGIC.search, lines)) else lines


class Shell(ZMQInteractiveShell):
    system = ZMQInteractiveShell.system_raw  # `!command` needs no terminal this way

    @classmethod
    def create(cls) -> "Shell":
        # Python's own tracebacks. IPython's parse the file of every frame, in SciPy too.
        config = Config({"HistoryManager": {"enabled": False}, "Shell": {"xmode": "Plain"}})
        shell: Shell = cls.instance(config=config)
        shell.input_transformer_manager = Transformers()
        shell.recorder = Recorder()
        for publisher in shell.displayhook, shell.display_pub:
            publisher.set_trait("session", shell.recorder)
        shell.recorder.limit(Limits(False, (), 0, 0, 0))  # a student's process sets its own
        # Widgets ask the kernel which request they belong to.
        shell.kernel = SimpleNamespace(get_parent=lambda *_: {"header": {"msg_id": "cell"}})
        comm.create_comm = WidgetComm
        sys.stdout = Stream("stdout", shell.recorder, None)  # type: ignore[assignment]
        sys.stderr = Stream("stderr", shell.recorder, shell.note_stderr)  # type: ignore[assignment]
        return shell

    recorder: Recorder
    tell: Callable[..., None] = staticmethod(lambda **_: None)  # sends the grader a message
    raw_output: int | None = None  # the file that other programs' output goes to
    skip: Collection[int] = ()
    stop: int | None = None
    step = 0
    test_file = ""
    in_test = complained = False

    def show_nothing(self) -> None:
        """From now on no value is formatted, and so no figure is rendered. No output is kept."""
        self.recorder.discarding = True
        self.display_formatter.format = lambda *_, **__: ({}, {})  # type: ignore[union-attr, method-assign]

    def run(
        self, source: str, test: bool, skip: Collection[int], stop: int | None
    ) -> dict[str, Any]:
        """Run a cell, leaving out the top-level statements `skip`, and those from `stop` on."""
        self.skip, self.stop, self.step = skip, stop, 0
        self.in_test, self.complained = test, False
        self.recorder.start_cell()
        if test:
            self._run_untransformed(source)
        else:
            self.run_cell(source, store_history=True)
        self.in_test = False
        outputs, cut = self.recorder.outputs, self.recorder.cut
        return {"outputs": outputs, "cut": cut, "complained": self.complained}

    def _run_untransformed(self, source: str) -> None:
        """A test runs as it was written, whatever the student has told IPython to do with input."""
        students = self.input_transformer_manager, self.input_transformers_post
        students_ast = self.ast_transformers
        self.input_transformer_manager, self.input_transformers_post = Transformers(), []
        self.ast_transformers = []
        self.run_cell(source, store_history=False)
        self.input_transformer_manager, self.input_transformers_post = students
        self.ast_transformers = students_ast

    def should_run_async(self, raw_cell: str, **options: Any) -> bool:  # type: ignore[override]
        """IPython compiles every cell an extra time to find out."""
        could = "await" in raw_cell or "async" in raw_cell
        return could and super().should_run_async(raw_cell, **options)

    async def run_code(self, code_obj: Any, result: Any = None, *, async_: bool = False) -> Any:
        step, self.step = self.step, self.step + 1
        if step in self.skip or (self.stop is not None and step >= self.stop):
            return False
        self.tell(step=step)
        self.test_file = code_obj.co_filename
        failed = await super().run_code(code_obj, result, async_=async_)
        if self.raw_output is not None and (size := os.fstat(self.raw_output).st_size):
            text = os.pread(self.raw_output, min(size, self.recorder.text_room + 1), 0)
            self.recorder.record(
                "stream", {"name": "stdout", "text": text.decode(errors="replace")}
            )
            os.ftruncate(self.raw_output, 0)
        return failed

    def note_stderr(self) -> None:
        """A test may fail by writing to stderr. A warning, or the student's noise, is not that."""
        if self.in_test and not self.complained:
            callers = [frame for frame, _ in traceback.walk_stack(sys._getframe())]
            modules = {frame.f_globals.get("__name__") for frame in callers}
            cells = {f.f_code.co_filename for f in callers if f.f_globals is self.user_global_ns}
            is_warning = bool(modules & {"warnings", "_py_warnings"})
            self.complained = cells <= {self.test_file} and not is_warning

    def showtraceback(self, *arguments: Any, **options: Any) -> None:
        error = sys.exception()
        if isinstance(error, SystemExit):
            self.ask_exit()
        if isinstance(error, MemoryError):  # what it has hoarded would starve the later cells
            self.tell(fault="memory")
        if not self.recorder.discarding:
            super().showtraceback(*arguments, **options)

    def ask_exit(self) -> None:
        self.tell(fault="exit")

    def enable_gui(self, gui: Any = None) -> None:
        """There is no screen."""

    def enable_matplotlib(self, gui: Any = None) -> Any:
        """Whatever `%matplotlib` asks for, figures go into the notebook."""
        return super().enable_matplotlib("inline")


class WidgetComm(comm.base_comm.BaseComm):
    """No browser is listening, but an Output widget still takes what is printed inside it."""

    def publish_msg(self, msg_type: str, data: Any = None, *_: Any, **__: Any) -> None:
        request = ((data or {}).get("state") or {}).get("msg_id")
        capturing = Shell.instance().recorder.captured_by
        if request:
            capturing.add(self.comm_id)
        elif request == "":
            capturing.discard(self.comm_id)
