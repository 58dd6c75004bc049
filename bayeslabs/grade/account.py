"""A lost mark is final only when the student's own work explains it.

Each function here offers another explanation for a loss. Whether that holds the submission is
decided with its marks, in `model.standing`.
"""

import io
import re
import tokenize
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from itertools import dropwhile

from bayeslabs.model.finding import Finding
from bayeslabs.model.judgement import Answer, Judgement
from bayeslabs.model.problem import Cause, Problem
from bayeslabs.model.question import Question
from bayeslabs.notebooks.cells import (
    Cell,
    Notebook,
    is_added,
    is_answer,
    is_edited,
    is_untouched,
    own_text,
)
from bayeslabs.notebooks.match import squeezed
from bayeslabs.notebooks.python_source import is_prose, names_bound
from bayeslabs.notebooks.rebuild import FEW_WORDS, Rebuilt
from bayeslabs.notebooks.sections import (
    WORDS_IN_A_TITLE,
    Section,
    is_students,
    outside_written_answers,
    sections,
)

# Fewer words than these are a remark about code, and not a written answer.
WORDS_IN_A_REMARK, WORDS_IN_COMMENTS = 10, 25

# Errors that come from where the code was run. The group, if any, is what to tell the instructor.
NOT_THE_STUDENTS = {
    r"ModuleNotFoundError: No module named '([^'.]*)": Cause.MISSING_PACKAGE,
    r"ImportError: cannot import name ('\w+' from 'helpers')": Cause.MISSING_PACKAGE,
    r"ImportError: .*?(?:dependency '|`Import )(\w+)": Cause.MISSING_PACKAGE,
    r"FileNotFoundError: (?:.*directory: )?(.*)": Cause.MISSING_FILE,
    r"((?:Permission|URL|Connection|EOF|gai)[Ee]rror\b.*)": Cause.REFUSED,
    r"(.*(?:Permission denied|not permitted|unable to open database).*)": Cause.REFUSED,
}


@dataclass(frozen=True)
class Loss:
    """A question that did not get full marks automatically, and awaits no marker."""

    question: Question
    section: Section
    blank: bool
    misses: tuple[Finding, ...]

    @property
    def explained(self) -> bool:
        """The student left it alone, or made a mistake that has a name."""
        return self.blank or (bool(self.misses) and all(miss.named for miss in self.misses))


def losses_in(
    notebook: Notebook,
    questions: list[Question],
    answers: Mapping[str, Answer],
    judgements: Mapping[str, Judgement],
) -> list[Loss]:
    found, by_cell = [], sections(notebook)
    for question in questions:
        if (judged := judgements.get(question.id)) and judged.share != 1:
            misses = tuple(f for f in judged.findings if f.earned < f.available)
            found.append(Loss(question, by_cell[question.cell], answers[question.id].blank, misses))
    return found


def account(
    rebuilt: Rebuilt, submitted: Notebook, losses: list[Loss], judgements: Mapping[str, Judgement]
) -> list[Problem]:
    """`rebuilt` has been run, so its cells have their outputs."""
    problems = [
        *_other_release(rebuilt, submitted, losses),
        *_our_failures(rebuilt.notebook, losses),
        *_unused_text(rebuilt.notebook, losses),
        *_unused_code(rebuilt.notebook, losses, judgements),
    ]
    accounted_for = {problem.question for problem in problems}
    unaccounted = [loss for loss in losses if loss.question.key not in accounted_for]
    return list(dict.fromkeys([*problems, *_told_otherwise(submitted, unaccounted)]))


def _other_release(rebuilt: Rebuilt, submitted: Notebook, losses: list[Loss]) -> Iterator[Problem]:
    carried, graded_as = (
        notebook["metadata"].get("bayeslabs", {}).get("release")
        for notebook in (submitted, rebuilt.notebook)
    )
    for loss in losses:
        if set(loss.question.comment_cells) & set(rebuilt.lacking):
            detail = "lacks both a question and its answer"
            yield Problem(Cause.OTHER_RELEASE, loss.question.key, detail)
        elif rebuilt.renumbered and not loss.explained:
            detail = f"has other numbers in {rebuilt.renumbered[0]}"
            yield Problem(Cause.OTHER_RELEASE, loss.question.key, detail)
        elif carried not in (None, graded_as) and not loss.explained:
            yield Problem(Cause.OTHER_RELEASE, loss.question.key, "carries another release's id")


def _our_failures(notebook: Notebook, losses: list[Loss]) -> Iterator[Problem]:
    """A failure may have cost marks in its own exercise and in any later one."""
    by_test = {id(loss.section.graded): loss for loss in losses if not loss.question.by_hand}
    errors: list[str] = []
    for cell in notebook["cells"]:
        outputs = cell.get("outputs", [])
        errors += [f"{o['ename']}: {o['evalue']}" for o in outputs if o["output_type"] == "error"]
        if (loss := by_test.get(id(cell))) and not loss.explained:
            for error in [*errors, *(miss.error for miss in loss.misses)]:
                yield from _not_the_students(error, loss.question.key)


