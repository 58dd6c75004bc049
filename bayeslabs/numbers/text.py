"""Numbers in Markdown: `{{RATE}}`, `{{P0:.3f}}` and `{{if SIMULATED}}...{{else}}...{{end}}`."""

import re
from typing import Any

import numpy as np

from bayeslabs import CourseError
from bayeslabs.numbers.cells import Names

# The innermost pair of braces, so that `\frac{{{SHAPE}}}{2}` keeps the pair that LaTeX needs.
PLACEHOLDER = re.compile(r"\{\{([^{}\n]+?)(?::([+,\d.]*[defg%]?))?\}\}")
PASSAGE = re.compile(r"\{\{if ([^{}\n]+)\}\}(.*?)(?:\{\{else\}\}(.*?))?\{\{end\}\}", re.DOTALL)


def fill_text(text: str, names: Names) -> str:
    def refusal(written: str, error: Exception) -> CourseError:
        line = text[: text.find(written)].count("\n") + 1
        advice = "If the braces are LaTeX's, put a space between them."
        if written.startswith(("{{if ", "{{else}}", "{{end}}")):
            advice = "A passage is {{if ...}}, perhaps {{else}}, then {{end}}, with none inside it."
        return CourseError(f"line {line}: {written} cannot be filled in ({error}). {advice}")

    def choose(passage: re.Match[str]) -> str:
        try:
            return passage[2] if eval(passage[1], names) else passage[3] or ""
        except Exception as error:
            raise refusal("{{if " + passage[1] + "}}", error) from None

    def write(placeholder: re.Match[str]) -> str:
        try:
            return _in_words(eval(placeholder[1], names), placeholder[2] or "")
        except Exception as error:
            raise refusal(placeholder[0], error) from None

    return PLACEHOLDER.sub(write, PASSAGE.sub(choose, text))


def _in_words(value: Any, style: str) -> str:
    """A list reads "2, 6 and 18", and 0.1 + 0.2 reads "0.3"."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, list | tuple):
        *most, last = (_in_words(item, style) for item in value)
        return f"{', '.join(most)} and {last}" if most else last
    if not isinstance(value, int | float | str):
        raise TypeError(f"it is a {type(value).__name__}, not a number")
    return format(value, style or (".12g" if isinstance(value, float) else ""))
