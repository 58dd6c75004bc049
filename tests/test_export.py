import csv
import io
from datetime import datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bayeslabs import CourseError
from bayeslabs.export.sheets import fill_canvas, fill_moodle
from bayeslabs.export.table import write_table
from bayeslabs.model.grading import Record
from bayeslabs.model.judgement import Answer, Judgement
from bayeslabs.model.marks import Mark
from bayeslabs.model.question import Question
from bayeslabs.model.roster import Entry, Person, Place, Roster, number_in
from bayeslabs.model.standing import Submission
from bayeslabs.store.enrolment import with_sheet
from bayeslabs.store.settings import Bayeslabs
from bayeslabs.store.sheet import read_sheet, time_in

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
GERMAN = """\
ID,Vollständiger Name,E-Mail-Adresse,Status,Bewertung,Bestwertung,\
Bewertung kann geändert werden,Zuletzt geändert (Abgabe),Zuletzt geändert (Bewertung)
Teilnehmer/in1,Zoë Example,zoe@example.org,Entwurf (nicht abgegeben),,"100,000",Ja,\
"Montag, 1. März 2027, 09:00",-
Teilnehmer/in4,Di Example,di@example.org,Zur Bewertung abgegeben,"7,50","100,000",Nein,-,-
"""
FRENCH = """\
Identifiant,Nom complet,Adresse de courriel,Statut,Note,Note maximale
Participant1,Zoë Example,zoe@example.org,Remis,,"20,00"
"""
SCORES = {"1": (20, 5), "2": (20, None), "3": (0, None), "4": (20, 10), "5": (0, 0)}
TO_MARK = "To mark: why. Run `bayeslabs mark lab`."


def entry(student, *scores, name="", penalty=0):
    marks = []
    for (key, weight), score in zip([("p0", 20), ("why", 10)], scores, strict=False):
        judged = None if score is None else Judgement(key, "", "", score / weight)
        marks.append(Mark(Question("lab", key, key, "", weight, False), Answer(""), judged))
    record = Record(student, name, "", False)
    work = Submission("lab", record, None, tuple(marks), (), late=penalty > 0, penalty=penalty)
    return Entry(Person(student, name), Place(), (work,) if scores else ())


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    path = tmp_path_factory.mktemp("sheets") / "sheet.csv"

    def save(text, saved_as="utf-8", encoding=None):
        path.write_bytes(text.encode(saved_as))
        return read_sheet(path, encoding)

    return save


def listed(sheet, scores=SCORES):
    ids = [line.id or number_in(line.participant) for line in sheet.lines]
    return [(line, entry(i, *scores.get(i, ()))) for line, i in zip(sheet.lines, ids, strict=True)]


def canvas(sheet, column=None):
    return fill_canvas(sheet, listed(sheet), LAB, column, Bayeslabs())


def moodle(sheet, column=None):
    return fill_moodle(sheet, listed(sheet), column)


def rows_of(text):
    return list(csv.reader(io.StringIO(text)))


def test_canvas_changes_only_the_labs_finished_marks(saved):
    expected = rows_of(CANVAS)
    expected[3][5], expected[7][5] = "8.33", "0"
    filled = canvas(saved(CANVAS))
    assert (filled.rows, filled.done) == (expected, 2)
    assert filled.notes == [
        f"2: waiting for marking, left empty. {TO_MARK}",
        f"3: waiting for marking, the sheet's 6.50 is left as it is. {TO_MARK}",
        "4: the sheet's EX is left as it is. The work earned 30 of 30.",
        "5: 0 replaces the sheet's 2.00.",
    ]


@pytest.mark.parametrize("maximum", ["100.00", "100.000"])
def test_moodle_changes_only_finished_marks(saved, maximum):
    expected = rows_of(text := MOODLE.replace("100.00", maximum))
    expected[1][2] = "83.33"
    assert moodle(saved(text)).rows == expected


def test_moodle_takes_no_mark_above_the_maximum(saved):
    sheet = saved(MOODLE)
    filled = fill_moodle(sheet, listed(sheet, {"1": (23, 10)}), None)
    assert filled.rows[1][2] == "100" and "110 is cut" in filled.notes[0]


