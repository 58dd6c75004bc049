"""How late a hand-in was. Where its time is unknown, that is a range and not a guess."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

DAY = 24 * 60 * 60
ANY_TIME = 365 * DAY


@dataclass(frozen=True)
class Arrival:
    """All that is known of when work was due, and when it came."""

    due: datetime | None  # with any extension
    at: datetime | None
    collected: datetime | None  # it came no later than this
    late: bool | None  # by Canvas or Moodle; None if neither says


def seconds_late(arrival: Arrival) -> tuple[float, float]:
    """The least and the most that it can have been."""
    if arrival.due and arrival.at:
        seconds = max((arrival.at - arrival.due).total_seconds(), 0)
        return seconds, seconds
    if arrival.late is False or not (arrival.due or arrival.late):
        return 0, 0
    most: float = ANY_TIME
    if arrival.due and arrival.collected:
        most = max((arrival.collected - arrival.due).total_seconds(), 0)
    return min(1, most) if arrival.late else 0, most


def per_day(percent: float, seconds: float, scores: Sequence[float], maximum: float) -> float:
    """A share of the maximum for each day or part of one, but never more than was earned."""
    return round(min(math.ceil(seconds / DAY) * percent / 100 * maximum, sum(scores)), 6)
