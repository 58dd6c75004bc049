import json
import os
import re
import shutil
import stat
from datetime import UTC, datetime
from decimal import Decimal
from types import SimpleNamespace
from urllib.parse import urljoin

import pytest
from bs4 import BeautifulSoup
from hypothesis import given, settings
from hypothesis import strategies as st
from nbgrader.apps import NbGraderAPI

from bayeslabs.feedback import command as feedback
from bayeslabs.model.finding import Finding
from bayeslabs.model.grading import Grading, Record
from bayeslabs.model.judgement import Answer, Judgement
from bayeslabs.model.marks import Mark
from bayeslabs.model.question import Point, Question
from bayeslabs.model.release import Gift, Release, ReleasedNotebook
from bayeslabs.model.standing import Submission
from bayeslabs.model.suite import Suite
from bayeslabs.notebooks.python_source import HIDDEN_TESTS
from bayeslabs.notebooks.sanitise import sanitise
from bayeslabs.pages import templates
from bayeslabs.pages.feedback import page as make_page
from bayeslabs.store.book import Book
from bayeslabs.store.course import Course
from demo.work import LAB1, bank, mistaken
from labkit.pictures import as_attachment
from tests import tiny_lab
from tests.jupyterlab import browser_page, jupyterlab
from tests.small_class import (
    SLIP,
    TRAPS,
    WRITTEN,
    drawing,
    graded_class,
    is_inert,
    ordinary_assignment,
    tick,
    words,
)
from tests.support import command, give, marks, submit, type_in_formgrader, typed, write_files
from tests.tiny_lab import TINY

NOW = datetime.now(UTC)
EXCHANGE = {"root": "exchange", "cache": "cache"}


@pytest.fixture
def course(built_course, tmp_path):
    return graded_class(built_course, tmp_path)


def path_of(course, student, lab=LAB1):
    return course.folder("feedback", lab, student) / f"{lab}.html"


def page_of(course, student, lab=LAB1):
    feedback.run(course, lab)
    return BeautifulSoup(path_of(course, student, lab).read_text(), "html.parser")


def box(page, title):
    [section] = [s for s in page("section") if title in s.h2.get_text()]
    return words(section.select_one(".marks"))


def test_the_mistake_is_named_and_follow_through_is_shown(course):
    page = page_of(course, "ben")
    assert bank(LAB1)[SLIP]["mistakes"][0]["told"].replace("`", "") in box(page, "3.1")
    assert re.match("✓ follow-through 4 / 4 .* follows correctly from your own", box(page, "3.2"))
    assert "No answer was found" in box(page, "3.9")
    lost = page.select("section.some-marks, section.no-marks, section.not-answered")
    assert len(lost) >= 2 and all(section.select(".reason") for section in lost)
    assert mistaken(LAB1, SLIP, bank(LAB1)[SLIP]["mistakes"][0]).strip() in page.get_text()


def test_the_total_is_provisional_until_everything_is_marked(course):
    page = page_of(course, "ada")
    assert "provisional" in words(page.header) and box(page, "3.3") == "… not marked yet – / 2"
    for key in WRITTEN:
        give(course, "ada", key, 1, "Is p<q, and *why* is $B_{01}$ large?\n\n- Think.")
    page = page_of(course, "ada")
    ada = marks(course)["ada"]
    assert words(page.select_one(".total")) == f"{ada.total:g} / {ada.maximum:g}"
    assert "provisional" not in words(page) and "Is p<q, and why" in box(page, "5.8")
    assert all(page.select(f".comment {tag}") for tag in ("math", "em", "li"))


def test_a_missed_point_gives_its_note_and_nothing_hidden_is_shown(course):
    for key in WRITTEN:
        tick(course, "ben", key, 0)
    page, ben = page_of(course, "ben"), marks(course)["ben"]
    tests = "\n".join(
        HIDDEN_TESTS.findall("\n".join(ben.release.sheets[LAB1].suite.tests.values()))
    )
    secrets = re.findall(r"expect\(.*|reference\.\w+", tests)
    for question in (question for question in ben.release.questions if question.by_hand):
        notes = [as_shown(point.note) in box(page, question.title) for point in question.scheme]
        assert notes == [False] + [True] * (len(notes) - 1)
        secrets += [as_shown(question.model_answer)[:40], *(p.text for p in question.scheme)]
    assert len(secrets) > 40
    assert [secret for secret in secrets if secret in words(page)] == []


