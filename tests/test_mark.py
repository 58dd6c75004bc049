"""The marking view's screens on a real course, without a browser."""

import multiprocessing
import os
import shutil
import statistics
import tarfile
import tempfile
import time
from datetime import datetime
from pathlib import Path

import pytest
from markupsafe import escape

from bayeslabs.grade.command import grade_class
from bayeslabs.mark.claims import Claim
from bayeslabs.mark.command import write_notebook
from bayeslabs.mark.desk import Desk
from bayeslabs.mark.entry import Refused
from bayeslabs.mark.pile import Item
from bayeslabs.model.standing import Status
from bayeslabs.store.book import Book
from bayeslabs.store.course import Course
from demo.work import LAB1, bank, mistaken
from tests import tiny_lab
from tests.small_class import SLIP, WRITTEN, drawing, graded_class, ordinary_assignment
from tests.support import cell, finished, give, insert_after, marks, new_cell, released, submit
from tests.test_upgrade import FORMAT_1
from tests.tiny_lab import TINY
from tests.written_class import hand_in, written_class

FIRST = WRITTEN[0]


@pytest.fixture
def course(built_course, tmp_path):
    return graded_class(built_course, tmp_path)


def desk_at(course, lab=LAB1, marker=""):
    return Desk(Book(course, lab), marker)


def on_screen(desk):
    return next(iter(desk.shown)) if desk.screen == "answer" else None


def tick(desk, *points, **fields):
    scheme = desk.shown[on_screen(desk)].mark.question.scheme
    ticks = {f"tick-{scheme[n - 1].id}": "on" for n in points} or {"tick-none": "on"}
    desk.save({**ticks, "twins": "on", **fields})


def scheme_form(desk, *worths):
    form = {"marks-new": "", "text-new": "", "note-new": ""}
    for point, worth in zip(desk.edited.scheme, worths, strict=True):
        form |= {f"marks-{point.id}": worth, f"text-{point.id}": point.text, f"note-{point.id}": ""}
    return form


def mark_of(course, item):
    return next(m for m in marks(course)[item.student].marks if m.question.id == item.question)


def hand_in_again(course, student, files):
    shutil.rmtree(course.folder("submitted", LAB1, student))
    submit(course, student, files)
    grade_class(course, LAB1)


def test_two_markers_share_a_class_and_see_no_blank_answer(course):
    desks, shown = [desk_at(course), desk_at(course)], []
    while busy := [desk for desk in desks if on_screen(desk)]:
        assert len({on_screen(desk) for desk in busy}) == len(busy)
        for desk in busy:
            shown += desk.shown
            tick(desk, 1)
    assert len(shown) == len(set(shown)) == 3 * len(WRITTEN) - 1
    assert [s.status for s in marks(course).values()] == [Status.GRADED] * 3 + [Status.ATTENTION]


def test_a_name_at_the_top_of_the_notebook_is_not_shown_unasked(tiny):
    name = new_cell("By Ada Example", "markdown")
    tiny_lab.submit(tiny, "ada", insert_after(tiny_lab.work(tiny), "title", name))
    tiny_lab.grade(tiny)
    shown, _, folded = desk_at(tiny, TINY).html.partition('<details id="rest" >')
    assert "Ada" not in shown and "By Ada Example" in folded.partition("</details>")[0]


def test_an_answer_written_in_the_wrong_place_can_be_read_and_marked(tiny):
    stray = new_cell("They add up because each wait is a length of time. " * 2, "markdown")
    tiny_lab.submit(tiny, "ada", insert_after(tiny_lab.work(tiny, why=None), "title", stray))
    tiny_lab.grade(tiny)
    desk = desk_at(tiny, TINY)
    desk.student("ada")
    assert "look here" in desk.html
    desk.open(1)
    assert "a length of time" in desk.html.partition('<details id="rest" open>')[2]
    tick(desk, 1, 2)
    assert (
        tiny_lab.marks(tiny)["ada"].unmarked == ["how"]
        and not desk.pile.submissions["ada"].problems
    )