def test_a_german_worksheet_with_a_draft_and_a_locked_grade(saved):
    filled = moodle(sheet := saved(GERMAN))
    assert [row[:5:4] for row in filled.rows] == [
        ["ID", "Bewertung"],
        ["Teilnehmer/in1", "83.33"],
        ["Teilnehmer/in4", "7.50"],
    ]
    assert ["draft" in filled.notes[0], "4: skipped" in filled.notes[1]] == [True, True]
    assert sheet.lines[0].handed_in == datetime(2027, 3, 1, 9)


def test_another_language_needs_only_the_column(saved):
    with pytest.raises(CourseError, match="--column: 'Identifiant'"):
        moodle(saved(FRENCH))
    assert moodle(saved(FRENCH), "Note").rows[1][::4] == ["Participant1", "16.67"]
    assert saved(FRENCH).lines[0].known_as == ("zoe@example.org",)


@settings(max_examples=60)
@given(
    st.sampled_from([(canvas, CANVAS, 5), (moodle, MOODLE, 2)]),
    st.sampled_from(",;\t"),
    st.sampled_from([str, str.upper, str.lower]),
    st.lists(st.sampled_from([[], ["", ""], ["Marks; spring, 2027"]]), max_size=3),
    st.booleans(),
    st.booleans(),
)
def test_a_sheet_saved_by_a_spreadsheet(saved, system, delimiter, case, title, commas, margins):
    fill, clean, column = system
    header, *rows = rows_of(clean.replace(".00", "") if margins else clean)
    rows = [[cell.replace(".", ",") if commas else cell for cell in row] for row in rows]
    table = [[case(cell) for cell in header], [], *rows, [""] * len(header)]
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows(
        title + [["", *row, ""] if margins else row for row in table]
    )
    got, expected = fill(saved(text.getvalue())).rows, fill(saved(clean)).rows
    assert got[0][:2] == expected[0][:2]
    if fill is moodle:  # Moodle needs these to the letter, and a decimal point
        assert [row[:3:2] for row in got] == [row[:3:2] for row in expected]
    else:
        assert [got[3][column], got[7][column], len(got)] == ["8.33", "0", len(expected)]


NAMES = [
    "Zoë",
    "José",
    "Müller",
    "Muñoz",
    "François",
    "Søren",
    "Åsa",
    "João",
    "Weiß",
    "O’Neil",
    "Émile",
    "Ada",
]


@settings(max_examples=60)
@given(
    st.lists(st.sampled_from(NAMES), min_size=1, max_size=30),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
)
def test_names_and_ids_survive_excels_encodings(saved, names, encoding):
    names = [*names, "Łukasz", "李明", "Ольга"] if encoding != "cp1252" else names
    rows = "".join(f"{name},00{number}\r\n" for number, name in enumerate(names))
    lines = saved(f"name,id\r\n{rows}", encoding).lines
    assert [(line.name, line.id) for line in lines] == [(n, f"00{i}") for i, n in enumerate(names)]


@pytest.mark.parametrize("encoding", ["mac_roman", "cp850", "cp1250"])
def test_another_encoding_is_pointed_out_and_can_be_named(saved, encoding):
    assert "--encoding" in saved(CANVAS, encoding).notes[0]
    assert saved(CANVAS, encoding, encoding).lines[0].name == "Zoë Example"


@pytest.mark.parametrize("column", ["lab 10", "Lab 10 (42)", "42"])
def test_the_instructor_chooses_a_column(saved, column):
    assert canvas(saved(CANVAS), column).rows[3][5:7] == ["", "4.17"]


def test_canvas_columns_go_back_where_canvas_looks_for_them(saved):
    text = io.StringIO()
    csv.writer(text).writerows([*row[4:], *row[:4]] for row in rows_of(CANVAS))
    assert canvas(saved(text.getvalue())).rows == canvas(saved(CANVAS)).rows


@pytest.mark.parametrize("title", ["Lab 1", "Lab 01"])
def test_a_short_title_and_separate_names(saved, title):
    text = (
        f"LastName,FirstName,ID,Section,Lab 1 quiz (7),{title} (8)\nPoints Possible,,,,5,6\nE,Z,1"
    )
    assert canvas(saved(text)).rows[2] == ["E", "Z", "1", "", "", "5"]
    assert saved(text).lines[0].name == "Z E"


