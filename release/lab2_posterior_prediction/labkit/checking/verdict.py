"""`check(key)`: instant feedback on one exercise, from the rules that the build derived."""

import html
import json
import os
import re
import sys
from collections.abc import Collection
from dataclasses import replace
from functools import partial
from itertools import takewhile
from pathlib import Path
from typing import Any

from ..diagnosing.errors import ARROW, ARROW_SAID
from . import history
from .exercises import Exercise, names_seen, rules_of, variables_of
from .reuse import reused_names
from .rules import Outcome, Rule, apply_all, name_of, names_in, names_judged
from .stopping import SYNTAX_ERRORS, cuts_short, stopped
from .work import Namespace, Work

HELPERS = Path(__file__).parents[2] / "helpers"

Verdict = tuple[str, list[str]]  # right, form, wrong or blank, and what to tell the student

RUN_AGAIN = "If you have changed or skipped an earlier cell, run the cells again in order."
NO_RULES = (
    "`check` cannot read the file `helpers/checks.json`, so it cannot look at your answer. Copy "
    "the `helpers` folder from the lab's zip again. Your marks do not depend on that file."
)
HEADINGS = {
    "right": ("✓ Right.", "#009e74"),
    "form": ("◐ In the right form.", "#0071b2"),
    "wrong": ("✗ Not yet.", "#d55e00"),
    "blank": ("○ Not attempted.", "#767676"),
    "hint": ("Hint", "#0071b2"),
    "unchecked": ("Not checked.", "#767676"),
}


def show_verdict(key: str, hint: int, names: dict[str, Any]) -> None:
    try:
        exercises = json.loads((HELPERS / "checks.json").read_bytes())
    except (OSError, ValueError):
        if not (HELPERS / "reference.py").exists():  # in the source, the hidden test comes next
            _show("unchecked", [NO_RULES])
        return
    if not isinstance(key, str) or key not in exercises:
        keys = ", ".join(exercises)
        _show("unchecked", [f"`check` takes one of these names, in quotes: {keys}."])
        return
    exercise = exercises[key]
    if hint:
        _show("hint", _hints(key, exercise["hints"], hint))
        return
    work = Namespace(names)
    earlier = dict(takewhile(lambda entry: entry[0] != key, exercises.items()))
    found = verdict(exercise, work, reused_names(exercises, key, work), earlier)
    state, lines = _given_how_it_ran(exercise, *found)
    if state in ("wrong", "blank") and exercise["hints"]:
        lines.append(f'For a hint, run `check("{key}", hint=1)` in a new cell.')
    _show(state, lines, key=key, optional=exercise["optional"])
    failed = state == "wrong" or (state == "blank" and not exercise["optional"])
    if failed and os.environ.get("NBGRADER_EXECUTION") == "validate":
        print(HEADINGS[state][0], *lines, sep="\n", file=sys.stderr)  # how Validate sees a failure


def verdict(
    exercise: Exercise,
    work: Work,
    reused: Collection[str] = (),
    earlier: dict[str, Exercise] | None = None,
) -> Verdict:
    """What the student's variables show. The `reused` ones now hold something else."""
    parts = [part for part in exercise["parts"] if names_seen(part).isdisjoint(reused)]
    lost = sorted(set(reused) & set[str]().union(*map(names_seen, exercise["parts"])))
    rules = [rules_of(part) for part in parts]
    outcomes: list[Outcome] = []
    for of_one_part in rules:
        made = [suspect for outcome in outcomes for suspect in outcome.suspects]
        outcomes.append(apply_all(of_one_part, work, made))
    if any(outcome.state != "right" for outcome in outcomes):
        if isinstance(work, Namespace):
            outcomes = _diagnosed(exercise, rules, outcomes, work, earlier or {}, reused)
        return _not_yet([of_one_part[0] for of_one_part in rules], outcomes)
    doubts = [part["doubt"] for part in parts if part["doubt"]]
    compared_with = set[str]().union(*map(names_seen, parts)) - variables_of(exercise)
    doubts += filter(None, [_wrong_input(compared_with, earlier or {}, work, reused)])
    doubts += [
        f"`{name}` has a new value from later work. To check it, run its own cell again."
        for name in lost
    ]
    if doubts or not parts:
        return "form", list(dict.fromkeys(doubts)) or ["This exercise is tested only in grading."]
    has_function = any(of_one_part[0].arguments is not None for of_one_part in rules)
    return "right", ["Grading also tries your function on other inputs."] if has_function else []


