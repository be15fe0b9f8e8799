"""The ways in which a healthy effort strays from the model within one window. Training learns a variance for each."""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from jointdx.arrays import FloatArray
from jointdx.features.dynamics.design import Design
from jointdx.features.dynamics.payload import Payload
from jointdx.features.motion import Motion


class Kind(NamedTuple):
    """Standard deviations, as shares of the shapes that ``Noise`` gives it."""

    prior: float
    least: float = 0.0
    """Whatever training shows. It can't show how another tool, or another stop, would differ."""
    is_daily: bool = False
    """The windows of a group share it, so only the groups count as evidence of its size."""


KINDS = {
    "white": Kind(0.03, 0.015),
    "reversal": Kind(0.3, 0.2),
    "slow": Kind(0.03),
    "slow load": Kind(0.01),
    "pose": Kind(0.03),
    "speed": Kind(0.03),
    "stiction": Kind(0.5, 0.25),
    "history": Kind(0.5),
    "held load": Kind(0.2, is_daily=True),
    "carrying": Kind(0.05),
    "payload": Kind(0.1, is_daily=True),
    "payload friction": Kind(0.03, is_daily=True),
    "load friction": Kind(0.03, 0.03, is_daily=True),
    "added load": Kind(0.05, 0.05),
    "tool": Kind(1.0, 1.0),
    "tool's centre": Kind(1.0, 1.0),
}

_SLOW_S, _SLOWER_S = 0.7, 3.0
_POSE_RAD = 0.7
# Where a joint leaves all that training saw of it, the chain's guess at the load may be wrong by this share.
_UNSEEN_POSE = 0.2
_LEAST_RANGE_RAD = 0.3
_USUAL_NOISE_FRAMES, _LEAST_NOISE_FACTOR = 8, 0.4


class Loads(NamedTuple):
    """Of one window. Arrays are (efforts, frames, ...)."""

    friction: FloatArray
    usual: FloatArray
    """Gravity and inertia under the usual payload."""
    carried: FloatArray
    """The same under this window's."""
    payload: FloatArray
    """What a unit of payload adds."""
    tool: FloatArray
    """The shapes that another tool may add."""


class Noise:
    """Each kind is a set of shapes, (efforts, frames, shapes), with amplitudes that are correlated between frames."""

    def __init__(self, design: Design, motion: Motion, loads: Loads, payload: Payload) -> None:
        friction, load = loads.friction, loads.carried
        self._design, self._motion, self._load = design, motion, load
        own, usual = design.joints, design.friction[:, None]
        size, resting = np.hypot(0.5 * usual, 0.85 * friction), np.clip(1 - 2 * motion.moving[own], 0, 1)
        apart_s = np.abs(motion.kept[:, None] - motion.kept) * motion.frame_s
        white, slow, slower = np.eye(len(motion)), np.exp(-apart_s / _SLOW_S), np.exp(-apart_s / _SLOWER_S)
        # The friction's overall level has a variance of its own, which a misfit at some speeds must not inflate.
        bumps = size[..., None] * motion.speed_basis[own]
        bumps -= friction[..., None] * (friction[:, None] @ bumps) / ((friction**2).sum(-1) + 1e-9)[:, None, None]
        own_amount, novelty = (np.reshape(part, (-1, 1, 1)) for part in payload[1:])
        heavier = np.abs(load) - np.abs(loads.usual)
        self._kinds: dict[str, tuple[FloatArray, FloatArray | float]] = {
            "white": (size[..., None], white),
            "reversal": ((usual * motion.reversing[own] * (1 - 0.9 * resting))[..., None], white),
            "slow": (size[..., None], slow),
            "slow load": (load[..., None], slow),
            "pose": (np.broadcast_to(usual, load.shape)[..., None], self._pose_correlation),
            "speed": (bumps, 1.0),
            "stiction": ((usual * resting)[..., None], slower),
            "history": ((usual * motion.unknown_history[own])[..., None], 1.0),
            "held load": (np.stack([resting * load, resting * usual], axis=-1), 1.0),
            "carrying": (loads.payload[..., None], slower),
            "added load": ((load - loads.usual)[..., None], white),
            "tool": (novelty * loads.tool, 1.0),
            "payload": (payload.amount * loads.payload[..., None], 1.0),
            "tool's centre": (own_amount * loads.payload[..., None], 1.0),
            "payload friction": (
                payload.amount * np.stack([friction, usual * motion.speed[own], np.abs(friction)], -1),
                1.0,
            ),
            "load friction": (motion.sign[own, :, None] * np.stack([heavier, 3 * heavier**2], axis=-1), 1.0),
        }

    def kernels(self) -> Iterator[FloatArray]:
        """For a unit variance of each kind: (efforts, frames, frames)."""
        for shapes, correlation in map(self._kinds.__getitem__, KINDS):
            yield _outer(shapes) * correlation

    def covariance(self, variances: FloatArray) -> FloatArray:
        """(efforts, kinds) -> (efforts, frames, frames)"""
        alike: dict[int, tuple[list[FloatArray], FloatArray | float]] = {}
        for name, variance in zip(KINDS, variances.T, strict=True):
            shapes, correlation = self._kinds[name]
            alike.setdefault(id(correlation), ([], correlation))[0].append(shapes * np.sqrt(variance)[:, None, None])
        alike[id(self._pose_correlation)][0].append(self._unseen_pose()[..., None])
        total = sum(_outer(np.concatenate(shapes, axis=-1)) * correlation for shapes, correlation in alike.values())
        return total + 1e-7 * np.eye(len(self._motion))

    def _unseen_pose(self) -> FloatArray:
        angle, (low, high) = self._design.centred_angle(self._motion), self._design.angle_range.T[..., None]
        beyond = np.maximum(low - angle, angle - high).clip(0, 1) / (1 + ((high - low) / _LEAST_RANGE_RAD) ** 2)
        return _UNSEEN_POSE * beyond.max(0) * np.sqrt((self._load**2).mean(-1, keepdims=True))

    @cached_property
    def _pose_correlation(self) -> FloatArray:
        circle = np.r_[np.cos(self._motion.angle), np.sin(self._motion.angle)]
        return np.exp((circle.T @ circle - len(self._motion.angle)) / _POSE_RAD**2)


def noise_factor(misfit: FloatArray, *, frames: FloatArray | int) -> FloatArray:
    """How much noisier than usual a window is, from its chi-square. This gives the model Student's heavy tails."""
    return np.maximum((misfit + _USUAL_NOISE_FRAMES) / (frames + _USUAL_NOISE_FRAMES), _LEAST_NOISE_FACTOR)


def _outer(shapes: FloatArray) -> FloatArray:
    return shapes * shapes.swapaxes(-1, -2) if shapes.shape[-1] == 1 else shapes @ shapes.swapaxes(-1, -2)
