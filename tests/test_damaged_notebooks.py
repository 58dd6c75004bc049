"""Whatever happened to the file, a student gets the marks that their answers earn."""

import copy
import io
import json
import zipfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from nbformat import convert, from_dict, validate, writes

from bayeslabs.notebooks.cells import grade_id, is_answer, is_marked_by_hand, is_untouched, own_text
from demo.work import LAB1, LAB2, bank, mistaken, right_answers
from tests.support import cell, finished, grade_one, insert_after, new_cell, position, released

RIGHT = right_answers(LAB1)
FILE = f"{LAB1}.ipynb"


@pytest.fixture
def notebook(built_course):
    return finished(built_course)


@pytest.fixture
def blank(built_course):
    return released(built_course)


def written(outcome):
    cells = filter(is_marked_by_hand, outcome.notebook["cells"])
    return {grade_id(c): own_text(c) for c in cells if not is_untouched(c)}


def assert_whole(outcome):
    assert outcome.held == ""
    assert outcome.lost == {}
    assert written(outcome) == {key: RIGHT[key] for key in RIGHT if "written" in bank(LAB1)[key]}
    validate(from_dict(outcome.notebook))


def duplicate(notebook, name, source, after=None):
    twin = {**copy.deepcopy(cell(notebook, name)), "id": f"copy-of-{name}", "source": source}
    return insert_after(notebook, after or name, twin)


def test_of_two_copies_the_attempted_one_counts(built_course, notebook, blank):
    stub = cell(blank, "f")["source"]
    duplicate(notebook, "f", stub)
    duplicate(notebook, "f2", RIGHT["f2"])
    cell(notebook, "f2")["source"] = cell(blank, "f2")["source"]
    duplicate(notebook, "f_test", 'check("f")')
    duplicate(notebook, "grid_conclusion", "YOUR ANSWER HERE")
    assert_whole(grade_one(built_course, notebook))


@pytest.mark.parametrize("after", ["summary", "hand_in"])
def test_of_two_attempts_the_last_counts_with_a_note(built_course, notebook, after):
    duplicate(notebook, "summary", RIGHT["summary"].replace(", ddof=1", ""), after)
    outcome = grade_one(built_course, notebook)
    assert outcome.lost == {"summary": 1}
    assert "summary was answered more than once; the last counts." in outcome.graded.grading.notes


def test_a_split_cell_keeps_both_halves(built_course, notebook):
    first, second = RIGHT["summary"].split("\n", 1)
    cell(notebook, "summary")["source"] = first
    assert_whole(grade_one(built_course, duplicate(notebook, "summary", second)))


def test_a_copy_used_to_answer_another_question_does_not_replace_its_original(
    built_course, notebook, blank
):
    for copied, answered in ("simple_test", "composite_p0"), ("grid_conclusion", "odds_conclusion"):
        cell(notebook, answered)["source"] = cell(blank, answered)["source"]
        duplicate(notebook, copied, RIGHT[answered], after=answered)
    assert_whole(grade_one(built_course, notebook))


def test_given_cells_are_restored_and_the_marker_is_told(built_course, notebook):
    del notebook["cells"][position(notebook, "setup")]
    del notebook["cells"][position(notebook, "f_test")]
    del notebook["cells"][position(notebook, "f2-question")]
    cell(notebook, "waiting_times")["source"] = "x = np.array([1.0, 2.0])"
    cell(notebook, "grid_test")["source"] = "pass"
    notebook["cells"].insert(0, notebook["cells"].pop(position(notebook, "f3_test")))
    outcome = grade_one(built_course, notebook)
    assert_whole(outcome)
    notes = " ".join(outcome.graded.grading.notes)
    assert "setup, waiting_times, f_test, grid_test, f2-question" in notes
    assert "moved" in notes


def test_an_import_added_to_the_set_up_cell_still_works(built_course):
    notebook = finished(built_course, composite_p0="p0 = math.fsum([f2(x, 0.3, 2, 4)])")
    cell(notebook, "setup")["source"] += "\nimport math"
    assert_whole(grade_one(built_course, notebook))


