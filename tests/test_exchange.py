"""nbgrader's own exchange, and what each of the formgrader's buttons says about its work."""

import json
import shutil
from types import SimpleNamespace

import pytest
from nbgrader.apps import NbGraderAPI
from nbgrader.exchange.default import ExchangeFetchFeedback, ExchangeSubmit

from bayeslabs.store.course import Course
from bayeslabs.term import group
from demo.work import LAB1
from tests import tiny_lab
from tests.support import command, finished, marks, submit, type_in_formgrader, write_files
from tests.tiny_lab import TINY

# nbgrader misspells an argument of its own.
pytestmark = pytest.mark.filterwarnings("ignore:Passing unrecognized.*authentictor")
SCAN = {"scan.png": b"\x89PNG\r\n\x1a\n"}


def open_exchange(course, folder):
    """Returns a student's settings."""
    (exchange := folder / "exchange").mkdir()
    shared = f"c.Exchange.root = {str(exchange)!r}\nc.Exchange.cache = {str(folder / 'cache')!r}\n"
    with (course.root / "nbgrader_config.py").open("a") as config:
        config.write(shared)
    return f"c = get_config()\nc.CourseDirectory.course_id = 'bayeslabs'\n{shared}"


def test_nbgraders_commands_from_release_to_fetched_feedback(course, tmp_path):
    settings = {"nbgrader_config.py": open_exchange(course, tmp_path)}
    student = SimpleNamespace(root=write_files(tmp_path / "home", settings))

    def nbgrader(who, action):
        done = command(who, "nbgrader", action, LAB1)
        assert done.returncode == 0, done.stderr

    nbgrader(course, "release_assignment")
    nbgrader(student, "fetch_assignment")
    assert (student.root / LAB1 / "helpers" / "checks.json").exists()
    work = finished(course, composite_p0="p0 = f2(x, l0, 2, 4)")
    (student.root / LAB1 / f"{LAB1}.ipynb").write_text(json.dumps(work))
    nbgrader(student, "submit")
    submit(course, "0-from-canvas", work)  # a mixed class
    for action in "collect", "autograde", "generate_feedback", "release_feedback":
        nbgrader(course, action)
    nbgrader(student, "fetch_feedback")
    assert [submission.so_far for submission in marks(course).values()] == [33, 33]
    (page,) = (student.root / LAB1 / "feedback").rglob("*.html")
    assert "as in section 3" in page.read_text()


class Formgrader:
    """The calls behind the buttons, and a class that uses the exchange."""

    def __init__(self, course, folder):
        open_exchange(course, folder)
        self.course, self.folder = Course.open(course.root), folder
        self.api = NbGraderAPI(self.course.directory, config=self.course.config)
        self.succeeds("release_assignment")

    def succeeds(self, button, *student):
        reply = getattr(self.api, button)(TINY, *student)
        assert reply["success"], reply
        return reply.get("log", "")

    def fails(self, button, *student):
        reply = getattr(self.api, button)(TINY, *student)
        assert not reply["success"], reply
        return reply["log"]

    def as_student(self, student, action):
        directory = Course.open(self.course.root).directory
        directory.student_id, directory.assignment_id = student, TINY
        home = self.folder / student
        places = {"assignment_dir": str(home), "cache": str(home / "cache")}
        action(directory, self.api.authenticator, config=self.course.config, **places).start()

    def hand_in(self, student, files):
        shutil.rmtree(self.folder / student / TINY, ignore_errors=True)
        write_files(self.folder / student / TINY, files)
        self.as_student(student, ExchangeSubmit)

    def fetched(self, student):
        self.as_student(student, ExchangeFetchFeedback)
        return [path.name for path in (self.folder / student / TINY).glob("feedback/*/*.html")]


@pytest.fixture
def formgrader(tiny, tmp_path):
    return Formgrader(tiny, tmp_path)


def test_a_failed_generate_leaves_the_last_release_to_preview_and_release(tiny, formgrader):
    preview = tiny.root / formgrader.api.get_assignment(TINY)["release_path"] / f"{TINY}.ipynb"
    tiny_lab.edit(tiny, "total-question", "Work out", "Please find")
    assert "Built" in formgrader.succeeds("generate_assignment")
    built = preview.read_text()
    assert "Please find" in built and "sum(waits)" not in built
    assert "already exists" in formgrader.fails("release_assignment")

    tiny_lab.edit(tiny, "total", "sum(waits)", "max(waits)")
    assert "total" in formgrader.fails("generate_assignment")
    formgrader.succeeds("unrelease")
    formgrader.succeeds("release_assignment")
    (released,) = formgrader.folder.glob(f"exchange/*/outbound/{TINY}/*.ipynb")
    assert released.read_text() == preview.read_text() == built


