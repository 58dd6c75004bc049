"""Work that is unusually like another student's, or like the lab's own answers.

Being alike is not copying, and nothing here touches a mark.
"""

from collections import Counter
from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass
from math import sqrt

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from bayeslabs.report.phrases import Phrase, Text

# A phrase is ordinary when more than this share of the class use it, and more than a few students.
ORDINARY, A_FEW = 0.1, 4
FEWEST_PHRASES = 6  # of an answer's own, for it to tell anything
ALIKE_IN_PROSE, ALIKE_IN_CODE = 0.35, 0.6  # the overlap at which two answers are alike
ALIKE_IF_COPIED = 0.7  # the chance that a copied answer is still alike
WORD_FOR_WORD, FEWEST_WORD_FOR_WORD = 0.99, 3  # so many such written answers list a pair
FALSE_ALARMS = 0.05  # the most pairs expected in a whole class of independent students
# Honest code is often close to the solution, so most of it must be closer still.
LIKE_THE_SOLUTION, SHARE_OF_SOLUTIONS = 0.85, 2 / 3
FEWEST_SOLUTIONS, FEWEST_MODEL_ANSWERS = 4, 2  # that work must match to be listed


@dataclass(frozen=True)
class Reply:
    """A student's answer to one question, with that question as their release had it."""

    title: str
    text: Text
    given: frozenset[Phrase]  # the wording of the question, and the stub
    model: Text


Work = Mapping[str, Reply]  # by the question's id


@dataclass(frozen=True)
class Likeness:
    """Two answers to one question."""

    title: str
    left: Text
    right: Text

    @property
    def shared(self) -> frozenset[Phrase]:
        return self.left.phrases & self.right.phrases


@dataclass(frozen=True)
class Match:
    students: tuple[str, ...]  # a pair, or one student who is set beside the lab's answers
    alike: list[Likeness]


def similar_pairs(works: Mapping[str, Work]) -> list[Match]:
    """The pairs with a large Bayes factor for shared against independent work, the largest first.

    Under independence a Bayes factor has mean 1, so it reaches k with a chance of at most 1 / k.
    """
    students, size = list(works), len(works)
    if size < 2:
        return []
    questions = {name: reply for work in works.values() for name, reply in work.items()}
    code, prose, alike_in = np.zeros((size, size)), np.zeros((size, size)), {}
    word_for_word = np.zeros((size, size), dtype=int)
    for name, example in questions.items():
        own = _own_phrases([work.get(name) for work in works.values()])
        enough = ALIKE_IN_CODE if example.text.is_code else ALIKE_IN_PROSE
        overlaps = _overlaps(own)
        np.fill_diagonal(overlaps, 0)
        alike = overlaps >= enough
        if not example.text.is_code:
            word_for_word += overlaps >= WORD_FOR_WORD
        evidence = code if example.text.is_code else prose
        evidence += _log_bayes_factors(alike, np.array([bool(phrases) for phrases in own]))
        alike_in[name] = alike
    # What was shared may be the code, the written answers or both.
    log_factor = np.logaddexp.reduce([code, prose, code + prose]) - np.log(3)
    threshold = np.log(size * (size - 1) / 2 / FALSE_ALARMS)
    # In a small class, three who copy are too many for any pair of them to stand out.
    is_listed = (log_factor >= threshold) | (word_for_word >= FEWEST_WORD_FOR_WORD)
    listed = np.argwhere(np.triu(is_listed))
    matches = []
    for i, j in sorted(listed, key=lambda pair: -log_factor[tuple(pair)]):
        one, other = works[students[i]], works[students[j]]
        names = [name for name in one if alike_in[name][i, j]]
        shown = [Likeness(one[name].title, one[name].text, other[name].text) for name in names]
        matches.append(Match((students[i], students[j]), shown))
    return matches


def _own_phrases(replies: Sequence[Reply | None]) -> list[Set[Phrase]]:
    """Without what any right answer would share: the question, its model and what is ordinary."""
    beyond = [r.text.phrases - r.given - r.model.phrases if r else frozenset() for r in replies]
    users = Counter(phrase for phrases in beyond for phrase in phrases)
    most = max(A_FEW, ORDINARY * len(replies))
    ordinary = {phrase for phrase, count in users.items() if count > most}
    own = [phrases - ordinary for phrases in beyond]
    return [phrases if len(phrases) >= FEWEST_PHRASES else frozenset() for phrases in own]


def _overlaps(sets: Sequence[Set[Phrase]]) -> NDArray[np.float32]:
    """`_overlap` of every pair, as one product of matrices."""
    column: dict[Phrase, int] = {}
    columns = [column.setdefault(phrase, len(column)) for phrases in sets for phrase in phrases]
    sizes = np.array([len(phrases) for phrases in sets])
    rows = np.repeat(np.arange(len(sets)), sizes)
    weights = (1 / np.sqrt(sizes[rows])).astype(np.float32)
    matrix = csr_array((weights, (rows, columns)), shape=(len(sets), len(column) + 1))
    overlaps: NDArray[np.float32] = (matrix @ matrix.T).toarray()
    return overlaps


def _log_bayes_factors(alike: NDArray[np.bool_], telling: NDArray[np.bool_]) -> NDArray[np.float64]:
    """One question's evidence on each pair. There is none unless both answers tell something."""
    log_factors = np.where(np.outer(telling, telling), np.log(1 - ALIKE_IF_COPIED), 0.0)
    lookalikes, (i, j) = alike.sum(axis=1), np.nonzero(alike)
    by_chance = np.maximum(lookalikes[i], lookalikes[j]) / (len(alike) - 1)
    log_factors[i, j] = np.log(ALIKE_IF_COPIED / by_chance + 1 - ALIKE_IF_COPIED)
    return log_factors


def like_the_model(works: Mapping[str, Work]) -> list[Match]:
    """It does not matter here how many do the same: a whole class can find published answers."""
    matches = []
    for student, work in works.items():
        telling = [r for r in work.values() if len(r.model.phrases - r.given) >= FEWEST_PHRASES]
        alike = list(filter(_is_like_its_model, telling))
        code = sum(reply.text.is_code for reply in alike)
        most_code = SHARE_OF_SOLUTIONS * sum(reply.text.is_code for reply in telling)
        if code >= max(most_code, FEWEST_SOLUTIONS) or len(alike) - code >= FEWEST_MODEL_ANSWERS:
            shown = [Likeness(reply.title, reply.text, reply.model) for reply in alike]
            matches.append(Match((student,), shown))
    return sorted(matches, key=lambda match: -len(match.alike))


def _is_like_its_model(reply: Reply) -> bool:
    enough = LIKE_THE_SOLUTION if reply.text.is_code else ALIKE_IN_PROSE
    return _overlap(reply.text.phrases - reply.given, reply.model.phrases - reply.given) >= enough


def _overlap(one: Set[Phrase], other: Set[Phrase]) -> float:
    """From 0, with no phrase in common, to 1, with all."""
    return len(one & other) / sqrt(len(one) * len(other) or 1)
