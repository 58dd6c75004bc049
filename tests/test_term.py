"""The roster, groups, lateness and the final sheet, through the commands."""

import json
import os
import shutil
import subprocess
import sys
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from pathlib import Path
from types import ModuleType

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bayeslabs.files import files_under
from bayeslabs.mark.pile import Pile
from bayeslabs.model.lateness import Arrival, seconds_late
from bayeslabs.store.book import Book
from tests import tiny_lab
from tests.support import command, new_cell
from tests.term import (
    ON_TIME,
    OTHER,
    POLICY,
    Instructor,
    folder,
    gradebook,
    participant,
    read,
    returned,
    worksheet,
    write,
)
from tests.tiny_lab import TINY

ADA, BO, CY, DI = (f"{name}@example.org" for name in ("ada", "bo", "cy", "di"))
HELD = "needs attention"


@pytest.fixture
def me(tiny, monkeypatch):
    return Instructor(tiny, monkeypatch)


def fill(me, system, sheet, lab=TINY, **options):
    return me.run("export", lab, f"--{system}", sheet, "--to", "filled.csv", **options)


def filled(heading):
    header, *rows = read("filled.csv")
    return [row[header.index(heading)] for row in rows]


def test_a_moodle_term(me):
    """Two share a name, Bo leaves, Cy joins, and the numbers are others' in the second lab."""
    me.add_a_lab()
    namesake = {"email": "ada2@example.org"}
    first = [participant(1, "Ada Example"), participant(2, "Ada Example", **namesake)]
    first = worksheet(*first, participant(3, "Bo Example"), name="first.csv")
    me.hand_in(
        {folder("Ada Example", 1): 3, folder("Ada Example", 2): 2, folder("Bo Example", 3): 0}
    )
    second = [participant(2, "Ada Example"), participant(3, "Ada Example", "-", **namesake)]
    second = worksheet(*second, participant(1, "Cy Example"), name="second.csv")
    me.hand_in(
        {folder("Ada Example", 2): 2, folder("Cy Example", 1): 3}, "--roster", second, lab=OTHER
    )
    assert me.course.students(OTHER) == [ADA, CY]
    assert me.final()[ADA] == ["Ada Example", "2", "unknown", "", "20", "", ""]
    assert f"roster --lab {TINY}" in me.run("status")

    assert "another assignment" in fill(
        me, "moodle", worksheet(participant(9, "Ada Example")), code=1
    )
    fill(me, "moodle", first)
    assert filled("Grade") == ["30", "20", "0"]
    assert "Left: bo@example.org Bo Example" in me.run("roster", second)
    me.run("excuse", TINY, CY)
    assert me.final() == {
        ADA: ["Ada Example", "2", "3", "5", "20", "25", ""],
        "ada2@example.org": ["Ada Example", "missing", "2", "2", "20", "10", ""],
        BO: ["Bo Example", "missing", "0", "0", "20", "0", "left the course"],
        CY: ["Cy Example", "3", "excused", "3", "10", "30", ""],
    }
    me.run("adjust", TINY, "why", "--student", ADA, "--score", "3", "--reason", "Said in class")
    assert me.totals()[ADA] == "6"
    me.run("group", TINY, ADA, BO)
    me.run("group", TINY, ADA, BO, "--undo")
    me.run("excuse", OTHER, BO)
    assert me.final()[BO][1:3] == ["excused", "0"] and me.totals()[ADA] == "6"
    assert f"Is it {BO}" in me.run("excuse", TINY, "Bo Example", code=1)


def test_names_alone_never_join_two_labs(me):
    sheet = worksheet(
        participant(1, "Ada Example", email=""), participant(2, "Ada Example", email="")
    )
    assert "email address" in me.run("roster", sheet, code=1)
    me.hand_in({folder("Ada Example", 1): 3, folder("Ada Example", 2): 2})
    fill(me, "moodle", sheet)
    assert filled("Grade") == ["30", "20"]


@pytest.mark.parametrize("sheet_first", [False, True])
def test_a_moodle_groups_number_is_not_a_participants(me, sheet_first):
    people = {5: "Ada Example", 6: "Bo Example", 7: "Cy Example", 8: "Di Example"}
    rows = [participant(*each) for each in people.items()]
    rows[2] = participant(7, "Cy Example", "-", "No submission")
    sheet = worksheet(*rows, groups=["Group_A", "Group_A", "Group B", "Group C"])
    me.hand_in(
        {folder("Group A", 7): 3, folder("Group C", 5): 2}, *["--roster", sheet] * sheet_first
    )
    if not sheet_first:
        assert "Group column" in fill(me, "moodle", worksheet(*rows, name="bare.csv"), code=1)
    fill(me, "moodle", sheet)
    assert filled("Grade") == ["30", "30", "", "20"]
    assert me.totals() == {ADA: "3", BO: "3", CY: "missing", DI: "2"}
    pages = returned()
    assert set(pages) == {"Group A_7_assignsubmission_file_/", "Group C_5_assignsubmission_file_/"}
    assert "Ada Example and Bo Example" in pages["Group A_7_assignsubmission_file_/"]


