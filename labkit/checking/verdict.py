"""`check(key)`: instant feedback on one exercise, from the rules that the build derived."""

import html
import json
import os
import re
import sys
from pathlib import Path
from typing import Any

from .rules import apply, from_json
from .work import Namespace, Work, stopped_with

RULES_FILE = Path(__file__).parents[2] / "helpers" / "checks.json"

RUN_AGAIN = "If you have changed or skipped an earlier cell, run the cells again in order."
HEADINGS = {
    "right": ("✓ Right.", "#009e74"),
    "form": ("✓ In the right form.", "#0071b2"),
    "wrong": ("✗ Not yet.", "#d55e00"),
    "blank": ("○ Not attempted.", "#767676"),
    "hint": ("Hint", "#0071b2"),
}


def check(key: str, hint: int = 0) -> None:
    """Say whether exercise `key` is right. For help, add hint=1, then hint=2."""
    if not RULES_FILE.exists():  # the source notebook, where the hidden test itself comes next
        return
    exercises = json.loads(RULES_FILE.read_bytes())
    if not isinstance(key, str) or key not in exercises:
        _show("wrong", [f"`check` takes one of these names, in quotes: {', '.join(exercises)}."])
        return
    exercise = exercises[key]
    if hint:
        _show("hint", _hints(key, exercise["hints"], hint))
        return
    state, lines = verdict(exercise, Namespace(sys._getframe(1).f_globals))
    state, lines = _in_context(key, state, lines, bool(exercise["hints"]))
    _show(state, lines, key=key, optional=exercise["optional"])
    failed = state == "wrong" or (state == "blank" and not exercise["optional"])
    if failed and os.environ.get("NBGRADER_EXECUTION") == "validate":
        print(HEADINGS[state][0], *lines, sep="\n", file=sys.stderr)  # how Validate sees a failure


def verdict(exercise: dict[str, Any], work: Work) -> tuple[str, list[str]]:
    """The state (right, form, wrong or blank), and what to tell the student."""
    rules = [from_json(stored) for stored in exercise["rules"]]
    outcomes = [apply(rule, work) for rule in rules]
    problems: dict[str, str] = {}
    for rule, outcome in zip(rules, outcomes, strict=True):
        if outcome.state != "right":  # one failed example is enough for a function
            problems.setdefault(
                rule.subject if rule.arguments else outcome.message, outcome.message
            )
    lines = list(problems.values())
    if all(outcome.state == "blank" for outcome in outcomes):
        return "blank", lines[:1]
    if lines:
        if len({rule.subject for rule in rules}) > 1 and len(lines) > 1:
            lines.append("Start with the first: the others may follow from it.")
        explained = any(outcome.named for outcome in outcomes) or rules[0].arguments
        return "wrong", lines if explained else [*lines, RUN_AGAIN]
    partly = [rule for rule in rules if not rule.whole]
    if any(rule.form.kind == "choice" for rule in partly):
        return "form", ["That is one of the options. Whether it is the right one is for grading."]
    if partly:
        unseen = dict.fromkeys(f"`{rule.subject}`" for rule in partly if rule.right is None)
        lines = ["This depends on your own earlier values, and it agrees with them."]
        return "form", lines + [f"Only grading can tell if {name} is right." for name in unseen]
    tried = any(rule.arguments for rule in rules)
    return "right", ["Grading also tries your function on other inputs."] if tried else []


def _in_context(key: str, state: str, lines: list[str], has_hints: bool) -> tuple[str, list[str]]:
    """Add what the cell that ran just before has to do with it, and what to try next."""
    from IPython import get_ipython

    last = getattr(get_ipython(), "last_execution_result", None)
    error = last and (last.error_before_exec or last.error_in_exec)
    is_stub = isinstance(error, NotImplementedError)
    if state in ("right", "form"):
        return state, [*lines, "You can delete the `raise` line now."] if is_stub else lines
    if is_stub:
        lines.append("Put your code in place of the `raise` line, and run that cell.")
    elif error:
        stopped = stopped_with(type(error).__name__, str(error))
        state, lines = "wrong", [f"The cell that you ran last {stopped}", *lines[:1]]
    elif state == "blank":
        lines.append(RUN_AGAIN)
    hint = [f'For a hint, run `check("{key}", hint=1)` in a new cell.'] if has_hints else []
    return state, lines + hint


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
