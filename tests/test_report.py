from collections import Counter

import pytest
from bayeslabs.records.marks import Exercise, Mark
from bs4 import BeautifulSoup

from bayeslabs import CourseError
from bayeslabs.model.finding import Finding
from bayeslabs.report import command as report
from demo.work import LAB1, LAB2, bank
from tests.jupyterlab import browser_page
from tests.small_class import SLIP, TRAPS, WRITTEN, give, graded_class, is_inert
from tests.support import marks


@pytest.fixture
def course(built_course, tmp_path):
    return graded_class(built_course, tmp_path)


def test_unknown_marks_are_left_out(course):
    for key in WRITTEN:
        give(course, "ada", key, 1)
    everyone = marks(course)
    final, code = report.distributions([everyone[name] for name in ("ada", "ben", "eve")])
    assert final.totals == [everyone["ada"].total]
    assert len(code.totals) == 3 and max(code.totals) == code.maximum
    assert sum(code.tenths) == 3


def test_a_mistake_counts_once_for_each_student():
    exercise = Exercise("lab", "p0_test", 2, False)
    named, other = Finding("p0", "wrong", 0, 1, "Swapped.", True), Finding("p0", "wrong", 0, 1, "?")
    given = [(0, [named, named]), (1, [named]), (1, [other]), (2, []), (None, [])]
    found = report.outcome("p0", 2, [Mark(exercise, s, False, "", f) for s, f in given])
    assert found.mistakes == Counter({"Swapped.": 2})
    assert found.counts == {"full": 1, "some": 2, "none": 1}
    assert (found.average, found.unmarked) == (1, 1)


def test_the_page_names_mistakes_and_people_and_is_inert(course, capsys):
    report.run(course, LAB1)
    path = course.root / "reports" / f"{LAB1}.html"
    assert capsys.readouterr().out == f"{path}\n"
    text = " ".join(BeautifulSoup(path.read_text(), "html.parser").get_text().split())
    assert bank(LAB1)[SLIP]["mistakes"][0]["told"].replace("`", "") in text
    assert "3 waiting for marking" in text and "scan" in text.partition("Needs attention")[2]
    with browser_page(width=360) as page:
        page.goto(path.as_uri())
        assert is_inert(page, "main") and TRAPS in page.inner_text("main")
        assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_a_lab_that_nobody_handed_in_is_refused(course):
    with pytest.raises(CourseError, match="Nobody has handed in"):
        report.run(course, LAB2)
