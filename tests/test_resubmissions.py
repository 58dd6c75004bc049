"""Work and records change, and no mark ends up on an answer that it was not given for."""

import base64
import copy
import random
import resource
import shutil
from dataclasses import replace

import pytest

from bayeslabs.adjust import accept as accepting
from bayeslabs.model.problem import Cause
from bayeslabs.model.standing import Status
from bayeslabs.store.book import Book
from bayeslabs.store.course import Course
from tests.support import cell, command, insert_after, new_cell, type_in_formgrader
from tests.tiny_lab import TINY, edit, give, grade, marks, rebuild, submit, work

FILE = f"{TINY}.ipynb"


def hand_in(course, files, student="ada"):
    shutil.rmtree(course.folder("submitted", TINY, student), ignore_errors=True)
    submit(course, student, files)
    grade(course)
    return marks(course)[student]


def mark_both(course, student="ada"):
    give(course, student, "why", 3, "Good.")
    give(course, student, "how", 4)


def causes(submission):
    return [problem.cause for problem in submission.problems]


def choose(course, grading):
    with Book(course, TINY) as book, book.changing():
        (ada,) = book.submissions()
        book.add(replace(ada.resolution, counts=grading.work), "ada")
    return marks(course)["ada"]


def with_added_cell(course, number):
    return insert_after(work(course), "why", new_cell(f"And reason {number}.", "markdown"))


def with_pasted_picture(course, number):
    notebook = work(course, why="![](attachment:a.png)")
    picture = base64.b64encode(bytes([number] * 9)).decode()
    cell(notebook, "why")["attachments"] = {"a.png": {"image/png": picture}}
    return notebook


def with_linked_picture(course, number):
    return {FILE: work(course, why="![](a.png)"), "a.png": bytes([number] * 9)}


def with_a_scan(course, number):
    return {FILE: work(course, why="See the scan."), "a.jpg": bytes([number] * 9)}


def test_any_answer_may_be_on_a_scan_so_a_new_scan_is_marked_again(tiny):
    hand_in(tiny, with_a_scan(tiny, 1))
    mark_both(tiny)
    assert hand_in(tiny, with_a_scan(tiny, 2)).unmarked == ["why", "how"]


def test_a_scans_marks_outlast_new_numbers(tiny):
    hand_in(tiny, {"scan.pdf": "%PDF-"})
    mark_both(tiny)
    edit(tiny, "numbers", "[2, 3, 7]", "[5, 6, 9]")
    rebuild(tiny)
    assert grade(tiny, force=True).submissions[0].so_far == 7


def test_a_kept_attempt_is_held_when_a_test_changes(tiny):
    hand_in(tiny, work(tiny, why=None, how=None))
    assert choose(tiny, hand_in(tiny, {FILE: "{"}).grading).total == 3
    edit(tiny, "total_test", "close_to(sum(WAITS))", "close_to(sum(WAITS), digits=3)")
    rebuild(tiny)
    assert marks(tiny)["ada"].causes == {Cause.OLD_TESTS}
    accept(tiny)
    assert marks(tiny)["ada"].total == 3
    edit(tiny, "total_test", "digits=3", "digits=2")
    rebuild(tiny)
    assert marks(tiny)["ada"].causes == {Cause.OLD_TESTS}


def accept(course):
    with Book(course, TINY) as book, book.changing():
        (ada,) = book.submissions()
        book.add(replace(ada.resolution, accepted=frozenset(causes(ada))), "ada")


def test_an_earlier_attempt_keeps_its_own_time_or_is_held(tiny):
    tiny.config.LateSubmissionPlugin.penalty_method = "zero"
    with tiny.gradebook() as gradebook:
        gradebook.update_or_create_assignment(TINY, duedate="2027-03-01 12:00 UTC")
    hand_in(tiny, {FILE: work(tiny, why=None, how=None), "timestamp.txt": "2027-03-01 11:00 UTC"})
    damaged = hand_in(tiny, {FILE: "{", "timestamp.txt": "2027-03-03 11:00 UTC"})
    assert choose(tiny, damaged.grading).total == 3
    hand_in(tiny, work(tiny, why=None, how=None), "ben")  # with no time
    hand_in(tiny, {FILE: "{", "timestamp.txt": "2027-03-03 11:00 UTC"}, "ben")
    assert Cause.OTHER_TIME in marks(tiny)["ben"].causes


def test_a_copy_that_differs_only_by_a_correction_is_not_passed_over(tiny):
    wrong = insert_after(work(tiny, double="double = 1"), "setup", "scratch = 1")
    mended = insert_after(copy.deepcopy(wrong), "double_test", "double = 24")
    assert causes(hand_in(tiny, {FILE: wrong, "tiny (1).ipynb": mended})) == [Cause.OTHER_COPY]


