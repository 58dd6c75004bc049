"""A lab changes after it has been marked, and every mark ends up where it belongs."""

import shutil
from contextlib import chdir
from dataclasses import replace

import pytest

from bayeslabs import cli
from bayeslabs.build.command import differences
from bayeslabs.grade.summary import summary
from bayeslabs.model.judgement import Judgement
from bayeslabs.model.release import PointEdit
from bayeslabs.model.standing import Status
from bayeslabs.notebooks import questions
from bayeslabs.store.book import Book
from demo.work import LAB1, LAB2
from tests import support
from tests.support import cell, position, released, type_in_formgrader
from tests.tiny_lab import (
    TINY,
    coded,
    edit,
    give,
    grade,
    marks,
    rebuild,
    reweight,
    submit,
    work,
    written,
)


@pytest.fixture
def marked(tiny):
    """Out of 10, ada has everything, and ben 5: no `total`, 1.5 for `why` and 2.5 for `how`."""
    submit(tiny, "ada", work(tiny))
    submit(tiny, "ben", work(tiny, total="total = max(waits)"))
    grade(tiny)
    give(tiny, "ada", "why", 3)
    type_in_formgrader(tiny, "ada", "how", 4, lab=TINY)
    give(tiny, "ben", "why", 1.5, "Say more.")
    type_in_formgrader(tiny, "ben", "how", 2.5, "Nearly.", lab=TINY)
    assert totals(tiny) == {"ada": (10, 10), "ben": (5, 10)}
    return tiny


def totals(course):
    return {student: (s.total, s.maximum) for student, s in marks(course).items()}


def in_nbgrader(course):
    with course.gradebook() as gradebook:
        submissions = gradebook.assignment_submissions(TINY)
        return {s.student.id: (s.score, s.max_score) for s in submissions}


def bayeslabs(course, *arguments):
    with chdir(course.root):
        return cli.main(list(arguments))


def remove(*names):
    return lambda notebook: [notebook["cells"].pop(position(notebook, name)) for name in names]


@pytest.mark.parametrize(
    ("name", "points", "after", "moved", "heading"),
    [
        ("why", 0, {"ada": (7, 7), "ben": (3.5, 7)}, "0 gain, 0 lose", "(written, no marks)"),
        ("how", 8, {"ada": (14, 14), "ben": (7.5, 14)}, "1 gain, 0 lose", "(written, 8 marks)"),
        ("total_test", 5, {"ada": (13, 13), "ben": (5, 13)}, "0 gain, 1 lose", "total (5 marks)"),
    ],
)
def test_reweighting_scales_marks_and_runs_no_code(marked, name, points, after, moved, heading):
    assert moved in reweight(marked, name, points)
    assert totals(marked) == in_nbgrader(marked) == after
    assert heading in str(released(marked, TINY))
    assert grade(marked).graded_now == 0


def test_a_question_dropped_and_brought_back_has_its_marks_again(marked):
    reweight(marked, "how", 0)
    reweight(marked, "how", 4)
    assert totals(marked) == {"ada": (10, 10), "ben": (5, 10)}
    rebuild(marked, remove("how-question", "how"))
    assert totals(marked) == in_nbgrader(marked) == {"ada": (6, 6), "ben": (2.5, 6)}
    rebuild(marked, lambda notebook: notebook["cells"].extend(written("how", 4)))
    assert totals(marked) == {"ada": (10, 10), "ben": (5, 10)}
    assert marks(marked)["ben"].marks[-1].comment == "Nearly."


def test_check_says_what_a_change_would_do_and_does_not_do_it(marked):
    edit(marked, "total_test", '"points": 2', '"points": 5')
    said = []
    assert differences(marked, TINY, said.append)
    assert "0 gain, 1 lose, 1 stay the same" in said[0]
    assert totals(marked) == {"ada": (10, 10), "ben": (5, 10)}


