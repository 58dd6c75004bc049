"""Recording a build as a release, and carrying its changes back to the earlier ones.

An earlier release keeps what its students were given. It takes today's weights and schemes, and
those of today's tests that are corrections: the ones that a right answer to it still passes.
"""

import json
import re
from collections.abc import Callable, Mapping
from contextlib import closing
from dataclasses import dataclass, replace

from bayeslabs.build.strip import Stripped
from bayeslabs.files import CHECKS, digest
from bayeslabs.judging.run import Runner
from bayeslabs.judging.scores import score
from bayeslabs.model.question import Question
from bayeslabs.model.release import Release, Sheet
from bayeslabs.model.suite import Suite
from bayeslabs.model.weights import reweighted
from bayeslabs.notebooks.cells import Notebook, flags, grade_id, is_test, points
from bayeslabs.notebooks.questions import (
    data_in,
    meaning,
    questions_in,
    test_fingerprints,
    with_tests,
)
from bayeslabs.notebooks.rebuild import rebuild
from bayeslabs.notebooks.schemes import stable_ids
from bayeslabs.notebooks.sections import MARKS, heading, sections
from bayeslabs.sandbox.limits import Limits
from bayeslabs.sandbox.session import Session


def release_id(notebooks: Mapping[str, Stripped], data: Mapping[str, bytes]) -> str:
    """A fingerprint of what students are given. Hidden tests and hints are no part of it."""
    cells = {
        name: [(cell["source"], grade_id(cell), points(cell)) for cell in each.released["cells"]]
        for name, each in notebooks.items()
    }
    return digest(json.dumps([cells, {name: digest(data[name]) for name in sorted(data)}]))[:12]


def new_release(
    name: str, notebooks: Mapping[str, Stripped], files: Mapping[str, str], earlier: list[Release]
) -> Release:
    released = {stem: each.released for stem, each in notebooks.items()}
    sheets = {s: Sheet(heading(n.released, s), n.suite, n.numbers) for s, n in notebooks.items()}
    schemes = {question.id: question.scheme for release in earlier for question in release.asked}
    asked = []
    for question in questions_in(released, {stem: n.source for stem, n in notebooks.items()}):
        ids = stable_ids(question.scheme, schemes.get(question.id, ()))
        asked.append(_with_ids(question, ids))
    version = digest("".join(meaning(sheet.numbers) for sheet in sheets.values()))[:16]
    return with_tests(Release(name, version, sheets, tuple(asked), files), released)


def _with_ids(question: Question, ids: list[str]) -> Question:
    scheme = (replace(point, id=name) for point, name in zip(question.scheme, ids, strict=True))
    return replace(question, scheme=tuple(scheme))


@dataclass(frozen=True)
class Change:
    """From the last build to this one."""

    last: Release
    new: Release
    same_question: set[str]  # the ids of the questions that students were asked no differently
    today: Callable[[str, str], Stripped]  # a notebook as it now is, with the numbers given
    limits: Limits | None  # None where solutions are not run, and every test is a correction


def unchanged_questions(last: Mapping[str, Notebook], new: Mapping[str, Notebook]) -> set[str]:
    before, after = _as_asked(last), _as_asked(new)
    return {question for question in after if before.get(question) == after[question]}


def _as_asked(notebooks: Mapping[str, Notebook]) -> dict[str, list[str]]:
    """Each question's own words, with the given code and every number in the text above it."""
    found = {}
    for name, notebook in notebooks.items():
        words = {cell: section.question for cell, section in sections(notebook).items()}
        above: list[str] = []
        for cell in notebook["cells"]:
            if grade_id(cell) in words:
                own = (MARKS.sub("", text["source"]) for text in words[grade_id(cell)])
                found[f"{name}/{grade_id(cell)}"] = [*above, *" ".join(own).split()]
            elif cell["cell_type"] != "code":
                above += re.findall(r"\d+", MARKS.sub("", cell["source"]))
            else:  # given code, or a stub, which may set a number
                above.append(meaning(cell["source"]))
    return found