def test_a_draft_beside_the_fuller_copy_matters_only_where_that_loses_marks(tiny):
    draft = work(tiny, double="double = 1", why=None)
    assert causes(hand_in(tiny, {FILE: work(tiny, total="total = 1"), "old.ipynb": draft})) == [
        Cause.UNUSED_FILE
    ]
    assert "old.ipynb has another answer to total." in marks(tiny)["ada"].cause
    assert causes(hand_in(tiny, {FILE: work(tiny), "old.ipynb": draft})) == []


@pytest.mark.parametrize("made", [with_added_cell, with_pasted_picture, with_linked_picture])
def test_any_change_to_an_answer_brings_it_back_to_be_marked(tiny, made):
    hand_in(tiny, made(tiny, 1))
    mark_both(tiny)
    again = hand_in(tiny, made(tiny, 2))
    assert (again.unmarked, again.so_far, again.marks[1].comment) == (["why"], 7, "")
    assert again.marks[1].earlier.comment == "Good."
    assert hand_in(tiny, made(tiny, 1)).total == 10


def test_a_restored_backup_puts_no_old_mark_on_a_new_answer(tiny):
    hand_in(tiny, work(tiny))
    mark_both(tiny)
    backup = (tiny.root / "gradebook.db").read_bytes()
    hand_in(tiny, work(tiny, why="No idea.", how="Guess."))
    give(tiny, "ada", "why", 0)
    (tiny.root / "gradebook.db").write_bytes(backup)
    assert marks(tiny)["ada"].total is None
    type_in_formgrader(tiny, "ada", "how", 1, lab=TINY)  # which shows the second attempt
    grade(tiny)
    assert [mark.score for mark in marks(tiny)["ada"].marks] == [2, None, 1, 1]

    (tiny.root / "gradebook.db").write_bytes(backup)
    shutil.rmtree(tiny.root / "submitted")
    grade(tiny)
    assert causes(marks(tiny)["ada"]) == [Cause.FILES_GONE]
    assert "No idea." in (tiny.folder("autograded", TINY, "ada") / FILE).read_text()


def test_a_blank_earns_nothing_when_autograded_has_been_deleted(tiny):
    hand_in(tiny, work(tiny))
    mark_both(tiny)
    shutil.rmtree(tiny.root / "autograded")
    emptier = hand_in(tiny, work(tiny, how=None))
    assert causes(emptier) == [Cause.SHRUNK]
    assert choose(tiny, emptier.grading).total == 6


def test_held_work_is_still_held_with_a_restored_or_rebuilt_gradebook(tiny):
    database = tiny.root / "gradebook.db"
    empty = database.read_bytes()
    hand_in(tiny, {FILE: work(tiny, why=None, how=None), "answers.txt": "Waits add up."})
    database.write_bytes(empty)
    assert marks(tiny)["ada"].status is Status.ATTENTION
    database.unlink()
    assert command(tiny, "bayeslabs", "build").returncode == 0
    grade(tiny)
    assert causes(marks(tiny)["ada"]) == [Cause.UNUSED_FILE]


def test_a_scan_marked_in_full_is_finished_and_a_later_notebook_is_the_markers_choice(tiny):
    assert causes(hand_in(tiny, {"scan.pdf": "%PDF-"})) == [Cause.UNREADABLE]
    for name in "total_test", "why", "double_test", "how":
        type_in_formgrader(tiny, "ada", name, 1, lab=TINY)
    assert marks(tiny)["ada"].total == 4
    both = hand_in(tiny, work(tiny, double=None, why=None, how=None))
    assert (causes(both), both.so_far) == ([Cause.SCAN_MARKED], 2)
    assert choose(tiny, both.rival).total == 4
    assert choose(tiny, both.grading).total == 2


def test_a_much_emptier_resubmission_is_the_markers_choice(tiny):
    hand_in(tiny, work(tiny))
    mark_both(tiny)
    emptier = hand_in(tiny, work(tiny, total=None, double=None, why=None, how=None))
    assert (causes(emptier), emptier.so_far) == ([Cause.SHRUNK], 0)
    assert choose(tiny, emptier.rival).total == 10
    assert "Waits add up." in (tiny.folder("autograded", TINY, "ada") / FILE).read_text()


@pytest.mark.parametrize("earlier", ["scan alone", "scan beside", "marked scan beside", "typed"])
def test_written_answers_that_a_resubmission_leaves_out_are_not_lost_unseen(tiny, earlier):
    blank, scan = work(tiny, why=None, how=None), {"written.pdf": "%PDF-"}
    first = {"scan alone": scan, "typed": work(tiny, how=None)}.get(earlier, {FILE: blank} | scan)
    hand_in(tiny, first)
    if earlier.startswith("marked"):
        mark_both(tiny)
    latest = hand_in(tiny, blank)
    assert causes(latest) == [Cause.SHRUNK] and "leaves why" in latest.cause
    mark_both(tiny)
    assert marks(tiny)["ada"].total == 10


