from datetime import datetime

import pytest
from bayeslabs.mark.schemes import scheme_of
from bayeslabs.records.marks import Status
from hypothesis import given
from hypothesis import strategies as st
from nbformat.v4 import new_markdown_cell
from playwright.sync_api import expect

from bayeslabs import CourseError
from bayeslabs.grade.command import grade_class
from bayeslabs.mark.command import write_notebook
from bayeslabs.mark.desk import Desk
from demo.work import LAB1, LAB2
from tests.jupyterlab import jupyterlab
from tests.small_class import (
    WRITTEN,
    give,
    graded_class,
    is_inert,
    nbgrader_cell,
    ordinary_assignment,
)
from tests.support import finished, insert_after, marks, new_cell, submit


@pytest.fixture
def course(built_course, tmp_path):
    return graded_class(built_course, tmp_path)


def on_screen(desk):
    return desk.trail[desk.position] if 'id="answer"' in desk.html else None


def mark_of(course, answer):
    found = marks(course)[answer.student].marks
    return next(mark for mark in found if mark.exercise.grade_id == answer.place[1])


@given(st.lists(st.sampled_from([0.5, 1, 2]), min_size=1, max_size=5), st.sampled_from("-*"))
def test_a_scheme_is_ticked_only_if_its_points_add_up(worths, bullet):
    lines = "".join(f"{bullet} ({worth}) Says (a) thing.\n" for worth in worths)
    source = f"The model.\n\n**Mark scheme**\n\n{lines}"
    cell = nbgrader_cell(new_markdown_cell, source, "q", sum(worths), grade=True, solution=True)
    assert scheme_of(cell).points == [(worth, "Says (a) thing.") for worth in worths]
    assert scheme_of(cell).model["source"] == "The model."
    cell.metadata.nbgrader.points += 1
    assert scheme_of(cell).points == [] and lines.strip() in scheme_of(cell).model["source"]


def test_two_markers_share_a_class_and_see_no_blank_answer(course):
    desks, shown = [Desk(course, LAB1), Desk(course, LAB1)], []
    while busy := [desk for desk in desks if on_screen(desk)]:
        for desk in busy:
            shown.append(on_screen(desk))
            desk.save({"score": "1", "comment": ""})
    assert len(shown) == len(set(shown)) == 3 * len(WRITTEN) - 1
    assert [s.status for s in marks(course).values()] == [Status.GRADED] * 3 + [Status.ATTENTION]


def test_a_name_at_the_top_of_the_notebook_is_not_shown(course):
    signed = insert_after(finished(course, LAB2), "title", new_cell("By Ada Example", "markdown"))
    submit(course, "ada", signed, LAB2)
    grade_class(course, LAB2)
    desk = Desk(course, LAB2)
    assert on_screen(desk).place == (LAB2, "sampling_model") and "Ada" not in desk.html


def test_another_markers_mark_is_not_overwritten_unseen(course):
    desk = Desk(course, LAB1)
    answer = on_screen(desk)
    give(course, answer.student, answer.place[1], 2)
    desk.save({"score": "0", "comment": "Too short."})
    assert "Not saved" in desk.html and "Already marked" in desk.html
    assert (mark_of(course, answer).score, mark_of(course, answer).comment) == (2, "")


def test_a_mark_never_lands_on_an_answer_that_replaced_the_one_shown(course):
    desk = Desk(course, LAB1)
    answer = on_screen(desk)
    submit(course, answer.student, finished(course, simple_conclusion="My second thoughts."))
    grade_class(course, LAB1)
    desk.save({"score": "2", "comment": ""})
    assert "was replaced" in desk.html and "My second thoughts." in desk.html
    assert mark_of(course, answer).score is None
    desk.save({"score": "2", "comment": ""})
    submit(course, answer.student, finished(course, simple_conclusion="My third thoughts."))
    grade_class(course, LAB1)
    assert "changed after it was given" in Desk(course, LAB1).html