def carried_back(
    old: Release, released: Mapping[str, Notebook], files: dict[str, bytes], change: Change
) -> tuple[Release, list[str]]:
    """`old` brought up to date, and the keys of the questions that keep their earlier tests."""
    sheets, kept, today = dict(old.sheets), set[str](), dict[str, Question]()
    if CHECKS not in old.files:  # nbgrader takes an ordinary assignment's files from source/
        old = replace(old, files={**old.files, **data_in(change.new.files)})
    for name in old.sheets.keys() & change.new.sheets.keys():
        now = change.today(name, old.sheets[name].numbers)
        today |= {q.id: q for q in questions_in({name: now.released}, {name: now.source})}
        sheets[name], failing = _corrected(name, old, released[name], files, now, change)
        kept |= {f"{name}/{test}" for test in failing}
    latest = {question.id: question for question in change.new.asked}
    asked = []
    for question in old.asked:
        if question.id in today:
            newer = _with_ids(today[question.id], [p.id for p in latest[question.id].scheme])
            # With other numbers typed into the lab, today's words are not theirs.
            newer = _in_the_words_of(question, newer) if kept else newer
            question = replace(question, scheme=newer.scheme, model_answer=newer.model_answer)
            before, after = (s[question.notebook].suite.tests for s in (old.sheets, sheets))
            if before.get(question.cell) != after.get(question.cell):
                question = replace(question, test_out_of=newer.test_out_of)
        asked.append(reweighted(question, change.last.asked, change.new.asked))
    release = with_tests(replace(old, sheets=sheets, asked=tuple(asked)), released)
    return release, [question.key for question in release.questions if question.id in kept]


def _in_the_words_of(old: Question, new: Question) -> Question:
    own = {point.id: point for point in old.scheme}
    scheme = (replace(own.get(point.id, point), share=point.share) for point in new.scheme)
    return replace(new, scheme=tuple(scheme), model_answer=old.model_answer)


def _corrected(
    name: str,
    old: Release,
    notebook: Notebook,
    files: dict[str, bytes],
    now: Stripped,
    change: Change,
) -> tuple[Sheet, set[str]]:
    """The sheet with every test that is a correction, and the tests that are not."""
    sheet, today = old.sheets[name], now.suite
    tests = _merged(sheet.suite.tests, today.tests)
    suite = Suite(tests, sheet.suite.solutions, today.prelude or sheet.suite.prelude)
    before, after = (test_fingerprints(notebook, s, old.files) for s in (sheet.suite, suite))
    if before == after:
        return sheet, set()
    suite = replace(suite, solutions={**suite.solutions, **_mended(name, old, today, change)})
    failing = _failing(notebook, suite, files, change.limits)
    if failing:
        suite = replace(suite, tests=tests | {test: sheet.suite.tests[test] for test in failing})
        if _failing(notebook, suite, files, change.limits):  # the old and the new do not mix
            return sheet, {test for test in before if sheet.suite.tests[test] != tests[test]}
    changed = {test for test in failing if sheet.suite.tests[test] != tests[test]}
    return replace(sheet, suite=suite, numbers=sheet.numbers or now.numbers), changed


def _mended(name: str, old: Release, today: Suite, change: Change) -> dict[str, str]:
    """Today's solutions to unchanged questions. Where one differs, the old was at fault."""
    tests = old.sheets[name].suite.tests
    last_tests = change.last.sheets.get(name, old.sheets[name]).suite.tests
    found: dict[str, str] = {}
    for question in (question for question in old.asked if question.notebook == name):
        was_in_step = tests.get(question.cell) == last_tests.get(question.cell)
        if was_in_step and question.id in change.same_question:
            answer_cells = today.solutions.keys() & set(question.comment_cells)
            found |= {cell: today.solutions[cell] for cell in answer_cells}
    return found


def _merged(old: Mapping[str, str], new: Mapping[str, str]) -> dict[str, str]:
    """Today's tests in the old order. An added one stands where it does today, for its names."""
    order, position = list(old), 0
    for name in new:
        if name not in order:
            order.insert(position, name)
        position = order.index(name) + 1
    return {name: new.get(name) or old[name] for name in order}


def _failing(
    released: Notebook, suite: Suite, files: dict[str, bytes], limits: Limits | None
) -> set[str]:
    """The tests in which the suite's own solutions lose marks."""
    if limits is None:
        return set()
    solved = [
        {**cell, "source": suite.solutions.get(grade_id(cell), cell["source"])}
        for cell in released["cells"]
    ]
    notebook = rebuild(released, {**released, "cells": solved}).notebook
    tests = list(filter(is_test, notebook["cells"]))
    for test in tests:
        test["metadata"]["nbgrader"] = {**flags(test), "points": points(test) or 1}
    with closing(Session(dict(files), 0, limits)) as session:
        runner = Runner(session, replace(suite, solutions={}), files=files)
        scores = score(runner.run(notebook), [])
    return {grade_id(test) for test in tests if scores[grade_id(test)] != points(test)}