def test_older_moodle_gives_each_member_a_copy(me):
    rows = participant(5, "Ada Example"), participant(6, "Bo Example")
    files = {folder("Pair-Ada Example", 5): 3, folder("Pair-Bo Example", 6): 3}
    me.hand_in(files, "--roster", sheet := worksheet(*rows, groups=["Pair", "Pair"]))
    assert len(me.course.students(TINY)) == 1
    fill(me, "moodle", sheet)
    assert filled("Grade") == ["30", "30"] and len(returned()) == 2


def test_a_pair_on_an_individual_moodle_assignment(me):
    me.run(
        "roster",
        sheet := worksheet(participant(5, "Ada Example"), participant(6, "Bo Example", "-")),
    )
    me.run("group", TINY, ADA, BO)
    me.hand_in({folder("Ada Example", 5): 3})
    fill(me, "moodle", sheet)
    assert filled("Grade") == ["30", "30"]
    assert [name.split("_")[:2] for name in returned()] == [
        ["Ada Example", "5"],
        ["Bo Example", "6"],
    ]


def test_canvas_groups_logins_and_strangers(me):
    sheet = gradebook(
        {101: "Ada", 102: "Bo", 103: "Cy", 104: "Di", 105: "Ed", 106: "Fi"}, {106: "EX"}
    )
    groups = [["name", "canvas_user_id", "user_id", "login_id", "group_name"]]
    groups += [["Example, Ada", 101, 1, "ada", "Team_1"], ["Example, Bo", 102, 2, "bo", "Team_1"]]
    tiny_lab.submit(me.course, "ed", json.loads(me.work(0)))  # as on a hub
    files = {
        "team_1_101_900_": 3,
        "examplecy_103_901_": 2,
        "exampledi_104_902_": 3,
        "gone_107_903_": 3,
    }
    me.run("roster", sheet)
    assert "Not on the roster: 107" in me.hand_in(files, "--roster", write("groups.csv", groups))
    said = fill(me, "canvas", sheet)
    assert filled("Tiny (41)")[1:] == ["30", "30", "20", "30", "0", "EX"]
    assert "107 gone: not in the sheet" in said and "team1_101_900_" in returned()
    assert me.final()["106"][1] == "excused"
    fill(me, "canvas", gradebook({101: "Ada", 106: "Fi"}, name="later.csv"))
    assert me.final()["106"][1] == "unknown"  # the work filed as 107 may be hers
    me.run("excuse", TINY, "107")
    assert me.final()["106"][1] == "missing"
    me.run("excuse", TINY, "107", "--undo")

    assert "103 differs. It is kept, but set aside" in me.run("group", TINY, "di", "cy")
    assert f"send Bo Example {me.course.folder('feedback', TINY, '101')}" in fill(
        me, "canvas", sheet
    )
    assert returned()["examplecy_103_901_"] == returned()["exampledi_104_902_"]
    me.run("excuse", TINY, "106", "--undo")
    me.run("group", TINY, "107", "106")
    assert list(me.totals().values()) == ["3", "3", "3", "3", "0", "3"]
    me.run("group", TINY, "di", "cy", "106", "--undo")
    assert list(me.totals().values()) == ["3", "3", "2", "3", "0", "missing", "3"]
    pair = [["id", "group"], [103, "x"], [104, "x"]]
    me.run("roster", write("pair.csv", pair), "--lab", TINY)
    assert me.totals()["103"] == HELD and "Name the one" in me.run("status", TINY)


def test_a_typed_list_makes_no_group_of_those_without_one_and_no_student_of_a_total(me):
    groups = {1: "7", 2: "7.0", 3: "-", 4: "-", 5: "N/A", 6: "N/A", 7: "none", 8: "none"}
    rows = [["id", "group"], *groups.items(), ["Total", "8"]]
    me.run("roster", write("groups.csv", rows), "--lab", TINY)
    listed = [line.split() for line in me.run("roster", "--lab", TINY).splitlines()]
    assert listed == [["1", "7"], ["2", "7"], *([str(who)] for who in range(3, 9))]


