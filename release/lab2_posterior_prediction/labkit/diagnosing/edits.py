"""Edits to the student's statements, each of which would undo one slip."""

import ast
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations

from .program import number_in, parameters
from .sites import Site, spliced
from .slips import Kind
from .slips.values import mixed_up

WRONG_TAILS = "the probabilities leave the wrong amounts in the two tails."


@dataclass(frozen=True)
class Edit:
    changes: tuple[tuple[Site, str], ...]  # several, if the student repeated the slip
    slip: str

    def applied(self, statements: Sequence[str]) -> list[str]:
        by_statement = defaultdict(list)
        for site, new in self.changes:
            is_value = isinstance(site.node, ast.expr)
            by_statement[site.statement].append((*site.span(), f"({new})" if is_value else new))
        return [
            spliced(text.encode(), by_statement[position]) if position in by_statement else text
            for position, text in enumerate(statements)
        ]

    def message(self) -> str:
        site, quotes = self.changes[0][0], [site.quote() for site, _ in self.changes]
        sentence = self.slip.replace("{it}", quotes[0])
        if "{it}" not in self.slip:
            return f"In {site.context()}, {sentence}"
        if site.is_one_word():
            sentence = f"in {site.context()}, {sentence}"
        others = [quote for quote in dict.fromkeys(quotes) if quote != quotes[0]]
        again = f" The same goes for {' and '.join(others)}." if others else ""
        return sentence[0].upper() + sentence[1:] + again

    def mistake(self) -> str:
        """The slip in words that do not depend on how the student wrote it."""
        sentence = self.slip.replace("{it}", "one part")
        return sentence[0].upper() + sentence[1:]


def tiers(sites: Sequence[Site], by_tier: Sequence[Sequence[Kind]]) -> Iterator[list[Edit]]:
    """Every edit, with the likeliest first."""
    for position, kinds in enumerate(by_tier):
        single = [
            Edit(((site, new),), slip)
            for kind in kinds
            for site in sites
            for new, slip in kind(site)
            if new != site.code()
        ]
        spread = [*_renamings(sites), *_other_tails(sites)] if position == 0 else []
        yield [*single, *spread, *_repeated(single)]


def overlap(one: Site, other: Site) -> bool:
    (start, end), (first, last) = one.span(), other.span()
    return one.statement == other.statement and start < last and first < end


def _repeated(edits: Sequence[Edit]) -> Iterator[Edit]:
    """A habit shows wherever it can: the same change, made to each piece of like code."""
    alike = defaultdict(list)
    for edit in edits:
        site, new = edit.changes[0]
        alike[edit.slip, _difference(site.code(), new)].append((site, new))
    for (slip, _), changes in alike.items():
        is_apart = not any(overlap(a, b) for (a, _), (b, _) in combinations(changes, 2))
        is_same_kind = len({type(site.node) for site, _ in changes}) == 1
        if 1 < len(changes) <= 6 and is_apart and is_same_kind:
            yield Edit(tuple(changes), slip)


def _difference(old: str, new: str) -> tuple[str, str]:
    """The characters that an edit takes away and those that it adds, in no order."""
    if old.replace(".", "").replace("_", "").isalnum():
        return old, new
    removed, added = Counter(old) - Counter(new), Counter(new) - Counter(old)
    return "".join(sorted(removed.elements())), "".join(sorted(added.elements()))


def _renamings(sites: Sequence[Site]) -> Iterator[Edit]:
    """Two names used for each other throughout, or a family of names for another family."""
    uses = [s for s in sites if isinstance(s.node, ast.Name) and isinstance(s.node.ctx, ast.Load)]
    uses = [site for site in uses if site.node.id in site.variables]
    used = list(dict.fromkeys(site.node.id for site in uses))
    variables = {variable for site in uses for variable in site.variables}
    endings = {name[name.rindex("_") :] for name in variables if "_" in name[1:]}
    for ending in sorted(endings):
        added = {name: name + ending for name in used}
        removed = {name: name.removesuffix(ending) for name in used if name.endswith(ending)}
        for family in added, removed:
            changes = [(s, family[s.node.id]) for s in uses if family.get(s.node.id) in s.variables]
            if changes:
                yield Edit(tuple(changes), mixed_up(*changes[0]))
    given = [name for name in used if any(_is_given(s) for s in uses if s.node.id == name)]
    for one, other in combinations(given, 2):
        swap = {one: other, other: one}
        changes = [(site, swap[site.node.id]) for site in uses if site.node.id in swap]
        yield Edit(tuple(changes), f"`{one}` and `{other}` are used in each other's places.")


def _other_tails(sites: Sequence[Site]) -> Iterator[Edit]:
    """The two ends of an interval, moved together to a level that the question states."""
    numbers = [site for site in sites if number_in(site.node) is not None]
    for low, high in combinations(numbers, 2):
        whole = 100 if high.node.value > 1 else 1
        if low.node.value < whole / 2 < high.node.value <= whole:
            for level in (number for number in low.stated if 0.5 < number < 1):
                ends = (low, str(whole * (1 - level) / 2)), (high, str(whole * (1 + level) / 2))
                yield Edit(ends, WRONG_TAILS)


def _is_given(site: Site) -> bool:
    return site.node.id in (parameters(site.function) if site.function else site.earlier)
