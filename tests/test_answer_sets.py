"""The answer sets of docs/naming-mistakes.md, which were written from the released labs alone."""

import pytest

from tests.answer_sets import SETS, entries_in, tried
from tests.support import call_when_warm


def faults(entry):
    if entry["right"]:
        return [] if entry["has_full_marks"] and entry["is_ticked"] else ["it is not accepted"]
    found = ["it earns full marks"] if entry["has_full_marks"] and "unnoticed" not in entry else []
    if entry.get("told", "") not in entry["grading"]:
        found.append(f"grading says: {entry['grading']}")
    if entry.get("told_by_check", entry.get("told", "")) not in entry["check"]:
        found.append(f"check says: {entry['check']}")
    return found


def faults_in(course, path, numbers, patience):
    entries = call_when_warm(tried, course.root, path, list(map(str, numbers)), patience)
    assert [entry["number"] for entry in entries] == list(numbers)
    return {entry["number"]: faults(entry) for entry in entries if faults(entry)}


@pytest.mark.parametrize("path", SETS, ids=lambda path: path.stem)
def test_right_answers_are_accepted_and_mistakes_are_named(built_course, path):
    if found := faults_in(built_course, path, range(len(entries_in(path))), patience=1):
        found = faults_in(built_course, path, found, patience=4)  # this machine may be slow
    assert found == {}