def test_a_pair_who_both_upload_are_graded_once(me):
    me.run("group", TINY, "101", "102")
    me.hand_in({"exampleada_101_900_": 3, "examplebo_LATE_102_901_": 3})
    assert "1 handed in" in me.run("grade", TINY) and me.table(TINY)["102"]["late"] == "no"
    fill(me, "canvas", gradebook({101: "Ada", 102: "Bo"}))
    assert set(returned()) == {"exampleada_101_900_", "examplebo_LATE_102_901_"}


def test_a_worksheets_time_goes_only_to_the_attempt_that_it_can_be_for(me):
    def export(time):
        return fill(me, "moodle", worksheet(participant(1, "Ada Example", time)))

    me.set(**POLICY)
    ada, a_day_late = folder("Ada Example", 1), "Tuesday, 3 March 2026, 9:00 AM"
    me.hand_in({ada: 3})
    export(ON_TIME)
    assert "shows an upload at 2099-03-03 09:00" in export("Tuesday, 3 March 2099, 9:00 AM")
    assert filled("Grade") == [""] and "Next: bayeslabs collect" in me.run("status", TINY)
    assert "with 3 of 10." in me.run("accept", TINY, "newer-upload")
    assert "shows an upload" not in export("Tuesday, 3 March 2099, 9:00 AM")
    assert "shows an upload" in export("Wednesday, 4 March 2099, 9:00 AM")

    me.hand_in({ada: 2}, day=21)
    assert "Lateness is unknown" in export(ON_TIME)  # which was her first attempt's time
    for time in a_day_late, ON_TIME:
        export(time)
        assert filled("Grade") == ["10"]

    me.hand_in({ada: "{"}, day=22)
    export("Monday, 9 March 2026, 9:00 AM")
    assert "with 1 of 10 after a late penalty of 1" in me.run("accept", TINY, "earlier-kept")
    me.run("late", TINY, ADA, "--handed-in", "2026-03-02 16:00")
    assert me.totals()[ADA] == "2"


@pytest.mark.parametrize("groups", [["", "", ""], ["", "", "Team C"]])
def test_a_blank_in_a_sheets_group_column_leaves_a_pair_that_was_made_by_hand(me, groups):
    rows = [participant(n, f"{name} Example") for n, name in enumerate(["Ada", "Bo", "Cy"], 1)]
    sheet = worksheet(*rows, groups=groups)
    me.run("roster", sheet)
    me.run("group", TINY, ADA, BO)
    me.hand_in({folder("Ada Example", 1): 3}, "--roster", sheet)
    fill(me, "moodle", sheet)
    assert filled("Grade") == ["30", "30", ""]
    assert folder("Bo Example", 2).replace("file/", "file_/") in returned()


def test_a_zip_that_is_older_than_the_worksheet_is_held_until_a_fresh_one_comes(me):
    me.set(**POLICY)
    sheet = worksheet(participant(1, "Ada Example", "Wednesday, 4 March 2026, 10:00 AM"))
    assert "newer-upload" in me.hand_in({folder("Ada Example", 1): 2}, "--roster", sheet, day=2)
    assert me.table(TINY)[ADA]["late"] == ""
    me.hand_in({folder("Ada Example", 1): 3}, "--roster", sheet, day=4)
    assert me.totals()[ADA] == "1"


def test_a_second_time_for_one_attempt_is_held_however_close_the_zip_is(me):
    me.set(**POLICY)
    ada = folder("Ada Example", 1)
    me.hand_in({ada: 2}, "--roster", worksheet(participant(1, "Ada Example")), day=3)
    later = worksheet(participant(1, "Ada Example", "Tuesday, 3 March 2026, 1:00 PM"))
    assert "shows an upload at 2026-03-03 13:00" in fill(me, "moodle", later)
    assert filled("Grade") == [""]
    me.hand_in({ada: 3}, "--roster", later, day=4)
    assert me.totals()[ADA] == "2"


def test_a_worksheet_that_is_older_than_the_zip_gives_no_time(me):
    me.set(**POLICY)
    ada, sheet = folder("Ada Example", 1), worksheet(participant(1, "Ada Example"))

    def saved_on(day):
        os.utime(sheet, (datetime(2026, 3, day, 10, tzinfo=UTC).timestamp(),) * 2)
        return "--roster", sheet

    said = me.hand_in({ada: 3}, *saved_on(3), day=4)
    assert "time-unknown" in said and "bayeslabs mark" not in said
    me.hand_in({ada: 3}, *saved_on(4), day=4)
    me.hand_in({ada: 3}, *saved_on(3), day=9)  # the same files, in a later download
    assert me.totals()[ADA] == "3"


def saved_at(path, hour, minute=0):
    os.utime(path, (datetime(2026, 3, 2, hour, minute, tzinfo=UTC).timestamp(),) * 2)
    return path