@pytest.mark.parametrize("keep_ids", [True, False])
def test_stripped_metadata(built_course, notebook, keep_ids):
    insert_after(notebook, "summary", "scratch = 1")["metadata"] = {}
    for number, each in enumerate(notebook["cells"]):
        each |= {"metadata": {}, "id": each.get("id", "mine") if keep_ids else f"new{number}"}
    assert_whole(grade_one(built_course, notebook))


def test_cells_pasted_from_another_lab_are_the_students_own(built_course, notebook):
    other = finished(built_course, LAB2)
    insert_after(notebook, "f_test", cell(other, "setup"), cell(other, "gamma_summary"))
    insert_after(notebook, "hand_in", "print(gamma_summary(3, 2))")
    outcome = grade_one(built_course, notebook)
    assert_whole(outcome)
    assert outcome.printed() == "(1.5, 1.0, 0.75)\n"


@pytest.mark.parametrize("key", ["summary", "f", "histogram", "grid_conclusion"])
@pytest.mark.parametrize("place", ["{}", "{}-question"])
def test_an_answer_in_a_new_cell_beside_the_stub(built_course, notebook, blank, key, place):
    cell(notebook, key)["source"] = cell(blank, key)["source"]
    insert_after(
        notebook,
        place.format(key.replace("_", "-") if "-" in place else key),
        new_cell(RIGHT[key], cell(blank, key)["cell_type"]),
    )
    assert_whole(grade_one(built_course, notebook))


def test_a_stub_does_not_undo_a_function_written_much_earlier(built_course, notebook, blank):
    cell(notebook, "f2")["source"] = cell(blank, "f2")["source"]
    assert_whole(grade_one(built_course, insert_after(notebook, "setup", RIGHT["f2"])))


def test_work_below_the_check_can_mend_an_answer_but_not_spoil_it(built_course):
    notebook = finished(built_course, summary=RIGHT["summary"].replace(", ddof=1", ""))
    insert_after(notebook, "summary_test", "x_sd = x.std(ddof=1)")
    insert_after(notebook, "composite_p0_test", "p0 = f2(x, 0.9, 2, 4)")
    assert_whole(grade_one(built_course, notebook))


def test_changed_cell_types_and_an_answer_typed_into_the_question(built_course, notebook):
    cell(notebook, "f")["cell_type"] = "markdown"
    cell(notebook, "odds_conclusion")["cell_type"] = "code"
    cell(notebook, "grid_conclusion")["source"] = "YOUR ANSWER HERE"
    cell(notebook, "grid-conclusion-question")["source"] += "\n" + RIGHT["grid_conclusion"]
    assert_whole(grade_one(built_course, notebook))


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, json.dumps(content))
    return buffer.getvalue()


PACKAGINGS = {
    "renamed": lambda done, blank: {"lab (1).ipynb": done},
    "capitals": lambda done, blank: {"LAB.IPYNB": done},
    "nested": lambda done, blank: {"Desktop/stats/work.ipynb": done},
    "zip": lambda done, blank: {"work.zip": zipped({f"lab/{FILE}": done})},
    "beside the blank": lambda done, blank: {FILE: blank, "final.ipynb": done},
    "beside a checkpoint": lambda done, blank: {FILE: done, ".ipynb_checkpoints/a.ipynb": blank},
    "BOM and CRLF": lambda done, blank: {
        FILE: "\ufeff" + json.dumps(done, indent=1).replace("\n", "\r\n").replace("\\n", "\\r\\n")
    },
    "nbformat 3": lambda done, blank: {FILE: writes(convert(from_dict(done), 3), version=3)},
    "stray modules": lambda done, blank: {
        FILE: done,
        "numpy.py": "raise SystemExit",
        "statistics.py": "raise SystemExit",
        "helpers/__init__.py": "raise SystemExit",
        "helpers/reference.py": "f2 = None",
    },
}


@pytest.mark.parametrize("packaging", PACKAGINGS)
def test_the_notebook_is_recognised_by_content(built_course, blank, packaging):
    done = finished(built_course, summary=bank(LAB1)["summary"]["right"][1])  # imports statistics
    outcome = grade_one(built_course, PACKAGINGS[packaging](done, blank))
    assert (outcome.held, outcome.lost) == ("", {})
    assert len(written(outcome)) == 5