def test_nobody_is_charged_for_a_question_that_their_release_lacked(marked):
    late_on_old_release = work(marked, why=None, how=None)
    added = coded("half", "half = total / 2", "sum(WAITS) / 2", 5)
    rebuild(marked, lambda notebook: notebook["cells"].extend(added))
    submit(marked, "cy", late_on_old_release)
    submit(marked, "di", work(marked, why=None, how=None, half="half = 6"))
    submit(marked, "ed", work(marked, why=None, how=None))
    assert grade(marked).graded_now == 3
    assert totals(marked) == {
        "ada": (10, 10), "ben": (5, 10), "cy": (3, 10), "di": (8, 15), "ed": (3, 15),
    }  # fmt: skip


def split_how(notebook):
    remove("how-question", "how")(notebook)
    notebook["cells"] += [*written("how_first", 2), *written("how_second", 6)]


def test_a_split_question_keeps_its_marks_at_the_weight_of_its_parts(marked):
    rebuild(marked, split_how)
    assert totals(marked) == in_nbgrader(marked) == {"ada": (14, 14), "ben": (7.5, 14)}
    assert bayeslabs(marked, "feedback", TINY) == 0
    page = (marked.folder("feedback", TINY, "ben") / f"{TINY}.html").read_text()
    assert "what replaced it: Exercise: how" in page and "Not in your copy" not in page


def test_wording_comments_and_hints_regrade_nothing(marked):
    edit(marked, "title", "few minutes", "few seconds")
    edit(marked, "setup", "waits =", "# The data\nwaits =")
    edit(marked, "total_test", "Think of", "Consider")
    rebuild(marked)
    assert grade(marked).graded_now == 0
    assert totals(marked) == {"ada": (10, 10), "ben": (5, 10)}


def test_a_corrected_test_reaches_every_release(marked):
    edit(marked, "title", "few minutes", "few seconds")
    rebuild(marked)
    edit(marked, "total_test", "close_to(sum(WAITS))", "close_to(either(sum(WAITS), max(WAITS)))")
    assert "A test has changed for 2" in rebuild(marked)
    assert totals(marked)["ben"] == (None, 10)
    assert "1 gain, 0 lose, 1 stay" in grade(marked).moved
    assert [mark.score for mark in marks(marked)["ben"].marks if mark.question.key != "double"] == [
        2,
        1.5,
        2.5,
    ]


def test_a_wrong_solution_can_be_corrected_along_with_its_test(marked):
    edit(marked, "title", "few minutes", "few seconds")
    edit(marked, "double", "2 * total", "2 * max(waits)")
    edit(marked, "double_test", "2 * sum(WAITS)", "2 * max(WAITS)")
    rebuild(marked)
    grade(marked)
    assert totals(marked) == {"ada": (9, 10), "ben": (5, 10)}


def test_a_changed_question_leaves_earlier_work_with_its_own_test(marked):
    edit(marked, "double-question", "`double`.", "`double`, which is now three times the total.")
    edit(marked, "double", "2 * total", "3 * total")
    edit(marked, "double_test", "2 * sum", "3 * sum")
    assert "keeps its own test of double" in rebuild(marked)
    submit(marked, "cy", work(marked, why=None, how=None))
    assert grade(marked).graded_now == 1
    assert totals(marked) == {"ada": (10, 10), "ben": (5, 10), "cy": (2, 10)}


def test_sections_with_their_own_numbers_are_graded_together(tiny):
    typed_in = {"total": "total = 12", "double": "double = 24", "how": None}
    first = work(tiny, **typed_in)
    exported = {**first, "metadata": {}}
    edit(tiny, "numbers", "[2, 3, 7]", "[5, 6, 9]")
    rebuild(tiny)
    edit(tiny, "why", "The model", "The better model")
    edit(tiny, "total_test", "close_to(sum(WAITS))", "close_to(sum(WAITS), digits=3)")
    rebuild(tiny)
    for student, notebook in {
        "first": first,
        "id": exported,
        "copy": work(tiny, **typed_in),
    }.items():
        submit(tiny, student, notebook)
    submit(tiny, "second", work(tiny, total="total = 20.04", double="double = 40", how=None))
    assert "an earlier release's numbers: first, id\n" in summary(TINY, grade(tiny))
    assert {
        s: (m.status, m.so_far, m.marks[1].question.model_answer) for s, m in marks(tiny).items()
    } == {
        "first": (Status.WAITING, 3, "The better model why of 12."),
        "id": (Status.WAITING, 3, "The better model why of 12."),
        "copy": (Status.WAITING, 0, "The better model why of 20."),
        "second": (Status.WAITING, 3, "The better model why of 20."),
    }


