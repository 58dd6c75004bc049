"""A rule is one comparison: what to look at, what is right, and the mistakes that have a name."""

from dataclasses import asdict, dataclass, field
from typing import Any, Literal

import numpy as np
from scipy import special

from . import patterns
from .patterns import Condition, Pattern
from .work import Plain, Unavailable, Work, as_arguments

# What an expression in a rule may use, besides the student's names.
FUNCTIONS = {
    "any": np.any,
    "len": np.size,
    "mean": np.mean,
    "var": np.var,
    "close": lambda a, b, within=0: np.allclose(a, b, rtol=1e-3, atol=within),
    "gamma_cdf": lambda x, shape, rate: special.gammainc(shape, rate * x),
}


@dataclass(frozen=True)
class Form:
    """The kind of thing that an answer should be."""

    kind: Literal["numbers", "sample", "plot", "choice", "parts"]
    size: int = 1  # exactly, or for a sample, at least

    def problem(self, value: Plain) -> str:
        """What is wrong with the value's form, to follow its name in a sentence."""
        if self.kind == "plot":
            fine = isinstance(value, dict) and value["kind"] == "plot"
            return "" if fine else f"should be the Axes that you drew on, not {_describe(value)}."
        if self.kind == "choice":
            letters = list("abcdefghij"[: self.size])
            fine = patterns.Choice(letters).matches(value)
            return "" if fine else f'should be one letter in quotes, from "a" to "{letters[-1]}".'
        if self.kind == "parts":
            fine = _length(value) == self.size
            return "" if fine else f"should be {self.size} things, not {_describe(value)}."
        size = value.size if isinstance(value, np.ndarray) else 0
        if size == self.size or (self.kind == "sample" and size > self.size):
            return ""
        at_least = "at least " if self.kind == "sample" else ""
        return f"should be {at_least}{_describe(np.empty(self.size))}, not {_describe(value)}."


@dataclass(frozen=True)
class Rule:
    subject: str  # a name, or an expression in names
    form: Form
    right: Pattern | None  # None where the student's copy can confirm only the form
    otherwise: str
    mistakes: dict[str, Pattern] = field(default_factory=dict)
    untouched: Pattern | None = None  # the value that an earlier exercise left under this name
    arguments: list[Any] | None = None  # if the subject is a function to call
    part: tuple[int, int] | None = None  # which of how many returned values
    strict: bool = False  # a named mistake counts even if what is right is there too
    whole: bool = True  # False if meeting this rule does not show that the answer is right


@dataclass(frozen=True)
class Outcome:
    state: Literal["right", "wrong", "blank"]
    message: str = ""
    named: bool = False
    value: Plain = None


def apply(rule: Rule, work: Work) -> Outcome:
    try:
        value = observe(rule, work)
    except Unavailable as error:
        return Outcome("blank" if error.blank else "wrong", str(error))
    problem = rule.form.problem(value)
    spoilt = rule.strict and any(fits(pattern, value, work) for pattern in rule.mistakes.values())
    if not (problem or spoilt) and (rule.right is None or fits(rule.right, value, work)):
        return Outcome("right", value=value)
    name = names_in(rule.subject)[0]
    if rule.untouched and fits(rule.untouched, value, work):
        return Outcome("blank", f"`{name}` still has its value from an earlier exercise.")
    for message, pattern in rule.mistakes.items():
        if fits(pattern, value, work):
            return Outcome("wrong", message, named=True, value=value)
    if problem:
        lead = f"`{rule.subject if ',' in rule.subject else name}`"
        lead = lead if rule.arguments is None else f"What {lead} returns"
        return Outcome("wrong", f"{lead} {problem}", value=value)
    return Outcome("wrong", rule.otherwise.replace("{got}", show(value)), value=value)


def observe(rule: Rule, work: Work) -> Plain:
    name = rule.subject
    if rule.arguments is None:
        value = work.value(name) if name.isidentifier() else evaluate(name, work)
        if value is None:
            raise Unavailable(f"`{name}` is None. Did a function print its result, not return it?")
        return value
    value = work.call(name, rule.arguments)
    if value is None:
        raise Unavailable(f"`{name}` returns nothing. It needs a `return`: printing is not enough.")
    if rule.part is None:
        return value
    index, count = rule.part
    if problem := Form("parts", count).problem(value):
        raise Unavailable(f"What `{name}` returns {problem}")
    return np.asarray(value[index]) if isinstance(value, np.ndarray) else value[index]


def fits(pattern: Pattern, value: Plain, work: Work) -> bool:
    try:
        with np.errstate(all="ignore"):
            if isinstance(pattern, Condition):
                return bool(evaluate(pattern.expression, work))
            return pattern.matches(value)
    except (Unavailable, ValueError, TypeError, LookupError, AttributeError):
        return False  # a value of another form altogether


def names_in(expression: str) -> list[str]:
    return [name for name in compile(expression, "", "eval").co_names if name not in FUNCTIONS]


def evaluate(expression: str, work: Work) -> Plain:
    """The expression is the lab author's; the student supplies only numbers."""
    values: dict[str, Any] = {}
    for name in names_in(expression):
        value = work.value(name)
        if f"{name}(" in expression:
            values[name] = lambda *given, name=name: work.call(name, as_arguments(given))
        elif isinstance(value, np.ndarray):
            values[name] = value.squeeze()
        else:
            raise Unavailable(f"`{name}` should be numeric, not {_describe(value)}.")
    try:
        with np.errstate(all="ignore"):
            return np.asarray(eval(expression, {**FUNCTIONS, **values}), dtype=float)
    except ValueError:
        raise Unavailable(f"The sizes of {' and '.join(values)} do not fit.") from None


def show(value: Plain) -> str:
    """For `{got}` in a message: a few numbers themselves, or the labels that a plot lacks."""
    if isinstance(value, dict) and value.get("kind") == "plot":
        return " and ".join(f"its {part}" for part in patterns.Labels.missing(value))
    if not isinstance(value, np.ndarray) or value.size > 10:
        return _describe(value)
    shown = ", ".join(f"{number:.6g}" for number in np.ravel(value))
    return f"[{shown}]" if np.ndim(value) else shown


def _length(value: Plain) -> int:
    is_sequence = isinstance(value, list) or (isinstance(value, np.ndarray) and value.ndim > 0)
    return len(value) if is_sequence else 0


def _describe(value: Plain) -> str:
    if isinstance(value, np.ndarray):
        return "one number" if value.size == 1 else f"{value.size:,} numbers"
    if isinstance(value, dict):
        return f"an object of type {value['kind']}"
    return "text" if isinstance(value, str) else "None" if value is None else "a mixed list"


def to_json(rule: Rule) -> dict[str, Any]:
    def tagged(pattern: Any) -> Any:
        return pattern and [type(pattern).__name__, asdict(pattern)]

    mistakes = {message: tagged(pattern) for message, pattern in rule.mistakes.items()}
    changed = {"right": tagged(rule.right), "untouched": tagged(rule.untouched)}
    return {**asdict(rule), **changed, "mistakes": mistakes}


def from_json(stored: dict[str, Any]) -> Rule:
    def pattern(tagged: Any) -> Any:
        return tagged and getattr(patterns, tagged[0])(**tagged[1])

    mistakes = {message: pattern(tagged) for message, tagged in stored["mistakes"].items()}
    changed = {"right": pattern(stored["right"]), "untouched": pattern(stored["untouched"])}
    return Rule(**{**stored, **changed, "form": Form(**stored["form"]), "mistakes": mistakes})
