"""One robot's way into the inbox, with what is known of its source: when it was heard, and what was dropped."""

import logging
import math
import threading
import time
from typing import Literal, get_args

from jointdx.io.clock.rate import Clock
from jointdx.live.fleet.fleet import Watched
from jointdx.live.judging.inbox import Ended, Inbox, Refused, Rows
from jointdx.recording import Block

log = logging.getLogger(__name__)

Drop = Literal["malformed", "late", "repeated", "oversized", "unusable", "overload"]
_FURTHEST_AHEAD_S = 60.0
_LOG_EVERY_S = 600.0
_REFUSE_EVERY_S = 10.0


class SourceState:
    """Only the source's thread writes to it."""

    def __init__(self, robot: Watched, inbox: Inbox, *, latest_s: float = -math.inf) -> None:
        self.robot, self._inbox = robot, inbox
        self.stopping = inbox.closed
        self.latest_s = latest_s
        """The stamp of the newest row taken."""
        self.heard_s: float | None = None
        """By the monotonic clock, as are the other times below."""
        self._rows_came_s = time.monotonic()
        self._refused_s = -math.inf
        self._logged_s: dict[Drop, float] = {}
        self.rows = 0
        self.dropped: dict[Drop, int] = dict.fromkeys(get_args(Drop), 0)
        self.last_drop: str | None = None
        """Why a message was dropped since the last good one."""
        self.trouble: str | None = None
        """Why the source can't be reached."""
        self.finished = False

    def now_s(self) -> float:
        """The present by the robot's own clock."""
        return self.latest_s + time.monotonic() - self._rows_came_s if math.isfinite(self.latest_s) else time.time()

    def next_start_s(self, wanted_s: float, clock: Clock) -> float:
        """Where a source with a clock of its own puts its first row, so that the robot's time never runs back."""
        return max(wanted_s, self.latest_s + 1 / clock.sample_rate)

    def believes(self, stamp_s: float) -> bool:
        """Drops a stamp from the future, which would make all that follows it late."""
        if (ahead_s := stamp_s - time.time()) > _FURTHEST_AHEAD_S:
            self.drop("malformed", f"its time is {ahead_s:.5g} s ahead. Send Unix time in seconds, and set the clocks")
        return ahead_s <= _FURTHEST_AHEAD_S

    def take(self, block: Block, clock: Clock, *, wait: bool = False) -> None:
        """A source that can ``wait`` loses nothing to overload."""
        self.heard_s = self._rows_came_s = time.monotonic()
        self.latest_s, self.last_drop = float(block.time_s[-1]), None
        if self._inbox.put(self.robot.name, Rows(block, clock, self.heard_s), wait=wait):
            self.rows += len(block.time_s)
        else:
            self.drop("overload", "samples come faster than they can be judged. Watch fewer robots in this process")

    def end(self) -> threading.Event:
        """No more rows follow these. The event is set once they are judged and stored."""
        ended = Ended(threading.Event())
        self._inbox.put(self.robot.name, ended)
        return ended.judged

    def refuse(self, reason: str, *, is_file: bool = False) -> None:
        """The robot is heard, and can't be judged. Each file gets a verdict, and a flood of messages a few."""
        self.heard_s = time.monotonic()
        self.drop("unusable", reason)
        if is_file or self.heard_s - self._refused_s >= min(self.robot.period_s or math.inf, _REFUSE_EVERY_S):
            self._refused_s = self.heard_s
            self._inbox.put(self.robot.name, Refused(reason, self.now_s()))

    def drop(self, kind: Drop, why: str) -> None:
        self.dropped[kind] += 1
        self.last_drop = f"Dropped as {kind}: {why.rstrip('.')}."
        if time.monotonic() - self._logged_s.get(kind, -math.inf) >= _LOG_EVERY_S:
            self._logged_s[kind] = time.monotonic()
            log.warning("%s: %s (%d so far)", self.robot.name, self.last_drop, self.dropped[kind])

    def report(self, trouble: str | None) -> None:
        if trouble and trouble != self.trouble:
            log.warning("%s: %s", self.robot.name, trouble)
        self.trouble = trouble
