import errno
import io
import json
import os
import shutil
import tracemalloc
import zipfile

import pytest

from bayeslabs import CourseError
from bayeslabs.collect.command import run
from bayeslabs.files import files_under, submitted_files
from bayeslabs.store.course import Course
from bayeslabs.store.receipt import Receipt
from labkit.handing_in import embedding

SCAN = b"%PDF-1.4 a scan"


def notebook(answer):
    cell = {"cell_type": "code", "id": "a", "metadata": {}, "source": answer, "outputs": []}
    return json.dumps({"cells": [cell], "metadata": {}, "nbformat": 4}).encode()


def page(answer):
    return f"<html>{embedding.html_element(json.loads(notebook(answer)))}</html>".encode()


def zipped(files, day=1):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in files.items():
            archive.writestr(zipfile.ZipInfo(name, (2027, 3, day, 9, 0, 0)), content)
    return buffer.getvalue()


def contents(files):
    return {name: path.read_bytes() for name, path in files.items()}


class Desk:
    """A course with one lab, and a folder of downloads."""

    def __init__(self, root):
        self.course, self.downloads = Course.open(root / "course"), root / "downloads"

    def save(self, files):
        for name, content in files.items():
            (self.downloads / name).parent.mkdir(parents=True, exist_ok=True)
            (self.downloads / name).write_bytes(content)

    def collect(self, *names, student=None):
        return run(self.course, "lab", [self.downloads / name for name in names], student)

    def download(self, files, day=1):
        self.save({"submissions.zip": zipped(files, day)})
        return self.collect("submissions.zip")

    def folder(self, student):
        return self.course.folder("submitted", "lab", student)

    def top(self, student):
        return contents(submitted_files(self.folder(student)))

    def kept(self, student):
        return contents(files_under(self.folder(student) / "_collected", ["receipt.json"]))

    def answers(self):
        return {
            student: json.loads(self.top(student)["lab.ipynb"])["cells"][0]["source"]
            for student in self.course.students("lab")
        }


@pytest.fixture(scope="module")
def empty_course(tmp_path_factory):
    root = tmp_path_factory.mktemp("empty")
    (root / "nbgrader_config.py").touch()
    (root / "source/lab").mkdir(parents=True)
    (root / "source/lab/lab.ipynb").write_bytes(notebook(""))
    Course.open(root).gradebook().close()
    return root


@pytest.fixture
def desk(empty_course, tmp_path):
    shutil.copytree(empty_course, tmp_path / "course")
    return Desk(tmp_path)


CANVAS = {
    "exampleada_11_501_my_lab (1).ipynb": b"\xef\xbb\xbf" + notebook("ada"),
    "exampleada_LATE_12_502_lab.html": page("the other ada"),
    "oexampleséan_13_503_work.zip": zipped(
        {"lab/LAB.ipynb": notebook("sean"), "lab/data/x.csv": b"1", "lab/timestamp.txt": b"2001"}
    ),
    "anon_aB3xy_504_lab.ipynb": notebook("one"),
    "LATE_anon_Ab3xy_505_lab.ipynb": notebook("another"),
    "__MACOSX/._exampleada_11_501_my_lab (1).ipynb": b"\0",
}


@pytest.mark.parametrize("path", ["submissions.zip", "submissions", "nested.zip"])
def test_canvas_download(desk, path):
    nested = {f"submissions/{name}": content for name, content in CANVAS.items()}
    desk.save({"submissions.zip": zipped(CANVAS), "nested.zip": zipped(nested), **nested})
    assert desk.collect(path) == 0
    answers = desk.answers()
    assert [answers[who] for who in ("11", "12", "13")] == ["ada", "the other ada", "sean"]
    assert len({who.casefold() for who in answers}) == len(set(answers.values())) == 5
    late = {answers[who] for who in answers if Receipt.read(desk.folder(who)).current_attempt.late}
    assert late == {"the other ada", "another"}
    assert desk.top("11") == {"lab.ipynb": CANVAS["exampleada_11_501_my_lab (1).ipynb"]}
    assert desk.top("13") == {"lab.ipynb": notebook("sean"), "data/x.csv": b"1"}
    assert desk.kept("12") == {"attempt-1/lab.html": page("the other ada")}


