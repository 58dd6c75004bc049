"""The slips that we can name. Each kind yields (code that would undo it, what the slip was).

In a sentence, `{it}` stands for the student's own code at that site. No sentence gives a number
or a formula that the student has not written.
"""

from collections.abc import Callable

from ..sites import Site, Undoings
from . import calls, formulas, loops, omissions, values

Kind = Callable[[Site], Undoings]

HABITS: list[Kind] = [
    values.ignored_variable,
    values.rounded_number,
    formulas.wrong_comparison,
    calls.wrong_function,
    calls.wrong_scale,
    calls.wrong_option,
    loops.wrong_range,
    loops.wrong_pass,
    calls.wrong_plot,
]
SHAPES: list[Kind] = [
    formulas.extra_step,
    formulas.wrong_brackets,
    formulas.wrong_order,
    formulas.wrong_nesting,
    formulas.wrong_operator,
    formulas.wrong_logarithms,
    calls.missing_draw,
]
VALUES: list[Kind] = [values.wrong_variable, values.wrong_number]

# The search stops at the first tier with a fit. Omissions have many ways to fit by chance, so they
# are tried only against a value that is known to many digits.
LIKELY_TIERS = [HABITS, SHAPES, VALUES]
TIERS: list[list[Kind]] = [
    HABITS,
    SHAPES,
    [values.wrong_threshold],
    [omissions.missing_last_step],
    VALUES,
    [omissions.missing_density_part],
    [omissions.missing_inner_step],
    [omissions.missing_part],
]
