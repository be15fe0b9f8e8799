"""What a healthy joint's indicators are under the conditions at hand, and how far they stray."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from jointdx.arrays import BoolArray, FloatArray, IntArray
from jointdx.health.limits import FALL_WEIGHT
from jointdx.health.offsets import Offset
from jointdx.health.signals.conditions import Conditions, fit_conditions
from jointdx.health.signals.distance import ScoreScaler
from jointdx.health.signals.extractor import Measured
from jointdx.health.signals.layout import IndicatorLayout

_LEAST_SIZE_SPREAD, _LEAST_LEVEL_SPREAD = 0.015, 0.005
_RIDGES = (0.3, 0.03, 0.003)
_POOLED_WINDOWS = 3
# Robots get columns so large that no ridge holds their offsets back.
_ROBOT_WEIGHT = 10.0
_UNSEEN_ROBOT_SIZE, _UNSEEN_ROBOT_LEVEL = 0.25, 0.1
# Under new conditions all sizes may change together by the first, and each by the second.
_NEW_GAIN, _NEW_SPREAD = 0.25, 0.05
_CAUSES = ("work", "profile", "temperature")
_PAYLOAD_PER_LOAD, _MOST_SHARED_PAYLOAD = 2.0, 0.4
_NOTABLE_EXCESS = 0.1
# A load or speed 2.7 times beyond what is known, or 30 °C. A load that is inferred loosens too little to blind.
_BLINDING_EXCESS = np.array([1.0, np.inf, 1.0])


class Residuals(NamedTuple):
    """Measured less expected, for an average robot. Each is (windows, ...)."""

    values: FloatArray
    conditions: FloatArray
    is_new: BoolArray
    """Per condition."""
    newness: FloatArray
    """Of the newest condition: 0 within what training saw, and 1 well outside it."""
    excess: FloatArray
    """(windows, causes): how far the farthest condition of each cause lies outside."""

    @property
    def is_blind(self) -> BoolArray:
        """Per window: the spreads are now so wide that no fault would show."""
        return np.asarray((self.excess > _BLINDING_EXCESS).any(-1))

    def rows(self, rows: slice) -> "Residuals":
        return Residuals._make(part[rows] for part in self)


@dataclass(frozen=True, eq=False)
class NormalBehaviourModel:
    conditions: Conditions
    mean: FloatArray
    weights: FloatArray
    variance: FloatArray
    robot_offsets: FloatArray
    """(robots, indicators)"""
    robot_variance: FloatArray
    """Of the offset of a robot, or of a spare part, that training never saw."""
    scaler: ScoreScaler

    def standardise(
        self, residuals: Residuals, layout: IndicatorLayout, offset: Offset, shares: FloatArray | float = 1.0
    ) -> tuple[FloatArray, FloatArray]:
        """The changes and their healthy spreads, each (windows, indicators). ``shares`` are of a whole window."""
        changes, variance = (
            residuals.values - offset.values,
            self.variance / np.reshape(shares, (-1, 1)) + offset.variance,
        )
        newness = residuals.newness[:, None]
        if newness.any() or residuals.excess.any():
            if layout.is_size.any():
                gain = _NEW_GAIN * newness + residuals.excess[:, :1]
                changes -= layout.is_size * np.median(changes[:, layout.is_size], -1, keepdims=True).clip(-gain, gain)
            variance = (
                variance + residuals.excess**2 @ (layout.spreads_per_excess * _natural_size(self.mean, layout)) ** 2
            )
            variance += (_NEW_SPREAD * newness * layout.new_spreads) ** 2
        return layout.evened(changes), np.broadcast_to(np.sqrt(variance), changes.shape)

    def distances(self, changes: FloatArray, spreads: FloatArray, layout: IndicatorLayout) -> FloatArray:
        """One for each row of what ``standardise`` gives, before it is divided by the limit."""
        return self.scaler.distances(deviations(changes, spreads, layout), layout)


def residuals_of(joints: Mapping[str, NormalBehaviourModel], measured: Mapping[str, Measured]) -> dict[str, Residuals]:
    """A payload that shows in some joints' loads bears on them all, so what is new for two is new for each.

    What one alone shows may be a parked joint or a broken sensor, and must not blind the others. But a heavier
    payload may show in one load only, where the arm's own weight hides most of it.
    """
    if not joints:
        return {}
    conditions = {joint: expected.conditions.of(measured[joint].conditions) for joint, expected in joints.items()}
    is_new, newness, excess, heavier = {}, {}, {}, {}
    for joint, expected in joints.items():
        each_newness, each_excess = expected.conditions.outside(conditions[joint])
        causes = np.array([kind if kind in _CAUSES else "work" for kind in expected.conditions.kinds], str)
        is_new[joint] = (each_newness > 0.5) | (each_excess > _NOTABLE_EXCESS)
        newness[joint] = each_newness.max(-1, initial=0)
        excess[joint] = np.stack([each_excess[:, causes == cause].max(-1, initial=0) for cause in _CAUSES], -1)
        heavier[joint] = (each_excess * expected.conditions.is_heavier(conditions[joint])).max(-1, initial=0)
    shared_newness, shared_excess = (np.sort([*own.values()], axis=0)[-2:][0] for own in (newness, excess))
    payload = np.minimum(_PAYLOAD_PER_LOAD * np.max([*heavier.values()], axis=0), _MOST_SHARED_PAYLOAD)
    shared_excess[:, 0] = np.maximum(shared_excess[:, 0], payload)
    return {
        joint: Residuals(
            measured[joint].indicators
            - expected.mean
            - expected.conditions.terms(conditions[joint]) @ expected.weights,
            conditions[joint],
            is_new[joint],
            np.maximum(newness[joint], shared_newness),
            np.maximum(excess[joint], shared_excess),
        )
        for joint, expected in joints.items()
    }


def odd_robots(expected: NormalBehaviourModel, layout: IndicatorLayout) -> FloatArray:
    """Each robot's distance, as if the others alone had been in training."""
    offsets, count = expected.robot_offsets, len(expected.robot_offsets)
    changes = offsets * count / (count - 1)
    others = count * expected.robot_variance - offsets * changes
    spreads = np.sqrt(expected.variance + np.maximum(others, 0) / (count - 1))
    return expected.distances(layout.evened(changes), spreads, layout)


