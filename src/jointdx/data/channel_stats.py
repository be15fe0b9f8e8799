"""Running counts over a recording's values, which show dead, clipped and held channels."""

import zlib

import numpy as np

from jointdx.arrays import BoolArray, FloatArray, IntArray

# A live sensor's noise changes it in row after row. A held value never changes this often in a row.
_LIVELY_CHANGES = 4
HELD_ROWS = 32
"""Fewer rows can't show that a channel is held."""
_CLIPPED_SHARE = 0.005
_CLIPPED_LEAST = 8


def changes_of(values: FloatArray) -> tuple[BoolArray, BoolArray]:
    """Where a value differs from the one before, and where that happened several times in a row."""
    before, after = values[:, :-1], values[:, 1:]
    changes = (before < after) | (before > after)
    lively = changes[:, _LIVELY_CHANGES - 1 :].copy()
    for back in range(1, _LIVELY_CHANGES):
        lively &= changes[:, _LIVELY_CHANGES - 1 - back : -back]
    return changes, lively


class _Extremes:
    """Each channel's two highest values, or its two lowest, and how often each came. NaN stands for none."""

    def __init__(self, channels: int, outermost: np.ufunc) -> None:
        self._outermost = outermost
        self.values = np.full((channels, 2), np.nan)
        self.counts = np.zeros((channels, 2), np.int64)

    def add(self, values: FloatArray) -> None:
        # In a long recording, few blocks reach as far as the two that are known.
        reach = self._outermost.reduce(values, axis=1)
        rows = np.flatnonzero(self._outermost(reach, self.values[:, 1]) == reach)
        pool, counts = np.concatenate([self.values[rows], values[rows]], axis=1), self.counts[rows]
        for rank in range(2):
            self.values[rows, rank] = extreme = self._outermost.reduce(pool, axis=1)
            same = pool == extreme[:, None]
            self.counts[rows, rank] = (counts * same[:, :2]).sum(1) + _count(same[:, 2:])
            pool[same] = np.nan


def _count(flags: BoolArray) -> IntArray:
    """Per row. Given an axis, NumPy counts several times as slowly."""
    return np.array([np.count_nonzero(row) for row in flags], np.int64)


class ChannelStats:
    """The counts depend on the rows alone, never on where blocks end."""

    def __init__(self, channels: int) -> None:
        self.present = np.zeros(channels, np.int64)
        self.changes = np.zeros(channels, np.int64)
        self.always_rises = np.ones(channels, np.bool_)
        self.flat_for = np.zeros(channels, np.int64)
        """The rows since each channel last changed."""
        self._lively = np.zeros(channels, np.int64)
        self._high, self._low = _Extremes(channels, np.fmax), _Extremes(channels, np.fmin)
        self._sums = [0] * channels
        self._tail = np.full((channels, _LIVELY_CHANGES), np.nan)

    def add(self, values: FloatArray) -> None:
        """(channels, time), with NaN where a value is missing."""
        joined = np.concatenate([self._tail, values], axis=1)
        self._tail = joined[:, -_LIVELY_CHANGES:].copy()
        changes, lively = changes_of(joined)
        changes = changes[:, _LIVELY_CHANGES - 1 :]
        counts = _count(changes)
        self.present += _count(values == values)
        self.changes += counts
        self._lively += _count(lively)
        self.flat_for = np.where(counts, changes[:, ::-1].argmax(1), self.flat_for + values.shape[1])
        if self.always_rises.any():
            self.always_rises &= ~(joined[:, 1:] <= joined[:, :-1]).any(1)
        self._high.add(values)
        self._low.add(values)
        rows = values.astype(np.float32, order="C")
        self._sums = [zlib.crc32(row.data, before) for row, before in zip(rows, self._sums, strict=True)]

    @property
    def fingerprint(self) -> tuple[int, ...]:
        """Equal for recordings with the same values."""
        return (*self.present.tolist(), *self._sums)

    @property
    def held(self) -> BoolArray:
        return (
            (self.changes >= 3)
            & (self.present >= HELD_ROWS)
            & (20 * self._lively < self.changes)
            & (self.changes < 0.6 * self.present)
        )

    @property
    def flat(self) -> BoolArray:
        return np.equal(self._high.values[:, 0], self._low.values[:, 0])

    @property
    def range(self) -> FloatArray:
        return np.nan_to_num(self._high.values[:, 0] - self._low.values[:, 0])

    @property
    def largest(self) -> FloatArray:
        """The largest absolute value."""
        return np.nan_to_num(np.maximum(self._high.values[:, 0], -self._low.values[:, 0]))

    def clipped(self) -> dict[int, tuple[float, float]]:
        """By row, the limit at which values pile up, and their share. A resting signal lies at zero: no limit."""
        # A switch has three levels at most.
        is_signal = self._high.values[:, 1] > self._low.values[:, 1]
        least = np.maximum(_CLIPPED_LEAST, _CLIPPED_SHARE * self.present)
        found = {}
        for side in self._low, self._high:
            limits, (counts, next_counts) = side.values[:, 0], side.counts.T
            for row in np.flatnonzero(is_signal & (limits != 0) & (counts >= np.maximum(least, 4 * next_counts))):
                found[int(row)] = float(limits[row]), float(counts[row] / self.present[row])
        return found
