"""A pair has one piece of work, however and whenever each of them hands it in."""

import json
from datetime import timedelta
from pathlib import Path

import pytest

from bayeslabs.store.book import Book
from bayeslabs.store.roster import read_roster
from tests import tiny_lab
from tests.term import POLICY, Instructor, folder, participant, worksheet, write
from tests.tiny_lab import TINY

HELD = "needs attention"
ADA, BO = "ada@example.org", "bo@example.org"
A_DAY_LATE = "Tuesday, 3 March 2026, 9:00 AM"


@pytest.fixture
def me(tiny, monkeypatch):
    me = Instructor(tiny, monkeypatch)
    me.run("roster", write("class.csv", [["id", "name"], ["ada", "Ada"], ["bo", "Bo"]]))
    return me


def through_the_exchange(me, who, work, hour=10):
    stamps = {"timestamp.txt": f"2026-03-01 {hour}:00:00 UTC", "submission_secret.txt": who}
    tiny_lab.submit(me.course, who, {f"{TINY}.ipynb": work} | stamps)


def test_one_file_that_both_send_through_the_exchange_is_taken_once(me):
    me.run("group", TINY, "ada", "bo")
    through_the_exchange(me, "ada", me.work())
    through_the_exchange(me, "bo", me.work(), hour=11)
    assert f"Next: bayeslabs grade {TINY}" in me.run("status", TINY)
    assert "1 handed in" in me.run("grade", TINY)
    assert me.totals() == {"ada": "3", "bo": "3"}
    assert "feedback for 2" in me.run("feedback", TINY)
    with Book(me.course, TINY) as book:
        both, roster = book.submissions(), read_roster(book.ledger, TINY)
    assert roster.settled(both) == roster.settled(both[::-1])


def test_every_command_holds_different_work_until_one_is_chosen_and_again_if_the_other_changes(me):
    me.run("group", TINY, "ada", "bo")
    through_the_exchange(me, "ada", me.work(2))
    for earning in 0, 3:
        through_the_exchange(me, "bo", me.work(earning))
        assert "Held for two-hand-ins (2)" in me.run("grade", TINY, code=1)
        assert "feedback for 0" in me.run("feedback", TINY)
        assert "bayeslabs group" in me.run("accept", TINY, "two-hand-ins", code=None)
        assert me.totals() == {"ada": HELD, "bo": HELD}
        me.run("group", TINY, "ada", "bo")
        assert me.totals() == {"ada": "2", "bo": "2"}


def test_of_two_copies_the_marked_one_counts(me):
    through_the_exchange(me, "bo", me.work(why="Waits add up."))
    me.run("grade", TINY)
    tiny_lab.give(me.course, "bo", "why", 3)
    through_the_exchange(me, "ada", me.work(why="Waits add up."))
    me.run("group", TINY, "ada", "bo")
    me.run("grade", TINY)
    assert me.totals() == {"ada": "6", "bo": "6"}


def test_saying_whose_a_hand_in_is_keeps_their_pair(me):
    me.run("group", TINY, "ada", "bo")
    through_the_exchange(me, "ada_lab1", me.work())
    me.run("grade", TINY)
    me.run("group", TINY, "ada_lab1", "ada")
    assert me.totals() == {"ada": "3", "bo": "3"}


def test_neither_is_missing_while_one_has_an_extension(me):
    me.set(**POLICY)
    me.run("group", TINY, "ada", "bo")
    through_the_exchange(me, "visitor", me.work())
    me.run("excuse", TINY, "visitor")
    me.run("late", TINY, "ada", "--until", "2999-01-01 17:00")
    assert [me.final()[who][1] for who in ("ada", "bo")] == ["not due", "not due"]


def test_a_typed_time_goes_to_the_copy_that_counts(me):
    me.set(**POLICY)
    shared = me.work(why="Waits add up.")
    for who, work in ("ada", shared), ("bo", me.work(2)), ("bo", shared):
        Path("work.ipynb").write_text(work)
        me.run("collect", TINY, "work.ipynb", "--student", who)
    me.run("grade", TINY, code=1)
    tiny_lab.give(me.course, "bo", "why", 3)
    me.run("group", TINY, "ada", "bo")
    me.run("late", TINY, "bo", "--handed-in", "2026-03-01 10:00")
    assert me.totals() == {"ada": "6", "bo": "6"}


@pytest.mark.parametrize("marked", [None, ADA, BO])
@pytest.mark.parametrize("named", [(ADA, BO), (BO, ADA)])
def test_a_pair_who_are_grouped_after_collecting_take_the_earlier_time(me, named, marked):
    me.set(**POLICY)
    sheet = worksheet(participant(5, "Ada Example"), participant(6, "Bo Example", A_DAY_LATE))
    files = {folder("Ada Example", 5): 3, folder("Bo Example", 6): 3}
    me.hand_in(files, "--roster", sheet)
    assert [me.totals()[who] for who in (ADA, BO)] == ["3", "2"]
    if marked:
        me.run("adjust", TINY, "double", "--student", marked, "--score", "1", "--reason", "Yes.")
    assert "is a copy" in me.run("group", TINY, *named)
    assert [me.totals()[who] for who in (ADA, BO)] == ["3", "3"]
    me.hand_in(files, "--roster", sheet)
    assert [me.totals()[who] for who in (ADA, BO)] == ["3", "3"]