@pytest.mark.parametrize(
    ("handed_in", "sheet_saved", "zip_saved", "result"),
    [  # Work is due at 16:00 UTC, which is 5:00 PM on the worksheet's clock.
        ("4:30 PM", (18, 0), (18, 5), "total 3"),
        ("6:30 PM", (18, 5), (18, 0), "total 2"),
        ("4:30 PM", (15, 45), (18, 0), "time-unknown"),  # the zip may hold a later upload
        ("6:30 PM", (18, 0), (16, 30), "newer-upload"),  # the zip cannot hold this one
    ],
)
def test_a_zip_and_a_worksheet_of_one_day_are_used_only_if_in_step(
    me, handed_in, sheet_saved, zip_saved, result
):
    me.set(**POLICY)
    sheet = worksheet(participant(1, "Ada Example", f"Monday, 2 March 2026, {handed_in}"))
    download = me.download({folder("Ada Example", 1): 3}, day=2)
    me.run(
        "collect", TINY, saved_at(download, *zip_saved), "--roster", saved_at(sheet, *sheet_saved)
    )
    assert result in me.run("grade", TINY, code=None) + f"total {me.totals()[ADA]}"


@pytest.mark.parametrize("latest", [0, "{"], ids=["blank", "damaged"])
def test_an_attempt_that_was_replaced_before_grading_is_not_lost(me, latest):
    me.set(**POLICY)
    ada = folder("Ada Example", 1)
    sheet = worksheet(participant(1, "Ada Example"))
    me.run("collect", TINY, me.download({ada: 3}, day=3), "--roster", sheet)
    late = worksheet(participant(1, "Ada Example", "Thursday, 5 March 2026, 9:00 AM"))
    assert "Choose which counts" in me.hand_in({ada: latest}, "--roster", late, day=5)
    with Book(me.course, TINY) as book, book.changing():
        (work,) = book.submissions()
        book.add(replace(work.resolution, counts=work.record.gradings[0].work), work.student)
    assert me.totals()[ADA] == "3"  # at its own time


@pytest.mark.parametrize("latest", [0, "{"], ids=["blank", "damaged"])
def test_a_correction_reaches_the_earlier_attempt_that_counts(me, latest):
    me.hand_in({"exampleada_101_900_": me.work(double="double = 24.05")})
    me.hand_in({"exampleada_101_901_": latest})
    with Book(me.course, TINY) as book, book.changing():
        (work,) = book.submissions()
        book.add(replace(work.resolution, counts=work.record.gradings[0].work), work.student)
    assert me.totals() == {"101": "2"}
    tiny_lab.edit(me.course, "double_test", "(WAITS))", "(WAITS), within=0.1)")
    tiny_lab.rebuild(me.course)
    me.run("grade", TINY)
    assert me.totals() == {"101": "3"}
    assert "0 graded in this run" in me.run("grade", TINY)


def test_an_earlier_attempt_keeps_its_time_when_both_are_collected_at_once(me):
    me.set(**POLICY, canvas_late_policy_is_off=True)
    on_time = me.download({"exampleada_101_5_": 3}, "first.zip")
    me.run("collect", TINY, on_time, me.download({"exampleada_LATE_101_9_": "{"}))
    me.run("grade", TINY, code=1)
    me.run("accept", TINY, "earlier-kept")
    assert me.totals() == {"101": "3"}


def test_another_labs_download_and_worksheet_are_refused(me):
    me.add_a_lab()
    sheet = worksheet(participant(5, "Ada Example"), participant(6, "Bo Example"))
    me.hand_in({folder("Ada Example", 5): 3, folder("Bo Example", 6): 2}, "--roster", sheet)
    assert f"work on {TINY}" in me.run("collect", OTHER, "download.zip", code=1)
    Path("emailed.ipynb").write_text(me.work(lab=OTHER))
    me.run("collect", OTHER, "emailed.ipynb", "--student", ADA)
    assert f"worksheet of {TINY}" in fill(me, "moodle", sheet, lab=OTHER, code=1)
    assert me.course.students(OTHER) == [ADA] and not Path("filled.csv").exists()


def test_export_says_whom_the_sheet_excuses(me):
    me.hand_in({"exampleada_101_900_": 3})
    sheet = gradebook({101: "Ada", 102: "Bo"}, {102: "EX"})
    assert "by EX in the sheet: 102" in fill(me, "canvas", sheet)
    assert "by EX" not in fill(me, "canvas", sheet)


