"""From values that come one channel at a time, each with its own stamp, to rows."""

import math
from collections import deque

import numpy as np

from jointdx.recording import Block

_SAME_ROW_PERIODS = 0.75
_HOLD_S = 2.0


class RowBuilder:
    """Stamps that lie close together make a row, in which a channel with no new value keeps its last."""

    def __init__(self, channels: int, *, sample_rate: float) -> None:
        self._row_s = _SAME_ROW_PERIODS / sample_rate
        self._waiting: list[tuple[float, int, float]] = []
        self._newest_s = [-math.inf] * channels
        self._values = [math.nan] * channels
        self._unheard = set(range(channels))
        self._built_s = -math.inf
        self._marks: deque[tuple[float, float]] = deque()
        """At each call of ``take``, the time and the newest stamp."""

    def add(self, channel: int, stamp_s: float, value: float, *, after_loss: bool = False) -> bool:
        """False if its row is gone already."""
        if stamp_s <= self._newest_s[channel]:
            return False
        lost_from_s = max(self._newest_s[channel], self._built_s) + 1.5 * self._row_s
        if after_loss and -math.inf < lost_from_s < stamp_s:
            # What was lost must not be filled with the value before it.
            self._waiting.append((lost_from_s, channel, math.nan))
        self._newest_s[channel] = stamp_s
        if stamp_s < self._built_s + self._row_s:
            self._values[channel] = value
            self._unheard.discard(channel)
            return False
        self._waiting.append((stamp_s, channel, value))
        return True

    def take(self, now_s: float) -> Block | None:
        """The rows that every channel has reached. One that is quiet, as when it doesn't change, gets two seconds."""
        self._marks.append((now_s, max(self._newest_s)))
        until_s = min(self._newest_s)
        while self._marks[0][0] <= now_s - _HOLD_S:
            until_s = max(until_s, self._marks.popleft()[1])
        self._waiting.sort(key=lambda waiting: waiting[0])
        rows, stamps, used = [], [], 0
        while used < len(self._waiting) and self._waiting[used][0] <= until_s:
            self._built_s = self._waiting[used][0]
            while used < len(self._waiting) and self._waiting[used][0] < self._built_s + self._row_s:
                _, channel, value = self._waiting[used]
                self._values[channel] = value
                self._unheard.discard(channel)
                used += 1
            # A subscription starts with each node's last value, however old.
            if not self._unheard:
                rows.append(self._values.copy())
                stamps.append(self._built_s)
        del self._waiting[:used]
        return Block(np.array(rows).T, np.array(stamps)) if rows else None
