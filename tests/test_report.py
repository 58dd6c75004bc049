import random
from dataclasses import replace

import pytest
from bs4 import BeautifulSoup
from hypothesis import given
from hypothesis import strategies as st

from bayeslabs import CourseError
from bayeslabs.grade.command import grade_class
from bayeslabs.model.finding import Finding
from bayeslabs.model.grading import Record
from bayeslabs.model.judgement import Answer, Judgement
from bayeslabs.model.marks import Mark
from bayeslabs.model.question import Point, Question
from bayeslabs.model.release import Release
from bayeslabs.model.standing import Submission
from bayeslabs.report import command as report
from bayeslabs.report.outcomes import distributions, outcomes
from bayeslabs.report.phrases import Text
from bayeslabs.report.reteach import topics
from demo.work import LAB1, bank, filled
from tests import look_alikes, tiny_lab
from tests.jupyterlab import browser_page
from tests.small_class import SLIP, TRAPS, graded_class, is_inert, tick, words
from tests.support import marks, released, submit
from tests.tiny_lab import TINY

SCHEME = Point("a", 0.5, "Gives the range."), Point("b", 0.5, "Names the peak.")


def mark(key, *findings, share=0, blank=False, marker=None, weight=2):
    question = Question("lab", key, key, key, weight, by_hand=share is None, scheme=SCHEME)
    automatic = None if share is None else Judgement("", "", "", share, findings)
    return Mark(question, Answer("", blank), automatic, marker)


def class_of(*everyones_marks, version=""):
    release = Release("", version, {}, (), {})
    return [
        Submission("lab", Record(f"{version}{number}", "", "", False), release, tuple(own), ())
        for number, own in enumerate(everyones_marks)
    ]


def wrong(**told):
    return Finding("p0", "wrong", 0, 1, **told)


def ranking(submissions):
    return [(topic.text, len(topic.students)) for topic in topics(submissions)]


def test_a_mistake_is_pooled_across_exercises_and_counts_each_student_once():
    def base_10(key):
        return mark(key, wrong(message=f"`{key}` uses base 10.", named=True, mistake="Base 10."))

    repeat = Finding("f", "followed", 1, 1, "Again.", mistake="Base 10.")
    students = [[base_10(key)] for key in "abc" * 4]
    students[0].append(mark("d", repeat, share=1))
    students += [[mark("plot", wrong(message="No label.", named=True))]] * 15
    students += [[mark("sd", wrong(mistake="ddof"), wrong(mistake="ddof"))]] * 5
    assert ranking(class_of(*students)) == [("No label.", 15), ("Base 10.", 12), ("ddof", 5)]
    pooled = topics(class_of(*students))[1]
    assert (list(pooled.questions), pooled.lost) == (["lab/a", "lab/b", "lab/c", "lab/d"], 24)


def test_missed_points_are_ranked_and_overruled_mistakes_are_not():
    ticked = [Judgement("", "", "", ticks=ticks) for ticks in [("a",), ("a",), (), ("a", "b")]]
    students = [[mark("why", share=None, marker=marker)] for marker in [*ticked, None]]
    students.append([mark("sd", wrong(mistake="ddof"), marker=Judgement("", "", "", 1))])
    assert ranking(class_of(*students)) == [("Names the peak.", 3), ("Gives the range.", 1)]


def test_an_unnamed_value_shows_only_if_students_with_the_same_numbers_share_it():
    students = [[mark("p", wrong(value=value))] for value in ("0.25", "0.25", "0.7")]
    resit = class_of(students[2], version="resit")
    assert ranking(class_of(*students) + resit) == [("`p0` is `0.25`", 2)]


def test_blank_wrong_and_unknown_are_told_apart():
    given = [mark("p", share=share) for share in (0, 0.5, 0.5, 1)] + [mark("p", blank=True)]
    (known,) = outcomes([], class_of(*([each] for each in given)))
    assert known.counts == {"full": 1, "some": 2, "wrong": 1, "blank": 1, "unmarked": 0}
    assert known.average == pytest.approx(0.8)
    waiting = replace(known, marks=[*given, mark("p", share=None)])
    assert waiting.average is None and waiting.counts["unmarked"] == 1