def _diagnosed(
    exercise: Exercise,
    rules: list[list[Rule]],
    outcomes: list[Outcome],
    work: Namespace,
    earlier: dict[str, Exercise],
    reused: Collection[str],
) -> list[Outcome]:
    """The outcomes, with all that can be said about the first variable that is wrong."""
    answer = history.last_to_set(variables_of(exercise))
    if answer and answer.reached_stub:
        return outcomes
    if answer and answer.error:  # what never ran is not at fault
        return [o if o.suspects else replace(o, message="") for o in outcomes]
    from ..diagnosing import asking, misses, program  # only after a miss: they load Matplotlib

    subjects = [of_one_part[0].subject for of_one_part in rules]
    first = next(p for p, outcome in enumerate(outcomes) if outcome.state != "right")
    shown = [
        o if subjects[p] == subjects[first] else Outcome("right") for p, o in enumerate(outcomes)
    ]
    used = program.inputs_of(names_in(subjects[first])[0])
    inputs = (used | set(names_judged(rules[first][0]))) - variables_of(exercise)
    if outcomes[first].value is not None and (said := _wrong_input(inputs, earlier, work, reused)):
        told = [[said, said] if outcome.state != "right" else [] for outcome in shown]
    else:
        told = asking.ask(
            rules, shown, partial(misses.diagnose, names=work.names, stated=exercise["stated"])
        )
    return [
        replace(o, state="wrong", message=t[0], mistake=t[1]) if t else o
        for o, t in zip(outcomes, told, strict=True)
    ]


def _wrong_input(
    inputs: set[str], earlier: dict[str, Exercise], work: Work, reused: Collection[str]
) -> str:
    """Any mistake named on top of a wrong earlier answer could be that answer's."""
    for key, exercise in earlier.items():
        for part in (part for part in exercise["parts"] if inputs & set(part["variables"])):
            can_be_judged, own = names_seen(part).isdisjoint(reused), part["variables"]
            is_up_to_date = history.last_to_set(names_seen(part)) is history.last_to_set(own)
            if can_be_judged and is_up_to_date and apply_all(rules_of(part), work).state == "wrong":
                return (
                    f'This rests on `{own[0]}`, which is not right yet. See `check("{key}")` '
                    "first, and then check this again for a mistake of its own."
                )
    return ""


def _not_yet(rules: list[Rule], outcomes: list[Outcome]) -> Verdict:
    """Only the first variable that is wrong, or one mistake would read as several."""
    missed = [(name_of(r.subject), o) for r, o in zip(rules, outcomes, strict=True)]
    missed = [(name, outcome) for name, outcome in missed if outcome.state != "right"]
    first = [outcome for name, outcome in missed if name == missed[0][0]]
    is_function = any(rule.arguments for rule in rules if rule.subject == missed[0][0])
    lines = list(dict.fromkeys(outcome.message for outcome in first))[: 1 if is_function else None]
    if all(outcome.state == "blank" for outcome in outcomes):
        return "blank", lines[:1]
    if len({name_of(rule.subject) for rule in rules}) > 1 and missed[0][0] not in lines[0]:
        lines[0] = f"`{missed[0][0]}`: {lines[0]}" if lines[0] else ""
    has_more = any(name != missed[0][0] for name, _ in missed)
    return "wrong", [*lines, "Start there, and then check again."] if has_more else lines


def _given_how_it_ran(exercise: Exercise, state: str, lines: list[str]) -> Verdict:
    """If the answer's cell stopped, its variables may be left over from an earlier attempt."""
    answer = history.last_to_set(variables_of(exercise))
    last = history.runs[-1] if history.runs else None
    is_passed = state in ("right", "form")
    if answer and cuts_short(answer.error, answer.source):
        has_run = state == "wrong" and not answer.error.startswith(SYNTAX_ERRORS)
        so_far = [line for line in lines[:1] if has_run and line and "is not defined" not in line]
        return "wrong", [stopped("Your cell", answer.error, answer.source)[0], *so_far]
    if last and last.reached_stub and is_passed and exercise["parts"]:
        return state, [*lines, "You can delete the `raise` line now."]
    if last and last.reached_stub:
        advice = "Put your code in place of the `raise` line, and run that cell."
        return ("blank", [advice]) if is_passed else (state, [*lines, advice])
    if last and last.error and not is_passed:
        return "wrong", [
            stopped("The cell that you ran last", last.error, last.source)[0],
            *(line for line in lines[:1] if "is not defined" not in line),
        ]
    if last and not is_passed and re.search(ARROW, last.source, re.MULTILINE):
        return "wrong", [ARROW_SAID]  # it raises nothing if the name already has a value
    return state, [*lines, RUN_AGAIN] if state == "blank" else lines


def _hints(key: str, hints: list[str], wanted: Any) -> list[str]:
    count = max(wanted, 1) if isinstance(wanted, int) else 1
    more = f'There is another: `check("{key}", hint={count + 1})`.'
    numbered = [f"{number}. {text}" for number, text in enumerate(hints[:count], 1)]
    return [*numbered, more if count < len(hints) else "There are no more hints."]


def _show(state: str, lines: list[str], **metadata: Any) -> None:
    from IPython.display import display

    heading, colour = HEADINGS[state]
    marked_up = (re.sub("`(.+?)`", r"<code>\1</code>", html.escape(line)) for line in lines)
    style = f"border-left: 4px solid {colour}; padding: 0.3em 0.8em"
    body = "<br>".join([f"<strong>{heading}</strong>", *marked_up])
    bundle = {
        "text/plain": "\n".join([heading, *lines]),
        "text/html": f'<div class="check check-{state}" style="{style}">{body}</div>',
    }
    display(
        bundle, raw=True, metadata={"bayeslabs": {**metadata, "state": state}} if metadata else {}
    )