def test_going_back_to_an_answer_that_another_marker_has(course):
    first = desk_at(course, marker="A")
    item = on_screen(first)
    first.skip()
    second = desk_at(course, marker="B")
    assert on_screen(second) == item
    first.back()
    assert "Another marker has this answer open" in first.html
    tick(first, 1, 2)
    with pytest.raises(Refused, match="Another marker marked"):
        tick(second, 1, comment="Too short.")
    assert on_screen(second) == item and "On record" in second.html and not second.saved
    assert (mark_of(course, item).score, mark_of(course, item).marker.by) == (2, "A")


def test_a_score_typed_in_the_formgrader_is_not_overwritten_unseen(course):
    desk = desk_at(course)
    item = on_screen(desk)
    with course.gradebook() as gradebook:
        gradebook.find_grade(FIRST, LAB1, LAB1, item.student).manual_score = 2
        gradebook.db.commit()
    with pytest.raises(Refused, match="Another marker marked"):
        tick(desk, 1)
    assert mark_of(course, item).score == 2
    tick(desk, 1)
    assert mark_of(course, item).score == 1


def test_a_mark_never_lands_on_an_answer_that_replaced_the_one_shown(course):
    desk = desk_at(course)
    item = on_screen(desk)
    submit(course, item.student, finished(course, **{FIRST: "My second thoughts."}))
    for _ in "replaced", "not graded":
        with pytest.raises(Refused):
            tick(desk, 1)
    grade_class(course, LAB1)
    with pytest.raises(Refused, match="was replaced"):
        tick(desk, 1)
    assert "My second thoughts." in desk.html and mark_of(course, item).score is None
    tick(desk, 1, comment="Say more.")
    hand_in_again(course, item.student, finished(course, **{FIRST: "My third thoughts."}))
    desk.answer(*item)
    assert "changed after it was marked" in desk.html and "Say more." in desk.html
    assert mark_of(course, item).comment == ""


def test_only_the_same_words_about_the_same_results_are_marked_once(course):
    same = {FIRST: "See the attached scan."}
    slip = {SLIP: mistaken(LAB1, SLIP, bank(LAB1)[SLIP]["mistakes"][0])}
    for student in "ada", "ada2", "ada3":
        submit(course, student, finished(course, **same))
    submit(course, "slip", finished(course, **same, **slip))
    for student in "photo", "photo2":
        submit(
            course, student, {f"{LAB1}.ipynb": finished(course, **same), "p.png": drawing("png")}
        )
    grade_class(course, LAB1)
    desk, question = desk_at(course), f"{LAB1}/{FIRST}"
    for student in "slip", "photo":
        desk.answer(student, question)
        assert list(desk.shown) == [Item(student, question)]
    assert "p.png was not used" in desk.html and "data:image/png" in desk.file("p.png")
    desk.answer("ada", question)
    give(course, "ada3", FIRST, 2)
    tick(desk, 2)
    assert desk.saved == "Saved 1 of 2 for 2 students."
    scores = {student: mark_of(course, Item(student, question)).score for student in marks(course)}
    assert {s: n for s, n in scores.items() if n is not None} == {"ada": 1, "ada2": 1, "ada3": 2}


def test_each_student_is_marked_on_their_own_numbers(tiny):
    tiny_lab.edit(tiny, "why", "Names the operation.", "Gets {{sum(WAITS)}}.")
    for student, waits in ("ada", "2, 3, 7"), ("resit", "20, 30, 7"):
        numbers = {"source": f"### NUMBERS: DECLARED\nWAITS = [{waits}]"}
        tiny_lab.rebuild(tiny, lambda source, new=numbers: cell(source, "numbers").update(new))
        tiny_lab.submit(tiny, student, tiny_lab.work(tiny))
    tiny_lab.grade(tiny)
    desk = desk_at(tiny, TINY)
    desk.scheme(f"{TINY}/why")
    desk.save_scheme(scheme_form(desk, "1.5", "1.5") | {f"note-{desk.edited.scheme[0].id}": "Add."})
    for student, total in ("ada", 12), ("resit", 57):
        desk.answer(student, f"{TINY}/why")
        assert len(desk.shown) == 1
        assert f"The model why of {total}." in desk.html and f"Gets {total}." in desk.html


