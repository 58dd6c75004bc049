import csv
import io

import pytest
from bayeslabs.records.marks import Exercise, Mark, Status, Submission
from hypothesis import given, settings
from hypothesis import strategies as st

from bayeslabs import CourseError
from bayeslabs.export.sheets import fill_canvas, fill_moodle
from bayeslabs.export.table import write_table

LAB = "lab1_bayes_factors"
CANVAS = """\
Student,ID,SIS User ID,SIS Login ID,Section,Lab 1: Bayes factors (41),Lab 10 (42),Current Score
,,,,,Manual Posting,,
    Points Possible,,,,,10.00,5.00,(read only)
"Example, Zoë",1,007,zoe,A,,4.50,90.00
"Example, Bo",2,008,bo,A,,,
"Example, Cy",3,009,cy,A,6.50,,65.00
"Example, Di",4,010,di,A,EX,,
"Example, Ed",5,011,ed,A,2.00,,20.00
"Example, Fi",6,012,fi,A,,,
"""
MOODLE = """\
Identifier,Full name,Grade,Maximum Grade,Last modified (grade),Feedback comments
Participant 1,Zoë Example,,100.00,-,"Good,
really"
Participant 2,Bo Example,,100.00,-,
Participant 3,Cy Example,6.50,100.00,"Monday, 1 March 2027, 9:00 AM",
"""


def submission(student, code, written, name="", penalty=0):
    marks = [
        Mark(Exercise("lab", "p0_test", 20, False), code, False, "", []),
        Mark(Exercise("lab", "why", 10, True), written, True, "", []),
    ]
    status, cause = (Status.WAITING, "To mark: why.") if written is None else (Status.GRADED, "")
    return Submission(student, name, status, cause, None, marks, penalty > 0, penalty)


def made_up_class(prefix=""):
    scores = {1: (20, 5), 2: (20, None), 3: (0, None), 4: (20, 10), 5: (0, 0)}
    return [submission(f"{prefix}{number}", *marks) for number, marks in scores.items()]


def rows_of(text):
    return list(csv.reader(io.StringIO(text)))


def canvas(text, column=None):
    return fill_canvas(text, [*made_up_class(), submission("anon-aB3xy", 9, 3)], LAB, column)


def moodle(text):
    return fill_moodle(text, made_up_class("moodle-"))


def test_canvas_changes_only_the_labs_finished_marks():
    expected = rows_of(CANVAS)
    expected[3][5], expected[7][5] = "8.33", "0"
    filled = canvas(CANVAS)
    assert filled.rows == expected
    assert filled.notes == [
        "Filled in Lab 1: Bayes factors (41) for 2 of the 6 who handed in.",
        "2: waiting for marking, left empty. To mark: why.",
        "3: waiting for marking, the sheet's 6.50 is left as it is. To mark: why.",
        "4: the sheet's EX is left as it is. The work earned 30 of 30.",
        "5: 0 replaces the sheet's 2.00.",
        "anon-aB3xy: not in the sheet, so enter it by hand. The work earned 12 of 30.",
    ]


def test_moodle_changes_only_finished_marks():
    expected = rows_of(MOODLE)
    expected[1][2] = "83.33"
    assert moodle(MOODLE).rows == expected


def test_moodle_takes_no_mark_above_the_maximum():
    filled = fill_moodle(MOODLE, [submission("moodle-1", 23, 10)])
    assert filled.rows[1][2] == "100" and "110 is cut" in filled.notes[1]


