"""Which of a build's changes reach an earlier release.

It keeps what its students were given. It takes today's weights and schemes, and those of today's
tests that are corrections: the ones that a right answer to it still passes.
"""

import re
from collections.abc import Callable, Mapping
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import takewhile

from bayeslabs.build.strip import Stripped
from bayeslabs.expect.judge import Judge
from bayeslabs.files import CHECKS, digest
from bayeslabs.judging.run import Runner
from bayeslabs.judging.scores import shares_in
from bayeslabs.model.question import Question
from bayeslabs.model.release import Release, ReleasedNotebook
from bayeslabs.model.suite import Suite
from bayeslabs.model.weights import counterparts, present_names, reweighted
from bayeslabs.notebooks.cells import Cell, Notebook, grade_id, is_test
from bayeslabs.notebooks.questions import (
    data_in,
    meaning,
    questions_in,
    test_fingerprints,
    with_tests,
    words_in,
)
from bayeslabs.notebooks.rebuild import rebuild
from bayeslabs.notebooks.schemes import is_rewritten, with_point_ids
from bayeslabs.notebooks.sections import MARKS, sections
from bayeslabs.sandbox.limits import Limits
from bayeslabs.sandbox.session import Session

Today = Callable[[str, str], Stripped]  # a notebook as it now is, with the numbers given


@dataclass(frozen=True)
class Change:
    """From the last build to this one."""

    last: Release
    new: Release
    unchanged: Mapping[str, Question]  # by today's id, those of `last` that are asked as before
    today: Today
    limits: Limits | None  # None where solutions are not run, and every test is a correction

    def last_test(self, question: Question) -> str | None:
        """Of one of today's questions. None if the question itself has changed."""
        before = self.unchanged.get(question.id)
        return _test_of(before, self.last) if before else None

    def corrected_test(self, question: Question) -> str:
        test = _test_of(question, self.new)
        return "" if self.last_test(question) in (None, test) else test


def change_between(
    last: Release, given: Mapping[str, Notebook], new: Release, today: Today, limits: Limits | None
) -> Change:
    """`given` are the notebooks of `last`."""
    unchanged = {}
    for name, name_now in present_names(last.asked, new.asked).items():
        before = _as_asked(given[name])
        after = _as_asked(today(name_now, last.sheets[name].numbers).released)
        for question in last.asked:
            if question.notebook == name and before[question.cell] == after.get(question.cell):
                unchanged[f"{name_now}/{question.cell}"] = question
    return Change(last, new, unchanged, today, limits)


def carried_back(
    old: Release, given: Mapping[str, Notebook], files: dict[str, bytes], change: Change
) -> tuple[Release, list[str]]:
    """`old` brought up to date, and in words, what it keeps of its own and why."""
    if CHECKS not in old.files:  # nbgrader takes an ordinary assignment's files from source/
        old = replace(old, files={**old.files, **data_in(change.new.files)})
    sheets, own_tests = dict(old.sheets), set[str]()
    today = dict[str, Question]()  # with the numbers of `old`, and by its ids
    for name, name_now in present_names(old.asked, change.new.asked).items():
        now = change.today(name_now, old.sheets[name].numbers)
        mended = _mended_solutions(old, name, now.suite, change)
        sheets[name], kept = _corrected(old, name, given[name], files, now, mended, change.limits)
        own_tests |= {f"{name}/{test}" for test in kept}
        today |= {q.id: q for q in questions_in({name: now.released}, {name: now.source})}
    updated, latest = replace(old, sheets=sheets), counterparts(old.asked, change.new.asked)
    asked, own_schemes = [], set()
    for question in reweighted(old.asked, change.last.asked, change.new.asked):
        if question.id in today:
            ids = [point.id for point in latest[question.id].scheme]
            newer = with_point_ids(today[question.id], ids)
            if _is_another(question, newer, change.unchanged.get(latest[question.id].id)):
                own_schemes.add(question.id)
            else:
                question = _with_scheme(question, newer, in_own_words=bool(own_tests))
            if _test_of(question, updated) != _test_of(question, old):
                question = replace(question, test_out_of=newer.test_out_of)
        asked.append(_noting_missed_correction(question, _test_of(question, updated), change))
    updated = with_tests(replace(updated, asked=tuple(asked)), given)
    return updated, _in_words(updated, own_tests, own_schemes)


def _in_words(release: Release, own_tests: set[str], own_schemes: set[str]) -> list[str]:
    tests = ", ".join(each.key for each in release.questions if each.id in own_tests)
    schemes = ", ".join(each.key for each in release.questions if each.id in own_schemes)
    kept = [f"test of {tests}, since a right answer to it could fail the new one"] if tests else []
    return kept + ([f"scheme for {schemes}, which is now another question"] if schemes else [])


def _test_of(question: Question, release: Release) -> str:
    return meaning(release.sheets[question.notebook].suite.tests.get(question.cell, ""))