def test_what_was_accepted_for_an_earlier_attempt_stands_when_it_is_chosen(tiny):
    notebook = work(tiny, double="double = 1", why=None, how=None)
    assert causes(hand_in(tiny, {FILE: notebook, "scan.pdf": "%PDF-"})) == [Cause.UNUSED_FILE]
    assert accepting.run(tiny, TINY, "unused-file", None, undo=False) == 0
    emptier = hand_in(tiny, work(tiny, total=None, why=None, how=None))
    assert choose(tiny, emptier.rival).total == 2


def test_a_resubmission_may_drop_an_answer_that_earned_nothing(tiny):
    hand_in(tiny, work(tiny, double="double = 1", why=None, how=None))
    assert hand_in(tiny, work(tiny, double=None, why=None, how=None)).total == 2


def test_a_chosen_attempt_still_counts_once_it_has_nothing_more_to_lose(tiny):
    hand_in(tiny, work(tiny, how=None))
    choose(tiny, hand_in(tiny, work(tiny, double="double = 1", why=None, how=None)).rival)
    give(tiny, "ada", "why", 0)
    assert marks(tiny)["ada"].total == 3


@pytest.mark.parametrize("is_chosen", [False, True])
def test_a_damaged_third_attempt_keeps_the_best_of_the_first_two(tiny, is_chosen):
    hand_in(tiny, work(tiny))
    mark_both(tiny)
    emptier = hand_in(tiny, work(tiny, double=None, why=None, how=None))
    if is_chosen:
        choose(tiny, emptier.rival)
    damaged = hand_in(tiny, {FILE: "{"})
    assert (causes(damaged)[0], damaged.so_far) == (Cause.EARLIER_KEPT, 10)


def test_a_corrupt_resubmission_keeps_the_earlier_work_and_lowering_the_flag_accepts_it(tiny):
    hand_in(tiny, work(tiny))
    mark_both(tiny)
    corrupt = hand_in(tiny, {FILE: "{"})
    assert (corrupt.status, corrupt.so_far, corrupt.total) == (Status.ATTENTION, 10, None)
    assert "its marks are kept" in corrupt.cause
    assert "Waits add up." in (tiny.folder("autograded", TINY, "ada") / FILE).read_text()
    with tiny.gradebook() as gradebook:
        gradebook.find_submission_notebook(TINY, TINY, "ada").flagged = False
        gradebook.db.commit()
    grade(tiny, force=True)
    assert marks(tiny)["ada"].total == 10


def test_a_comment_is_withdrawn_when_its_answer_is_corrected(tiny):
    hand_in(tiny, work(tiny, total="total = 1"))
    type_in_formgrader(tiny, "ada", "total_test", None, "Add them up.", lab=TINY)
    assert marks(tiny)["ada"].marks[0].comment == "Add them up."
    assert hand_in(tiny, work(tiny)).marks[0].comment == ""
    with tiny.gradebook() as gradebook:
        assert gradebook.find_comment("total", TINY, TINY, "ada").manual_comment is None


def test_reading_writes_nothing(tiny):
    hand_in(tiny, {FILE: work(tiny), "timestamp.txt": "2027-03-02 12:00 UTC"})
    with tiny.gradebook() as gradebook:
        gradebook.update_or_create_assignment(TINY, duedate="2027-03-01 12:00 UTC")
    type_in_formgrader(tiny, "ada", "why", 2, extra=0.5, lab=TINY)
    tiny.config.LateSubmissionPlugin.penalty_method = "zero"
    before = {path: path.read_bytes() for path in tiny.root.rglob("*") if path.is_file()}
    assert (marks(tiny)["ada"].so_far, marks(tiny)["ada"].penalty) == (5.5, 5.5)
    assert {path: path.read_bytes() for path in tiny.root.rglob("*") if path.is_file()} == before


def test_a_course_folder_with_signs_that_a_url_would_read(tiny):
    odd = Course.open(tiny.root.rename(tiny.root.with_name("why? 50%20")))
    submit(odd, "ada", work(odd, why=None, how=None))
    assert command(odd, "nbgrader", "autograde", TINY).returncode == 0
    assert "ada" in command(odd, "nbgrader", "db", "student", "list").stdout
    assert marks(odd)["ada"].total == 3
    assert list(odd.root.parent.iterdir()) == [odd.root]


def test_a_gradebook_that_cannot_grow_gives_one_line_and_loses_nothing(tiny):
    hand_in(tiny, work(tiny))
    size = (tiny.root / "gradebook.db").stat().st_size
    submit(tiny, "ben", work(tiny, why=random.Random(1).randbytes(size).hex()))

    def full_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))

    done = command(tiny, "bayeslabs", "grade", TINY, preexec_fn=full_disk)
    assert done.returncode == 1 and "Traceback" not in done.stderr
    assert done.stderr.splitlines()[-1].startswith("bayeslabs grade: the gradebook cannot be used")
    assert [submission.so_far for submission in grade(tiny).submissions] == [3, 3]