def tick_second_point(course):
    with Book(course, TINY) as book, book.changing():
        ben = book.submissions(["ben"])[0]
        point = ben.marks[1].question.scheme[1]
        book.add(Judgement(*ben.judgement(ben.marks[1]).subject, ticks=(point.id,)), "ben")
    return point


def test_ticks_follow_their_point_when_it_is_moved_reworded_and_revalued(marked):
    tick_second_point(marked)
    edit(marked, "why", "\n- (1) Gives a reason for it.", "")
    edit(marked, "why", "- (1) Names", "- (2) Gives a good reason for it.\n- (1) Names")
    assert "1 gain" in rebuild(marked)
    assert marks(marked)["ben"].marks[1].score == 2


def test_gifts_and_overrides_say_what_moves_and_can_be_undone(marked, capsys):
    gift = "adjust", TINY, "total", "--everyone"
    assert bayeslabs(marked, *gift) == 1  # it needs a reason
    assert bayeslabs(marked, *gift, "--reason", "Unclear.", "--dry-run") == 0
    assert "1 gain, 0 lose, 1 stay the same" in capsys.readouterr().out
    assert totals(marked)["ben"] == (5, 10)
    bayeslabs(marked, *gift, "--reason", "Unclear.")
    assert totals(marked) == in_nbgrader(marked) == {"ada": (10, 10), "ben": (7, 10)}
    bayeslabs(marked, *gift, "--undo")

    override = "adjust", TINY, "why", "--student", "ben"
    assert bayeslabs(marked, *override, "--score", "4", "--reason", "Appeal.") == 1
    assert bayeslabs(marked, *override, "--undo") == 1  # the marker's own mark is no override
    bayeslabs(marked, *override, "--score", "2", "--reason", "First appeal.")
    bayeslabs(marked, *override, "--score", "3", "--reason", "Appeal.")
    why = marks(marked)["ben"].marks[1]
    assert (why.score, why.comment, bool(why.marker.by and why.marker.at)) == (3, "Appeal.", True)
    bayeslabs(marked, *override, "--undo")
    assert (totals(marked)["ben"], marks(marked)["ben"].marks[1].comment) == ((5, 10), "Say more.")


def held_for_old_tests(course):
    return {
        student: [problem.question for problem in each.problems if problem.cause == "old-tests"]
        for student, each in marks(course).items()
    }


def test_marks_outlast_their_files_but_are_held_once_their_test_is_corrected(marked):
    shutil.rmtree(marked.root / "submitted")
    shutil.rmtree(marked.root / "autograded")
    assert grade(marked, force=True).graded_now == 0
    assert totals(marked) == {"ada": (10, 10), "ben": (5, 10)}
    graded = support.read_notebook(marked.folder("autograded", TINY, "ben") / f"{TINY}.ipynb")
    assert cell(graded, "total")["source"] == "total = max(waits)"

    edit(marked, "double_test", "2 * sum(WAITS)", "2 * sum(WAITS), digits=3")
    assert "may not reach 2" in rebuild(marked)
    assert held_for_old_tests(marked) == {"ada": ["double"], "ben": ["double"]}
    assert [mark.question.key for mark in marks(marked)["ben"].in_doubt] == ["double"]
    give(marked, "ben", "double", 0, "Checked.")
    assert totals(marked) == {"ada": (None, 10), "ben": (4, 10)}
    submit(marked, "ada", work(marked))
    grade(marked)
    assert totals(marked)["ada"] == (10, 10)


