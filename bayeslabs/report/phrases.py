"""An answer as a set of short phrases, most of which outlive renaming and light rewording."""

import keyword
import re
from collections.abc import Iterator, Set
from dataclasses import dataclass
from functools import cached_property

WORDS_IN_A_PHRASE, TOKENS_IN_A_PHRASE = 2, 4  # in prose, and in code
LONGEST = 20_000  # characters of an answer that are compared

WORD = re.compile(r"(?<![\\\w])[^\W\d_]{2,}")  # not TeX's commands, numbers or single letters
# A regular expression, since Python's own tokeniser stops at a student's syntax error.
TOKEN = re.compile(
    r"""(?P<comment>\#.*) | (?P<string>"[^"\n]*"|'[^'\n]*') | \d[\w.]* | \.\w+
    | (?P<variable>\w++(?!\()) | \w+ | \*\* | \S""",
    re.VERBOSE,
)

Phrase = tuple[str, ...]


@dataclass(frozen=True)
class Text:
    source: str
    is_code: bool

    @cached_property
    def phrases(self) -> frozenset[Phrase]:
        return frozenset(phrase for phrase, _ in self._located())

    def pieces(self, shared: Set[Phrase]) -> list[tuple[str, bool]]:
        """The source in stretches, each with whether it is part of a shared phrase."""
        edges = [0, 0, 0]  # where stretches that are not shared and that are shared take turns
        for phrase, (start, end) in self._located():
            if phrase in shared:
                edges[-1:] = [end] if start <= edges[-1] else [edges[-1], start, end]
        spans = enumerate(zip(edges, [*edges[1:], len(self.source)], strict=True))
        return [(self.source[a:b], bool(turn % 2)) for turn, (a, b) in spans if a < b]

    def _located(self) -> Iterator[tuple[Phrase, tuple[int, int]]]:
        if self.is_code:
            found = [t for t in TOKEN.finditer(self.source, 0, LONGEST) if not t["comment"]]
            tokens, length = list(map(_without_choice_of_name, found)), TOKENS_IN_A_PHRASE
        else:
            found = list(WORD.finditer(self.source, 0, LONGEST))
            tokens, length = [word[0].lower() for word in found], WORDS_IN_A_PHRASE
        for first in range(len(found) - length + 1):
            span = found[first].start(), found[first + length - 1].end()
            yield tuple(tokens[first : first + length]), span


def _without_choice_of_name(token: re.Match[str]) -> str:
    if token["variable"] and not keyword.iskeyword(token[0]):
        return "variable"
    return token[0].strip("'\"").lower() if token["string"] else token[0]