def _noting_missed_correction(question: Question, test: str, change: Change) -> Question:
    """The test that it keeps may well have the fault that was mended in its successor's."""
    successors = [each for each in change.new.asked if each.id in dict(question.worth)]
    if not test or test in (_test_of(each, change.new) for each in successors):
        return replace(question, missed_correction="")
    corrections = "".join(change.corrected_test(each) for each in successors)
    missed = digest(corrections)[:16] if corrections else question.missed_correction
    return replace(question, missed_correction=missed)


def _is_another(old: Question, new: Question, unchanged: Question | None) -> bool:
    """Its scheme was rewritten along with its words, in this build or an earlier one."""
    return is_rewritten(old, new) and (unchanged is None or is_rewritten(old, unchanged))


def _with_scheme(old: Question, new: Question, in_own_words: bool) -> Question:
    """With other numbers typed into the lab, today's words are not those for earlier work."""
    if not in_own_words:
        return replace(old, scheme=new.scheme, model_answer=new.model_answer)
    own = {point.id: point for point in old.scheme}
    scheme = (replace(own.get(point.id, point), share=point.share) for point in new.scheme)
    return replace(old, scheme=tuple(scheme))


def _as_asked(notebook: Notebook) -> dict[str, list[str]]:
    """Each question's own words, with the given code and every number in the text above it."""
    found, by_cell, above = {}, sections(notebook), list[str]()
    for cell in notebook["cells"]:
        if grade_id(cell) in by_cell:
            words = (MARKS.sub("", text["source"]) for text in by_cell[grade_id(cell)].question)
            found[grade_id(cell)] = [*above, *" ".join(words).split()]
        elif cell["cell_type"] != "code":
            above += re.findall(r"\d+", MARKS.sub("", cell["source"]))
        else:  # given code, or a stub, which may set a number
            above.append(meaning(cell["source"]))
    return found


def _mended_solutions(old: Release, name: str, today: Suite, change: Change) -> dict[str, str]:
    """Today's solutions to unchanged questions. Where one differs, the old was at fault."""
    latest, found = counterparts(old.asked, change.new.asked), dict[str, str]()
    for question in (each for each in old.asked if each.notebook == name and each.id in latest):
        if change.last_test(latest[question.id]) == _test_of(question, old):
            answer_cells = today.solutions.keys() & set(question.comment_cells)
            found |= {cell: today.solutions[cell] for cell in answer_cells}
    return found


def _corrected(
    old: Release,
    name: str,
    given: Notebook,
    files: dict[str, bytes],
    now: Stripped,
    mended: Mapping[str, str],
    limits: Limits | None,
) -> tuple[ReleasedNotebook, set[str]]:
    """The sheet with every test that is a correction, and the changed tests that are not."""
    sheet, own = old.sheets[name], old.sheets[name].suite
    tests = _merged(own.tests, now.suite.tests)
    suite = Suite(tests, {**own.solutions, **mended}, now.suite.prelude or own.prelude)
    if test_fingerprints(given, own, old.files) == test_fingerprints(given, suite, old.files):
        return sheet, set()
    changed = {test for test in own.tests if own.tests[test] != tests[test]}
    unfair = _unfair(given, own, suite, files, limits) if limits else set()
    if limits and unfair:
        suite = replace(suite, tests=tests | {test: own.tests[test] for test in unfair})
        if _unfair(given, own, suite, files, limits):  # the old and the new do not mix
            return sheet, changed
    return replace(sheet, suite=suite, numbers=sheet.numbers or now.numbers), changed & unfair


def _merged(old: Mapping[str, str], new: Mapping[str, str]) -> dict[str, str]:
    """Today's tests in the old order. An added one stands where it does today, for its names."""
    order, position = list(old), 0
    for name in new:
        if name not in order:
            order.insert(position, name)
        position = order.index(name) + 1
    return {name: new.get(name) or old[name] for name in order}


def _unfair(
    given: Notebook, own: Suite, suite: Suite, files: dict[str, bytes], limits: Limits
) -> set[str]:
    """The tests that the suite's solutions fail, or that judge a name that was never asked for."""
    unfair = set()

    def note_new_names(test: Cell, judge: Judge) -> None:
        name = grade_id(test)
        above = takewhile(lambda cell: grade_id(cell) != name, given["cells"])
        known = words_in(" ".join([own.tests[name], *(cell["source"] for cell in above)]))
        if any(not known.issuperset(part.variables) for part in judge.parts):
            unfair.add(name)

    solved = [
        {**cell, "source": suite.solutions.get(grade_id(cell), cell["source"])}
        for cell in given["cells"]
    ]
    notebook = rebuild(given, {**given, "cells": solved}).notebook
    with closing(Session(dict(files), 0, limits)) as session:
        runner = Runner(session, replace(suite, solutions={}), note_new_names, files)
        shares, _ = shares_in(runner.run(notebook))
    tests = map(grade_id, filter(is_test, notebook["cells"]))
    return unfair | {test for test in tests if shares.get(test) != 1}
