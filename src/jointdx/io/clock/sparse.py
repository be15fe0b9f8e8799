"""Slower channels in a table with one clock, which have a value in every few rows only."""

import numpy as np

from jointdx.arrays import FloatArray

_LEAST_VALUES = 8


def usual_spacing(column: FloatArray) -> int | None:
    """The rows from one value to the next, if the empty cells between come as regularly as a slower rate's."""
    spacing = np.sort(np.diff(np.flatnonzero(~np.isnan(column)))) if np.isnan(column).any() else np.empty(0, int)
    if len(spacing) < _LEAST_VALUES:
        return None
    low, usual, high = spacing[[len(spacing) // 10, len(spacing) // 2, -1 - len(spacing) // 10]]
    return int(usual) if low > 1 and high <= 1.5 * low else None


class ForwardFill:
    """Lets each value of a column stand until the next is due."""

    def __init__(self, spacing: int) -> None:
        self._rows = spacing + spacing // 2
        self._before = np.full(self._rows, np.nan)

    def fill(self, column: FloatArray) -> FloatArray:
        joined = np.r_[self._before, column]
        self._before = joined[-self._rows :]
        rows = np.arange(len(joined))
        latest = np.maximum.accumulate(np.where(np.isnan(joined), 0, rows))
        return np.where(rows - latest < self._rows, joined[latest], np.nan)[self._rows :]