def deviations(changes: FloatArray, spreads: FloatArray | float, layout: IndicatorLayout) -> FloatArray:
    return np.where(layout.is_size & (changes < 0), FALL_WEIGHT, 1) * changes / spreads


def fit_expectation(
    measured: Measured, layout: IndicatorLayout, *, groups: IntArray, robots: IntArray, count: int
) -> NormalBehaviourModel:
    """``robots`` numbers each window's robot, of ``count``."""
    conditions = fit_conditions(measured.conditions, layout, groups)
    terms = conditions.terms(conditions.of(measured.conditions))
    members = _ROBOT_WEIGHT * np.eye(count)[robots] if count > 1 else np.empty((len(robots), 0))
    mean, weights, residuals = _regress(np.c_[terms, members], measured.indicators.astype(np.float64))
    weights, offsets = weights[: terms.shape[1]], _ROBOT_WEIGHT * weights[terms.shape[1] :]
    offsets = offsets if count > 1 else np.zeros((1, layout.size))
    mean, offsets = mean + offsets.mean(0), offsets - offsets.mean(0)

    changes = layout.evened(residuals)
    variance = _pooled(np.mean(changes**2, axis=0), layout, windows=len(changes))
    variance += (
        np.where(layout.is_size | layout.of_kinds("balance", "offset"), _LEAST_SIZE_SPREAD, _LEAST_LEVEL_SPREAD) ** 2
    )
    unseen = np.where(
        layout.is_size, _UNSEEN_ROBOT_SIZE, _UNSEEN_ROBOT_LEVEL * np.maximum(_natural_size(mean, layout), 0.2)
    )
    robot_variance = ((offsets**2).sum(0) + unseen**2) / count
    scaler = ScoreScaler.of(deviations(changes, np.sqrt(variance), layout), layout, groups)
    return NormalBehaviourModel(
        conditions, mean, weights.astype(np.float32), variance, offsets.astype(np.float32), robot_variance, scaler
    )


def _regress(terms: FloatArray, targets: FloatArray) -> tuple[FloatArray, FloatArray, FloatArray]:
    """Ridge regression, each target with the ridge that suits it: intercepts, weights and leave-one-out residuals."""
    count, centre, mean = len(targets), terms.mean(0), targets.mean(0)
    centred = targets - mean
    weights, residuals = np.zeros((terms.shape[1], targets.shape[1])), centred * count / max(count - 1, 1)
    if terms.shape[1] and count > 3:
        left, sizes, right = np.linalg.svd(terms - centre, full_matrices=False)
        projected, best = left.T @ centred, 0.97 * (residuals**2).mean(0)
        for ridge in _RIDGES:
            kept = sizes / (sizes**2 + ridge * count)
            leverage = np.minimum(left**2 @ (kept * sizes) + 1 / count, 0.999)
            left_out = (centred - (left * (kept * sizes)) @ projected) / (1 - leverage)[:, None]
            errors = (left_out**2).mean(0)
            better = errors < best
            best[better], residuals[:, better] = errors[better], left_out[:, better]
            weights[:, better] = (right.T * kept) @ projected[:, better]
    return mean - centre @ weights, weights, residuals


def _pooled(variance: FloatArray, layout: IndicatorLayout, *, windows: int) -> FloatArray:
    """Among many indicators and few windows, some look steady by luck. Those are drawn toward their view's."""
    typical = np.exp(np.add.reduceat(np.log(variance + 1e-8), layout.starts) / layout.sizes).repeat(layout.sizes)
    return (windows * variance + _POOLED_WINDOWS * np.maximum(typical, variance)) / (windows + _POOLED_WINDOWS)


def _natural_size(mean: FloatArray, layout: IndicatorLayout) -> FloatArray:
    """What a change in proportion is a share of: a size is a logarithm already."""
    return np.where(layout.of_kinds(*layout.PROPORTIONAL), np.abs(mean), ~layout.of_kinds("balance"))