def test_what_cannot_be_decided_needs_attention_with_the_cause(built_course, notebook, blank):
    other = finished(built_course, summary="x_mean = 1")
    for files, cause in [
        ({FILE: json.dumps(notebook)[:5000]}, "cut short"),
        ({FILE: ""}, "empty"),
        ({FILE: finished(built_course, LAB2)}, f"holds '{LAB2}', not {LAB1}"),
        ({FILE: {**blank, "cells": [new_cell("print(1)")]}}, f"is not a notebook of {LAB1}"),
        ({"notes.txt": "See attached."}, "was not handed in"),
        (
            {FILE: blank, "done.ipynb": json.dumps(notebook)[:5000]},
            "lost, and done.ipynb cannot be read",
        ),
        ({"w.zip": zipped({FILE: blank, "scan.pdf": "%PDF-"})}, "scan.pdf went unused"),
        ({"a.ipynb": notebook, "b.ipynb": other}, "has other answers"),
        ({FILE: {**blank, "cells": [new_cell("1")] * 5001}}, "over 5,000 cells"),
    ]:
        assert cause in grade_one(built_course, files).held


def test_a_written_answer_that_cannot_be_placed_is_kept_and_needs_attention(built_course, notebook):
    del notebook["cells"][position(notebook, "grid_conclusion")]
    insert_after(notebook, "hand_in", new_cell("For 3.9: we reject from 0.17 to 0.48", "markdown"))
    outcome = grade_one(built_course, notebook)
    assert outcome.lost == {}
    assert "grid_conclusion has no answer in its place" in outcome.held
    assert outcome.notebook["cells"][-1]["source"].startswith("For 3.9")


def harm(notebook, kind, where):
    """One piece of harmless damage, at or near cell number `where`."""
    cells = notebook["cells"]
    givens = [i for i, c in enumerate(cells) if c.get("given")]
    target, any_cell = givens[where % len(givens)], where % len(cells)
    if kind == "delete":
        del cells[target]
    elif kind == "move":
        cells.insert(where * 7 % len(cells), cells.pop(target))
    elif kind == "edit":
        cells[target]["source"] += "\n# hm"
    elif kind == "duplicate":
        cells.insert(any_cell + 1, {**copy.deepcopy(cells[any_cell]), "id": f"twin{len(cells)}"})
    elif kind == "strip":
        cells[any_cell]["metadata"] = {}
    elif kind == "renumber" and grade_id(cells[any_cell]):
        cells[any_cell]["id"] = f"renumbered{where}"
    elif kind == "tag":
        cells[any_cell]["metadata"]["tags"] = ["skip-execution"]
    elif kind == "note":
        cells.insert(any_cell, new_cell("A note to myself about this.", "markdown"))
    elif kind == "scratch":
        cells.insert(
            any_cell, new_cell(["1 / 0", "import os; os.chdir('/')", "check = 3"][where % 3])
        )


KINDS = ["delete", "move", "edit", "duplicate", "strip", "renumber", "tag", "note", "scratch"]
SLIPS = {key: mistaken(LAB1, key, bank(LAB1)[key]["mistakes"][1]) for key in ("summary", "f2")}


@settings(max_examples=40)
@given(
    damage=st.lists(
        st.tuples(st.sampled_from(KINDS), st.integers(0, 999)), min_size=3, max_size=25
    ),
    packaging=st.sampled_from(["renamed", "zip", "beside the blank", "BOM and CRLF"]),
)
def test_random_harmless_damage_leaves_the_marks_unchanged(built_course, damage, packaging):
    notebook, blank = finished(built_course, **SLIPS), released(built_course)
    for each in notebook["cells"]:
        each["given"] = not is_answer(each)
    for kind, where in damage:
        harm(notebook, kind, where)
    outcome = grade_one(built_course, PACKAGINGS[packaging](notebook, blank))
    assert outcome.lost == {"summary": 1, "f2": 1.5}
    assert outcome.held == ""
    assert all(text == RIGHT[key] for key, text in written(outcome).items())
    assert len(written(outcome)) == 5
