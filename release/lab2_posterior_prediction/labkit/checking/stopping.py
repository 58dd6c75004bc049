"""What to say about code that stopped with an error."""

import re

from ..diagnosing.errors import explain

SYNTAX_ERRORS = ("SyntaxError", "IndentationError", "TabError")
RAISE_LINE = re.compile(r"^raise NotImplementedError\b.*\n", re.MULTILINE)


def stopped(who: str, error: str, source: str = "") -> tuple[str, str]:
    """A message about an error given as "Type: message", and the slip behind it, if known."""
    kind, _, detail = error.partition(": ")
    slip = explain(kind, detail, source)
    detail = detail.partition("\n")[0]
    if kind in SYNTAX_ERRORS and (place := re.search(r" \([^()]*, line (\d+)\)$", detail)):
        said = (
            f"has a syntax error on line {place[1]}, so none of it ran: {detail[: place.start()]}"
        )
    elif kind == "NotImplementedError":
        said = "stops at `raise NotImplementedError()`, so nothing below ran. Delete that line"
    else:
        said = f"stopped with `{kind}: {detail[:120]}`"
    return f"{who} {said}{'' if said[-1] in '.?' else '.'} {slip}".strip(), slip


def cuts_short(error: str, source: str) -> bool:
    """Whether the error counts against a cell. A stub's `raise` below all its code does not."""
    if not error.startswith("NotImplementedError:"):
        return bool(error)
    below = "".join(RAISE_LINE.split(source, maxsplit=1)[1:])
    return bool(re.search(r"^\s*[^#\s]", RAISE_LINE.sub("", below + "\n"), re.MULTILINE))