def test_the_same_answers_sent_again_or_put_back_keep_their_time(me):
    me.set(**POLICY, canvas_late_policy_is_off=True)
    me.hand_in({"exampleada_101_900_": 3})
    me.hand_in({"exampleada_LATE_101_901_": 3})
    assert me.totals() == {"101": "3"}
    me.hand_in({"exampleada_LATE_101_902_": 2})
    me.run("late", TINY, "101", "--handed-in", "2026-03-03 09:00")
    assert me.totals() == {"101": "1"}
    submitted = me.course.folder("submitted", TINY, "101")
    shutil.copy(submitted / "_collected/attempt-1/work.ipynb", submitted / f"{TINY}.ipynb")
    me.run("grade", TINY)
    assert me.totals() == {"101": "3"}


def test_an_old_zip_of_the_same_date_does_not_bring_back_replaced_work(me):
    for earning in 2, 3, 2:
        me.hand_in({folder("Ada Example", 5): earning})
    assert me.totals() == {"moodle-5": "3"}


def test_work_is_held_and_graded_again_if_the_labs_numbers_cannot_be_worked_out(me, monkeypatch):
    derived = new_cell("### NUMBERS: DERIVED\nimport lecturers_own\nTOTAL = sum(WAITS)")
    monkeypatch.setitem(sys.modules, "lecturers_own", ModuleType("lecturers_own"))
    tiny_lab.rebuild(me.course, lambda notebook: notebook["cells"].insert(2, derived))
    with monkeypatch.context() as without:
        without.delitem(sys.modules, "lecturers_own")
        assert "numbers stopped with" in me.hand_in({"exampleada_101_900_": 3})
    me.run("grade", TINY)
    assert me.totals() == {"101": "3"}


def test_the_command_that_grade_suggests_says_which_attempt_it_takes_and_takes_it(me):
    me.hand_in({"exampleada_101_900_": 3, "examplebo_102_901_": 3})
    said = me.hand_in({"exampleada_101_902_": 0, "examplebo_102_903_": "{"})
    assert f"emptier attempt count: bayeslabs accept {TINY} less-than-before" in said
    assert f"earlier attempt count: bayeslabs accept {TINY} earlier-kept" in said
    me.run("accept", TINY, "less-than-before")
    me.run("accept", TINY, "earlier-kept")
    assert me.totals() == {"101": "0", "102": "3"}


@pytest.mark.parametrize("by_sheet", [False, True])
def test_a_pair_who_are_grouped_after_both_uploaded_have_one_piece_of_work(me, by_sheet):
    me.hand_in({"exampleada_101_900_": 3, "examplebo_102_901_": 3})
    pair = write("pair.csv", [["id", "group"], [101, "x"], [102, "x"]])
    me.run(*["roster", pair, "--lab", TINY] if by_sheet else ["group", TINY, "101", "102"])
    for student, score in ("102", "0"), ("101", "0.5"):
        me.run("adjust", TINY, "double", "--student", student, "--score", score, "--reason", "No.")
        assert set(me.totals().values()) == {f"{2 + float(score):g}"}
    assert "1 handed in" in me.run("grade", TINY)
    assert "<b>1</b> handed in" in Path(me.run("report", TINY).strip()).read_text()
    with Book(me.course, TINY) as book:
        assert len(Pile(book).submissions) == 1

    assert me.hand_in({"examplebo_102_901_": 3}).count("bayeslabs group") == 0  # the same file
    me.hand_in({"examplebo_102_902_": 2})
    assert set(me.totals().values()) == {HELD}
    me.run("group", TINY, "102", "101")
    assert set(me.totals().values()) == {"2"}


def test_what_canvas_imports_holds_only_the_marks_that_were_decided_here(me):
    me.hand_in({"exampleada_101_900_": 3, "examplebo_102_901_": "{"})
    rows = read(gradebook({101: "Ada", 102: "Bo", 103: "Cy", 104: "Di"}, {102: "7.00"}))
    others = ["Essay (42)", "20.00", "11.00", "", "12.00", ""]
    write("gradebook.csv", [[*row, other] for row, other in zip(rows, others, strict=True)])
    me.run("roster", "gradebook.csv")
    me.run("excuse", TINY, "104")
    assert "Import filled-upload.csv" in fill(me, "canvas", "gradebook.csv")
    header, points, ada, _, _, di = (row[:5] for row in rows)
    expected = [[*header, "Tiny (41)"], [*points, "100.00"], [*ada, "30"], [*di, "EX"]]
    assert read("filled-upload.csv") == expected
    assert filled("Essay (42)") == others[1:]