@pytest.mark.parametrize(("named", "total"), [((ADA, BO), "3"), ((BO, ADA), "1")])
def test_the_chosen_hand_in_has_its_own_time(me, named, total):
    me.set(**POLICY)
    sheet = worksheet(participant(5, "Ada Example"), participant(6, "Bo Example", A_DAY_LATE))
    me.hand_in({folder("Ada Example", 5): 3, folder("Bo Example", 6): 2}, "--roster", sheet)
    me.run("group", TINY, *named)
    me.run("roster", sheet, "--lab", TINY)
    assert [me.totals()[who] for who in (ADA, BO)] == [total, total]
    me.run("late", TINY, ADA, "--handed-in", "2026-03-09 08:00")
    me.run("group", TINY, *named[::-1])
    assert me.totals()[ADA] == {"3": "1", "1": "3"}[total]


@pytest.mark.parametrize("grouping", ["by hand", "by sheet", "afterwards"])
def test_a_copy_that_comes_in_a_later_download_does_not_make_a_pair_late(me, grouping):
    me.set(**POLICY)
    ada, work = participant(5, "Ada Example"), me.work()
    first = worksheet(ada, participant(6, "Bo Example", "-", "No submission"), name="first.csv")
    me.run("roster", first, "--lab", TINY)
    if grouping == "by hand":
        me.run("group", TINY, ADA, BO)
    if grouping == "by sheet":
        me.run("roster", write("g.csv", [["id", "group"], [ADA, "g"], [BO, "g"]]), "--lab", TINY)
    me.hand_in({folder("Ada Example", 5): work}, "--roster", first, day=2)
    saved_again = json.dumps(json.loads(work), indent=1)
    both = {folder("Ada Example", 5): work, folder("Bo Example", 6): saved_again}
    me.hand_in(both, "--roster", worksheet(ada, participant(6, "Bo Example", A_DAY_LATE)))
    if grouping == "afterwards":
        me.run("group", TINY, ADA, BO)
    assert [me.totals()[who] for who in (ADA, BO)] == ["3", "3"]


def test_a_partners_damaged_resubmission_is_not_passed_over(me):
    me.run("group", TINY, "ada", "bo")
    for who in "ada", "bo":
        through_the_exchange(me, who, me.work(2))
    me.run("grade", TINY)
    through_the_exchange(me, "bo", me.work(3)[:-50], hour=12)
    me.run("grade", TINY, code=1)
    assert me.totals() == {"ada": HELD, "bo": HELD}
    me.run("accept", TINY, "earlier-kept")
    assert me.totals() == {"ada": "2", "bo": "2"}


@pytest.mark.parametrize(
    ("then", "totals"),
    [(["bo"], "222"), (["ada", "--undo"], "322"), (["ada", "cy"], "323")],
)
def test_choosing_keeps_a_group_and_leaving_gives_the_rest_their_own_work(me, then, totals):
    me.run("roster", write("three.csv", [["id", "name"], *([w, w] for w in ("ada", "bo", "cy"))]))
    through_the_exchange(me, "ada", me.work(3))
    through_the_exchange(me, "bo", me.work(2))
    me.run("grade", TINY)
    me.run("group", TINY, "ada", "bo", "cy")
    me.run("group", TINY, *then)
    assert "".join(me.totals().values()) == totals
    assert ("ada+bo+cy" in me.run("roster", "--lab", TINY)) == (then == ["bo"])


def test_a_partners_extension_in_nbgrader_counts_wherever_the_total_is_shown(me):
    me.set(**POLICY | {"due": {TINY: "2026-02-28 17:00"}})
    through_the_exchange(me, "ada", me.work(3))
    through_the_exchange(me, "bo", me.work(2))
    me.run("grade", TINY)
    me.run("group", TINY, "ada", "bo")
    assert me.totals() == {"ada": "2", "bo": "2"}
    with me.course.gradebook() as gradebook:
        gradebook.find_submission(TINY, "bo").extension = timedelta(days=3)
        gradebook.db.commit()
    with Book(me.course, TINY) as book:
        assert book.submissions(["ada"])[0].total == 3
    assert me.totals() == {"ada": "3", "bo": "3"}


@pytest.mark.parametrize("is_typed_list", [False, True])
def test_undoing_a_pair_that_was_formed_before_collecting_leaves_each_their_own(me, is_typed_list):
    pair = write("pair.csv", [["id", "group"], [101, "x"], [102, "x"]])
    me.run("roster", write("ids.csv", [["id", "name"], [101, "Ada"], [102, "Bo"]]))
    me.run(*["roster", pair, "--lab", TINY] if is_typed_list else ["group", TINY, "101", "102"])
    me.hand_in({"exampleada_101_900_": 3, "examplebo_102_901_": 3})
    assert "101+102" not in me.run("group", TINY, "102", "--undo")
    assert me.totals() == {"101": "3", "102": "3"}
