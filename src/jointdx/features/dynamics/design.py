"""The terms that a healthy effort is a weighted sum of, and what is expected of their weights before any log is seen.

Efforts are in units of their RMS in training. Arrays are (efforts, frames, ...).
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from jointdx.arrays import BoolArray, FloatArray, IntArray
from jointdx.features.dynamics.rigid_body import Link, rigid_body_terms, term_links
from jointdx.features.motion import SPEED_KNOTS, Motion

LEAST_FRICTION = 0.04
"""An effort with under this share of friction is measured behind the reducer."""
_ANGLE_KNOTS, _LEAST_KNOT_SPACING_RAD = 9, 0.15
_POSE_TERMS = 32
_DEGREES_C = 15
"""Warming by this much takes about a fifth off a joint's friction."""


class Group(NamedTuple):
    size: int
    prior: float
    """The standard deviation of each weight."""
    is_sparse: bool = False
    """Few of its terms matter on any one robot, so each gets a variance of its own."""


@dataclass(frozen=True, eq=False)
class Design:
    channels: list[str]
    """The efforts."""
    joints: IntArray
    """Each effort's place among the axes."""
    links: list[Link]
    scale: FloatArray
    """Each effort's RMS, in its own unit."""
    friction: FloatArray
    """A first estimate of each one's friction, which sizes the terms that belong to it."""
    angle_range: FloatArray
    """(joints, 2), in training."""
    temperature_c: FloatArray
    """Each joint's mean in training. NaN where none is logged."""
    acceleration_rad_s2: float
    """The RMS of the liveliest joint."""
    expected: dict[str, str]
    """An effort -> the channel in which the controller foresees it."""
    expected_friction: FloatArray
    """(efforts, 3): the controller's own idea of the friction, which is taken off its forecast."""

    @cached_property
    def groups(self) -> dict[str, Group]:
        """In the order of the weights: the load, the friction, the rest, and what a unit of payload adds."""
        joints, rigid = len(self.links), len(term_links(len(self.links)))
        return {
            "gravity": Group(2 * joints, 1.0),
            "inertia": Group(rigid - 2 * joints, 0.5),
            "constant": Group(1, 0.3),
            "expected": Group(1, 0.3),
            "pose": Group(_POSE_TERMS, 0.03),
            "friction": Group(3, 0.7),
            "speed": Group(len(SPEED_KNOTS), 0.2),
            "temperature": Group(6, 0.15),
            "angle": Group(_ANGLE_KNOTS, 0.05),
            "wrist": Group(4, 0.05, is_sparse=True),
            "load": Group(4, 0.07),
            "rotor": Group(1, 0.3),
            "magnet": Group(1, 0.03),
            "timing": Group(3, 0.3),
            "asymmetry": Group(2, 0.05),
            "hysteresis": Group(3, 0.3),
            "cable": Group(_ANGLE_KNOTS + 1, 0.05),
            "coupling": Group(3 * joints, 0.03, is_sparse=True),
            "payload by link": Group(joints, 0.5),
            "payload": Group(rigid + 1, 0.1),
            "payload friction": Group(3, 0.03),
        }

    @property
    def has_friction(self) -> BoolArray:
        return self.friction > LEAST_FRICTION

    @property
    def is_wrist(self) -> BoolArray:
        """Per effort. An arm of three joints or fewer has none."""
        return self.joints >= max((len(self.links) + 1) // 2, 3)

    def columns(self, first: str, last: str | None = None) -> slice:
        """Of the groups from ``first`` to ``last``."""
        return slice(self._ends[first] - self.groups[first].size, self._ends[last or first])

    @cached_property
    def _ends(self) -> dict[str, int]:
        return dict(zip(self.groups, np.cumsum([g.size for g in self.groups.values()]).tolist(), strict=True))

    def effort(self, motion: Motion) -> FloatArray:
        return motion.frames(self.channels).mean(-1, dtype=np.float64) / self.scale[:, None]

    def warmth(self, motion: Motion) -> FloatArray:
        """Zero where no temperature is logged."""
        return np.nan_to_num((motion.temperature_c - self.temperature_c[:, None]) / _DEGREES_C)[self.joints]

    def centred_angle(self, motion: Motion) -> FloatArray:
        """(joints, frames), less the whole turns by which it lies outside training. Zero where the pose is unknown."""
        low, high = self.angle_range.T[..., None]
        middle = motion.angle.mean(-1, keepdims=True)
        turns = np.round((middle - middle.clip(low, high)) / (2 * np.pi))
        return (motion.angle - 2 * np.pi * turns) * [[axis.angle is not None] for axis in motion.axes]

    def terms(self, motion: Motion) -> FloatArray:
        """(efforts, frames, weights). The groups that depend on the load or the payload are left at zero."""
        own, angle, friction = self.joints, self.centred_angle(motion), self.friction[:, None, None]
        speed_rad_s, acceleration = motion.speed * motion.usual_speed, motion.acceleration / self.acceleration_rad_s2
        rigid = rigid_body_terms(self.links, angle, speed_rad_s, motion.acceleration)[own]
        plain = friction_terms(motion)[own]
        warmth = self.warmth(motion)[..., None]
        low, high = self.angle_range[own].T[..., None]
        along = (angle[own] - (low + high) / 2) / np.maximum((high - low) / (_ANGLE_KNOTS - 1), _LEAST_KNOT_SPACING_RAD)
        knots = np.exp(-0.5 * (along[..., None] - np.arange(_ANGLE_KNOTS) + _ANGLE_KNOTS // 2) ** 2)
        is_other = np.tile(own[:, None] != np.arange(len(angle)), 3)[:, None]
        frequencies, phases = _pose_waves(len(angle))
        return self._assembled(
            len(motion),
            {
                "gravity": rigid[..., : 2 * len(angle)],
                "inertia": rigid[..., 2 * len(angle) :],
                "constant": np.ones(1),
                "expected": self._forecast(motion, plain)[..., None],
                "pose": np.cos(angle.T @ frequencies + phases) * (2 / _POSE_TERMS) ** 0.5,
                "friction": friction * plain,
                "speed": friction * motion.speed_basis[own],
                "temperature": friction * np.concatenate([plain * warmth, plain * warmth**2 / 3], axis=-1),
                "angle": friction * plain[..., :1] * knots,
                "wrist": friction * motion.coupled_signs[own],
                "rotor": acceleration[own, :, None],
                "timing": motion.timing[own]
                * np.stack([*[np.full_like(friction, 1 / self.acceleration_rad_s2)] * 2, friction], -1)[:, 0],
                "asymmetry": friction * np.abs(plain[..., :2]),
                "hysteresis": friction * motion.hysteresis[own],
                "cable": friction * np.concatenate([knots, along[..., None] / _ANGLE_KNOTS * 2], axis=-1),
                "coupling": friction * is_other * np.r_[motion.sign, motion.speed, acceleration].T,
            },
        )

    def _assembled(self, frames: int, groups: Mapping[str, FloatArray]) -> FloatArray:
        terms = np.zeros((len(self.channels), frames, max(self._ends.values())))
        for name, values in groups.items():
            terms[..., self.columns(name)] = values
        return terms

    def _forecast(self, motion: Motion, friction: FloatArray) -> FloatArray:
        forecast = np.zeros(friction.shape[:2])
        rows = [self.channels.index(channel) for channel in self.expected]
        forecast[rows] = motion.frames(list(self.expected.values())).mean(-1) / self.scale[rows, None]
        return forecast - np.vecdot(friction, self.expected_friction[:, None])


def friction_terms(motion: Motion) -> FloatArray:
    """Dry friction, viscous friction, and the root of the speed for what lies between: (joints, frames, 3)."""
    return np.stack([motion.sign, motion.speed, motion.root_speed], axis=-1)


def load_terms(sign: FloatArray, speed: FloatArray, load: FloatArray, rotor: FloatArray) -> FloatArray:
    """Friction that grows with the torque which the reducer carries.

    Logs hardly tell the rotor's inertia from the link's, and only the link's passes the reducer. The last term makes up
    for a wrong split.
    """
    size = np.hypot(load, 0.05)
    return np.stack([sign * size, sign * size**2 / (2 + 2 * size), speed * size, sign * rotor * load / size], axis=-1)


@lru_cache
def _pose_waves(joints: int) -> tuple[FloatArray, FloatArray]:
    """Sines of sums and differences of the angles, for an arm that no chain of links describes."""
    # NumPy promises the same numbers for ever from this generator alone, and stored weights depend on them.
    rng = np.random.RandomState(0)
    return rng.choice([-1.0, 0, 0, 1], (joints, _POSE_TERMS)), rng.uniform(0, 2 * np.pi, _POSE_TERMS)