def test_work_on_a_replaced_question_is_held_at_each_correction_of_its_successor(marked):
    def replace_double(notebook):
        remove("double-question", "double", "double_test")(notebook)
        where = position(notebook, "how-question")
        notebook["cells"][where:where] = coded("twice", "twice = 2 * total", "2 * sum(WAITS)", 1)

    rebuild(marked, replace_double)
    for correction in "digits=4", "digits=3":
        assert totals(marked) == {"ada": (10, 10), "ben": (5, 10)}
        edit(marked, "twice_test", "2 * sum(WAITS)", f"2 * sum(WAITS), {correction}) #")
        rebuild(marked)
        assert held_for_old_tests(marked) == {"ada": ["double"], "ben": ["double"]}
        assert bayeslabs(marked, "accept", TINY, "old-tests") == 0


def test_a_renamed_notebook_is_the_same_lab(marked):
    point = tick_second_point(marked)
    with Book(marked, TINY) as book, book.changing():
        book.add(PointEdit(f"{TINY}/why", replace(point, share=1), point))
    bayeslabs(marked, "adjust", TINY, "how", "--everyone", "--reason", "Unclear.")
    edit(marked, "total_test", "close_to(sum(WAITS))", "close_to(either(sum(WAITS), max(WAITS)))")
    edit(marked, "total_test", '"points": 2', '"points": 12')
    source = marked.folder("source", TINY) / f"{TINY}.ipynb"
    source.rename(source.with_stem("renamed"))
    assert bayeslabs(marked, "build", TINY) == 0
    given = support.read_notebook(marked.folder("release", TINY) / "renamed.ipynb")
    submit(marked, "cy", {"renamed.ipynb": given})
    grade(marked)
    found = marks(marked)
    assert [found[who].marks[0].score for who in ("ada", "ben", "cy")] == [12, 12, 0]
    assert (found["ben"].marks[1].score, found["cy"].total) == (3, 4)
    assert found["cy"].marks[1].question.scheme[1] == replace(point, share=1)


def test_a_test_of_a_name_that_was_never_asked_for_is_no_correction(tiny):
    edit(tiny, "double", "double = 2 * total", "factor = 2\ndouble = factor * total")
    rebuild(tiny)
    submit(tiny, "ada", work(tiny, why=None, how=None))
    edit(tiny, "double-question", "`double`.", "`double`, by way of `factor`.")
    edit(tiny, "double_test", "hints(", 'expect("factor").close_to(2)\nhints(')
    assert "keeps its own test of double" in rebuild(tiny)
    assert grade(tiny).submissions[0].total == 3


def test_another_written_question_in_the_same_cell_leaves_earlier_work_its_scheme(marked):
    scheme = marks(marked)["ben"].marks[1].question.scheme
    edit(marked, "why-question", "Explain why.", "Which wait is the longest?")
    edit(marked, "why", "Names the operation.", "Picks the last.")
    edit(marked, "why", "Gives a reason for it.", "Uses units.")
    assert "keeps its own scheme for why" in rebuild(marked)
    edit(marked, "how-question", "Explain", "Now explain")
    rebuild(marked)
    edit(marked, "how", "Names the operation.", "Picks the last.")
    edit(marked, "how", "Gives a reason for it.", "Uses units.")
    rebuild(marked)
    _, why, _, how = marks(marked)["ben"].marks
    assert why.question.scheme == scheme and how.question.scheme[1].text == "Uses units."


def test_build_says_when_it_scales_a_scheme(tiny, caplog):
    edit(tiny, "why", "(1) Names", "(2) Names")
    rebuild(tiny)
    (warning,) = [line for line in caplog.messages if "scheme" in line]
    assert "(how): its scheme adds up to 2 and the question is worth 4" in warning


def test_a_reference_function_concerns_only_the_lab_that_uses_it(
    built_course, tmp_path, monkeypatch
):
    edited = tmp_path / "reference.py"
    edited.write_text(questions.REFERENCE.read_text().replace("a_post / (", "1.0 * a_post / ("))
    monkeypatch.setattr(questions, "REFERENCE", edited)
    changed = {}
    for lab in LAB1, LAB2:
        given = support.setting_of(built_course.root, lab).releases[-1]
        changed[lab] = questions.with_tests(given.release, given.notebooks) != given.release
    assert changed == {LAB1: False, LAB2: True}


