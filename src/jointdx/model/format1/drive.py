"""How a joint moves, as format 1 stored it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from jointdx.arrays import FloatArray
from jointdx.channels import is_speed
from jointdx.signal.windows import interval_means

_SLOW_HZ = 25


class JointMotion(NamedTuple):
    angle_rad: FloatArray
    slow_rad: FloatArray
    """The angle at about 25 Hz, as are the next two."""
    speed: FloatArray
    """In units of the joint's usual speed."""
    acceleration: FloatArray


@dataclass(frozen=True)
class Drive:
    channel: str
    rad_per_unit: float
    usual_speed_rad_s: float
    order_edges: list[float]
    """Empty where the signals are too slow to hold any order."""
    orders: dict[str, float]
    """The reducer's parts of which the sample rate holds two harmonics. A lone line swings with the resonances."""

    def motion(self, windows: FloatArray, channels: Sequence[str], sample_rate: float) -> JointMotion:
        """(windows, channels, time) -> (windows, time) each."""
        angle = self.rad_per_unit * _commanded_angles(windows, channels, self.channel, sample_rate)
        samples = windows.shape[-1]
        points = min(samples, max(16, round(samples / sample_rate * _SLOW_HZ)))
        slow = interval_means(angle, count=points)
        # The intervals differ by a sample, which would pass for a ripple in the speed.
        times_s = interval_means(np.arange(samples) / sample_rate, count=points)
        speed = np.gradient(slow, times_s, axis=-1) / self.usual_speed_rad_s
        return JointMotion(angle, slow, speed, np.gradient(speed, times_s, axis=-1))


def _commanded_angles(windows: FloatArray, channels: Sequence[str], channel: str, sample_rate: float) -> FloatArray:
    """The command where it is known, since a failing joint can't change that."""
    motion = windows[:, channels.index(channel)].astype(np.float64)
    if f"{channel}_error" in channels:
        motion -= windows[:, channels.index(f"{channel}_error")]
    return motion.cumsum(-1) / sample_rate if is_speed(channel) else motion