def test_no_button_claims_work_that_is_held(tiny, formgrader):
    lacking = tiny_lab.work(tiny, total="import not_installed\ntotal = sum(waits)")
    formgrader.hand_in("ada", {"renamed.ipynb": tiny_lab.work(tiny)})
    formgrader.hand_in("ben", {f"{TINY}.ipynb": lacking})
    formgrader.hand_in("cy", SCAN)
    formgrader.succeeds("collect")
    assert "ada: No page. Not graded" in formgrader.fails("release_feedback")

    assert "1 graded in this run" in formgrader.succeeds("autograde", "ada")
    assert "not_installed" in formgrader.fails("autograde", "ben")
    assert "Held for unreadable" in formgrader.fails("autograde", "cy")
    assert "ada: No page. Generate feedback" in formgrader.fails("release_feedback", "ada")
    for button in "generate_feedback", "release_feedback":
        said = formgrader.fails(button)
        assert "not_installed" in said and "cy: " in said and "ada: " not in said
        formgrader.succeeds(button, "ada")
        assert "not_installed" in formgrader.fails(button, "ben")
        assert "mark by hand" in formgrader.fails(button, "cy")
    assert [formgrader.fetched(each) for each in ("ada", "ben", "cy")] == [["renamed.html"], [], []]


def test_release_feedback_says_when_a_page_is_out_of_date_or_cannot_be_fetched(tiny, formgrader):
    formgrader.hand_in("ada", {f"{TINY}.ipynb": tiny_lab.work(tiny)})
    tiny_lab.submit(tiny, "from-canvas", tiny_lab.work(tiny))
    formgrader.succeeds("collect")
    tiny_lab.grade(tiny)
    formgrader.succeeds("generate_feedback")
    assert "cannot fetch feedback here: from-canvas" in formgrader.succeeds("release_feedback")
    assert "none of this work came" in formgrader.fails("release_feedback", "from-canvas")

    type_in_formgrader(tiny, "ada", "why", 2, lab=TINY)
    assert "ada: The page that went out differs" in formgrader.fails("release_feedback")
    formgrader.succeeds("generate_feedback")
    formgrader.succeeds("release_feedback")


def test_collect_does_not_follow_a_link_to_the_source(tiny, formgrader):
    for student in "ada", "ben":
        formgrader.hand_in(student, {f"{TINY}.ipynb": tiny_lab.work(tiny)})
    (sent,) = formgrader.folder.glob("exchange/*/inbound/ben+*")
    (sent / "more.ipynb").symlink_to(tiny.folder("source", TINY) / f"{TINY}.ipynb")
    assert "holds a link: ben" in formgrader.fails("collect")
    assert tiny.students(TINY) == ["ada"]


def test_collect_says_what_it_left(tiny, formgrader):
    assert "Nobody has submitted" in formgrader.fails("collect")
    assert command(tiny, "nbgrader", "collect", TINY).returncode == 0
    for student in "ada", "nobody":  # the second is an account, and not the one that sends it
        formgrader.hand_in(student, {f"{TINY}.ipynb": tiny_lab.work(tiny)})
    assert "another account sent it: nobody" in formgrader.fails("collect")
    assert tiny.students(TINY) == ["ada"]
    emailed = tiny_lab.submit(tiny, "ben", SCAN)
    formgrader.hand_in("ben", {f"{TINY}.ipynb": tiny_lab.work(tiny)})
    assert "another way: ben" in formgrader.fails("collect") and (emailed / "scan.png").exists()
    formgrader.hand_in("ada", SCAN)
    assert "earlier work: ada. Add --update" in formgrader.api.collect(TINY, update=False)["log"]


def test_a_scan_that_a_resubmission_leaves_out_is_kept_for_the_marker(tiny, formgrader):
    notebook = {f"{TINY}.ipynb": tiny_lab.work(tiny, why=None, how=None)}
    for files in notebook | SCAN, notebook, notebook:
        formgrader.hand_in("ada", files)
        formgrader.succeeds("collect")
        tiny_lab.grade(tiny)
    kept = tiny.folder("submitted", TINY, "ada") / "_collected/replaced/scan.png"
    assert kept.read_bytes() == SCAN["scan.png"]
    assert "leaves why, how blank" in tiny_lab.marks(tiny)["ada"].cause


def test_a_partner_whose_upload_is_set_aside_fetches_the_pairs_page(tiny, formgrader):
    formgrader.hand_in("ada", {f"{TINY}.ipynb": tiny_lab.work(tiny, why="Our answer.")})
    formgrader.hand_in("ben", {"mine.ipynb": tiny_lab.work(tiny, why="A draft.")})
    formgrader.succeeds("collect")
    tiny_lab.grade(tiny)
    group.run(tiny, TINY, ["ada", "ben", "cy"], undo=False)
    formgrader.succeeds("generate_feedback")
    assert "cannot fetch feedback here: cy" in formgrader.succeeds("release_feedback")
    assert formgrader.fetched("ben") == ["mine.html"]
    (page,) = formgrader.folder.glob("ben/*/feedback/*/*.html")
    assert "Our answer." in page.read_text()