@pytest.mark.parametrize("joint", ["_", "/", "_/"])
@pytest.mark.parametrize("path", ["lab-42.zip", "lab-42"])
def test_moodle_download_and_names(desk, joint, path):
    with desk.course.gradebook() as gradebook:
        gradebook.add_student("moodle-9", first_name="Cyril")
    people = {7: "Zoë Ann O'Example", 8: "<b>Bo Example", 9: "Cy Example"}
    files = {f"{n}_{i}_assignsubmission_file{joint}a.html": page(n) for i, n in people.items()}
    desk.save({"lab-42.zip": zipped(files), **{f"lab-42/{n}": c for n, c in files.items()}})
    assert desk.collect(path) == 0
    assert desk.answers() == {f"moodle-{number}": name for number, name in people.items()}
    with desk.course.gradebook() as gradebook:
        names = {(student.first_name, student.last_name) for student in gradebook.students}
    assert names == {("Zoë Ann", "O'Example"), ("bBo", "Example"), ("Cyril", None)}


def test_folder_of_students_accounts_for_everything(desk, capsys):
    desk.save(
        {
            "class/ada/deep/lab.ipynb": notebook("ada"),
            "class/ada/data_7_8_x.csv": b"1",
            "class/ada/_collected/receipt.json": b"{}",
            "class/ada/Submission_Secret.txt": b"x",
            "class/bo_hand_in.html": page("bo"),
            "class/cy.zip": zipped({"lab/lab.ipynb": notebook("cy"), "lab/helpers/a.py": b""}),
            "class/d+e.ipynb": notebook("plus"),
            "class/d*e.ipynb": notebook("star"),
            "class/LAB (1).ipynb": notebook("nobody"),
            "class/marks.csv": b"",
            "class/helpers/a.py": b"",
            "class/others.zip": zipped({"fi/lab.ipynb": b"", "gus/lab.ipynb": b""}),
        }
    )
    assert desk.collect("class") == 1
    assert sorted(desk.answers().values()) == ["ada", "bo", "cy", "plus", "star"]
    assert desk.answers()["bo"] == "bo"
    assert set(desk.top("ada")) == {"lab.ipynb", "data_7_8_x.csv"}
    strays = [line for line in capsys.readouterr().out.splitlines() if "Not collected" in line]
    for line, name in zip(strays, ["LAB (1)", "helpers", "marks.csv", "others.zip"], strict=True):
        assert name in line and "--student" in line


def test_student_option(desk):
    desk.save({"lab.ipynb": notebook("ada"), "x.csv": b"1", "all.zip": zipped(CANVAS)})
    assert desk.collect("lab.ipynb", "x.csv", student="ada") == 0
    assert desk.top("ada") == {"lab.ipynb": notebook("ada"), "x.csv": b"1"}
    for path, student, cause in [
        ("lab.ipynb", "../bo", "cannot be a student id"),
        ("lab.ipynb", "ADA", "Try 'ada'"),
        ("all.zip", "ada", "several students"),
        ("missing.zip", None, "no file or folder"),
        ("..", None, "already collected"),
    ]:
        with pytest.raises(CourseError, match=cause):
            desk.collect(path, student=student)
    assert desk.answers() == {"ada": "ada"}


@pytest.mark.parametrize(
    "names", [("a/homework.ipynb", "b/homework.ipynb"), ("al_1_20_x.ipynb", "bo_1_30_x.ipynb")]
)
def test_two_people_never_share_an_id(desk, names):
    desk.save({name: notebook(name) for name in names})
    assert desk.collect(*names) == 1
    assert desk.answers() == {}


