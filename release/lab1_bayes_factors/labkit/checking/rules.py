"""A rule is one comparison: what to look at, what is right, and the mistakes that have a name.

`check` and grading both judge by `apply_all`, which is why they agree.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Literal

import numpy as np

from . import plots  # noqa: F401  (so that `from_json` knows its patterns)
from .conditions import evaluate, names_in
from .forms import Form
from .patterns import Condition, Pattern
from .samples import Constant
from .stopping import stopped
from .values import MISFITS, Plain, as_plain, show, without_labels
from .work import Unavailable, Work

__all__ = ["Outcome", "Rule", "apply", "apply_all", "from_json", "names_in", "to_json"]


@dataclass(frozen=True)
class Rule:
    subject: str  # a name, or an expression in names
    form: Form
    right: Pattern | None  # None where the student's copy can confirm only the form
    otherwise: str
    mistakes: Mapping[str, Pattern] = field(default_factory=dict)
    strict: bool = False  # a named mistake counts even if what is right is there too
    exact: Pattern | None = None  # the right value to more digits, for diagnosing a miss
    before: Pattern | None = None  # the value that an earlier exercise left under this name
    arguments: list[Any] | None = None  # if the subject is a function to call
    returned: tuple[int, int] | None = None  # which of how many values that it returns


@dataclass(frozen=True)
class Outcome:
    state: Literal["right", "wrong", "blank"]
    message: str = ""
    mistake: str = ""  # if the message names one: that mistake, in words that suit any exercise
    suspects: tuple[str, ...] = ()  # the listed mistakes that give this very value
    value: Plain = None
    error: str = ""  # what the student's function raised
    is_evidence: bool = False  # the message gives that error, or an example that fails


class _NothingReturned(Unavailable):
    pass


def apply_all(rules: Sequence[Rule], work: Work, made: Collection[str] = ()) -> Outcome:
    """Judge one part of an exercise, which for a function has a rule for each case."""
    return conclude(rules, [apply(rule, work) for rule in rules], made)


def conclude(rules: Sequence[Rule], outcomes: Sequence[Outcome], made: Collection[str]) -> Outcome:
    """Name the mistake that explains every case. `made` are those already seen in this work."""
    misses = [outcome for outcome in outcomes if outcome.state != "right"]
    if not misses:
        return outcomes[0]
    # A case in which the student's formula overflows says nothing about which formula it is.
    telling = [miss for miss in misses if miss.suspects or not _overflowed(miss.value)]
    suspects = [s for s in misses[0].suspects if all(s in miss.suspects for miss in telling)]
    passed = [(r, o.value) for r, o in zip(rules, outcomes, strict=True) if o.state == "right"]
    suspects = [s for s in suspects if all(_could_give(r.mistakes[s], v) for r, v in passed)]
    suspects = [suspect for suspect in suspects if suspect in made][:1] or suspects
    if not suspects:
        return replace(misses[0], suspects=())
    said = suspects[0]
    if len(suspects) > 1:
        said = "One of these would explain it. Either: " + " Or: ".join(suspects)
    message = said.replace("{name}", f"`{name_of(rules[0].subject)}`")
    mistake = said.replace("{name}", "An answer")
    return Outcome(misses[0].state, message, mistake, tuple(suspects), misses[0].value)


def _could_give(mistake: Pattern, value: Plain) -> bool:
    """A mistake is ruled out by a case that it would have failed, and the student passes."""
    return not mistake.is_one_value or mistake.matches(value)


def _overflowed(value: Plain) -> bool:
    return isinstance(value, np.ndarray) and not np.isfinite(value).any()


def apply(rule: Rule, work: Work) -> Outcome:
    try:
        value = observe(rule, work)
    except _NothingReturned as cause:
        return Outcome("wrong", str(cause), "A function does not return its result.")
    except Unavailable as cause:
        if cause.error:
            said = stopped(str(cause), cause.error)
            return Outcome("wrong", *said, error=cause.error, is_evidence=True)
        return Outcome("blank" if cause.blank else "wrong", str(cause))
    problem = rule.form.problem(value)
    looks_right = not problem and (rule.right is None or fits(rule.right, value, work))
    suspects = _suspects(rule, value, work) if rule.strict or not looks_right else ()
    if looks_right and not suspects:
        return Outcome("right", value=value)
    name = f"`{name_of(rule.subject)}`"
    if rule.before and fits(rule.before, value, work):
        return Outcome("blank", f"{name} still has its value from an earlier exercise.")
    name = name if rule.arguments is None else f"What {name} returns"
    if problem:
        return Outcome("wrong", f"{name} {problem}", "", suspects, value)
    if rule.right and not suspects and (reason := _why_not(rule.right, value)):
        return Outcome("wrong", f"{name} {reason}", rule.right.mistake, (), value)
    is_example = rule.arguments is not None and "{got}" in rule.otherwise
    message = rule.otherwise.replace("{got}", show(value))
    return Outcome("wrong", message, "", suspects, value, is_evidence=is_example)


def _why_not(pattern: Pattern, value: Plain) -> str:
    try:
        with np.errstate(all="ignore"):
            return pattern.why_not(value)
    except MISFITS:
        return ""


def _suspects(rule: Rule, value: Plain, work: Work) -> tuple[str, ...]:
    """The first listed mistake that fits, and any others that give just the same value."""
    fitting = [said for said, pattern in rule.mistakes.items() if fits(pattern, value, work)]
    if rule.form.kind == "sample" and rule.form.problem(value):  # a few draws fit any distribution
        fitting = [said for said in fitting if isinstance(rule.mistakes[said], Constant)]
    if fitting and rule.mistakes[fitting[0]].is_one_value:
        return tuple(said for said in fitting if rule.mistakes[said].is_one_value)
    return tuple(fitting[:1])


def observe(rule: Rule, work: Work) -> Plain:
    """The value that the rule is about."""
    name = rule.subject
    if rule.arguments is None:
        value = work.value(name) if name.isidentifier() else evaluate(name, work)
        nothing = f"`{name}` is None. Did a function print its result, not return it?"
    else:
        value = work.call(name, rule.arguments)
        nothing = f"`{name}` returns nothing. It needs a `return`, to hand its result back."
    if value is None:
        raise _NothingReturned(nothing)
    if rule.returned:
        index, count = rule.returned
        value = without_labels(value)
        if problem := Form("parts", count).problem(value):
            raise Unavailable(f"What `{name}` returns {problem}")
        value = as_plain(value[index])
    return value if rule.form.kind == "labelled" else without_labels(value)


def fits(pattern: Pattern, value: Plain, work: Work) -> bool:
    try:
        with np.errstate(all="ignore"):
            if isinstance(pattern, Condition):
                result = evaluate(pattern.expression, work)
                return isinstance(result, np.ndarray) and bool(result)
            return pattern.matches(value)
    except (Unavailable, *MISFITS):
        return False  # a value of another form altogether


def name_of(subject: str) -> str:
    """How a message refers to a subject: `a, b` and `fit["mean"]` in full, but `b - a` as `b`."""
    return subject if "," in subject or subject.endswith("]") else names_in(subject)[0]


def names_judged(rule: Rule) -> list[str]:
    """Its subject's, and any that it is compared with."""
    condition = rule.right.expression if isinstance(rule.right, Condition) else "0"
    return names_in(rule.subject) + names_in(condition)


def to_json(rule: Rule) -> dict[str, Any]:
    def tagged(pattern: Any) -> Any:
        return pattern and [type(pattern).__name__, asdict(pattern)]

    patterns = {key: tagged(getattr(rule, key)) for key in ("right", "exact", "before")}
    mistakes = {message: tagged(pattern) for message, pattern in rule.mistakes.items()}
    return {**vars(rule), **patterns, "form": asdict(rule.form), "mistakes": mistakes}


def from_json(stored: dict[str, Any]) -> Rule:
    def pattern(tagged: Any) -> Any:
        return tagged and Pattern.by_name[tagged[0]](**tagged[1])

    patterns = {key: pattern(stored[key]) for key in ("right", "exact", "before")}
    mistakes = {message: pattern(tagged) for message, tagged in stored["mistakes"].items()}
    return Rule(**{**stored, **patterns, "form": Form(**stored["form"]), "mistakes": mistakes})