def test_a_pair_is_on_time_if_either_sent_their_file_on_time(me):
    me.set(**POLICY)
    late = "Tuesday, 3 March 2026, 9:00 AM"
    sheet = worksheet(participant(1, "Ada Example", late), participant(2, "Bo Example"))
    me.run("roster", sheet)
    me.run("group", TINY, ADA, BO)
    me.hand_in({folder("Ada Example", 1): 3, folder("Bo Example", 2): 3}, "--roster", sheet)
    assert me.totals() == {ADA: "3", BO: "3"}


def test_an_upload_that_was_never_collected_is_not_called_missing(me):
    rows = [participant(1, "Ada Example"), participant(2, "Bo Example")]
    me.hand_in({folder("Ada Example", 1): 3})
    assert "Bo Example: needs attention, left empty. The sheet shows" in fill(
        me, "moodle", worksheet(*rows)
    )
    assert me.final()[BO][1:3] == ["unmarked", ""]
    rows[1][3] = "No submission"
    fill(me, "moodle", worksheet(*rows))
    assert me.final()[BO][1:3] == ["missing", "0"]


def test_lateness_on_moodle(me):
    me.set(**POLICY, grace_minutes=15)
    extended = "Submitted for grading - Extension granted until: Friday, 6 March 2026, 5:00 PM"
    rows = [
        participant(1, "Ada Example", "Monday, 2 March 2026, 5:15 PM"),
        participant(2, "Bo Example", "Monday, 2 March 2026, 5:16 PM"),
        participant(3, "Cy Example", "Dienstag, 3. März 2026, 17:01"),
        participant(4, "Di Example", "Friday, 6 March 2026, 9:00 AM", extended),
        participant(5, "Ed Example", "03/02/2026 09:00"),
    ]
    files = {folder(row[1], number): 3 for number, row in enumerate(rows, 1)}
    me.hand_in(files)
    assert set(me.totals().values()) == {HELD}
    me.run("late", TINY, "moodle-3", "--until", "2026-03-03 09:00")
    assert "could be misread" in fill(me, "moodle", worksheet(*rows))
    assert filled("Grade") == ["30", "20", "20", "30", ""]
    me.run("late", TINY, CY, "--undo")
    me.run("late", TINY, BO, "ed@example.org", "--waive")
    assert list(me.totals().values()) == ["3", "3", "1", "3", "3"]
    with me.course.gradebook() as book:
        assert book.find_submission(TINY, "moodle-3").late_submission_penalty == 2

    me.hand_in(files | {folder("Ada Example", 1): 2}, day=21)
    assert me.totals()[ADA] == HELD  # the worksheet's time was her first attempt's
    rows[0][7] = "Tuesday, 3 March 2026, 9:00 AM"
    me.run("roster", worksheet(*rows), "--lab", TINY)
    before = me.totals()
    shutil.rmtree("submitted")
    assert me.totals() == before and before[ADA] == "1"
    me.hand_in({folder("Ada Example", 1): 2, folder("Di Example", 4): 2}, day=22)
    assert me.totals() == before | {DI: HELD}  # Di's time is not that of her new files


def test_the_time_zone_is_asked_for_only_where_it_matters(me):
    me.set(percent_per_day=10)
    with me.course.gradebook() as book:
        book.update_or_create_assignment(TINY, duedate="2026-03-02 16:00:00 UTC")
    rows = participant(1, "Ada Example"), participant(2, "Bo Example", "1 March 2026, 9:00 AM")
    me.hand_in(
        {folder("Ada Example", 1): 3, folder("Bo Example", 2): 3}, "--roster", worksheet(*rows)
    )
    assert me.totals() == {ADA: HELD, BO: "3"} and "timezone" in me.run("status")
    assert "time zone" in me.run("late", TINY, ADA, "--until", "2026-03-09 17:00", code=1)
    assert "like this" in me.run("late", TINY, ADA, "--until", "09/03/2026", code=1)
    me.set(timezone="Europe/Berlin")
    assert me.totals()[ADA] == "3"
    me.set(timezone="America/New_York")
    assert me.totals()[ADA] == "2"
    me.set(due={"tyni": "2026-03-02 17:00"})
    assert "no lab" in me.run("status", code=1)


