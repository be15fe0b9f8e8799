"""The efforts' residuals as distances: in one window, and pooled over a recording."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from jointdx.arrays import BoolArray, FloatArray
from jointdx.features.dynamics.model import Dynamics
from jointdx.features.dynamics.residual import SHAPES, Estimates, Projection, estimate, spot_bins
from jointdx.health.arm.model import Limits
from jointdx.health.limits import weighted

FRICTION, GAIN = SHAPES.index("friction"), SHAPES.index("gain")
ONE_WINDOW = 1.3
"""One window has many more chances to stray than a recording's mean has, so its limits are this much higher."""
# The dynamics learn how a joint's friction varies as a whole. It varies by this much more in one direction or at one
# end of its speeds, by the second along its travel, and by the third in a single frame, as where a move begins.
_UNEVEN_FRICTION, _UNEVEN_TRAVEL, _ODD_FRAME = 0.05, 0.08, 0.2
# How far the torque per ampere seems to stray: where no other joint vouches for the load, and where they do.
_UNEVEN_GAIN = 0.015, 0.007
# A shape that the motion hardly holds, such as the way that the joint never went, would only fit the model's flaws.
_MOST_ERROR = 0.5
# A joint lingers where it starts and stops, and what it does there is no tight spot.
_NARROWEST_SPOT_RAD = 0.03
# Twice the log odds against a load that only this joint has, such as a cable's: where the others are no guide to it,
# and where they are.
_UNSEEN_LOAD = 6.0, 12.0
# Another shape is named in friction's place if its chi-square is higher by this factor and this much.
_PLAINER_TIMES, _PLAINER = 1.2, 9.0
_SUSPECT_FROM = 0.8
# Of a window's error variance, the share that the next one repeats: the same day, and the same flaws of the model.
_SHARED_ERROR = 0.6


@dataclass(frozen=True, eq=False)
class EffortScores:
    """Of all efforts in one window. Arrays are (efforts, shapes and spots)."""

    estimates: Estimates
    errors: FloatArray
    z: FloatArray
    distances: FloatArray
    is_judged: BoolArray
    """(efforts,), as are the next two."""
    roughness: FloatArray
    """What no shape explains, over what is usual and over what the other joints have now."""
    worst: FloatArray
    """Of all its distances."""

    def cause(self, effort: int, *, among: BoolArray | bool = True) -> int:
        """The shape or spot that explains this effort best."""
        fit = (self.estimates.sizes[effort] / self.estimates.errors[effort]) ** 2 * (self.distances[effort] > 0)
        fit[FRICTION] = _PLAINER_TIMES * fit[FRICTION] + _PLAINER
        return int(np.where(among, fit, -1).argmax())


def score_efforts(
    dynamics: Dynamics, projection: Projection, moves: BoolArray, limits: Limits, baseline: FloatArray, caution: float
) -> EffortScores:
    """``moves`` is for each joint. ``baseline`` has the robot's offsets and their variances: (2, efforts, 3)."""
    joints = dynamics.design.joints
    # The posterior allows for unknown weights, but not for wrong axes, and one program seldom shows the wrist's.
    factors = limits.error_factor * (1 + caution * dynamics.design.is_wrist)
    # That the dynamics err less than they expect says nothing of how well this robot's baseline is known.
    suspects, variances = np.zeros(len(joints), bool), baseline[1] / min(limits.error_factor, 1) ** 2
    while True:
        found = estimate(dynamics, projection, offsets=baseline[0], variances=variances, suspects=suspects)
        scores = _scored(projection, found, moves[joints], limits, factors)
        # A faulty joint would pass part of its fault on to the others, as payload or cold.
        distances = scores.worst * ~suspects
        if distances.max() * ONE_WINDOW < _SUSPECT_FROM or 2 * suspects.sum() >= len(joints):
            return scores
        suspects = suspects | (joints == joints[distances.argmax()])


def _scored(
    projection: Projection, found: Estimates, is_judged: BoolArray, limits: Limits, factors: FloatArray
) -> EffortScores:
    frames = np.diff(np.pad(projection.bin_frames, [(0, 0), (1, 0)]).cumsum(-1)[:, spot_bins()])[..., 0]
    uneven = np.full((len(frames), len(SHAPES)), _UNEVEN_FRICTION)
    uneven[:, [FRICTION, GAIN]], uneven[~projection.has_friction] = 0, _UNEVEN_TRAVEL
    uneven[:, GAIN] += np.take(_UNEVEN_GAIN, projection.is_witnessed)
    uneven = np.c_[uneven, np.hypot(_UNEVEN_TRAVEL, _ODD_FRAME / np.sqrt(frames.clip(0.01)))]
    errors = np.hypot(factors[:, None] * found.errors, uneven)
    z = found.sizes / errors * is_judged[:, None]
    z[:, FRICTION + 1 :] *= errors[:, FRICTION + 1 :] < _MOST_ERROR
    z[:, len(SHAPES) :] *= np.diff(projection.bin_edges_rad[:, spot_bins()])[..., 0] >= _NARROWEST_SPOT_RAD
    # A weaker motor raises the friction's part of the effort too, and an unseen load doesn't.
    in_friction = (np.sign(z[:, GAIN]) * found.gain_score / factors).clip(0)
    agreed = np.sqrt(in_friction**2 + np.take(_UNSEEN_LOAD, projection.is_witnessed))
    z[:, GAIN] = z[:, GAIN].clip(-agreed, agreed)

    distances = np.c_[
        weighted(z[:, : len(SHAPES)]) / limits.shapes / ONE_WINDOW, z[:, len(SHAPES) :].clip(0) / limits.spot
    ]
    roughness = is_judged * projection.roughness / np.sort(np.r_[1, 1, projection.roughness[is_judged]])[-2]
    worst = np.maximum(distances.max(-1), roughness / limits.roughness)
    return EffortScores(found, errors, z, distances, is_judged, roughness, worst)


class Pooled(NamedTuple):
    """Over a recording. Arrays are (efforts, shapes)."""

    sizes: FloatArray
    errors: FloatArray
    distances: FloatArray
    friction: FloatArray
    """(efforts,): the mean healthy friction, in the channel's unit. Zero for an effort that no window shows."""


class Pool:
    """Each window counts by its precision."""

    def __init__(self, efforts: int) -> None:
        self._precision, self._root, self._sizes, self._scores = np.zeros((4, efforts, len(SHAPES)))
        self._friction = np.zeros(efforts)

    def add(self, scores: EffortScores, friction: FloatArray) -> None:
        root = scores.is_judged[:, None] / scores.errors[:, : len(SHAPES)]
        self._precision += root**2
        self._root += root
        self._sizes += root**2 * scores.estimates.sizes[:, : len(SHAPES)]
        self._scores += root * scores.z[:, : len(SHAPES)]
        self._friction += root[:, FRICTION] ** 2 * friction

    def pooled(self, limits: Limits) -> Pooled:
        precision = self._precision + 1e-12
        errors = np.sqrt(_SHARED_ERROR * (self._root / precision) ** 2 + (1 - _SHARED_ERROR) / precision)
        distances = weighted(self._scores / precision / errors) / limits.shapes
        return Pooled(self._sizes / precision, errors, distances, self._friction / precision[:, FRICTION])