@pytest.mark.parametrize("typed", ["", "nan", "-1", "2.5", "two"])
def test_a_bad_score_is_refused(course, typed):
    desk = Desk(course, LAB1)
    with pytest.raises(CourseError, match="from 0 to 2"):
        desk.save({"score": typed, "comment": ""})
    assert mark_of(course, on_screen(desk)).score is None


def test_the_late_penalty_follows_each_mark(course):
    course.config.LateSubmissionPlugin.penalty_method = "zero"
    with course.gradebook() as gradebook:
        gradebook.update_or_create_assignment(LAB1, duedate=datetime(2030, 1, 1))
    desk = Desk(course, LAB1)
    for _ in range(3):
        desk.save({"score": "2", "comment": ""})
    with course.gradebook() as gradebook:
        ada = gradebook.find_submission(LAB1, "ada")
        assert ada.late_submission_penalty == ada.score > 2


def test_code_and_tasks_of_an_ordinary_assignment_take_a_score(course):
    ordinary_assignment(course)
    desk = Desk(course, "ps")
    assert "mine" in desk.html and "good" in desk.html and "checkbox" not in desk.html
    with pytest.raises(CourseError, match="Add a comment"):
        desk.save({"score": "1,5", "comment": ""})
    desk.save({"score": "1,5", "comment": "Hard to read."})
    assert "Two marks for a plot." in desk.html and "my drawing" in desk.html
    desk.save({"score": "2", "comment": ""})
    assert marks(course, "ps")["ada"].total == 4.5


def test_marking_in_jupyterlab(course):
    notebook = write_notebook(course, LAB1).relative_to(course.root)
    with jupyterlab(course.root, notebook) as page:
        page.keyboard.press("Shift+Enter")
        view = page.locator("form:has(#notice)")
        expect(view.locator("#answer")).to_be_visible(timeout=90_000)
        expect.set_options(timeout=30_000)
        expect(view).to_be_focused()

        def save(*keys, left):
            assert is_inert(page, "form:has(#notice)")
            for key in (*keys, "Enter"):
                page.keyboard.press(key)
            expect(view.locator("nav button").first).to_contain_text(left)

        save("1", "c", *"Say why 2", left="2 left")
        view.get_by_role("button", name="Say why 2").click()
        view.locator(".point").nth(1).click()
        save(left="1 left")
        page.keyboard.press("ArrowLeft")
        expect(view.locator("[name=point2]")).to_be_checked()
        page.keyboard.press("1")
        page.keyboard.press("Enter")
        expect(view.locator("#notice")).to_have_text("Saved 2 of 2.")
        save(left="done")
        found = [m for s in marks(course).values() for m in s.marks if m.manual]
        expected = [(0, ""), (1, "Say why 2"), (2, "Say why 2")]
        assert sorted((mark.score, mark.comment) for mark in found) == expected

        view.get_by_role("button", name="Needs attention").click()
        view.get_by_role("button", name="Open").click()
        view.get_by_role("button", name="page.html").click()
        expect(view.locator("#viewer")).to_contain_text("My page")
        assert is_inert(page, "form:has(#notice)")
        view.get_by_role("button", name="scan.pdf").click()
        expect(view.locator("#viewer iframe[src^='blob:']")).to_be_visible()
        view.get_by_role("button", name="Resolved").click()
        expect(view.locator("#notice")).to_contain_text("Give a score")
        boxes = view.locator("[name^=score]").all()
        for score_box in boxes:
            score_box.fill("0")
        boxes[0].fill("2.5")
        boxes[0].blur()
        view.get_by_role("button", name="page.html").click()
        expect(view.locator("#viewer")).to_contain_text("My page")
        assert (marks(course)["scan"].so_far, marks(course)["scan"].total) == (2.5, None)
        view.get_by_role("button", name="Resolved").click()
        expect(view).to_contain_text("Nothing needs attention")
    assert marks(course)["scan"].total == 2.5