def _not_the_students(error: str, key: str) -> Iterator[Problem]:
    for pattern, cause in NOT_THE_STUDENTS.items():
        if found := re.match(pattern, error):
            yield Problem(cause, key, found[1][:100].rstrip("."))
            return


def _unused_text(notebook: Notebook, losses: list[Loss]) -> Iterator[Problem]:
    """Writing that no marker will be shown as an answer, while some answer is missing."""
    blanks = [loss for loss in losses if loss.blank]
    if not blanks:
        return
    labs_own = (cell["source"] for cell in notebook["cells"] if not is_students(cell))
    given = {line.strip("# ") for source in labs_own for line in source.split("\n")}
    for position, cell in outside_written_answers(notebook).items():
        # An edited copy of a given cell is mostly the lab's own words.
        text = "\n".join(
            line for line in own_text(cell).split("\n") if line.strip("# ") not in given
        )
        is_writing = _is_writing(cell, text, at_top=position < 3)
        is_run = cell["cell_type"] == "code"
        for loss in blanks:
            as_code = not is_run and any(_assigns(text, miss.subject) for miss in loss.misses)
            if as_code or (is_writing and loss.question.by_hand):
                yield Problem(Cause.UNUSED_TEXT, loss.question.key, repr(squeezed(text)[:60]))


def _assigns(text: str, name: str) -> bool:
    return bool(re.search(rf"\b{re.escape(name)}\b[\w, ]*=|def {re.escape(name)}\b", text))


def _is_writing(cell: Cell, text: str, at_top: bool) -> bool:
    if cell["cell_type"] != "code":
        least = WORDS_IN_A_TITLE if at_top else FEW_WORDS
        return "![" in text or "<img" in text or _count_words(re.sub("(?m)^#.*", "", text)) >= least
    if is_prose(text) and not names_bound(text) and "=" not in text:
        return _count_words(text) >= WORDS_IN_A_REMARK
    prose = []
    with suppress(tokenize.TokenError, SyntaxError):
        for token in tokenize.generate_tokens(io.StringIO(text).readline):
            if token.type in (tokenize.COMMENT, tokenize.STRING):
                prose.append(token.string)
    sentences = [part for part in prose if _count_words(part) >= 6]
    least = WORDS_IN_COMMENTS if is_answer(cell) else WORDS_IN_A_REMARK
    return _count_words(" ".join(sentences)) >= least


def _count_words(text: str) -> int:
    return len(re.findall(r"(?<!\S)[^\W_][^\s=()\[\]]*(?!\S)", text))


def _unused_code(
    notebook: Notebook, losses: list[Loss], judgements: Mapping[str, Judgement]
) -> Iterator[Problem]:
    """A name that was missed, given a value in a cell that runs only after it was judged."""
    asked_for = {
        judgement.question.rpartition("/")[2]: {finding.subject for finding in judgement.findings}
        for judgement in judgements.values()
    }
    # A later exercise may ask for the same name, and then it is that exercise's answer.
    spare = {
        id(cell): names_bound(cell["source"]) - asked_for.get(test, set())
        for test, section in (sections(notebook) if losses else {}).items()
        for cell in section.work
        if cell["cell_type"] == "code" and not is_untouched(cell)
    }
    for loss in (loss for loss in losses if loss.misses):
        missed = {miss.subject for miss in loss.misses}
        for cell in _never_tried(notebook, loss.section.graded):
            found = missed & spare.get(id(cell), set())
            if is_edited(cell) and loss.explained and not loss.blank:
                continue  # the lab's room for another question's working
            # Another answer may reuse one of the names in passing.
            if found and (not is_answer(cell) or (loss.blank and found == missed)):
                yield Problem(Cause.UNUSED_CODE, loss.question.key, f"`{min(found)}`")


def _never_tried(notebook: Notebook, test: Cell) -> Iterator[Cell]:
    """The code below a test, but for the cells added straight under it, which can mend it."""
    code = (cell for cell in notebook["cells"] if cell["cell_type"] == "code")
    _, *below = dropwhile(lambda cell: cell is not test, code)
    return dropwhile(is_added, below)


def _told_otherwise(submitted: Notebook, losses: list[Loss]) -> Iterator[Problem]:
    """The student's saved `check` passed. That earns nothing, but grading should agree with it."""
    told = {}
    for output in (o for cell in submitted["cells"] for o in cell.get("outputs", [])):
        with suppress(LookupError, TypeError):  # a student's file may hold anything
            told[output["metadata"]["bayeslabs"]["key"]] = output["metadata"]["bayeslabs"]["state"]
    for loss in losses:
        state = told.get(loss.question.key)
        if (state == "right" and not all(miss.unseen for miss in loss.misses)) or (
            state == "form" and any(miss.state == "blank" or miss.error for miss in loss.misses)
        ):
            yield Problem(Cause.DISAGREES, loss.question.key)
