"""When an attempt came, from all that the exchange, the sheets and the instructor say."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta, tzinfo
from pathlib import Path

from dateutil.parser import parse
from nbgrader.utils import parse_utc

from bayeslabs.files import TIMESTAMP
from bayeslabs.model.grading import Grading
from bayeslabs.model.lateness import (
    Arrival,
    Timing,
    is_after_collection,
    timings_of,
)
from bayeslabs.model.roster import Place
from bayeslabs.store.ledger import Ledger
from bayeslabs.store.receipt import Attempt, Receipt
from bayeslabs.store.rows import Rows


@dataclass(frozen=True)
class Timed:
    """The attempt whose lateness is in question."""

    name: str
    attempt: Attempt
    stamp: datetime | None  # the exchange's, in UTC


def earlier_attempts(
    ledger: Ledger, folder: Path, receipt: Receipt, grading: Grading
) -> list[Timed]:
    """Each time that the graded files were sent. Empty if nothing says when they were."""
    stamp = None
    if key := grading.files.get(TIMESTAMP):
        with suppress(ValueError, OverflowError):
            stamp = _timestamp_in(ledger.files([key])[key])
    names = [name for name in receipt.attempts if receipt.work_of(name, folder) == grading.work]
    if names or not stamp:
        return [Timed(name, receipt.attempts[name], stamp) for name in names]
    return [Timed(stamp.isoformat(), Attempt(""), stamp)]


@dataclass(frozen=True)
class Clock:
    """All the times that are on record for one hand-in. Those with no zone are taken in `zone`."""

    folder: Path
    receipt: Receipt
    rows: Rows
    group: Sequence[Place]  # any one's extension counts
    senders: Sequence[Place]  # those of them whose times are for this hand-in
    zone: tzinfo

    def latest_attempt(self) -> Timed:
        stamp = read_timestamp(self.folder / TIMESTAMP) or self.rows.timestamp
        return Timed(attempt_of(self.folder, self.receipt), self.receipt.current_attempt, stamp)

    def newer_upload(self) -> str:
        newer = None
        for place in self.senders:
            current = [t for t in self._listed(place) if t.attempt == self.receipt.current]
            uncollected = [t.at for t in current if is_after_collection(t, self._came_by(place))]
            newer = self._latest(newer, *uncollected)
        return f"{newer:%Y-%m-%d %H:%M}" if newer else ""

    def arrival(self, timed: Timed, due: datetime | None, is_per_day: bool) -> Arrival:
        """A group has the latest due date of any member. `is_per_day`: the penalty is our own."""
        attempt, places, rows = timed.attempt, self.group, self.rows
        given = (place.typed for place in self.senders if place.typed)
        typed = self._latest(*(timing.at for timing in given if timing.attempt == timed.name))
        stamp = timed.stamp and timed.stamp.replace(tzinfo=UTC)
        extensions = [place.extension for place in places]
        due = self._latest(due and due + (rows.extension or timedelta()), *extensions)
        # Canvas does not say when, so an extension is taken to cover what it calls late.
        is_extended = bool(rows.extension or any(extensions))
        flagged = attempt.late and not (is_extended or typed)

        if not (attempt.collected or is_per_day):
            # Once its folder is cleared, a penalty in nbgrader's rows is all that is left of that.
            was_charged = any(row.late_submission_penalty for row in rows.notebooks.values())
            flagged |= was_charged and not (self.folder.exists() or stamp or is_extended)
            return _as_in_nbgrader(due, typed or stamp, flagged)

        if attempt.system != "files" and len(self.receipt.attempts) > 1:
            stamp = None  # it is that of an earlier attempt
        listed = self._from_sheets(timed)
        at = typed or self._latest(*(timing.at for timing in listed)) or stamp
        late = flagged if attempt.system == "canvas" else any(t.late for t in listed) or None
        if attempt.late and not due and typed:
            late = True
        return Arrival(self._latest(due, *(p.granted for p in places)), at, attempt.collected, late)

    def _from_sheets(self, timed: Timed) -> list[Timing]:
        """One for each member. A typed list may be corrected, but Moodle's times only rise."""
        found = []
        for place in self.senders:
            own = timings_of(timed.name, self._listed(place), self._came_by(place))
            own = list(filter(timed.attempt.is_covered_by, own))
            if timed.attempt.system == "moodle":
                own.sort(key=_seconds)
            found += own[-1:]
        if timed.attempt.is_duplicated and found and all(timing.at for timing in found):
            return [min(found, key=_seconds)]  # the work was in once any of them had sent it
        return found

    def _listed(self, place: Place) -> list[Timing]:
        return [replace(timing, at=self._latest(timing.at)) for timing in place.timings]

    def _came_by(self, place: Place) -> dict[str, datetime | None]:
        """For each attempt, the latest time that can be its own.

        Once a worksheet has dated one, a later time is another upload's, unless the zip was surely
        made after that too.
        """
        found = {name: attempt.came_by for name, attempt in self.receipt.attempts.items()}
        for name, attempt in self.receipt.attempts.items():
            own = filter(attempt.is_covered_by, timings_of(name, self._listed(place), found))
            if attempt.system == "moodle" and (times := [t.at for t in own if t.at]):
                surely = self._latest(min(times), attempt.zipped_after)
                found[name] = min(filter(None, [found[name], surely]))
        return found

    def _latest(self, *times: datetime | None) -> datetime | None:
        known = filter(None, times)
        return max((time.replace(tzinfo=time.tzinfo or self.zone) for time in known), default=None)


def _seconds(timing: Timing) -> float:
    return timing.at.timestamp() if timing.at else 0


def _as_in_nbgrader(due: datetime | None, at: datetime | None, flagged: bool) -> Arrival:
    """Work with no time is on time. Canvas's flag counts as one second."""
    if flagged:
        due = due or datetime.now(UTC)
        at = at if at and at > due else due + timedelta(seconds=1)
    return Arrival(due, at, None, late=False)


def attempt_of(folder: Path, receipt: Receipt) -> str:
    """A name for the current attempt, or for the first if none has come yet."""
    with suppress(ValueError, OverflowError):
        if not receipt.current and (stamp := read_timestamp(folder / TIMESTAMP)):
            return stamp.isoformat()
    return receipt.current or "attempt-1"


def read_timestamp(path: Path) -> datetime | None:
    return _timestamp_in(path.read_bytes()) if path.is_file() else None


def _timestamp_in(content: bytes) -> datetime | None:
    """In UTC. nbgrader alone would take the offset +0100 to be 100 seconds."""
    if not (text := content.decode("utf-8-sig").strip()):
        return None
    if re.search(r" [+-]\d\d:?\d\d$", text):
        text = parse(text).astimezone(UTC).isoformat()
    timestamp: datetime = parse_utc(text)
    return timestamp