def as_shown(markdown):
    return words(BeautifulSoup(templates.comment(markdown), "html.parser"))


def tiny_page(course, student="ada"):
    return page_of(course, student, TINY)


def hand_in(course, student="ada", **answers):
    tiny_lab.submit(course, student, tiny_lab.work(course, **answers))
    tiny_lab.grade(course)


def test_an_override_extra_credit_and_a_gift_each_have_a_line(tiny):
    hand_in(tiny, total="total = 5", double="double = 1")
    type_in_formgrader(tiny, "ada", "total_test", 1, "It was unclear.", extra=1, lab=TINY)
    with Book(tiny, TINY) as book, book.changing():
        book.add(Gift(f"{TINY}/double_test", "Our misprint.", "marker", NOW))
    page = tiny_page(tiny)
    lines = "some marks 2 / 2 .* −2 A marker changed .* \\+1 Extra credit .* \\+1 .* It was unclear"
    assert re.search(lines, box(page, "total"))
    assert box(page, "double") == "✓ given to all 1 / 1 Full marks for everybody: Our misprint."


SHARES = st.sampled_from([0, 1, 1 / 3, 0.5]) | st.floats(0, 1)


@st.composite
def any_mark(draw, cell):
    weight = draw(st.sampled_from([0, 1, 2, 2.5, 3, 0.3333]))
    by_hand, blank = draw(st.booleans()), draw(st.booleans())
    worths = draw(st.lists(st.sampled_from([1 / 3, 0.5, 0.25, -0.25]), max_size=4))
    scheme = tuple(Point(str(n), w, "secret", f"Note {n}." * (n % 3)) for n, w in enumerate(worths))
    notebook = "other" if cell != "q0" and draw(st.booleans()) else "lab"
    question = Question(notebook, cell, cell, cell, weight, by_hand, scheme=scheme * by_hand)
    automatic = Judgement("", "", "", 0) if blank else None
    if not by_hand and draw(st.integers(0, 5)):
        parts = draw(st.lists(st.tuples(SHARES, st.integers(1, 3)), max_size=4))
        findings = tuple(
            Finding("v", "right" if share == 1 else "wrong", share * size, size, f"Slip {size}.")
            for share, size in parts
        )
        earned, available = sum(f.earned for f in findings), sum(f.available for f in findings)
        automatic = Judgement("", "", "", earned / available if parts else draw(SHARES), findings)
    ticks = st.sets(st.sampled_from("0123")).map(tuple) if by_hand else st.none()
    marker = st.builds(
        lambda share, ticks, extra: Judgement("", "", "", share, ticks=ticks, extra=extra),
        st.none() | SHARES,
        st.none() | ticks,
        st.sampled_from([0, 0, 1, 0.125, -0.5]),
    )
    gift = Gift("", "A misprint.", "", NOW) if not draw(st.integers(0, 6)) else None
    return Mark(question, Answer("", blank), automatic, draw(st.none() | marker), gift=gift)


def figures(element):
    return [Decimal(n.replace("−", "-")) for n in re.findall(r"[−+-]?[\d.]+", words(element))]


@settings(max_examples=150)
@given(st.tuples(*(any_mark(f"q{n}") for n in range(4))), SHARES)
def test_every_pages_figures_add_up(marked, late_share):
    questions = tuple(mark.question for mark in marked)
    release = Release("", "", {"lab": ReleasedNotebook("A lab", Suite({}))}, questions, {})
    so_far = sum(mark.score or 0 for mark in marked)
    record, grading = Record("ada", "", "", False), Grading("", "", {"": Answer("")}, {})
    penalty = max(so_far, 0) * late_share
    submission = Submission("lab", record, release, marked, (), grading, penalty=penalty)
    notebook = {"cells": [typed(question.cell, "", grade=True) for question in questions]}
    html = make_page(submission, release, "lab", notebook, notebook, {})
    page = BeautifulSoup(html, "html.parser")
    assert "secret" not in words(page)

    *rows, total = ([*figures(cell), 0][0] for cell in page.select(".summary td.figure b"))
    assert sum(rows) == total
    assert abs(float(total) - (so_far - penalty)) < 0.00501
    assert figures(page.select_one(".total"))[0] == total
    for marks_box in page.select("section:not(.not-marked-yet) .marks"):
        score, weight = figures(marks_box.select_one(".headline .figure")) or (0, 0)
        changes = [figures(change)[0] for change in marks_box.select(".reason .figure")]
        assert weight + sum(changes) == score