def test_a_bad_file_is_kept_and_stops_nobody(desk, capsys):
    files = {
        "a_1_501_lab.pdf": SCAN,
        "b_2_502_lab.ipynb": notebook("b")[:-9],
        "c_3_503_lab.zip": zipped({"../../out.ipynb": notebook("c")}),
        f"d_4_504_{'é' * 200}.ipynb": notebook("d"),
        "e_5_505_..": b"dots",
        "Fi_6_assignsubmission_file_../receipt.json": b"{}",
        "g_7_507_lab.ipynb": notebook("g"),
        "notes.txt": b"",
    }
    assert desk.download(files) == 1
    assert desk.top("1") == {"lab.pdf": SCAN}
    assert desk.top("2") == {"lab.ipynb": notebook("b")[:-9]}
    assert desk.top("3") == {"lab.zip": files["c_3_503_lab.zip"]}
    assert desk.top("4") == {"lab.ipynb": notebook("d")}
    assert desk.kept("5") == {"attempt-1/_": b"dots"}
    assert desk.top("moodle-6") == {"_/receipt.json": b"{}"}
    assert desk.top("7") == {"lab.ipynb": notebook("g")}
    said = capsys.readouterr().out
    assert said.count("is unreadable") == 3 and "notes.txt: it names no student" in said


@pytest.mark.parametrize(
    ("content", "cause"),
    [(zipped({**CANVAS, "../x": b""}), "points outside"), (zipped(CANVAS)[:-99], "damaged")],
    ids=["escaping", "truncated"],
)
def test_a_bad_download_is_refused_whole(desk, capsys, content, cause):
    desk.save({"submissions.zip": content})
    assert desk.collect("submissions.zip") == 1
    assert cause in capsys.readouterr().out and desk.answers() == {}


def test_the_files_of_one_canvas_submission_are_one_attempt(desk):
    desk.download({"a_1_999_lab-1.ipynb": notebook("whole"), "a_1_1000_lab-2.ipynb": notebook("")})
    assert set(desk.top("1")) == {"lab-1.ipynb", "lab-2.ipynb"}
    assert set(desk.kept("1")) == {"attempt-1/lab-1.ipynb", "attempt-1/lab-2.ipynb"}


@pytest.mark.parametrize("order", [(1, 2, 3), (1, 3, 2), (2, 3, 1), (1, 2, 3, 2, 1)])
def test_a_moodle_student_goes_back_to_their_first_file(desk, order):
    for day in order:
        desk.download({"A_1_assignsubmission_file/lab.ipynb": notebook("-ABA"[day])}, day)
    assert desk.answers() == {"moodle-1": "A"}


def test_an_unzipped_download_that_is_collected_again_does_not_undo_a_later_one(desk):
    for week, answer in ("first", "A"), ("second", "B"), ("first", "A"):
        desk.save({f"{week}/A_1_assignsubmission_file/lab.ipynb": notebook(answer)})
        desk.collect(week)
    assert desk.answers() == {"moodle-1": "B"}


def test_a_group_or_quiz_name_does_not_pass_for_a_user(desk):
    files = ["team_1_101_900_lab", "team_2_LATE_102_901_lab", "example_ada103_question_45_902_lab"]
    desk.download({f"{name}.ipynb": notebook("") for name in [*files, "di_104_903_2027_lab"]})
    assert list(desk.answers()) == ["101", "102", "103", "104"]
    prefixes = [Receipt.read(desk.folder(who)).current_attempt.prefix for who in desk.answers()]
    assert prefixes == ["team1_101_900_", "team2_LATE_102_901_", "", "di_104_903_"]


def test_a_scan_zipped_with_the_notebook_reaches_the_marker(desk):
    work = {"a/lab.html": page("1"), "a/written.pdf": SCAN}
    desk.download({"a_1_501_work.zip": zipped(work)})
    assert set(desk.top("1")) == {"lab.ipynb", "written.pdf"}


