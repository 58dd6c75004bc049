"""Names that later work has given another use, so that `check` does not call them wrong."""

from . import history
from .exercises import Exercise, outcomes_for, variables_of
from .work import Work


def reused_names(exercises: dict[str, Exercise], key: str, work: Work) -> set[str]:
    """Of this exercise, and of the earlier ones that it may be compared with."""
    in_order, position = list(exercises.values()), list(exercises).index(key)
    *earlier, own = (_reused(in_order[n], in_order[n + 1 :], work) for n in range(position + 1))
    return own | (set[str]().union(*earlier) - variables_of(exercises[key]))


def _reused(exercise: Exercise, later: list[Exercise], work: Work) -> set[str]:
    own, later_names = variables_of(exercise), set[str]().union(*map(variables_of, later))
    taken = history.taken_over(own, later_names)
    reused = set()
    for name in taken | (own & later_names):
        if all(outcome.state == "right" for outcome in outcomes_for(name, exercise, work)):
            continue
        if name in taken or any(_holds_answer_to(other, name, work) for other in later):
            reused.add(name)
    return reused


def _holds_answer_to(exercise: Exercise, name: str, work: Work) -> bool:
    """Whether the variable has that exercise's right value, or one of its listed mistakes."""
    is_judged = any(name in part["variables"] and not part["doubt"] for part in exercise["parts"])
    outcomes = outcomes_for(name, exercise, work)
    return is_judged and all(outcome.state == "right" or outcome.suspects for outcome in outcomes)