@settings(derandomize=True, deadline=None, database=None)
@given(
    st.sampled_from([(canvas, CANVAS, 5), (moodle, MOODLE, 2)]),
    st.sampled_from(",;\t"),
    st.sampled_from([str, str.upper, str.lower]),
    st.lists(st.sampled_from([[], ["", ""], ["Marks; spring, 2027"]]), max_size=3),
    st.booleans(),
    st.booleans(),
)
def test_a_sheet_saved_by_a_spreadsheet(system, delimiter, case, title, commas, margins):
    fill, clean, column = system
    header, *rows = rows_of(clean.replace(".00", "") if margins else clean)
    rows = [[cell.replace(".", ",") if commas else cell for cell in row] for row in rows]
    table = [[case(cell) for cell in header], [], *rows, [""] * len(header)]
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows(
        title + [["", *row, ""] if margins else row for row in table]
    )
    got, expected = fill(text.getvalue()).rows, fill(clean).rows
    assert got[0][:2] == expected[0][:2]
    if fill is moodle:  # Moodle needs these to the letter, and a decimal point
        assert [row[:3:2] for row in got] == [row[:3:2] for row in expected]
    else:
        assert [got[3][column], got[7][column], len(got)] == ["8.33", "0", len(expected)]


@pytest.mark.parametrize("column", ["lab 10", "Lab 10 (42)", "42"])
def test_the_instructor_chooses_a_column(column):
    assert canvas(CANVAS, column).rows[3][5:7] == ["", "4.17"]


def test_canvas_columns_go_back_where_canvas_looks_for_them():
    text = io.StringIO()
    csv.writer(text).writerows([*row[4:], *row[:4]] for row in rows_of(CANVAS))
    assert canvas(text.getvalue()).rows == canvas(CANVAS).rows


def test_a_short_title_and_separate_names():
    sheet = "LastName,FirstName,ID,Section,Lab 1 quiz (7),Lab 1 (8)\nPoints Possible,,,,5,6\nE,Z,1"
    assert canvas(sheet).rows[2] == ["E", "Z", "1", "", "", "5"]


@pytest.mark.parametrize(
    ("fill", "text", "cause"),
    [
        (canvas, MOODLE, "Is it a Canvas gradebook"),
        (moodle, CANVAS, "Is it a Moodle grading worksheet"),
        (moodle, "", "Is it a Moodle grading worksheet"),
        (moodle, MOODLE.replace("Participant ", "Participant 9"), "another assignment"),
        (moodle, MOODLE.replace("Maximum Grade", "Scale"), "grade type"),
        (canvas, CANVAS.replace("Lab 1:", "Lab 2:"), "--column: 'Lab 2: Bayes factors"),
        (canvas, CANVAS.replace("Lab 10", "Lab1 Bayes Factors"), "Several assignments"),
        (canvas, CANVAS.replace(",6,", ",1.23457E+14,"), "Excel rewrites long ids"),
        (canvas, CANVAS.replace("10.00", "0.00"), "above 0"),
        (canvas, CANVAS.replace("10.00", "1.000"), "thousands"),
        (canvas, CANVAS.replace("Points Possible", ""), "no Points Possible"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 40 else "",
)
def test_a_sheet_that_cannot_be_filled_says_why(fill, text, cause):
    with pytest.raises(CourseError, match=cause):
        fill(text)


def test_rewritten_moodle_dates_are_noticed():
    rewritten = MOODLE.replace("Monday, 1 March 2027, 9:00 AM", "01/03/2027 09:00")
    assert "rewritten the dates" in moodle(rewritten).notes[-1]
    assert "dates" not in " ".join(moodle(MOODLE).notes)


def test_plain_table(tmp_path):
    people = [submission("-1", 20, 5, "=Example, Zoë", 2.5), submission("2", 0, None, "@Bo")]
    write_table(tmp_path / "marks.csv", {"lab1": people})
    assert (tmp_path / "marks.csv").read_text("utf-8-sig").splitlines() == [
        "lab,student,name,p0,why,late,penalty,total,maximum,status,cause",
        "lab1,'-1,\"'=Example, Zoë\",20,5,yes,2.5,22.5,30,graded,",
        "lab1,2,'@Bo,0,,no,,,30,waiting for marking,To mark: why.",
    ]


def test_table_of_several_labs_keeps_their_exercises_apart(tmp_path):
    write_table(tmp_path / "m.csv", {"a": [submission("1", 1, 2)], "b": [submission("1", 3, 4)]})
    rows = csv.DictReader((tmp_path / "m.csv").read_text("utf-8-sig").splitlines())
    assert [(row["a/lab/why"], row["b/lab/why"]) for row in rows] == [("2", ""), ("", "4")]