def test_several_notebooks_are_left_for_grading_to_choose(desk):
    desk.download({"a_1_501_lab.ipynb": notebook("1"), "a_1_502_LAB.html": page("2")})
    assert len({name.casefold() for name in desk.top("1")}) == 2


@pytest.mark.parametrize("name", ["a_1_50{}_lab.ipynb", "A_1_assignsubmission_file/lab.ipynb"])
@pytest.mark.parametrize("days", [(1, 2, 1), (2, 1)])
def test_an_older_download_never_goes_back(desk, name, days):
    for day in days:
        desk.download({name.format(day): notebook(f"day {day}")}, day)
    [(student, answer)] = desk.answers().items()
    assert answer == "day 2" and len(desk.kept(student)) == 2


def test_an_extension_removes_lateness(desk):
    for late in ("LATE_", "", "LATE_"):
        desk.download({f"a_{late}1_501_lab.ipynb": notebook("1")})
    assert not Receipt.read(desk.folder("1")).current_attempt.late


def test_collecting_twice_changes_nothing(desk):
    def state():
        files = files_under(desk.course.root / "submitted")
        return {name: path.stat().st_mtime_ns for name, path in files.items()}

    desk.download(CANVAS)
    (desk.folder("11") / "lab.ipynb").write_bytes(notebook("mended by the instructor"))
    before = state()
    desk.download(CANVAS)
    assert state() == before
    desk.download({"exampleada_11_601_lab.ipynb": notebook("again")})
    assert desk.kept("11")["attempt-2/lab.ipynb"] == notebook("mended by the instructor")


class Killed(BaseException):
    pass


def test_a_kill_at_any_step_loses_nothing(desk, monkeypatch):
    """Work from the exchange is in place; the run dies before its nth change to the disk."""
    files = {"a_1_502_lab-1.html": page("2"), "a_1_503_x.csv": b"1"}

    def mortal(function):
        def step(*args, **kwargs):
            if steps.pop() if steps else False:
                raise Killed
            return function(*args, **kwargs)

        return step

    steps, top = [], {"lab.ipynb", "x.csv", "timestamp.txt"}
    for name in ("rename", "replace", "unlink", "mkdir"):
        monkeypatch.setattr(os, name, mortal(getattr(os, name)))
    for survived in range(200):
        shutil.rmtree(desk.folder("1"), ignore_errors=True)
        desk.folder("1").mkdir(parents=True)
        (desk.folder("1") / "lab.ipynb").write_bytes(notebook("exchange"))
        (desk.folder("1") / "timestamp.txt").write_bytes(b"2027")
        steps[:] = [True] + [False] * survived
        try:
            desk.download(files)
            break
        except Killed:
            desk.download(files)
        assert desk.answers() == {"1": "2"} and set(desk.top("1")) == top
        assert desk.kept("1") == {
            "attempt-1/lab.ipynb": notebook("exchange"),
            "attempt-1/timestamp.txt": b"2027",
            "attempt-2/lab-1.html": page("2"),
            "attempt-2/x.csv": b"1",
        }
    steps.clear()
    assert 15 < survived < 199


def test_memory_does_not_grow_with_the_download(desk):
    big = notebook("x" * 1_000_000)
    desk.save({"all.zip": zipped({f"a_{n}_50{n}_lab.ipynb": big for n in range(1, 41)})})
    tracemalloc.start()
    desk.collect("all.zip")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert len(desk.answers()) == 40 and peak < 12 * len(big)


def test_a_full_disk_stops_it_with_one_message(desk, monkeypatch, capsys):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    for owner, name in (shutil, "copyfile"), (type(desk.downloads), "write_bytes"):
        desk.save({"all.zip": zipped(CANVAS)})
        with monkeypatch.context() as patch, pytest.raises(CourseError, match="disk is full"):
            patch.setattr(owner, name, full)
            desk.collect("all.zip")
    assert capsys.readouterr().out == ""
    assert desk.collect("all.zip") == 0 and len(desk.answers()) == 5