@pytest.mark.parametrize(
    ("fill", "text", "cause"),
    [
        (moodle, "", "no column headed ID"),
        (moodle, "PK\3\4\0\0", "CSV UTF-8"),
        (moodle, MOODLE.replace("Maximum Grade", "Scale"), "grade type"),
        (moodle, MOODLE.replace("100.00", "100000"), "rewritten"),
        (moodle, MOODLE.replace("Participant 2", "Participant 1"), "Two different rows"),
        (canvas, CANVAS.replace("Lab 1:", "Lab 2:"), "--column: 'Lab 2: Bayes factors"),
        (canvas, CANVAS.replace("Lab 10", "Lab1 Bayes Factors"), "Several assignments"),
        (canvas, CANVAS.replace(",6,", ",1.23457E+14,"), "Excel rewrites long ids"),
        (canvas, CANVAS.replace(",6,", ",,"), "Fi Example has no id"),
        (canvas, CANVAS.replace("10.00", "0.00"), "above 0"),
        (canvas, CANVAS.replace("10.00", "1.000"), "thousands"),
        (canvas, CANVAS.replace("Points Possible", ""), "no Points Possible"),
    ],
    ids=lambda value: value if isinstance(value, str) and 9 < len(value) < 40 else "",
)
def test_a_sheet_that_cannot_be_filled_says_why(saved, fill, text, cause):
    with pytest.raises(CourseError, match=cause):
        fill(saved(text))


def test_rewritten_moodle_dates_are_noticed(saved):
    rewritten = MOODLE.replace("Monday, 1 March 2027, 9:00 AM", "01/03/2027 09:00")
    assert "rewritten the dates" in moodle(saved(rewritten)).notes[-1]
    assert "dates" not in " ".join(moodle(saved(MOODLE)).notes)


@pytest.mark.parametrize(
    ("text", "hour"),
    [
        ("Monday, 1 March 2027, 12:05 AM", 0),
        ("Monday, March 1, 2027, 5:05 PM", 17),
        ("2027-03-01T17:05:00", 17),
        ("01/03/2027 17:05", None),
        ("1 March 2027", None),
        ("1 March 2027, 5:05 p.m.", None),
        ("lundi 1 mars 2027, 17:05", None),
        ("2027-03-01 17:05 EST", None),
    ],
)
def test_a_time_is_read_only_if_it_cannot_be_misread(text, hour):
    assert time_in(text) == (None if hour is None else datetime(2027, 3, 1, hour, 5))


def test_a_shared_address_or_a_number_like_an_id_joins_nobody(saved):
    text = "id,name,login,email\n101,Ada,102,office@example.org\n102,Ada,101,office@example.org\n"
    roster, _ = with_sheet(Roster(), saved(text))
    again, people = with_sheet(roster, saved(text))
    assert people == ["101", "102"] and again == roster
    assert roster.person("office@example.org").id not in roster.people


def test_a_column_of_notes_in_canvas_makes_no_groups(saved):
    assert {line.group for line in saved(CANVAS.replace("Section", "Group")).lines} == {None}


def test_plain_table(tmp_path):
    people = [
        entry("-1", 20, 5, name="=Example, Zoë", penalty=2.5),
        entry("2", 0, None, name="@Bo"),
    ]
    write_table(tmp_path / "marks.csv", {"lab1": [*people, entry("3")]})
    assert (tmp_path / "marks.csv").read_text("utf-8-sig").splitlines() == [
        "lab,student,name,p0,why,late,penalty,total,maximum,status,cause",
        "lab1,'-1,\"'=Example, Zoë\",20,5,yes,2.5,22.5,30,graded,",
        f"lab1,2,'@Bo,0,,no,,,30,waiting for marking,{TO_MARK}",
        "lab1,3,,,,,,,,missing,",
    ]


def test_table_of_several_labs_keeps_their_exercises_apart(tmp_path):
    write_table(tmp_path / "m.csv", {"a": [entry("1", 1, 2)], "b": [entry("1", 3, 4)]})
    rows = csv.DictReader((tmp_path / "m.csv").read_text("utf-8-sig").splitlines())
    assert [(row["a/lab/why"], row["b/lab/why"]) for row in rows] == [("2", ""), ("", "4")]
