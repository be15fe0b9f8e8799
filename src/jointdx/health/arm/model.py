"""The fitted model of a moving arm, and what it reads from a stretch before it knows which robot that is."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from jointdx.arrays import BoolArray, FloatArray, IntArray
from jointdx.channels import joint_of, signal_of
from jointdx.features.dynamics.model import Dynamics
from jointdx.features.dynamics.residual import SHAPES, Projection, project
from jointdx.features.motion import LEAST_FRAMES, Motion
from jointdx.features.orders import order_spectra
from jointdx.health.arm.familiarity import Repertoire
from jointdx.health.arm.levels import HealthyLevels
from jointdx.health.arm.ripple import HealthySpectrum, Ripple
from jointdx.health.arm.sensors import Sensors, window_load
from jointdx.health.offsets import FleetOffsets
from jointdx.recording import Stretch


@dataclass(frozen=True)
class Limits:
    """The scores that stand for a distance of 1."""

    error_factor: float
    """What held-out groups showed the dynamics' standard errors to be off by."""
    interval: float
    """Half of a 95% interval, in standard errors."""
    friction: float
    shape: float
    """For the other shapes of friction, and for the torque per ampere."""
    spot: float
    roughness: float
    current_ripple: float
    ripple: float
    """For the other signals, whose lines the arm's resonances move more."""
    comb: float
    part_comb: float
    """These two are for the capped scores, of any comb and of a known part's."""
    level: float
    frames: float = 0
    """Most of the held-out windows had at least this many. A shorter one resolves fewer lines, and strays farther."""

    def widened(self, caution: float, *, frames: int) -> "Limits":
        """For one window. Wholly new work doubles a level's error, and may triple a line that meets a resonance."""
        shortness = max(self.frames / frames, 1) ** 0.5
        lines = (1 + 2 * caution) ** 2 * shortness
        return replace(
            self,
            roughness=(1 + caution) * self.roughness,
            level=(1 + caution) * self.level,
            current_ripple=lines * self.current_ripple,
            ripple=lines * self.ripple,
            comb=shortness * self.comb,
            part_comb=shortness * self.part_comb,
        )

    def lines(self, channels: Sequence[str]) -> FloatArray:
        """(channels, 1)"""
        return np.array(
            [[self.current_ripple if signal_of(channel) == "current" else self.ripple] for channel in channels]
        )

    @property
    def shapes(self) -> FloatArray:
        return np.array([self.friction if shape == "friction" else self.shape for shape in SHAPES])


class Work(NamedTuple):
    """What each joint did in a window. Arrays are (joints,)."""

    frames: int
    moving_frames: IntArray
    is_measurable: BoolArray
    """It moved enough. No joint up to it moves for the first time, about an axis that training couldn't learn."""
    speed: FloatArray
    """The RMS while it moved, as a share of the usual."""
    temperature_c: FloatArray
    pose: FloatArray
    """(joints, 2): the mean angle, and its standard deviation."""

    @classmethod
    def of(cls, motion: Motion) -> "Work":
        moving = motion.is_moving.sum(-1)
        speed = np.sqrt((motion.speed**2 * motion.is_moving).sum(-1) / np.maximum(moving, 1))
        pose = np.stack([motion.angle.mean(-1), motion.angle.std(-1)], axis=-1)
        moves = moving >= LEAST_FRAMES
        is_measurable = moves & np.logical_and.accumulate(~moves | [axis.moves for axis in motion.axes])
        return cls(len(motion), moving, is_measurable, speed, motion.temperature_c.mean(-1), pose)


class ArmReading(NamedTuple):
    start_s: float
    stop_s: float
    work: Work
    caution: float
    projection: Projection | None
    ripple: dict[str, Ripple]
    levels: dict[str, tuple[FloatArray, FloatArray]]
    """By joint, each level's change and its variance."""
    swamped: Sequence[str] = ()
    """The channels that say nothing in this window."""


@dataclass(frozen=True, eq=False)
class ArmModel:
    sensors: Sensors
    dynamics: Dynamics | None
    spectra: dict[str, HealthySpectrum]
    levels: dict[str, HealthyLevels]
    offsets: dict[str, FleetOffsets]
    """By joint: three for each of its efforts, and then one for each level."""
    limits: Limits
    repertoire: Repertoire
    usual: float
    """The median of a healthy joint's distance."""
    speed_range: FloatArray
    temperature_range_c: FloatArray
    """(joints, 2), over the training windows."""
    payload_range: tuple[float, float]
    examples: dict[str, FloatArray]
    """By joint, the profiles of the labelled faults that showed in it: (examples, scores), each of length 1."""

    @cached_property
    def efforts(self) -> list[str]:
        return self.dynamics.design.channels if self.dynamics else []

    def efforts_of(self, joint: str) -> list[int]:
        return [row for row, channel in enumerate(self.efforts) if joint_of(channel) == joint]

    def beyond_training(self, reading: ArmReading) -> tuple[FloatArray, float]:
        """The logarithms of the factors by which each joint's speed, and the payload's load, are out of range."""
        speed, (low, high) = np.where(reading.work.is_measurable, reading.work.speed, np.nan), self.speed_range.T
        beyond = np.nan_to_num(np.abs(np.log(speed / np.where(high > 0, speed.clip(low, high), np.nan))))
        if not ((projection := reading.projection) and (payload := projection.payload)):
            return beyond, 0.0
        new_share = 1 - np.clip(payload, *self.payload_range) / payload
        return beyond, float(np.log1p(np.abs(new_share * projection.load_change).max()))

    def read(self, stretch: Stretch) -> list[ArmReading]:
        readings = []
        for motion in self.sensors.motions(self.sensors.windows(stretch)):
            readings.append(reading := self.read_motion(motion))
            # A fault that comes or goes within a window has no one shape there, and has in some of its parts.
            if reading.projection and reading.projection.roughness.max() > self.limits.roughness:
                readings += map(self.read_motion, self.sensors.motions(self.sensors.quarters(motion.stretch)))
        return readings

    def read_motion(self, motion: Motion) -> ArmReading:
        projection = project(self.dynamics, motion) if self.dynamics else None
        ripple, levels, caution = {}, {}, self.repertoire.caution(motion)
        for joint, row in self.sensors.joints.items():
            load = self.sensors.load(motion, joint, self.efforts, projection.load if projection else None)
            healthy = self.spectra.get(joint)
            if healthy and (spectra := order_spectra(motion, row, healthy.channels, healthy.grid)):
                ripple[joint] = healthy.ripple(spectra, window_load(load), caution)
            if joint in self.levels and (frames := self.sensors.level_frames(motion, joint, load)):
                levels[joint] = self.levels[joint].change(frames)
        window, swamped = motion.stretch, self.sensors.coarser_errors(motion.stretch)
        return ArmReading(
            window.start_s, window.new_s[1], Work.of(motion), caution, projection, ripple, levels, swamped
        )
