"""An arm's motion, as means over frames of about an eighth of a second."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from jointdx.arrays import BoolArray, FloatArray, IntArray
from jointdx.channels import is_temperature, joint_of
from jointdx.features.axes import Axis
from jointdx.recording import Stretch
from jointdx.signal.windows import blocks_of

FRAMES_PER_S = 8
"""Gravity, inertia and friction change more slowly than this. What is faster is ripple and vibration."""
SPEED_KNOTS = np.array([0.03, 0.1, 0.3, 1, 3])
"""As shares of a joint's usual speed."""
LEAST_FRAMES = 4
"""Less motion than this says nothing."""
_STEPS_PER_FRAME = 5
_FRAMES_PER_RECORDING = 16
# As a share of the usual speed. Below it, friction holds the joint at any value up to its dry friction.
_CREEP = 0.03
_PRESLIDING_RAD = np.array([1e-3, 4e-3])


@dataclass(frozen=True)
class FrameSize:
    """Speeds are derived step by step, and what follows from them is then averaged over a frame."""

    step: int
    """In samples."""
    steps: int
    """In a frame."""

    @classmethod
    def of(cls, sample_rate: float, *, usual_samples: int) -> "FrameSize":
        """Very short recordings get shorter frames."""
        frame = max(min(sample_rate / FRAMES_PER_S, usual_samples / _FRAMES_PER_RECORDING), 1)
        step = max(int(frame / _STEPS_PER_FRAME), 1)
        return cls(step, round(frame / step))

    @property
    def samples(self) -> int:
        return self.step * self.steps