def test_lateness_on_canvas(me):
    me.set(**POLICY)
    files = {f"example_{'LATE_' * (n > 101)}{n}_9{n}_": 3 for n in range(101, 106)}
    me.hand_in(files | {"example_LATE_106_906_": 0})
    assert list(me.totals().values()) == ["3", HELD, HELD, HELD, HELD, "0"]
    assert "penalty of 2" in me.run("late", TINY, "102", "--handed-in", "2026-03-04 09:00")
    me.run("late", TINY, "103", "--until", "2026-03-05 17:00")
    with me.course.gradebook() as book:
        book.find_submission(TINY, "104").extension = timedelta(days=2)
        book.db.commit()
    assert list(me.totals().values()) == ["3", "1", "3", "3", HELD, "0"]

    sheet = gradebook({101: "Ada", 102: "Bo"})
    assert "102 could be charged twice" in fill(me, "canvas", sheet)
    assert filled("Tiny (41)")[1:] == ["30", ""]
    assert "example_101_9101_" in returned() and "example_LATE_102_9102_" not in returned()
    me.set(canvas_late_policy_is_off=True)
    assert "twice" not in fill(me, "canvas", sheet) and filled("Tiny (41)")[1:] == ["30", "10"]
    me.set(percent_per_day=0, line='c.LateSubmissionPlugin.penalty_method = "zero"')
    assert me.totals()["105"] == "0"  # however late it was


def test_a_late_plugin_in_the_course_folder(me):
    Path("late.py").write_text(
        "from nbgrader.plugins import BasePlugin\n\nclass Hourly(BasePlugin):\n"
        "    def late_submission_penalty(self, student_id, score, total_seconds_late):\n"
        "        return total_seconds_late / 3600\n"
    )
    me.set("c.AssignLatePenalties.plugin_class = 'late.Hourly'", due={TINY: "2026-03-02 17:00Z"})
    stamped = {f"{TINY}.ipynb": me.work(), "timestamp.txt": "2026-03-02 18:00:00 UTC"}
    tiny_lab.submit(me.course, "ada", stamped)
    me.hand_in({"example_LATE_101_900_": 3})
    assert me.totals() == {"101": HELD, "ada": "2"} and str(Path.cwd()) not in sys.path
    del sys.modules["late"]


times = st.datetimes(datetime(2026, 1, 1), datetime(2026, 6, 1), timezones=st.just(UTC))


@given(times, times, times, st.booleans())
def test_the_true_lateness_is_within_the_range(due, one, other, is_flagged):
    at, collected = sorted([one, other])
    true, _ = seconds_late(Arrival(due, at, collected, None))
    least, most = seconds_late(Arrival(due, None, collected, at > due if is_flagged else None))
    assert least - 1 < true <= most and true == max((at - due).total_seconds(), 0)


def test_a_better_file_survives_the_exchange(me, tmp_path):
    me.set(f"c.Exchange.root = {str(tmp_path)!r}\nc.ExchangeCollect.check_owner = False")
    sent = tmp_path / "bayeslabs/inbound" / f"ada+{TINY}+2026-03-02 12:00:00 UTC+x"
    (sent / "_collected").mkdir(parents=True)
    (sent / f"{TINY}.ipynb").write_text(me.work(0))
    (sent / "timestamp.txt").write_text("2026-03-02 12:00:00 UTC")
    (sent / "submission_secret.txt").write_text("abc")
    shutil.copytree(sent, home := me.course.folder("submitted", TINY, "ada"))
    Path("better.ipynb").write_text(me.work())
    for outcome in "attempt-2, new", "attempt-2, collected before":
        assert outcome in me.run("collect", TINY, "better.ipynb", "--student", "ada")
    before = files_under(home)
    assert "No newer" in command(me.course, "nbgrader", "collect", TINY, "--update").stderr
    assert files_under(home) == before and "submission_secret.txt" in before
    me.set(**POLICY)
    me.run("grade", TINY)
    assert me.totals() == {"ada": "3"}


def test_nbgraders_commands_reach_a_scan_and_an_assignment_with_no_source(me):
    Path("scan.pdf").write_bytes(b"%PDF-1.4 a scan")
    me.run("collect", TINY, "scan.pdf", "--student", "ada")
    said = command(me.course, "nbgrader", "autograde", TINY, "--student", "ada").stderr
    assert "No notebooks were matched" not in said and "scan.pdf" in said
    with me.course.gradebook() as book:
        book.add_assignment("quiz")
        book.add_notebook("paper", "quiz")
        book.add_grade_cell("one", "paper", "quiz", max_score=5, cell_type="markdown")
        book.add_submission("quiz", "ada")
        grade = book.find_grade("one", "paper", "quiz", "ada")
        grade.manual_score, grade.needs_manual_grade = 4, False
        book.db.commit()
    assert command(me.course, "nbgrader", "export").returncode == 0
    rows = {row[0]: row[-4:-1] for row in read("grades.csv")[1:]}
    assert rows == {TINY: ["", "10", HELD], "quiz": ["4", "5", "graded"]}