def test_totals_are_shares_of_each_students_own_maximum():
    earlier = [mark("p", share=1)]
    later = [mark("p", share=1), mark("q", weight=6)]
    final, code = distributions(class_of(earlier, later, [*later, mark("why", share=None)]))
    assert (final.percentages, code.percentages) == ([100, 25], [100, 25, 25])
    assert final.tenths == [0, 0, 1, 0, 0, 0, 0, 0, 0, 1]


@given(st.text("ab cd.(=#'\n", max_size=60), st.booleans(), st.randoms())
def test_highlighting_keeps_the_text_whole(source, is_code, chance):
    text = Text(source, is_code)
    shared = {phrase for phrase in sorted(text.phrases) if chance.random() < 0.5}
    pieces = text.pieces(shared)
    assert "".join(piece for piece, _ in pieces) == source
    assert any(is_shared for _, is_shared in pieces) == bool(shared)


def test_names_comments_and_spacing_do_not_change_codes_phrases():
    one = Text("total = np.sum(x)  # add up\nrate = n / total", is_code=True)
    assert one.phrases == Text("s=np.sum( waits )\n\nl = k/s", is_code=True).phrases
    assert one.phrases != Text("total = np.mean(x)\nrate = n / total", is_code=True).phrases


@pytest.fixture(scope="module")
def questions(built_course):
    return look_alikes.unanswered(built_course)


@pytest.mark.parametrize("size", [12, 100])
def test_disguised_copies_are_listed_and_independent_work_is_not(questions, size):
    students = look_alikes.with_copies(questions, size, random.Random(size))
    assert look_alikes.listed(questions, students) == {("s0", "s1"), ("s2",)}


def test_three_of_six_with_the_same_written_answers_are_listed(questions):
    students = look_alikes.independent_class(6, random.Random(0))
    students["s1"] = students["s2"] = students["s0"]
    assert look_alikes.listed(questions, students) == {("s0", "s1"), ("s0", "s2"), ("s1", "s2")}


def test_renamed_code_is_enough_if_it_is_unusual(questions):
    students = look_alikes.with_unusual_code(30, random.Random(0))
    assert look_alikes.listed(questions, students) == {("s0", "s1")}


def test_what_any_right_answer_shares_is_discounted(questions):
    students = look_alikes.independent_class(12, random.Random(0))
    code = {key: text for key, text in students["s0"].items() if key not in look_alikes.WRITTEN}
    same_code = {student: answers | code for student, answers in students.items()}
    assert look_alikes.listed(questions, same_code | {"blank": {}, "also blank": {}}) == set()
    assert look_alikes.listed(questions, {}) == set()


def test_a_whole_class_with_the_labs_answers_is_listed_but_not_in_pairs(questions):
    model = {key: reply.model.source for key, reply in questions.items()}
    assert look_alikes.listed(questions, dict.fromkeys("abcdef", model)) == set(zip("abcdef"))


def test_the_page_names_mistakes_and_people_and_is_inert(built_course, questions, tmp_path, capsys):
    course = graded_class(built_course, tmp_path)
    model = {key: reply.model.source for key, reply in questions.items()}
    model["simple_conclusion"] += TRAPS
    submit(course, "model", filled(released(course), model))
    grade_class(course, LAB1)
    tick(course, "ada", "grid_conclusion", 0, 2)
    before = marks(course)
    capsys.readouterr()
    report.run(course, LAB1)
    path = course.root / "reports" / f"{LAB1}.html"
    assert capsys.readouterr().out == f"{path}\n" and marks(course) == before
    html = BeautifulSoup(path.read_text(), "html.parser")
    reteach = words(html.select_one(".topics"))
    assert bank(LAB1)[SLIP]["mistakes"][0]["told"].replace("`", "") in reteach
    assert "Missed Links the peak" in reteach and "with 2 still to mark" in reteach
    assert "4 waiting for marking" in words(html)
    assert "scan" in words(html).partition("Needs attention")[2]
    assert words(html.select(".match > summary")[-1]).startswith("model")
    with browser_page(width=360) as page:
        page.goto(path.as_uri())
        page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
        assert is_inert(page, "main") and TRAPS in page.locator(".matches").last.inner_text()
        assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_a_lab_with_no_work_or_only_ungraded_work(tiny):
    with pytest.raises(CourseError, match="Nobody has handed in"):
        report.run(tiny, TINY)
    tiny_lab.submit(tiny, "ada", tiny_lab.work(tiny))
    report.run(tiny, TINY)
    assert "No total is known" in (tiny.root / "reports" / f"{TINY}.html").read_text()