class Motion:
    """Of one window. Arrays are (joints, frames) unless they say otherwise, and leave out the frames of rest."""

    def __init__(self, axes: Sequence[Axis], framing: FrameSize, stretch: Stretch) -> None:
        self.axes, self.framing, self.stretch = axes, framing, stretch
        self.fine_angle = np.stack([axis.angle_rad(stretch) for axis in axes])
        """In radians: (joints, samples)."""
        steps_per_s = stretch.sample_rate / framing.step
        self.step_angle = blocks_of(self.fine_angle, size=framing.step).mean(-1)
        speed = np.gradient(self.step_angle, axis=-1) * steps_per_s
        # A gradient of the gradient would blur a short ramp twice as much.
        acceleration = np.pad(np.diff(self.step_angle, 2), [(0, 0), (1, 1)], mode="edge") * steps_per_s**2
        for row, axis in enumerate(axes):
            if (logged := axis.logged_speed_rad_s(stretch)) is not None:
                speed[row] = blocks_of(logged, size=framing.step).mean(-1)
                acceleration[row] = np.gradient(speed[row]) * steps_per_s
        self._step_acceleration = acceleration
        self.usual_speed = np.array([[axis.usual_speed_rad_s] for axis in axes])
        self.step_speed = speed / self.usual_speed
        """As a share of the usual speed: (joints, steps)."""
        self._sign = np.tanh(self.step_speed / _CREEP)
        moving = blocks_of(np.abs(np.tanh(0.6 * self.step_speed / _CREEP)), size=framing.steps).mean(-1)
        self.kept: IntArray = np.flatnonzero(moving.max(0) > 0.5)
        """The frames in which some joint moves."""
        self.frame_s = framing.samples / stretch.sample_rate
        self.moving = moving[:, self.kept]
        """The share of each frame in which the joint moves."""
        self.angle = self._means(self.step_angle)
        self.speed = self._means(self.step_speed)
        """As a share of the usual speed."""
        self.acceleration = self._means(acceleration)
        self.sign = self._means(self._sign)

    def __len__(self) -> int:
        return len(self.kept)

    @property
    def is_moving(self) -> BoolArray:
        return self.moving > 0.5

    def frames(self, channels: Sequence[str]) -> FloatArray:
        """(channels, frames, samples in a frame)"""
        rows = [self.stretch.channels.index(channel) for channel in channels]
        return blocks_of(self.stretch.values[rows], size=self.framing.samples)[:, self.kept]

    @cached_property
    def temperature_c(self) -> FloatArray:
        """NaN for a joint that logs none."""
        logged = {joint_of(channel): channel for channel in reversed(self.stretch.channels) if is_temperature(channel)}
        rows = [row for row, axis in enumerate(self.axes) if axis.joint in logged]
        temperatures = np.full(self.angle.shape, np.nan)
        temperatures[rows] = self.frames([logged[self.axes[row].joint] for row in rows]).mean(-1)
        return temperatures

    @cached_property
    def root_speed(self) -> FloatArray:
        """With the speed's sign."""
        return self._means(self._sign * np.sqrt(np.abs(self.step_speed)))

    @cached_property
    def speed_basis(self) -> FloatArray:
        """A bump round each of ``SPEED_KNOTS``, with the speed's sign: (joints, frames, knots)."""
        ratios = np.log(np.abs(self.step_speed) + 1e-4) - np.log(SPEED_KNOTS)[:, None, None]
        return np.moveaxis(self._means(self._sign * np.exp(-(ratios**2))), 0, -1)

    @cached_property
    def reversing(self) -> FloatArray:
        """From 0 in steady motion to 1 where the joint turns round or stands, and its friction is hard to foresee."""
        slow = 1 - np.abs(self._means(np.tanh(0.4 * self.step_speed / _CREEP)))
        return np.maximum(slow, self._means(np.exp(-self._history[1] / _PRESLIDING_RAD[-1])))

    @cached_property
    def hysteresis(self) -> FloatArray:
        """What friction lacks just after a reversal, by Dahl's model, and keeps at rest: (joints, frames, 3)."""
        last_sign, travel_rad = self._history
        steps = np.arange(last_sign.shape[1])
        turn = np.diff(last_sign, prepend=last_sign[:, :1])
        latest = np.take_along_axis(turn, np.maximum.accumulate(steps * (turn != 0), axis=1), axis=1)
        lacking = -latest * np.exp(-travel_rad / _PRESLIDING_RAD[:, None, None])
        return np.moveaxis(self._means(np.r_[lacking, [last_sign - self._sign]]), 0, -1)

    @cached_property
    def unknown_history(self) -> FloatArray:
        """From 0 to 1: the joint has yet to move far in this window, so its friction may hold any value."""
        travel_rad = np.maximum.accumulate(np.abs(self.step_angle - self.step_angle[:, :1]), axis=1)
        return self._means(np.exp(-travel_rad / _PRESLIDING_RAD[-1]))

    @cached_property
    def _history(self) -> tuple[FloatArray, FloatArray]:
        """For each step, the way that the joint last moved, and how far since it turned round or was first seen."""
        steps, way = np.arange(self._sign.shape[1]), np.sign(self._sign) * (np.abs(self._sign) > 0.3)
        last_sign = np.take_along_axis(way, np.maximum.accumulate(steps * (way != 0), axis=1), axis=1)
        turned = np.maximum.accumulate((steps - 1) * (np.diff(last_sign, prepend=0) != 0), axis=1).clip(0)
        return last_sign, np.abs(self.step_angle - np.take_along_axis(self.step_angle, turned, axis=1))

    @cached_property
    def coupled_signs(self) -> FloatArray:
        """The direction of a motor that also drives the joint before or after, as in a wrist: (joints, frames, 4)."""
        speed = self.step_speed * self.usual_speed
        padded = np.pad(speed, [(1, 1), (0, 0)])
        sums = np.stack([speed + way * other for other in (padded[:-2], padded[2:]) for way in (1, -1)])
        return np.moveaxis(self._means(np.tanh(sums / self.usual_speed / _CREEP) - self._sign), 0, -1)

    @cached_property
    def timing(self) -> FloatArray:
        """What a filter or a delay in the logged effort adds to inertia's and to friction's: (joints, frames, 3)."""
        jerk = np.gradient(self._step_acceleration, axis=-1)
        return np.stack([*map(self._means, (jerk, np.gradient(jerk, axis=-1), np.gradient(self._sign, axis=-1)))], -1)

    def _means(self, per_step: FloatArray) -> FloatArray:
        return blocks_of(per_step, size=self.framing.steps).mean(-1)[..., self.kept]
