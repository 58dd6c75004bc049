"""How late a hand-in was. Where its time is unknown, that is a range and not a guess."""

import math
from collections.abc import Mapping, Sequence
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


@dataclass(frozen=True)
class Timing:
    """When one attempt was handed in. It says nothing about a later attempt."""

    attempt: str  # the one that was in when the time was given
    at: datetime | None  # with no zone, it is on the course's clock
    late: bool = False  # by Moodle's own due date
    as_of: datetime | None = None  # when the worksheet that gave it was saved


def is_after_collection(timing: Timing, collected: Mapping[str, datetime | None]) -> bool:
    """So it is the time of an upload that was not yet collected. `collected` goes by attempt."""
    then = collected.get(timing.attempt)
    return bool(timing.at and then and timing.at > then)


def timings_of(
    attempt: str, given: Sequence[Timing], collected: Mapping[str, datetime | None]
) -> list[Timing]:
    """Those that can be its own. A sheet that is out of date repeats an earlier attempt's time."""
    possible = [timing for timing in given if not is_after_collection(timing, collected)]
    names = [*collected, attempt]
    earlier = names[: names.index(attempt)]
    spent = [timing.at for timing in possible if timing.attempt in earlier and timing.at]
    own = [timing for timing in possible if timing.attempt == attempt]
    return [timing for timing in own if not (timing.at and spent) or timing.at > max(spent)]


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