def test_a_syntax_error_is_told_once_with_its_line(tiny):
    hand_in(tiny, total="count = 3\ntotal = = 12")
    text = words(tiny_page(tiny))
    assert text.count("invalid syntax") == 1 and "line 2" in text and "ipython" not in text


def test_rewording_a_hint_needs_no_regrade_and_a_later_question_is_mentioned(tiny):
    hand_in(tiny, total="total = 5")
    tiny_lab.edit(tiny, "total_test", "Think of", "Consider")
    buttons = NbGraderAPI(tiny.directory, config=tiny.config)
    assert buttons.generate_assignment(TINY)["success"]
    assert buttons.generate_feedback(TINY)["success"] and path_of(tiny, "ada", TINY).exists()

    def add_one_and_drop_one(notebook):
        del notebook["cells"][6:8]
        notebook["cells"] += tiny_lab.written("later", 5)

    tiny_lab.rebuild(tiny, add_one_and_drop_one)
    header = words(tiny_page(tiny).header)
    assert re.search("/ 7 .* Not in your copy .*: later\\. Taken out .*: why\\.", header)


def test_the_button_succeeds_only_with_a_page(tiny):
    hand_in(tiny)
    tiny_lab.submit(tiny, "ben", {f"{TINY}.ipynb": "damaged"})
    tiny_lab.grade(tiny)
    buttons = NbGraderAPI(tiny.directory, config=tiny.config)
    assert buttons.generate_feedback(TINY, "ada")["success"]
    for name in "total_test", "why", "double_test", "how":
        for student in None, "ben":
            pressed = buttons.generate_feedback(TINY, student)
            assert not pressed["success"] and "No page for ben" in pressed["log"]
        type_in_formgrader(tiny, "ben", name, 1, lab=TINY)
    assert buttons.generate_feedback(TINY, "ben")["success"]
    page = BeautifulSoup(path_of(tiny, "ben", TINY).read_text(), "html.parser")
    assert words(page.select_one(".total")) == "4 / 10" and "No answer" not in words(page)


def configure(course, *lines):
    with (course.root / "nbgrader_config.py").open("a") as config:
        config.write("\n".join(lines) + "\n")
    return Course.open(course.root)


def test_a_renamed_notebook_gets_its_page_through_the_exchange(tiny, tmp_path):
    (tmp_path / "exchange").mkdir()
    shared = [f"c.Exchange.{name} = {str(tmp_path / to)!r}" for name, to in EXCHANGE.items()]
    tiny = configure(tiny, *shared)
    own = "\n".join(["c = get_config()", "c.CourseDirectory.course_id = 'bayeslabs'", *shared])
    files = {"nbgrader_config.py": own, f"{TINY}/my work.ipynb": tiny_lab.work(tiny)}
    student = SimpleNamespace(root=write_files(tmp_path / "home", files))
    buttons = NbGraderAPI(tiny.directory, config=tiny.config)
    assert buttons.release_assignment(TINY)["success"]
    assert command(student, "nbgrader", "submit", TINY).returncode == 0
    assert buttons.collect(TINY)["success"]
    tiny_lab.grade(tiny)
    assert buttons.generate_feedback(TINY)["success"] and buttons.release_feedback(TINY)["success"]
    assert command(student, "nbgrader", "fetch_feedback", TINY).returncode == 0
    (page,) = (student.root / TINY / "feedback").rglob("*.html")
    assert page.name == "my work.html" and "A tiny lab" in page.read_text()