def test_sections_and_a_resit_on_different_releases(me):
    """The resit has other numbers and one question more, and its download is the older."""
    main = me.download(
        {folder("Ada Example", 1): 3, folder("Bo Example", 2): 0}, "main.zip", day=25
    )

    def extend(notebook):
        notebook["cells"][1]["source"] = "### NUMBERS: DECLARED\nWAITS = [5, 8]"
        notebook["cells"][-2:-2] = tiny_lab.written("also", 5)

    tiny_lab.rebuild(me.course, extend)
    resit = me.download({folder("Bo Example", 12): me.work(total="total = 13")}, "resit.zip")
    first = worksheet(participant(1, "Ada Example"), participant(2, "Bo Example"), name="main.csv")
    second = worksheet(participant(12, "Bo Example"), name="resit.csv")
    me.run("collect", TINY, resit, main, "--roster", first, "--roster", second)
    me.run("grade", TINY)
    assert me.totals() == {ADA: "3", BO: "3"}
    assert [row[1] for row in me.final().values()] == ["4.5", "3"]
    fill(me, "moodle", second)
    assert filled("Grade") == ["20"] and list(returned()) == [
        "Bo Example_12_assignsubmission_file_/"
    ]


def test_status_leads_through_a_lab_and_writes_nothing(me):
    def next_step():
        before = Path("gradebook.db").read_bytes()
        said = me.run("status")
        assert Path("gradebook.db").read_bytes() == before
        return said.split("Next: bayeslabs ")[1].split()[0]

    steps = [next_step()]
    me.run("roster", gradebook({101: "Ada", 102: "Bo", 103: "Cy"}))
    me.run("collect", TINY, me.download({"ada_101_900_": me.work(why="They add.")}))
    steps.append(next_step())
    me.run("grade", TINY)
    steps.append(next_step())
    me.run("late", TINY, "103", "--until", "2999-01-01 12:00Z")
    assert [row[1:3] for row in me.final().values()] == [
        ["unmarked", ""],
        ["missing", "0"],
        ["not due", ""],
    ]
    tiny_lab.give(me.course, "101", "why", 3)
    steps.append(next_step())
    me.run("feedback", TINY)
    assert [*steps, next_step()] == ["collect", "grade", "mark", "feedback", "export"]
    assert "Graded: 1, missing: 2" in me.run("status")


def test_work_collected_in_format_1_keeps_its_totals(me):
    me.set('c.LateSubmissionPlugin.penalty_method = "zero"', due={TINY: "2026-03-01 17:00Z"})
    for student, system, prefix, late in [
        ("moodle-78", "moodle", "Ada Example_78_assignsubmission_file_/", False),
        ("102", "canvas", "examplebo_LATE_102_900_", True),
    ]:
        attempt = {"fingerprint": "", "system": system, "prefix": prefix, "late": late, "order": 1}
        receipt = {"format": 1, "attempts": {"attempt-1": attempt}, "current": "attempt-1"}
        files = {f"{TINY}.ipynb": me.work(), "_collected/receipt.json": receipt | {"laid_out": "x"}}
        tiny_lab.submit(me.course, student, files)
    me.run("grade", TINY)
    assert me.totals() == {"102": "0", "moodle-78": "3"}
    shutil.rmtree("submitted/102")
    me.run("roster", worksheet(participant(78, "Ada Example")), "--lab", TINY)
    assert {who: row[1] for who, row in me.final().items()} == {"102": "0", ADA: "3"}


WITHOUT_POSIX = """
import os, sys
import nbgrader.utils  # which takes pwd on any system but Windows
sys.modules.update(dict.fromkeys("fcntl pwd grp resource termios pty tty".split()))
for name in "fork killpg setsid sched_getaffinity".split():
    delattr(os, name)
from bayeslabs.cli import main
sys.exit(sum(main(line.split()) for line in sys.argv[1:]))
"""


def test_what_runs_no_student_code_needs_no_posix_module(me):
    me.hand_in({"ada_101_900_": 3})
    # Windows has its own locks. Here filelock falls back on one that is held while its file exists.
    Path(".bayeslabs.lock").unlink()
    lines = [
        f"roster {gradebook({101: 'Zoë', 102: '李'})}",
        "roster",
        f"collect {TINY} download.zip",
    ]
    lines += [f"group {TINY} 101 102", f"late {TINY} 101 --waive", f"excuse {TINY} 102", "status"]
    lines += [f"export {TINY} --canvas gradebook.csv --to filled.csv", "export --to final.csv"]
    environment = os.environ | {"PYTHONIOENCODING": "cp1252", "USERNAME": "instructor"}
    done = subprocess.run(
        [sys.executable, "-c", WITHOUT_POSIX, *lines],
        env=environment,
        stderr=subprocess.PIPE,
        timeout=300,
    )
    assert done.returncode == 0, done.stderr
    assert filled("Tiny (41)")[1:] == ["30", "EX"]
