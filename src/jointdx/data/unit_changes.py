"""Whether a stretch is so far from training's sizes that a channel's unit must have changed."""

from collections.abc import Sequence

import numpy as np

from jointdx.arrays import BoolArray, FloatArray
from jointdx.channels import is_effort, is_motion, is_phase, is_speed, signal_of

FAR_OUTSIDE = 20
# No fault or payload raises every joint's effort this far at once.
_ALL_OUTSIDE = 4
_TINY = 1e-9


class UnitCheck:
    """From each channel's ``largest`` value and typical ``movement`` in training. Its methods take a stretch's peaks
    and movements, and give a cause.
    """

    def __init__(
        self, channels: Sequence[str], *, largest: Sequence[float], movement: Sequence[float], is_sensor: BoolArray
    ) -> None:
        self._channels, self._is_sensor = channels, is_sensor
        self._largest, self._movement = np.clip(largest, _TINY, None), np.array(movement)
        # A joint that was parked in training says little of its own range, so a signal's joints share one.
        signals = np.array([signal_of(name).removesuffix("_setpoint") for name in channels])
        self._largest_of_kind = np.array([self._largest[signals == signal].max() for signal in signals])
        self._angles = [row for row, name in enumerate(channels) if is_motion(name) and not is_speed(name)]
        # No fault can take these far beyond what the drive allows.
        self._limited = [
            row for row, name in enumerate(channels) if is_speed(name) or is_effort(name) or is_phase(name)
        ]
        efforts = np.array([signal_of(name) * is_effort(name) for name in channels])
        kinds = (np.flatnonzero(efforts == signal) for signal in dict.fromkeys(filter(None, efforts.tolist())))
        self._effort_kinds = [rows for rows in kinds if len(rows) > 1]

    def too_large(self, peaks: FloatArray, movement: FloatArray) -> str | None:
        own, shared = peaks / self._largest, peaks / self._largest_of_kind
        if (rows := self._limited) and shared[rows].max() > FAR_OUTSIDE:
            return self._cause(rows[int(shared[rows].argmax())], f"over {FAR_OUTSIDE} times its training range")
        # A joint that turns on and on has any angle, so its movement must be larger too.
        if (rows := self._angles) and self._movement_ratio(movement) > 1:
            most = shared[rows].max() > _ALL_OUTSIDE and np.median(own[rows]) > FAR_OUTSIDE
            if most or shared[rows].max() > FAR_OUTSIDE:
                return self._cause(rows[int(shared[rows].argmax())], "far beyond its training range")
        for kind in self._effort_kinds:
            if own[kind].min() > _ALL_OUTSIDE:
                return self._cause(int(kind[0]), f"over {_ALL_OUTSIDE} times its training range, as at every joint")
        if (times := shared * self._is_sensor).max() > FAR_OUTSIDE**2:
            return self._cause(int(times.argmax()), "hundreds of times its training range")
        return None

    def too_small(self, peaks: FloatArray, movement: FloatArray) -> str | None:
        """Of a stretch in which the arm is not at rest."""
        rows = self._angles
        if (
            rows
            and 0 < self._movement_ratio(movement) < 1 / _ALL_OUTSIDE
            and (peaks / self._largest_of_kind)[rows].max() < 1 / FAR_OUTSIDE
        ):
            return self._cause(rows[int(movement[rows].argmax())], "far smaller than in training")
        weak = self._is_sensor & (movement > 0) & (movement * FAR_OUTSIDE**2 < self._movement)
        return self._cause(int(weak.argmax()), "hundreds of times weaker than in training") if weak.any() else None

    def _movement_ratio(self, movement: FloatArray) -> float:
        """Of the liveliest angle, to training's liveliest."""
        return float(movement[self._angles].max() / self._movement[self._angles].max())

    def _cause(self, row: int, size: str) -> str:
        return f"{self._channels[row]} is {size}, so its unit seems to have changed"
