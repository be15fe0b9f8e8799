"""Which channels hold each joint's motion, and in what unit."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from jointdx.arrays import FloatArray
from jointdx.channels import is_effort, is_motion, is_speed, joint_of
from jointdx.recording import Stretch
from jointdx.signal.resampling import without_holds
from jointdx.units import declared_unit, radians_per_unit

LEAST_TRAVEL_RAD = 0.02
_TREMBLE = 0.2
_METRES_PER_MILLIMETRE = 1e-3
_LEAST_SPEED_CORRELATION = 0.6


@dataclass(frozen=True)
class Axis:
    """One joint's motion. A sliding joint's travel is treated as an angle is."""

    joint: str
    angle: str | None
    """Its channel. None where only the speed is logged, and then the pose is unknown."""
    speed: str | None
    commanded: bool
    """Whether the following error is taken off these channels, which leaves the command."""
    rad_per_unit: float = 1.0
    rad_s_per_unit: float = 1.0
    usual_speed_rad_s: float = 1.0
    """The RMS speed while it moves. A joint that training never saw move has that of the others."""
    moves: bool = True
    """In training."""
    centre_rad: float | None = None
    """Where its work lies, if it is logged modulo a turn, so that one stretch may lie a turn from the next."""

    def angle_rad(self, stretch: Stretch) -> FloatArray:
        """(time,). From a speed alone, it counts from the stretch's start."""
        if self.angle is None:
            return self.rad_s_per_unit * self.read(stretch, str(self.speed)).cumsum() / stretch.sample_rate
        angle = self.rad_per_unit * self.read(stretch, self.angle, smooth=False)
        if self.centre_rad is not None:
            angle -= 2 * np.pi * np.round((angle.mean() - self.centre_rad) / (2 * np.pi))
        return without_holds(angle) if self.angle in stretch.held else angle

    def shown(self, rad: FloatArray) -> tuple[FloatArray, str]:
        """In degrees, or for a slide in mm, and that unit's name."""
        is_slide = self.rad_per_unit == _METRES_PER_MILLIMETRE
        return (rad / _METRES_PER_MILLIMETRE, "mm") if is_slide else (np.degrees(rad), "deg")

    def logged_speed_rad_s(self, stretch: Stretch) -> FloatArray | None:
        return None if self.speed is None else self.rad_s_per_unit * self.read(stretch, self.speed)

    def read(self, stretch: Stretch, channel: str, *, smooth: bool = True) -> FloatArray:
        """In the channel's own unit. With ``smooth``, the steps of a slower logger are interpolated."""
        values = stretch[channel].astype(np.float64)
        if self.commanded and f"{channel}_error" in stretch.channels:
            values -= stretch[f"{channel}_error"]
        return without_holds(values) if smooth and channel in stretch.held else values


def find_axes(stretches: Sequence[Stretch], units: Mapping[str, str]) -> list[Axis]:
    """The joints whose angle or speed is logged, from the base outwards. Empty if none of them moves.

    The channels whose ``units`` are declared have been converted already.
    """
    channels = stretches[0].channels
    logged = [channel for channel in channels if is_motion(channel) and "motor" not in channel]
    joints = sorted({joint_of(channel) for channel in logged}, key=_in_natural_order)
    axes = _with_units([_axis(joint, logged, channels) for joint in joints], stretches, units)
    axes = [_with_usual_speed(_with_speed_unit(_with_centre(axis, stretches), stretches), stretches) for axis in axes]
    usual = [axis.usual_speed_rad_s for axis in axes if axis.moves]
    if not usual:
        return []
    return [axis if axis.moves else replace(axis, usual_speed_rad_s=float(np.median(usual))) for axis in axes]


def _in_natural_order(joint: str) -> tuple[list[int], str]:
    return [int(number) for number in re.findall(r"\d+", joint)], joint