@pytest.mark.parametrize("groupshared", [False, True])
def test_a_private_umask_shuts_nobody_out(tiny, groupshared):
    hand_in(tiny)
    tiny = configure(tiny, f"c.CourseDirectory.groupshared = {groupshared}")
    before = os.umask(0o077)
    try:
        feedback.run(tiny, TINY)
    finally:
        os.umask(before)
    page = path_of(tiny, "ada", TINY)
    modes = {stat.S_IMODE(path.stat().st_mode) for path in page.parent.iterdir()}
    assert modes == {0o664 if groupshared else 0o644}
    assert {f.stat().st_mode & 0o070 for f in page.parents[:3]} == {0o070 * groupshared}


def test_marks_that_outlive_their_files_still_get_a_page(tiny):
    hand_in(tiny)
    for step in "submitted", "autograded":
        shutil.rmtree(tiny.root / step)
    assert "sum(waits)" in words(tiny_page(tiny))


def test_pasted_and_linked_pictures_stay_in_their_places():
    source = "![a](attachment:p) ![b](gone.png) ![c](./my%20sketch.jpg)"
    pasted = {"attachments": {"p": as_attachment(drawing("png"))}}
    cell = typed("why", source, "markdown", solution=True) | pasted
    sanitise({"cells": [cell]})
    html = BeautifulSoup(templates.cell(cell, {"my sketch.jpg": drawing("jpg")}), "html.parser")
    kinds = [picture.get("src", "").partition(";")[0] for picture in html("img")]
    assert kinds == ["data:image/png", "", "data:image/jpeg"]


def test_work_that_needs_attention_or_has_changed_loses_its_page(course, capsys):
    feedback.run(course, LAB1)
    assert path_of(course, "ada").exists() and not path_of(course, "scan").exists()
    submit(course, "ada", {"notes.txt": "a second attempt"})
    feedback.run(course, LAB1)
    assert not path_of(course, "ada").exists()
    assert "No page for ada" in capsys.readouterr().out


def test_nbgrader_writes_the_same_page_with_what_the_exchange_needs(course):
    ours = page_of(course, "ada")
    path_of(course, "ada").unlink()
    done = command(course, "nbgrader", "generate_feedback", LAB1)
    assert done.returncode == 1 and "No page for scan" in done.stderr
    assert BeautifulSoup(path_of(course, "ada").read_text(), "html.parser") == ours
    assert path_of(course, "ada").with_name("submission_secret.txt").read_text() == "abc"
    assert path_of(course, "ada").with_name("timestamp.txt").exists()


def test_an_ordinary_assignment_keeps_its_hidden_tests_hidden(course):
    ordinary_assignment(course)
    graded = (course.folder("autograded", "ps", "ada") / "ps.ipynb").read_text()
    assert "4242" in json.dumps([cell.get("outputs") for cell in json.loads(graded)["cells"]])
    with course.gradebook() as gradebook:
        gradebook.find_comment("double", "ps", "ps", "ada").manual_comment = "Multiply instead."
        gradebook.db.commit()
    page = page_of(Course.open(course.root), "ada", "ps")
    assert "4242" not in str(page) and "Two marks for" not in str(page)
    assert "AssertionError" in box(page, "Doubling") and "Multiply" in box(page, "Doubling")
    assert "assert double(2) == 4" in page.get_text() and "open to all" in page.get_text()


def test_the_page_is_inert_and_fits_a_phone(course):
    feedback.run(course, LAB1)
    with browser_page(width=360) as page:
        fetched = []
        page.on("request", lambda request: fetched.append(request.url))
        page.goto(path_of(course, "eve").as_uri())
        assert is_inert(page, "main") and TRAPS in page.inner_text("header")
        assert page.locator("math").count() > 10
        assert page.locator(".text img[src^='data:image/png']").count() == 1
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        assert [url for url in fetched if not url.startswith("data:")] == [page.url]


def test_the_formgrader_runs_nothing_from_a_submission(course):
    with course.gradebook() as gradebook:
        submission = gradebook.find_submission_notebook(LAB1, LAB1, "eve").id
        # nbgrader's own template prints a student's name unescaped, so this tests the work alone.
        gradebook.update_or_create_student("eve", first_name="Eve")
    with jupyterlab(course.root) as page:
        page.goto(urljoin(page.url, f"/formgrader/submissions/{submission}/"))
        page.get_by_text("Trapped answer").wait_for()
        assert is_inert(page, "#notebook-container")
