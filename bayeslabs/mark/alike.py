"""Which answers and markings are alike. Nothing here touches a file."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

from rapidfuzz import fuzz

from bayeslabs.files import digest
from bayeslabs.mark.work import Work
from bayeslabs.model.judgement import Judgement
from bayeslabs.model.marks import Mark
from bayeslabs.model.standing import Submission
from bayeslabs.notebooks.cells import own_text
from bayeslabs.notebooks.sections import WORDS_IN_A_TITLE
from bayeslabs.pages.templates import number
from labkit import render

NUMBER = re.compile(r"\b\d+(?:\.\d+)?")
COMMENT_KEYS = "DFGHJKL"
LONGEST_COMPARED = 2000  # characters
Key = TypeVar("Key")


@dataclass(frozen=True)
class Gist:
    identity: str  # answers that share it deserve the same mark
    version: str
    text: str

    @cached_property
    def words(self) -> str:
        """In alphabetical order, so that the order of the sentences does not count."""
        return " ".join(sorted(set(re.findall(r"\w+(?:\.\d+)?", self.text.casefold()))))


def gist(submission: Submission, mark: Mark, work: Work) -> Gist:
    """The same words are the same answer only if they are about the same numbers and results.

    "See my scan" says something else for each student, so work that has more to it stands alone.
    """
    assert submission.grading and mark.answer
    cells = work.answer(mark.question)
    text = " ".join(own_text(cell) for cell in cells)[:LONGEST_COMPARED]
    discussed = work.discussed(submission.marks, mark.question)
    results: list[object] = [(f.state, f.message, f.value) for m in discussed for f in m.findings]
    if NUMBER.search(text):  # a right answer may have numbers of its own, as a chosen prior does
        outputs = (output for earlier in discussed for output in work.outputs(earlier.question))
        results += NUMBER.findall(" ".join(map(render.output_text, outputs)))
    wrote_more = any(len(own_text(cell).split()) >= WORDS_IN_A_TITLE for cell in work.elsewhere)
    has_more = wrote_more or submission.grading.problems or not cells
    alone = submission.student if has_more or not mark.question.by_hand else ""
    version = submission.release.version
    identity = digest(repr([mark.question.id, version, mark.answer, results, alone]))[:16]
    return Gist(identity, version, text)


def nearest_first(waiting: Mapping[Key, Gist], last: Gist | None) -> list[Key]:
    """Those on the same numbers first. Ties are shuffled, so the order tells nobody's name."""

    def distance(key: Key) -> tuple[bool, float, str]:
        other = waiting[key]
        if last is None:
            return False, 0, other.identity
        return other.version != last.version, -fuzz.ratio(last.words, other.words), other.identity

    return sorted(waiting, key=distance)


def saved_comments(judgements: Iterable[Judgement]) -> dict[str, str]:
    """Each paragraph with its key, if it has one. `judgements` are in the order they were made.

    A comment keeps its key until the keys run out and it is the least used.
    """
    uses, keyed = Counter[str](), list[str]()
    paragraphs = (text.strip() for each in judgements for text in each.comment.split("\n\n"))
    for text in filter(None, paragraphs):
        uses[text] += 1
        if text in keyed:
            continue
        if len(keyed) < len(COMMENT_KEYS):
            keyed.append(text)
            continue
        rarest = min(keyed, key=uses.__getitem__)
        if uses[text] >= uses[rarest]:
            keyed[keyed.index(rarest)] = text
    others = {text: "" for text, _ in uses.most_common() if text not in keyed}
    return dict(zip(keyed, COMMENT_KEYS, strict=False)) | others


def labels(mark: Mark) -> Iterator[tuple[str, str]]:
    """What a marked answer can be listed by."""
    yield "Score", number(mark.earned)
    if mark.marker and mark.marker.ticks is not None:
        for position, point in enumerate(mark.question.scheme, start=1):
            yield "With point" if point.id in mark.marker.ticks else "Without point", str(position)
    yield "Marker", mark.marker.by if mark.marker and mark.manual else "grading"