def test_everyone_with_a_point_follows_it_after_the_marker_is_told(course):
    desk = desk_at(course)
    item = on_screen(desk)
    tick(desk, 1)
    staying = on_screen(desk)
    desk.scheme(item.question)
    form = scheme_form(desk, "1.5", "0.5") | {
        "marks-new": "-0.5",
        "text-new": "Calls it a p-value.",
    }
    with pytest.raises(Refused, match="1 gain, 0 lose"):
        desk.save_scheme(form)
    assert mark_of(course, item).score == 1
    desk.save_scheme(form)
    assert on_screen(desk) == staying and "Calls it a p-value." in desk.html
    tick(desk, 1, 3)
    assert (mark_of(course, item).score, mark_of(course, staying).score) == (1.5, 1)


def test_marks_of_an_earlier_sitting_are_listed_and_changed(course):
    desk, items = desk_at(course, marker="A"), []
    for points in [1], [2], [1, 2]:
        items.append(on_screen(desk))
        tick(desk, *points)
    later = desk_at(course, marker="B")

    def listed(*label):
        later.marked(items[0].question, *label)
        return set(later.listed.items)

    assert listed("Score", "1") == set(items[:2]) and listed("Marker", "A") == set(items)
    assert listed("Without point", "1") == {items[1]}
    later.open(0)
    tick(later, 1, 2)
    assert later.screen == "marked" and listed("Marker", "B") == {items[1]}
    later.open(0)
    later.withdraw()
    assert mark_of(course, items[1]).score is None


def test_a_regrade_request(course):
    desk, item = desk_at(course, marker="Head marker"), Item("ben", f"{LAB1}/{SLIP}_test")
    before = mark_of(course, item)
    desk.student("ben")
    desk.open(desk.listed.items.index(item))
    desk.save({"score": "2", "comment": "The question was unclear."})
    desk.student("ben")
    assert before.score < mark_of(course, item).score == 2
    for shown in "The question was unclear.", "Head marker, ", f"{LAB1}.ipynb":
        assert shown in desk.html
    assert "BEGIN HIDDEN" not in desk.notebook(marks(course)["ben"].grading.work)
    desk.open(desk.listed.items.index(item))
    desk.withdraw()
    assert mark_of(course, item).score == before.score


def test_a_notebook_arrives_after_its_scan_was_marked(course):
    desk = desk_at(course)
    desk.student("scan")
    desk.open(0)
    while on_screen(desk):
        desk.save({"score": str(min(desk.shown[on_screen(desk)].mark.question.weight, 1))})
    by_hand = marks(course)["scan"].total
    assert by_hand == sum(m.question.weight > 0 for m in marks(course)["scan"].marks)
    hand_in_again(course, "scan", finished(course, **dict.fromkeys(WRITTEN, "")))
    desk.student("scan")
    assert [choice.outcome.total for choice in desk.choices] == [34, by_hand]
    assert marks(course)["scan"].total is None
    for position, total in (1, by_hand), (0, 34):
        desk.resolve(position)
        assert marks(course)["scan"].total == total
        desk.unresolve()
        assert marks(course)["scan"].status is Status.ATTENTION


def test_a_resubmission_with_much_less_is_resolved_only_at_the_total_shown(course):
    hand_in_again(course, "ada", released(course))
    desk = desk_at(course)
    desk.student("ada")
    assert [choice.outcome.so_far for choice in desk.choices] == [0, 34]
    give(course, "ada", FIRST, 2)
    with pytest.raises(Refused, match="changed while"):
        desk.resolve(0)
    desk.resolve(1)
    assert (marks(course)["ada"].so_far, marks(course)["ada"].status) == (34, Status.WAITING)


def test_the_late_penalty_follows_each_mark(course):
    course.config.LateSubmissionPlugin.penalty_method = "zero"
    with course.gradebook() as gradebook:
        gradebook.update_or_create_assignment(LAB1, duedate=datetime(2030, 1, 1))
    desk = desk_at(course)
    desk.answer("ada", f"{LAB1}/{FIRST}")
    tick(desk, 1, 2)
    with course.gradebook() as gradebook:
        ada = gradebook.find_submission(LAB1, "ada")
        assert ada.late_submission_penalty == pytest.approx(ada.score) == 36


