"""Tests of the tests: right answers, mistakes and blanks, in grading and in `check`."""

import copy
import json
from contextlib import closing

import pytest

from bayeslabs.build.strip import strip
from bayeslabs.grade.job import Graded
from bayeslabs.judging.run import Runner
from bayeslabs.notebooks.cells import exercise_key, grade_id
from bayeslabs.notebooks.rebuild import rebuild
from bayeslabs.sandbox.session import Session
from bayeslabs.store.settings import limits_for
from demo.work import LAB1, LAB2, LABS, bank, filled, mistaken, right_answers
from labkit.checking.verdict import verdict
from tests.support import Outcome, finished, grade_one

MISTAKES = [
    pytest.param(lab, key, mistake, id=f"{key}-{number}")
    for lab in LABS
    for key, exercise in bank(lab).items()
    for number, mistake in enumerate(exercise.get("mistakes", []))
]


@pytest.fixture(scope="module")
def attempt(built_course):
    """Grades some answers. Also gives what `check` said, and the mistakes that each test names."""
    labs = {name: built_course.lab(name) for name in LABS}
    sources = {name: built_course.folder("source", name) / f"{name}.ipynb" for name in LABS}
    suites = {name: strip(built_course, name, path).suite for name, path in sources.items()}

    def attempt(name, answers):
        lab, said, named = labs[name], {}, {}
        checks = json.loads(lab.files["helpers/checks.json"].read_bytes())

        def ask_check(test, judge):
            key = exercise_key(grade_id(test))
            said[key] = verdict(checks[key], judge.work)
            named[key] = {m.message for part in judge.parts for m in part.mistakes}

        released = copy.deepcopy(lab.notebooks[name])
        notebook = rebuild(released, filled(released, answers)).notebook
        with closing(Session(lab.files, 1, limits_for(built_course))) as session:
            run = Runner(session, suites[name], ask_check).run(notebook)
        assert not run.problems
        return Outcome(Graded("ada", runs={name: run}), name), said, named

    return attempt


@pytest.mark.parametrize("style", range(3))
@pytest.mark.parametrize("lab", LABS)
def test_differently_written_right_answers_earn_full_marks(attempt, lab, style):
    outcome, said, _ = attempt(lab, right_answers(lab, style))
    assert [f for found in outcome.run.findings.values() for f in found if f.state != "right"] == []
    assert outcome.lost == {}
    assert {
        key: lines for key, (state, lines) in said.items() if state not in ("right", "form")
    } == {}


@pytest.mark.parametrize("lab", LABS)
def test_a_blank_earns_nothing_and_is_called_not_attempted(attempt, lab):
    outcome, said, _ = attempt(lab, {})
    assert set(outcome.scores.values()) == {0}
    assert {f.state for found in outcome.run.findings.values() for f in found} == {"blank"}
    assert {state for state, _ in said.values()} == {"blank"}


@pytest.mark.parametrize(("lab", "key", "mistake"), MISTAKES)
def test_a_mistake_is_named_and_costs_marks_once(attempt, lab, key, mistake):
    outcome, said, _ = attempt(lab, right_answers(lab) | {key: mistaken(lab, key, mistake)})
    assert mistake["told"] in outcome.messages(key)
    assert any(finding.state == "wrong" for finding in outcome.run.findings[f"{key}_test"])
    if not mistake.get("spreads"):  # later cells cannot even run
        assert set(outcome.lost) == {key} - {"all_customers"}  # that one carries no marks
    state, lines = said[key]
    assert state == ("form" if mistake.get("unchecked") else "wrong"), lines


@pytest.mark.parametrize("lab", LABS)
def test_every_exercise_and_every_named_mistake_is_tried_above(attempt, lab):
    *_, named = attempt(lab, right_answers(lab))
    told = {
        mistake["told"]
        for exercise in bank(lab).values()
        for mistake in exercise.get("mistakes", [])
    }
    assert all(len(set(bank(lab)[key]["right"])) >= 3 for key in named)
    assert [
        m for messages in named.values() for m in messages if not any(t in m for t in told)
    ] == []


def test_check_names_the_mistake_or_shows_a_worked_case(attempt):
    answers = {"summary": "x_sd = x.std()", "f": "def f(data, l0, l1):\n    return 7"}
    _, said, _ = attempt(LAB1, right_answers(LAB1) | answers)
    assert "divides by n" in " ".join(said["summary"][1])
    assert said["f"][1] == ["`f([1, 2, 4], 0.5, 0.2)` should give -1.29774, but yours gives 7."]


