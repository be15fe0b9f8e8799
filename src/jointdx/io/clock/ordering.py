"""Putting rows in the order of time: late rows go back to their place, and runs are laid end to end."""

from collections.abc import Iterable, Iterator

import numpy as np

from jointdx.arrays import FloatArray
from jointdx.io.clock.rate import Clock
from jointdx.recording import Block

# A clock that steps back further than this has started again. The shortest recording has 15 samples.
_LATEST_PERIODS = 12
_DIALS_S = (3600.0, 43_200.0, 86_400.0)
_HELD_ROWS = 256
"""How far into the block before a late row may go."""


class Ordering:
    def __init__(self, clock: Clock, *, dial_s: float | None = None) -> None:
        """``dial_s`` is the time after which the stamps must start again, if their spelling shows one."""
        self._dial_s = dial_s
        # Put between two runs, so that no window spans them.
        self._pause_s = 2 * clock.gap_s
        self._latest_s = max(_LATEST_PERIODS / clock.sample_rate, self._pause_s)
        self._first_s = self._last_s = self._last_run = np.nan
        self._offset_s = 0.0
        self.restarts = 0
        self.paused_s = 0.0
        """The time between runs."""
        self.late_rows = 0

    def order(self, blocks: Iterable[tuple[Block, FloatArray | None]]) -> Iterator[Block]:
        """Each block comes with its rows' run numbers, if the table has them."""
        held: Block | None = None
        for (values, time_s), runs in blocks:
            time_s, in_order = self._end_to_end(time_s, runs)
            block = Block(values, time_s)
            if held and (not in_order or len(time_s) < _HELD_ROWS or time_s[0] < np.fmax.reduce(held.time_s)):
                if len(held.time_s) > _HELD_ROWS:
                    yield held.part(0, -_HELD_ROWS)
                block = Block.joined([held.part(-_HELD_ROWS, None), block])
                in_order = False
            elif held:
                yield held
            if not in_order:
                rows = np.argsort(_filled(block.time_s, -np.inf), kind="stable")
                block = Block(block.values[:, rows], block.time_s[rows])
            held = block
        if held:
            yield held

    def _end_to_end(self, time_s: FloatArray, runs: FloatArray | None) -> tuple[FloatArray, bool]:
        known_s = _filled(time_s, self._last_s)
        steps = np.diff(known_s, prepend=self._last_s)
        self._last_s = known_s[-1]
        if np.isnan(self._first_s):
            self._first_s = known_s[np.isfinite(known_s).argmax()]
        wraps_s = self._wraps_s(known_s, steps)
        steps += wraps_s
        restarts = steps < -self._latest_s
        if runs is not None:
            runs = _filled(runs, self._last_run)
            restarts |= (np.abs(np.diff(runs, prepend=self._last_run)) > 0) & np.isfinite(steps)
            self._last_run = runs[-1]
        late = int(np.count_nonzero((steps < 0) & ~restarts))
        self.late_rows += late
        if not (restarts.any() or np.any(wraps_s)):
            return time_s + self._offset_s, not late
        self.restarts += int(restarts.sum())
        # A run that starts after a real pause keeps its own time.
        shifts_s = np.where(restarts, np.maximum(self._pause_s - steps, 0), 0)
        self.paused_s += float((steps + shifts_s)[restarts].sum())
        offsets_s = np.cumsum(np.r_[self._offset_s, shifts_s + wraps_s])[1:]
        self._offset_s = offsets_s[-1]
        return time_s + offsets_s, not late

    def _wraps_s(self, time_s: FloatArray, steps: FloatArray) -> FloatArray | float:
        """A time of day goes on past midnight, as do minutes and seconds past the hour.

        Such a clock starts anywhere on its dial. One that goes back to its first stamp is a stopwatch, and times a new
        run, unless it is spelled so that it could count no further.
        """
        starts_again = steps < -self._latest_s
        if not starts_again.any():
            return 0.0
        onward = [(steps >= -dial_s) & (steps <= self._pause_s - dial_s) for dial_s in _DIALS_S]
        wraps_s = np.select(onward, _DIALS_S) * starts_again
        is_reset = np.abs(time_s - self._first_s) <= self._pause_s
        return np.where(is_reset & (wraps_s != self._dial_s), 0, wraps_s)


def _filled(column: FloatArray, before: float) -> FloatArray:
    """An empty cell takes the value above it."""
    empty = np.isnan(column)
    if not empty.any():
        return column
    return np.r_[before, column][np.maximum.accumulate(np.where(empty, 0, np.arange(1, len(column) + 1)))]
