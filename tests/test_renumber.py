"""Fresh numbers. SEEDS=20 builds each lab that many times, and -s shows what copied code earns."""

import logging
import os
import re

import numpy as np
import pytest
from scipy import integrate, stats

from bayeslabs import CourseError
from bayeslabs.build.command import build
from bayeslabs.notebooks.cells import grade_id, is_answer, read_notebook
from bayeslabs.numbers import fill
from bayeslabs.numbers.cells import check_conditions, evaluate, numbers_cells
from bayeslabs.renumber import command as renumber_command
from bayeslabs.renumber.drawing import draw_declarations, renumber
from demo.work import LAB1, LAB2, LABS, filled
from tests.support import cell, command, edit_source, finished, grade_one, marks, submit
from tests.test_numbers import DECLARED, notebook, source_of

SEEDS = int(os.environ.get("SEEDS", "1"))


def two_hundred_draws(lab):
    cells = numbers_cells(source_of(lab))
    drawn = {draw_declarations(cells, seed) for seed in range(200)}
    assert len(drawn) == 200
    for numbers in drawn:
        names = evaluate(cells, numbers)
        check_conditions(cells, names)
        assert names["SIMULATED"]
        yield names


def test_lab_1_keeps_its_conclusions_by_an_independent_calculation():
    rates = np.linspace(1e-4, 2, 2000)
    for lab in two_hundred_draws(LAB1):
        waits = np.sort(lab["WAITS"])[: lab["KEPT"]]
        named = np.array([lab["RATE_0"], lab["RATE_1"], lab["NULL"], *rates])
        h0, h1, null, *others = np.prod(named * np.exp(-np.outer(waits, named)), axis=0)
        prior = stats.gamma.pdf(rates, lab["SHAPE"], scale=1 / lab["RATE"])
        factor = null / integrate.simpson(others * prior, x=rates)
        assert 2 < 2 * np.log(h0 / h1) < 10 and 2 < 2 * np.log(max(others) / h0) < 15
        assert 2 < 2 * np.log(factor) < 6
        assert lab["COMPOSITE_P0"] == pytest.approx(factor / (1 + factor))
        assert lab["COMPOSITE_P0"] < min(lab["ODDS_P0"], lab["WIDE_P0"])


def test_lab_2_keeps_its_conclusions_by_simulation():
    rng = np.random.default_rng(0)
    for lab in two_hundred_draws(LAB2):
        shape, rate = lab["RECALLED"] + lab["PUPPIES"] * lab["MEAN_WAIT"], 1 + lab["PUPPIES"]
        means = rng.gamma(shape, 1 / rate, size=20_000)
        stay = np.quantile(rng.poisson(means), 0.95)
        assert abs(stay - lab["FOSTER_DAYS"]) <= 1 and stay > np.quantile(means, 0.975) + 2
        assert lab["SECOND_A"] > lab["FIRST_A"]


def code_solutions(source):
    cells = fill(source).notebook["cells"]
    return {grade_id(c): c["source"] for c in cells if is_answer(c) and c["cell_type"] == "code"}


@pytest.mark.parametrize("seed", range(SEEDS))
@pytest.mark.parametrize("lab", LABS)
def test_a_renumbered_lab_builds_and_tells_its_numbers_from_the_old(course, lab, seed, caplog):
    renumber_command.run(course, lab, seed)
    build(course, lab)
    assert not [record for record in caplog.records if record.levelno >= logging.WARNING]
    released = read_notebook(course.folder("release", lab) / f"{lab}.ipynb")
    assert "simulated" in cell(released, "section-1")["source"]
    assert not re.search(
        "Ghitany|published|NUMBERS|{{", str([c["source"] for c in released["cells"]])
    )
    own = code_solutions(read_notebook(course.folder("source", lab) / f"{lab}.ipynb"))
    assert grade_one(course, filled(released, own), lab).lost == {}
    copied = grade_one(course, filled(released, code_solutions(source_of(lab))), lab)
    print(f"{lab}, seed {seed}: the public solutions earn {sum(copied.scores.values()):g}")
    assert copied.lost


@pytest.mark.parametrize("was_handed_out", [False, True])
def test_work_with_the_public_numbers_is_held_if_they_were_replaced_first(course, was_handed_out):
    public = finished(course)
    if was_handed_out:
        submit(course, "ada", public)
    renumber_command.run(course, LAB1, 1)
    build(course, LAB1)
    submit(course, "ada", public)
    said = command(course, "bayeslabs", "grade", LAB1).stdout
    assert (f"bayeslabs accept {LAB1} public-numbers" in said) != was_handed_out
    assert marks(course)["ada"].so_far == 34


def test_the_command_changes_only_the_declared_values_and_repeats_itself(course):
    path = course.folder("source", LAB2) / f"{LAB2}.ipynb"
    before = read_notebook(path)
    said = command(course, "bayeslabs", "renumber", LAB2).stdout
    first = path.read_bytes()
    changed = [c for c in read_notebook(path)["cells"] if c not in before["cells"]]
    assert [c["id"] for c in changed] == ["numbers"]
    assert re.search(r"^MEAN_WAIT = \d+  # days$", changed[0]["source"], re.MULTILINE)
    renumber_command.run(course, LAB2, int(re.search(r"seed (\d+)", said)[1]))
    assert path.read_bytes() == first


def test_a_refusal_leaves_the_source_alone(course):
    path = course.folder("source", LAB2) / f"{LAB2}.ipynb"
    edit_source(course, "numbers-draw", "### NUMBERS: DRAW", "", LAB2)
    for content, seed, cause in [
        (path.read_bytes(), 1, "no cell that begins ### NUMBERS: DRAW"),
        (path.read_bytes(), -1, "0 or more"),
        (path.read_bytes()[:500], 1, "is unchanged"),
    ]:
        path.write_bytes(content)
        with pytest.raises(CourseError, match=cause):
            renumber_command.run(course, LAB2, seed)
        assert path.read_bytes() == content


@pytest.mark.parametrize(
    ("draw", "cause"),
    [
        ("def draw(rng): return {'RATE': -rng.random()}", "In 1000 of them, cell 2 .* RATE > 0"),
        ("def draw(rng): return {'RAET': 1}", "gives RAET, which cell 1"),
        ("def draw(rng): return {'RATE': float('nan')}", "the drawn RATE is nan"),
        ("def draw(rng):\n    return rng.gama()", "cell 3 .*line 3: AttributeError"),
        ("def draw(rng): pass", "should define draw"),
        ("RATE = 3", "should define draw"),
    ],
)
def test_a_faulty_draw_is_explained(draw, cause):
    lab = notebook(
        DECLARED, "### NUMBERS: CONDITIONS\nassert RATE > 0", "### NUMBERS: DRAW\n" + draw
    )
    with pytest.raises(CourseError, match=cause):
        renumber(lab, 0)
