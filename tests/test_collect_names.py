import glob
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bayeslabs.collect.names import Sender, as_a_groups, names_nobody, parse
from bayeslabs.store.enrolment import student_id

seeded = settings(derandomize=True, max_examples=150, deadline=None, database=None)
ids = st.integers(1, 10**17)
attachments = st.integers(20, 10**17)
file_names = st.from_regex(r"[a-zé0-9_ ()'-]{1,20}\.(ipynb|html|pdf)", fullmatch=True)


@seeded
@given(
    st.from_regex(r"[a-zéñ李_-]{0,12}", fullmatch=True), st.booleans(), ids, attachments, file_names
)
def test_canvas_names_round_trip(name, late, user, attachment, file):
    name = name.replace("late", "").replace("anon", "")
    prefix = f"{name}_{'LATE_' * late}{user}_{attachment}_"
    sender = Sender(str(user), name, "canvas", prefix, late, attachment)
    assert parse(prefix + file) == parse(f"submissions/{prefix}{file}") == (sender, file)


@seeded
@given(st.from_regex(r"[A-Za-z0-9]{5}", fullmatch=True), st.booleans(), ids, file_names)
def test_anonymous_canvas_names_round_trip(code, late, attachment, file):
    prefix = f"{'LATE_' * late}anon_{code}_{attachment}_"
    assert parse(prefix + file) == (
        Sender(f"anon-{code}", "", "canvas", prefix, late, attachment),
        file,
    )


@seeded
@given(
    st.from_regex(r"[A-Zé][a-zé' .0-9-]{0,20}", fullmatch=True),
    ids,
    st.sampled_from(["_", "/", "_/"]),
    file_names,
)
def test_moodle_names_round_trip(name, participant, joint, file):
    sender, own_name = parse(f"Lab 1/{name}_{participant}_assignsubmission_file{joint}{file}")
    assert (sender.student, sender.name, own_name) == (f"moodle-{participant}", name, file)


@pytest.mark.parametrize(
    ("path", "student", "file"),
    [
        ("exampleada_11_500_bob_22_600_lab.ipynb", "11", "bob_22_600_lab.ipynb"),
        (
            "exampleada_11_500_Bo_2_assignsubmission_file_x.ipynb",
            "11",
            "Bo_2_assignsubmission_file_x.ipynb",
        ),
        ("Ada_1_assignsubmission_file/bob_22_600_lab.ipynb", "moodle-1", "bob_22_600_lab.ipynb"),
        ("Ada_1_assignsubmission_file_bob_22_600_lab.ipynb", "moodle-1", "bob_22_600_lab.ipynb"),
        ("Ada_1_assignsubmission_onlinetext/onlinetext.html", "moodle-1", "onlinetext.html"),
        ("exampleada_11_500_bo22_question_4_600_x.ipynb", "11", "bo22_question_4_600_x.ipynb"),
        ("_101_question_45_900_lab.ipynb", "101", "lab.ipynb"),
        ("12345_11_500_lab.ipynb", "11", "lab.ipynb"),
        ("exampleada_LATE_11_text.html", "11", "text.html"),
    ],
)
def test_a_file_name_cannot_claim_another_student(path, student, file):
    sender, own_name = parse(path)
    assert (sender.student, own_name) == (student, file)


@pytest.mark.parametrize("name", ["lab1_bayes.ipynb", "ada_2027_11_30_x.ipynb", "ada_7.pdf"])
def test_ordinary_names_are_not_taken_for_a_download(name):
    assert parse(name) is None


@pytest.mark.parametrize(
    ("path", "roster", "student"),
    [
        ("team_1_101_900_lab.ipynb", [], "101"),
        ("team_1_101_900_lab.ipynb", ["1"], "1"),
        ("team_1_101_900_lab.ipynb", ["1", "101"], "101"),
        ("team_2027_101_900_lab.ipynb", ["101"], "101"),
        ("exampleada_101_900_2027_lab.ipynb", [], "101"),
        ("exampleada_101_900_2027_lab.ipynb", ["101", "900"], "101"),
    ],
)
def test_the_roster_decides_which_number_is_the_user(path, roster, student):
    assert as_a_groups(*parse(path), roster)[0].student == student


def test_a_copy_of_the_lab_names_nobody():
    for stem in ["lab1", "LAB1 (2)", "lab1-1", "lab1-Copy1", "lab1_hand_in (1)", "Untitled3"]:
        assert names_nobody(stem, ["lab1"])
    for stem in ["ada", "lab1_ada", "lab1_1234567", "lab1-1234567"]:
        assert not names_nobody(stem, ["lab1"])


@seeded
@given(st.lists(st.text("aAbé+*./ '<_-", max_size=4) | st.text(), unique=True, max_size=12))
def test_ids_are_safe_distinct_and_stable(people):
    taken = {}
    found = [student_id(person, taken) for person in people]
    assert len({each.casefold() for each in found}) == len(people)
    assert found == [student_id(person, taken) for person in people]
    for each in found:
        assert each == glob.escape(each) == each.strip(". ") and len(each.encode()) < 255
        assert each and not re.search(r"[+*/\\<>'\",\0]", each)
