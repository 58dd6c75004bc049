import json
import re
from urllib.parse import urljoin

import pytest
from bayeslabs.mark.schemes import schemes
from bs4 import BeautifulSoup

from bayeslabs.feedback import command as feedback
from bayeslabs.notebooks.python_source import HIDDEN_TESTS
from bayeslabs.store.course import Course
from demo.work import LAB1, bank, mistaken
from tests.jupyterlab import browser_page, jupyterlab
from tests.small_class import (
    SLIP,
    TRAPS,
    WRITTEN,
    give,
    graded_class,
    is_inert,
    ordinary_assignment,
)
from tests.support import command, marks, submit


@pytest.fixture
def course(built_course, tmp_path):
    return graded_class(built_course, tmp_path)


def path_of(course, student, lab=LAB1):
    return course.folder("feedback", lab, student) / f"{lab}.html"


def page_of(course, student, lab=LAB1):
    feedback.run(course, lab)
    return BeautifulSoup(path_of(course, student, lab).read_text(), "html.parser")


def words(element):
    return " ".join(element.get_text().split())


def box(page, title):
    [section] = [s for s in page("section") if title in s.h2.get_text()]
    return words(section.select_one(".marks"))


def test_the_mistake_is_named_and_follow_through_is_shown(course):
    page = page_of(course, "ben")
    assert bank(LAB1)[SLIP]["mistakes"][0]["told"].replace("`", "") in box(page, "3.1")
    assert "follows correctly from your own S." in box(page, "3.2")
    assert "No answer was found" in box(page, "3.9")
    lost = page.select("section.some-marks, section.no-marks, section.not-answered")
    assert len(lost) >= 2 and all(section.select(".reason") for section in lost)
    assert mistaken(LAB1, SLIP, bank(LAB1)[SLIP]["mistakes"][0]).strip() in page.get_text()


def test_the_total_is_provisional_until_everything_is_marked(course):
    page = page_of(course, "ada")
    assert "provisional" in words(page.header) and box(page, "3.3") == "… not marked yet – / 2"
    for key in WRITTEN:
        give(course, "ada", key, 1, "Is p<q, and *why* is $B_{01}$ large?")
    page = page_of(course, "ada")
    ada = marks(course)["ada"]
    assert words(page.select_one(".total")) == f"{ada.total:g} / {ada.maximum:g}"
    assert "provisional" not in words(page)
    assert "1 of the 3 points" in box(page, "5.8") and "Is p<q, and *why*" in box(page, "5.8")
    assert page.select(".comment math")


def test_an_overridden_mark_says_so(course):
    give(course, "ada", "summary_test", 1)
    assert "A marker gave this mark" in box(page_of(course, "ada"), "1.1")


def test_no_hidden_test_model_answer_or_scheme_is_shown(course):
    lab, page = course.lab(LAB1), page_of(course, "ben")
    tests = "\n".join(HIDDEN_TESTS.findall("\n".join(lab.tests[LAB1].values())))
    secrets = re.findall(r"expect\(.*|reference\.\w+", tests)
    for scheme in schemes(course, lab).values():
        secrets += [scheme.model["source"][:25], *(text for _, text in scheme.points)]
    assert len(secrets) > 40
    assert [secret for secret in secrets if secret in page.get_text()] == []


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
    assert command(course, "nbgrader", "generate_feedback", LAB1).returncode == 0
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
