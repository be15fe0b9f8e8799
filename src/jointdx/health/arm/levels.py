"""What a joint's signal levels should be at each moment's speed and load, by Bayesian ridge regression."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from jointdx.arrays import FloatArray, IntArray
from jointdx.channels import is_error
from jointdx.features.levels import Level
from jointdx.health.limits import weighted
from jointdx.health.offsets import robot_variance

_PRIOR = 0.7
# Frames next to each other err alike, so this many count as one.
_DEPENDENT_FRAMES = 8
# A level's spread from day to day and from robot to robot before any is seen, and how many groups the first is worth.
_DAY_SPREAD, _ROBOT_SPREAD, _PRIOR_GROUPS = 0.15, 0.2, 3
_LEAST_SPREAD = 0.05


class Frames(NamedTuple):
    """Of one joint in one window."""

    terms: FloatArray
    """(frames, terms)"""
    levels: FloatArray
    """(frames, levels)"""


@dataclass(frozen=True, eq=False)
class HealthyLevels:
    levels: list[Level]
    weights: FloatArray
    """(terms, levels)"""
    covariance: FloatArray
    """(terms, terms), of the weights, for a unit of ``noise``."""
    noise: FloatArray
    """Each level's variance from frame to frame."""
    variance: FloatArray
    """The same from window to window, on held-out groups."""

    def change(self, frames: Frames) -> tuple[FloatArray, FloatArray]:
        """Each level's mean less what is expected, and the variance of that."""
        terms = frames.terms.mean(0)
        unsure = self.noise * (terms @ self.covariance @ terms + _DEPENDENT_FRAMES / max(len(frames.terms), 1) / 4)
        return frames.levels.mean(0) - terms @ self.weights, self.variance + unsure


def level_weights(changes: FloatArray, levels: Sequence[Level]) -> FloatArray:
    """How much each counts: (..., levels) -> the same. A sensor that goes quiet may be loose, but an error can't be."""
    sizes = np.where([is_error(level.channel) for level in levels], changes.clip(0), weighted(changes))
    return np.where([level.is_size for level in levels], sizes, np.abs(changes))


class LevelsFit(NamedTuple):
    healthy: HealthyLevels
    robot_offsets: FloatArray
    robot_variance: FloatArray
    scores: FloatArray
    """(windows, levels): the z-score of each, when its fold is held out."""


def fit_levels(
    windows: Sequence[Frames], levels: list[Level], *, folds: IntArray, groups: int, robots: IntArray, count: int
) -> LevelsFit:
    offsets = np.zeros((count, len(levels)))
    for _ in range(3):
        own = [
            frames._replace(levels=frames.levels - offsets[robot])
            for frames, robot in zip(windows, robots, strict=True)
        ]
        weights, covariance, noise = _ridge(own)
        if count == 1:
            break
        changes = np.array([frames.levels.mean(0) - frames.terms.mean(0) @ weights for frames in windows])
        members = np.eye(count)[robots]
        offsets = members.T @ changes / (members.sum(0)[:, None] + 1)
        offsets -= offsets.mean(0)
    changes, unsure = np.zeros((2, len(own), len(levels)))
    for fold in np.unique(folds):
        known = [frames for frames, other in zip(own, folds, strict=True) if other != fold] or own
        partial = HealthyLevels(levels, *_ridge(known), np.zeros(len(levels)))
        for row in np.flatnonzero(folds == fold):
            changes[row], unsure[row] = partial.change(own[row])
    healthy = HealthyLevels(levels, weights, covariance, noise, _variance(changes, unsure, groups))
    # An odd window would widen the spread that it is measured by, and so hide how far a new one may lie.
    others = {fold: folds != fold if np.ptp(folds) else folds == fold for fold in np.unique(folds)}
    variances = {fold: _variance(changes[rows], unsure[rows], groups) for fold, rows in others.items()}
    scores = changes / np.sqrt(np.array([variances[fold] for fold in folds]) + unsure)
    return LevelsFit(healthy, offsets, robot_variance(offsets, prior=_ROBOT_SPREAD), scores)


def _variance(changes: FloatArray, unsure: FloatArray, groups: int) -> FloatArray:
    """From day to day. A window that the others couldn't foresee says little of it."""
    trust = 1 / (unsure + _LEAST_SPREAD**2)
    seen = ((trust * (changes**2 - unsure)).sum(0) / trust.sum(0)).clip(0)
    return (groups * seen + _PRIOR_GROUPS * _DAY_SPREAD**2) / (groups + _PRIOR_GROUPS) + _LEAST_SPREAD**2


def _ridge(windows: Sequence[Frames]) -> tuple[FloatArray, FloatArray, FloatArray]:
    """The weights, their covariance for a unit of noise, and the noise. The first term is the intercept."""
    terms, levels = (np.concatenate(part) for part in zip(*windows, strict=True))
    rough = levels.var(0).mean() + _LEAST_SPREAD**2
    penalty = np.diag(np.r_[1e-6, np.full(terms.shape[1] - 1, rough / _PRIOR**2 / 4)])
    covariance = np.linalg.inv(terms.T @ terms / _DEPENDENT_FRAMES + penalty)
    weights = covariance @ terms.T @ levels / _DEPENDENT_FRAMES
    return weights, covariance, ((levels - terms @ weights) ** 2).mean(0) + _LEAST_SPREAD**2
