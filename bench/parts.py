"""The parts of the benchmark. Each prints its rows; stock grades each class only once."""

import itertools
import json
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from nbformat.v4 import new_code_cell

from bayeslabs.notebooks.cells import read_notebook
from bench import courses
from bench.courses import notebook_in
from bench.measure import Failed, row, timed
from bench.ordinary import source_notebook
from demo.downloads import canvas_download
from demo.work import LAB1, LAB2, filled, random_answers, right_answers

CANVAS_HEADINGS = "Student,ID,SIS Login ID,Section"
AFTER_GRADING = (
    f"grade {LAB1}",
    "status",
    f"feedback {LAB1}",
    f"report {LAB1}",
    f"export {LAB1} --to marks.csv",
    "export --to term.csv",
    f"adjust {LAB1} f --everyone --reason ambiguous",
    f"late {LAB1} s0000 --waive",
    f"excuse {LAB1} s0000",
)


@dataclass(frozen=True)
class Graded:
    course: Path
    seconds: float


class Bench:
    def __init__(self, folder: Path, size: int, stock_size: int) -> None:
        self.size, self.stock_size = size, stock_size
        self.folders = (folder / str(number) for number in itertools.count())
        self.starter = next(self.folders)
        self.by_stock: dict[tuple[str, int], Graded] = {}
        row("`init`", timed(folder, "bayeslabs", "init", self.starter))

    def course(self, lab: str, students: int = 0) -> Path:
        course = courses.our_course(self.starter, lab, next(self.folders))
        courses.add_class(course, notebook_in(course, "release", lab), students)
        return course

    def ours(self, lab: str, students: int, memory: list[int] | None = None) -> Graded:
        course = self.course(lab, students)
        return Graded(course, timed(course, "bayeslabs", "grade", lab, memory=memory))

    def stock(self, lab: str, students: int) -> Graded:
        if (lab, students) not in self.by_stock:
            ours = self.course(lab)
            course = courses.stock_course(ours, lab, next(self.folders))
            courses.add_class(course, notebook_in(ours, "release", lab), students)
            seconds = timed(course, "nbgrader", "autograde", lab)
            self.by_stock[lab, students] = Graded(course, seconds)
        return self.by_stock[lab, students]

    def stock_seconds(self, lab: str, students: int) -> tuple[float, str]:
        """The time and how it was found: measured, or on the line through one and a sample."""
        sample = self.stock(lab, self.stock_size).seconds
        if students == self.stock_size:
            return sample, f"{sample:.1f} s"
        first = self.stock(lab, 1).seconds
        seconds = first + (sample - first) * (students - 1) / (self.stock_size - 1)
        return seconds, f"{seconds:.1f} s (scaled from {self.stock_size})"

    def beside_stock(self, work: str, lab: str, seconds: float) -> None:
        stock, shown = self.stock_seconds(lab, self.size)
        row(f"{work}, {self.size} of {lab}", seconds, shown, f"{stock / seconds:.1f}x")

    def share_of_stock(self, work: str, students: int, seconds: float) -> None:
        stock, shown = self.stock_seconds(LAB1, students)
        row(f"{work}, {students} of {LAB1}", seconds, shown, f"{seconds / stock:.1%} of stock")

    def lab1(self) -> None:
        self.beside_stock("`grade`", LAB1, self.ours(LAB1, self.size).seconds)

    def lab2(self) -> None:
        self.beside_stock("`grade`", LAB2, self.ours(LAB2, self.size).seconds)

    def ordinary(self, name: str) -> None:
        ours = self.ours(name, self.size)
        self.beside_stock("`grade`", name, ours.seconds)
        stock = self.stock(name, self.stock_size)
        for read in courses.marks, courses.figures:
            found, stocks = read(ours.course, name), read(stock.course, name)
            same = sum(found.get(key) == value for key, value in stocks.items())
            row(f"Its {read.__name__}", f"{same} of stock's {len(stocks)} are the same")

    def maths(self) -> None:
        self.ordinary("maths")

    def pandas(self) -> None:
        self.ordinary("pandas")

    def seaborn(self) -> None:
        self.ordinary("seaborn")

    def reweight(self) -> None:
        students = 3 * self.size
        course = self.ours(LAB1, students).course
        self.share_of_stock("`grade` again", students, timed(course, "bayeslabs", "grade", LAB1))
        timed(course, "bayeslabs", "export", LAB1, "--to", "before.csv")
        courses.double_points(course, LAB1, "f_test")
        seconds = timed(course, "bayeslabs", "build", LAB1)
        seconds += timed(course, "bayeslabs", "export", LAB1, "--to", "after.csv")
        if (course / "before.csv").read_text() == (course / "after.csv").read_text():
            raise Failed("The new weight did not reach the export.")
        self.share_of_stock("Reweighting, `build` and `export`", students, seconds)

    def accept(self) -> None:
        """Everyone has handed in a second copy, with other answers, and is held for it."""
        for students in 5, 3 * self.size:
            course = self.course(LAB1, students)
            courses.add_class(course, notebook_in(course, "release", LAB1), students, copy="draft")
            timed(course, "bayeslabs", "grade", LAB1)
            row(f"`accept`, {students}", timed(course, "bayeslabs", "accept", LAB1, "other-copy"))

    def scale(self) -> None:
        """The report compares every pair, so it is set beside the time to grade."""
        for students in self.size, 10 * self.size:
            memory: list[int] = []
            graded = self.ours(LAB1, students, memory)
            each = f"{graded.seconds / students * 1000:.0f} ms each"
            row(f"`grade`, {students}", graded.seconds, each, f"peak {max(memory)} MB")
            for command in AFTER_GRADING:
                seconds = timed(graded.course, "bayeslabs", *command.split())
                row(f"Then `{command}`", seconds, f"{seconds / graded.seconds:.0%} of grading")

    def commands(self) -> None:
        row("`--help`", timed(self.starter, "bayeslabs", "--help"))
        for students in 5, self.size:
            course = self.course(LAB1)
            work = {f"example_{n}": random_answers(LAB1, n) for n in range(1, students + 1)}
            download = canvas_download(course, LAB1, dict(work))
            people = [f'"Example, Number {n}",{n},example{n},A' for n in range(1, students + 1)]
            (course / "class.csv").write_text("\n".join([CANVAS_HEADINGS, *people]))
            row(f"`roster`, {students}", timed(course, "bayeslabs", "roster", "class.csv"))
            row(f"`group`, 2 of {students}", timed(course, "bayeslabs", "group", LAB1, 1, 2))
            seconds = timed(course, "bayeslabs", "collect", LAB1, download)
            row(f"`collect`, {students} mixed hand-ins", seconds)

    def building(self) -> None:
        course = self.course(LAB1)
        for command, lab in itertools.product(("build", "renumber"), (LAB1, LAB2)):
            row(f"`{command} {lab}`", timed(course, "bayeslabs", command, lab))
        for repeats in 1, 10:
            courses.write_source(course, "maths", source_notebook("maths", repeats))
            seconds = timed(course, "nbgrader", "generate_assignment", "maths")
            row(f"Building an ordinary assignment of {10 * repeats} exercises", seconds)

    def student(self) -> None:
        release = self.course(LAB2) / "release"
        for lab, added in (LAB1, 0), (LAB2, 0), (LAB2, self.size // 2):
            work = filled(read_notebook(release / lab / f"{lab}.ipynb"), right_answers(lab))
            plots = [f"plt.hist(np.sin({n} + np.arange(1000)));" for n in range(added)]
            work["cells"][-1:-1] = map(new_code_cell, plots)
            (release / lab / "work.ipynb").write_text(json.dumps(work))
            for kind in "html", "pdf":
                command = "-m", "helpers.handing_in", "work.ipynb", kind
                seconds = timed(release / lab, "python", *command)
                row(f"`hand_in` as {kind}, {lab} and {added} more figures", seconds)
        script = Path(__file__).with_name("student_side.py")
        subprocess.run([sys.executable, script], cwd=release / LAB2, check=True)

    def plugins(self) -> None:
        """nbgrader's own commands, with our config."""
        course = self.course(LAB1, self.size)
        seconds = timed(course, "nbgrader", "autograde", LAB1)
        self.beside_stock("`nbgrader autograde`", LAB1, seconds)
        ours = timed(course, "nbgrader", "generate_feedback", LAB1)
        stock_course = self.stock(LAB1, self.stock_size).course
        stock = timed(stock_course, "nbgrader", "generate_feedback", LAB1)
        shown = f"{stock:.1f} s for {self.stock_size}"
        row(f"`nbgrader generate_feedback`, {self.size}", ours, shown)

    def one(self) -> None:
        ours, stock = self.ours(LAB1, 1).seconds, self.stock(LAB1, 1).seconds
        row(f"`grade`, one of {LAB1}, from cold", ours, stock, f"{stock / ours:.1f}x")
