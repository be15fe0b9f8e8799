"""How a joint moves, where its angle or speed is logged."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from jointdx.arrays import FloatArray
from jointdx.channels import is_motion, is_speed, joint_of
from jointdx.reducers import Reducer
from jointdx.robot import Robot
from jointdx.signal.motion import units_per_turn
from jointdx.signal.windows import interval_means

_LEAST_SWING_RAD = 0.01
_SLOW_HZ = 25
_ORDERS_FROM_HZ = 100
_ORDER_BANDS = 128


class Motion(NamedTuple):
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

    def motion(self, windows: FloatArray, channels: Sequence[str], sample_rate: float) -> Motion:
        """(windows, channels, time) -> (windows, time) each."""
        angle = self.rad_per_unit * _commanded_angles(windows, channels, self.channel, sample_rate)
        samples = windows.shape[-1]
        points = min(samples, max(16, round(samples / sample_rate * _SLOW_HZ)))
        slow = interval_means(angle, count=points)
        # The intervals differ by a sample, which would pass for a ripple in the speed.
        times_s = interval_means(np.arange(samples) / sample_rate, count=points)
        speed = np.gradient(slow, times_s, axis=-1) / self.usual_speed_rad_s
        return Motion(angle, slow, speed, np.gradient(speed, times_s, axis=-1))


def find_drives(windows: FloatArray, channels: Sequence[str], *, sample_rate: float, robot: Robot) -> dict[str, Drive]:
    """By joint, for those whose motion is logged and that move."""
    logged = [channel for channel in channels if is_motion(channel) and "motor" not in channel]
    # An angle is better than a speed, and a command better than a measurement.
    logged.sort(key=lambda channel: (not is_speed(channel), channel.endswith("_setpoint")))
    best = {joint_of(channel): channel for channel in logged}
    angles = {channel: _commanded_angles(windows, channels, channel, sample_rate) for channel in sorted(best.values())}
    angles = {name: own for name, own in angles.items() if np.quantile(np.ptp(own, axis=-1), 0.9) >= _LEAST_SWING_RAD}
    steps = {channel: np.abs(np.diff(own)) for channel, own in angles.items()}
    turn = units_per_turn(
        top_speed=max(map(_fast_step, steps.values()), default=0) * sample_rate,
        top_angle=max((np.abs(own).max() for channel, own in angles.items() if not is_speed(channel)), default=0),
    )
    return {
        joint_of(channel): _drive(channel, own, 2 * np.pi / turn, sample_rate, robot.joints.get(joint_of(channel)))
        for channel, own in steps.items()
    }


def _fast_step(steps: FloatArray) -> float:
    return float(np.quantile(steps[steps > 0], 0.9))


def _drive(channel: str, steps: FloatArray, unit: float, sample_rate: float, reducer: Reducer | None) -> Drive:
    travels = steps.sum(-1)
    travel = np.median(travels[travels > 0.1 * travels.max()])
    top_order = np.pi / (unit * _fast_step(steps))
    # A band is no narrower than the travel in one window can resolve.
    width = max(4 * np.pi / (unit * travel), top_order / _ORDER_BANDS)
    edges = np.arange(1.5 * width, top_order, width)
    usual_speed = float(unit * travel / steps.shape[-1] * sample_rate)
    if sample_rate < _ORDERS_FROM_HZ or len(edges) < 8:
        return Drive(channel, unit, usual_speed, [], {})
    parts: dict[float, list[str]] = {}
    for part, order in reducer.orders.items() if reducer else ():
        parts.setdefault(order, []).append(part)
    held = {" or ".join(names): order for order, names in parts.items() if 2 * order <= edges[-1]}
    return Drive(channel, unit, usual_speed, edges.tolist(), held)


def _commanded_angles(windows: FloatArray, channels: Sequence[str], channel: str, sample_rate: float) -> FloatArray:
    """The command where it is known, since a failing joint can't change that."""
    motion = windows[:, channels.index(channel)].astype(np.float64)
    if f"{channel}_error" in channels:
        motion -= windows[:, channels.index(f"{channel}_error")]
    return motion.cumsum(-1) / sample_rate if is_speed(channel) else motion