def test_an_unanswered_p0_is_not_taken_for_the_one_from_section_3(attempt):
    answers = right_answers(LAB1)
    del answers["composite_p0"]
    outcome, said, _ = attempt(LAB1, answers)
    assert outcome.lost == {"composite_p0": 1}
    assert said["composite_p0"][0] == "blank"


@pytest.mark.parametrize(
    ("lab", "answers", "worthless"),
    [
        (LAB1, {"simple_test": "B01, two_log_B10, p0, p1 = 1, 0, 0.5, 0.5"}, ["simple_test"]),
        (
            LAB1,
            {
                "simple_test": "B01 = 3\ntwo_log_B10 = -2 * np.log(B01)\n"
                "p0 = B01 / (1 + B01)\np1 = 1 - p0"
            },
            ["simple_test"],
        ),
        (
            LAB1,
            {"simple_setup": "l0 = l1 = n = S = 1"},
            ["simple_setup", "simple_test", "density_test"],
        ),
        (
            LAB1,
            {"simple_setup": "l0, l1, n, S = 2, 3, 4, 5"},
            ["simple_setup", "simple_test", "density_test"],
        ),
        (LAB1, {"f": "def f(data, l0, l1):\n    return -8.9607066"}, ["f"]),
        (LAB1, {"f2": "def f2(*given):\n    return 0.4"}, ["f2", "composite_p0", "f3"]),
        (
            LAB1,
            {"grid": "grid1 = np.zeros(100)\nlogB10 = np.full(100, 2.0)"},
            ["grid", "rejection"],
        ),
        (
            LAB1,
            {"wide_prior": "alpha_wide = beta_wide = 1\np0_wide = f2(x, 0.3, 1, 1)"},
            ["wide_prior"],
        ),
        (LAB1, {"summary": "x_mean = x_sd = x_quartiles = float('nan')"}, ["summary"]),
        (
            LAB2,
            {
                "simulate_ppd": "def simulate_ppd(a, b, s, n, size, rng):\n"
                "    return np.zeros(size), np.zeros(size)"
            },
            ["simulate_ppd"],
        ),
        (
            LAB2,
            {"next_puppy": "next_puppy_days = np.full(100_000, 20)\nfoster_days = 20"},
            ["next_puppy"],
        ),
    ],
)
def test_placeholders_and_constants_earn_no_follow_through(built_course, lab, answers, worthless):
    scores = grade_one(built_course, finished(built_course, lab, **answers), lab).scores
    assert {key: scores[key] for key in worthless} == dict.fromkeys(worthless, 0)


def test_a_function_that_knows_only_the_worked_examples_earns_nothing(built_course):
    lookup = "def f(data, l0, l1):\n    return {0.5: -1.29774, 0.25: -0.297397}.get(l0, 1.5)"
    outcome = grade_one(built_course, finished(built_course, f=lookup))
    assert outcome.scores["f"] == 0
    assert "passes the examples in `check`, but not other inputs" in outcome.messages("f")


def test_follow_through_is_explained_and_a_slip_keeps_half_the_marks(built_course):
    halved = "def f(data, l0, l1):\n    return len(data) * np.log(l1 / l0) - (l1 - l0) * sum(data)"
    outcome = grade_one(built_course, finished(built_course, f=halved))
    assert outcome.lost == {"f": 1.5}
    assert "`logB10` follows correctly from your own `f`." in outcome.messages("grid")


def test_an_error_in_the_answer_is_given_as_the_reason(built_course):
    outcome = grade_one(
        built_course, finished(built_course, summary="x_mean = x.mean()\nx_sd = sd(x)")
    )
    assert outcome.lost == {"summary": 2}
    assert "NameError: name 'sd' is not defined" in outcome.messages("summary")


@pytest.mark.parametrize(
    ("lab", "key", "number", "style"),
    [(LAB1, "f", 3, 1), (LAB1, "f3", 2, 2), (LAB2, "gamma_summary", 0, 2)],
)
def test_follow_through_survives_other_ways_of_using_the_wrong_answer(
    attempt, lab, key, number, style
):
    wrong = mistaken(lab, key, bank(lab)[key]["mistakes"][number])
    assert set(attempt(lab, right_answers(lab, style) | {key: wrong})[0].lost) == {key}