def test_code_and_tasks_of_an_ordinary_assignment_take_a_score(course):
    ordinary_assignment(course)
    desk = desk_at(course, "ps")
    assert "mine" in desk.html and "good" in desk.html and "checkbox" not in desk.html
    desk.save({"score": "1,5", "comment": "Hard to read."})
    assert "Two marks for a plot." in desk.html and "my drawing" in desk.html
    desk.save({"score": "2", "comment": ""})
    assert marks(course, "ps")["ada"].total == 4.5


def test_every_mark_of_an_upgraded_course_can_be_opened_with_its_files_cleared(tmp_path):
    with tarfile.open(FORMAT_1 / "course.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    shutil.rmtree(tmp_path / "submitted")
    desk, comments = desk_at(Course.open(tmp_path)), 0
    for student, submission in desk.pile.submissions.items():
        desk.student(student)
        for position, mark in enumerate(submission.marks):
            if mark.marker or mark.score is None:
                desk.open(position)
                assert escape(mark.comment) in desk.html
                comments += bool(mark.comment)
    assert comments


def test_two_markers_with_one_login_get_a_notebook_each(course):
    first, second = Claim(course), Claim(course)
    path = write_notebook(course, LAB1, first)
    assert write_notebook(course, LAB1, second) != path
    first.drop()
    assert write_notebook(course, LAB1, Claim(course)) == path


def mark_as(user, group, root, both_have_one):
    os.setgroups([group])
    os.setgid(user)
    os.setuid(user)
    os.umask(0o077)
    os.environ["LOGNAME"] = f"marker{user}"
    course = Course.open(root)
    write_notebook(course, LAB1, Claim(course))
    desk = desk_at(course)
    both_have_one.wait(120)
    while on_screen(desk):
        tick(desk, 1)


@pytest.mark.skipif(not hasattr(os, "geteuid") or os.geteuid(), reason="only root can change user")
def test_two_markers_with_their_own_logins(course):
    users, group, context = (61001, 61002), 61000, multiprocessing.get_context("fork")
    with tempfile.TemporaryDirectory() as folder:
        root = shutil.copytree(course.root, folder, dirs_exist_ok=True)
        with Path(root, "nbgrader_config.py").open("a") as settings:
            settings.write("\nc.CourseDirectory.groupshared = True\n")
        for path in [Path(root), *Path(root).rglob("*")]:
            os.chown(path, 0, group)
            path.chmod(0o2770 if path.is_dir() else 0o660)
        # Python itself may be where only root can read it, so all that is needed is loaded first.
        write_notebook(course, LAB1, Claim(course))
        desk = desk_at(course)
        while on_screen(desk):
            tick(desk, 1)
        barrier = context.Barrier(2)
        markers = [
            context.Process(target=mark_as, args=(user, group, Path(root), barrier))
            for user in users
        ]
        for marker in markers:
            marker.start()
        for marker in markers:
            marker.join()
        assert [marker.exitcode for marker in markers] == [0, 0]
        everyone = marks(Course.open(Path(root))).values()
        given = [m.marker.by for submission in everyone for m in submission.marks if m.manual]
    assert set(given) == {f"marker{user}" for user in users} and len(given) == 3 * len(WRITTEN) - 1


def mark_the_first(count, course, everyone):
    """Returns the processor time from each Enter to the next screen."""
    desk, done, seconds = desk_at(course), {}, []
    while (item := on_screen(desk)) and len(seconds) < count:
        key = desk.shown[item].mark.question.key
        done |= {each: everyone[each.student][key] for each in desk.shown}
        start = time.process_time()
        tick(desk, *done[item].points, comment=done[item].comment)
        seconds.append(time.process_time() - start)
    found = {Item(s.student, m.question.id): m for s in marks(course).values() for m in s.marks}
    for item, wanted in done.items():
        assert (found[item].score, found[item].comment) == (len(wanted.points), wanted.comment)
    return seconds


def test_a_varied_class_gets_the_marks_that_it_was_given(built_course, tmp_path):
    """CLASS=300 with pytest's -s prints the time in docs/marking.md."""
    course = Course.open(shutil.copytree(built_course.root, tmp_path / "a course"))
    everyone = written_class(int(os.environ.get("CLASS", 4)))
    hand_in(course, everyone)
    seconds = mark_the_first(60, course, everyone)
    print(f"The next answer took {statistics.median(seconds):.3f} s; at most {max(seconds):.3f} s")
    assert seconds
