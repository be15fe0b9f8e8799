"""Several clocks in one file: each channel's latest value stands at every tick of the fastest."""

from collections.abc import Iterator, Sequence

import numpy as np

from jointdx.arrays import FloatArray
from jointdx.io.clock.rate import Clock
from jointdx.io.clock.timing import Timed
from jointdx.recording import Block


def on_one_clock(fastest: Timed, others: Sequence[Timed]) -> Iterator[Block]:
    """The blocks of ``fastest``, with the rows of the others below its own."""
    trackers = [_Follower(other, other.clock, fastest) for other in others if other.clock]
    for values, time_s in fastest.blocks:
        yield Block(np.concatenate([values, *(tracker.at(time_s) for tracker in trackers)]), time_s)
    for other in others:
        for _ in other.blocks:  # so that its length and its problems are known
            pass


class _Follower:
    def __init__(self, timed: Timed, clock: Clock, fastest: Timed) -> None:
        self._period_s, self._gap_s = 1 / clock.sample_rate, clock.gap_s
        # Without stamps on both, the two are taken to start together.
        lag_s = 0.0 if timed.origin_s is None or fastest.origin_s is None else timed.origin_s - fastest.origin_s
        self._blocks = (
            Block(values[:, stamped], time_s[stamped] + lag_s)
            for values, time_s in timed.blocks
            if (stamped := np.isfinite(time_s)).any()
        )
        self._held = next(self._blocks)
        self._nudge_s = 0.01 / fastest.clock.sample_rate if fastest.clock else 0.0

    def at(self, time_s: FloatArray) -> FloatArray:
        """NaN before its first sample, after its last, and in its gaps."""
        # The nudge keeps rounding from deciding about ticks that fall together.
        time_s = time_s + self._nudge_s
        start_s, stop_s = np.fmin.reduce(time_s), np.fmax.reduce(time_s)
        while self._held.time_s[-1] <= stop_s and (block := next(self._blocks, None)):
            needed = max(int(np.searchsorted(self._held.time_s, start_s)) - 1, 0)
            self._held = Block.joined([self._held.part(needed, None), block])
        values, own_s = self._held
        rows = np.searchsorted(own_s, time_s, side="right") - 1
        followed = np.diff(own_s, append=np.inf)[rows] <= self._gap_s
        stands = (rows >= 0) & np.isfinite(time_s) & (followed | (time_s - own_s[rows] < self._period_s))
        return np.where(stands, values[:, rows], np.nan)