def test_work_arrives_on_a_release_whose_question_was_split_before_any_grading(tiny):
    early = work(tiny, why=None)
    rebuild(tiny, split_how)
    submit(tiny, "ada", early)
    grade(tiny)
    give(tiny, "ada", "how", 4)
    assert totals(tiny) == in_nbgrader(tiny) == {"ada": (7, 14)}


def test_a_dropped_question_stays_dropped_when_another_is_later_added_there(marked):
    rebuild(marked, remove("how-question", "how"))
    rebuild(marked, lambda notebook: notebook["cells"].extend(written("other", 10)))
    assert totals(marked) == {"ada": (6, 6), "ben": (2.5, 6)}


def test_a_number_changed_in_a_stub_is_a_changed_question(tiny):
    edit(tiny, "double", "### BEGIN SOLUTION\ndouble = 2", "k = 2\n### BEGIN SOLUTION\ndouble = k")
    rebuild(tiny)
    submit(tiny, "ada", work(tiny, why=None, how=None))
    edit(tiny, "double", "k = 2", "k = 3")
    edit(tiny, "double_test", "2 * sum", "3 * sum")
    rebuild(tiny)
    assert grade(tiny).submissions[0].total == 3


def test_new_numbers_leave_a_finished_class_and_the_markers_scheme_alone(marked):
    edit(marked, "why", "Gives a reason for it.", "Gives a reason for {{sum(WAITS)}}.")
    rebuild(marked)
    point = tick_second_point(marked)
    with Book(marked, TINY) as book, book.changing():
        book.add(PointEdit(f"{TINY}/why", replace(point, share=1), point))
    edit(marked, "numbers", "[2, 3, 7]", "[5, 6, 9]")
    rebuild(marked)
    assert totals(marked) == {"ada": (10, 10), "ben": (6.5, 10)}


def test_an_answer_whose_ticked_point_has_gone_is_marked_again(marked):
    tick_second_point(marked)
    edit(marked, "why", "- (1) Gives a reason for it.", "- (1) Uses units.\n- (1) Is brief.")
    rebuild(marked)
    assert marks(marked)["ben"].unmarked == ["why"]


def test_an_empty_cell_does_not_decide_the_release(tiny):
    early = support.insert_after(work(tiny, why=None, how=None), "how", "")
    empty = {**support.new_cell(""), "id": "empty"}
    rebuild(tiny, lambda notebook: notebook["cells"].extend([empty, *written("other", 5)]))
    submit(tiny, "ada", early)
    grade(tiny)
    assert totals(tiny) == {"ada": (3, 10)}


def test_a_gift_reaches_the_question_that_was_replaced(marked):
    rebuild(marked, split_how)
    for key, total in ("how_first", 7.5), ("how_second", 10.5):
        bayeslabs(marked, "adjust", TINY, key, "--everyone", "--reason", "Unclear.")
        assert totals(marked)["ben"] == (total, 14)


def test_an_override_replaces_a_mistyped_score_whole(marked):
    type_in_formgrader(marked, "ben", "why", 30, lab=TINY)
    bayeslabs(
        marked, "adjust", TINY, "why", "--student", "ben", "--score", "3", "--reason", "Typo."
    )
    assert totals(marked)["ben"] == (6.5, 10)


def test_numbers_typed_in_by_hand_leave_earlier_work_its_own_scheme(marked):
    edit(marked, "double-question", "`double`.", "`double`, which is now 3 times the total.")
    edit(marked, "double", "2 * total", "3 * total")
    edit(marked, "double_test", "2 * sum", "3 * sum")
    edit(marked, "how", "Names the operation.", "Names the operation, 3 times.")
    rebuild(marked)
    assert marks(marked)["ben"].marks[-1].question.scheme[0].text == "Names the operation."