def _axis(joint: str, logged: Sequence[str], channels: Sequence[str]) -> Axis:
    # An effort follows the motion that was made. Other signals are set against the command, which no fault changes.
    commanded = not any(joint_of(channel) == joint and is_effort(channel) for channel in channels)
    own = sorted((c for c in logged if joint_of(c) == joint), key=lambda c: c.endswith("_setpoint") != commanded)
    angle, speed = (next((c for c in own if is_speed(c) == wanted), None) for wanted in (False, True))
    return Axis(joint, angle, speed, commanded)


def _with_units(axes: list[Axis], stretches: Sequence[Stretch], units: Mapping[str, str]) -> list[Axis]:
    """Angles are in degrees if over a third of the moving joints have large numbers. Fewer are slides, in mm."""
    is_large, guessed = {}, [axis for axis in axes if not declared_unit(units, str(axis.angle or axis.speed))]
    for axis in guessed:
        motion = [axis.read(stretch, str(axis.angle or axis.speed), smooth=False) for stretch in stretches]
        steps = np.concatenate(
            [np.abs(np.diff(own)) * stretches[0].sample_rate if axis.angle else own for own in motion]
        )
        if not steps.any():
            continue
        top_speed = float(np.quantile(np.abs(steps[steps != 0]), 0.9))
        top_angle = max(float(np.abs(own).max()) for own in motion) if axis.angle else 0
        large = radians_per_unit(top_speed=top_speed, top_angle=top_angle) < 1
        # A joint that only trembles near zero looks the same in any unit.
        if large or np.mean([np.ptp(own) for own in motion]) > _TREMBLE:
            is_large[axis.joint] = large
    in_degrees = 3 * sum(is_large.values()) > len(is_large)
    scales = {a: np.pi / 180 if in_degrees else _METRES_PER_MILLIMETRE ** is_large.get(a.joint, 0) for a in guessed}
    return [replace(axis, rad_per_unit=scales.get(axis, 1.0), rad_s_per_unit=scales.get(axis, 1.0)) for axis in axes]


def _with_centre(axis: Axis, stretches: Sequence[Stretch]) -> Axis:
    if axis.angle is None or axis.rad_per_unit == _METRES_PER_MILLIMETRE:
        return axis
    means = np.array([axis.angle_rad(stretch).mean() for stretch in stretches])
    centre = float(np.angle(np.exp(1j * means).sum()))
    turns = np.round((means - centre) / (2 * np.pi))
    return replace(axis, centre_rad=centre) if np.ptp(turns) else axis


def _with_speed_unit(axis: Axis, stretches: Sequence[Stretch]) -> Axis:
    """A logged speed may be in another unit than the angle, such as the motor's rpm, or may not be a speed at all."""
    if not (axis.angle and axis.speed):
        return axis
    derived = np.concatenate([np.gradient(axis.angle_rad(s)) * s.sample_rate for s in stretches])
    logged = np.concatenate([axis.read(stretch, axis.speed) for stretch in stretches])
    product = float(derived @ logged)
    if product**2 <= _LEAST_SPEED_CORRELATION**2 * (derived @ derived) * (logged @ logged):
        return replace(axis, speed=None)
    ratio = product / float(logged @ logged)
    # At a low sample rate, differences of the angle understate the speed.
    return axis if 0.5 < ratio / axis.rad_per_unit < 1.5 else replace(axis, rad_s_per_unit=ratio)


def _with_usual_speed(axis: Axis, stretches: Sequence[Stretch]) -> Axis:
    angles, rate = [axis.angle_rad(stretch) for stretch in stretches], stretches[0].sample_rate
    if max(map(np.ptp, angles)) < LEAST_TRAVEL_RAD:
        return replace(axis, moves=False)
    # Over a twentieth of a second, an encoder's single steps no longer pass for speed.
    step = max(1, min(round(rate / 20), min(map(len, angles)) // 4))
    speeds = np.abs(np.concatenate([np.diff(angle[::step]) for angle in angles])) * rate / step
    # The median speed of the distance travelled, which no length of rest can lower.
    ranked = np.sort(speeds)
    typical = ranked[np.searchsorted(ranked.cumsum(), ranked.sum() / 2)]
    return replace(axis, usual_speed_rad_s=float(np.sqrt(np.mean(speeds[speeds >= 0.05 * typical] ** 2))))
