"""How far a window lies from every state that training saw, faults included."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from jointdx.arrays import BoolArray, FloatArray, IntArray
from jointdx.health.limits import WINDOW_SHARE, Limit
from jointdx.health.signals.distance import ScoreScaler
from jointdx.health.signals.extractor import Measured
from jointdx.health.signals.layout import IndicatorLayout

_NEIGHBOURS, _QUANTILES = 8, 100
_LIKE_CONDITIONS = 0.1
_LEAST_SPREAD = 0.05
_LARGEST = float(np.finfo(np.float16).max)


@dataclass(frozen=True, eq=False)
class JointNoveltyModel:
    centre: FloatArray
    spread: FloatArray
    table: FloatArray
    """(examples, indicators), standardised, in half precision."""
    conditions: FloatArray
    """(examples, the extractor's columns)"""
    scaler: ScoreScaler

    def distances(self, indicators: FloatArray, layout: IndicatorLayout) -> FloatArray:
        return self.scaler.distances(_beside_nearest((indicators - self.centre) / self.spread, self._table), layout)

    def with_rows(self, measured: Measured) -> "JointNoveltyModel":
        rows = ((measured.indicators - self.centre) / self.spread).clip(-_LARGEST, _LARGEST).astype(np.float16)
        return replace(self, table=np.r_[self.table, rows], conditions=np.r_[self.conditions, measured.conditions])

    @cached_property
    def _table(self) -> FloatArray:
        return self.table.astype(np.float64)


@dataclass(frozen=True, eq=False)
class NoveltyModel:
    """Each joint is compared alone, so that two known faults are known together too."""

    joints: dict[str, JointNoveltyModel]
    limit: float
    healthy_limit: float
    """Where the method says healthy: from the healthy windows alone, which are those of the first label."""

    def novelty(self, measured: Mapping[str, Measured], layouts: Mapping[str, IndicatorLayout]) -> FloatArray:
        """(windows, joints). Above 1 is unlike any example."""
        distances = [own.distances(measured[joint].indicators, layouts[joint]) for joint, own in self.joints.items()]
        return np.stack(distances, axis=-1) / self.limit

    def cover(self, measured: Mapping[str, Measured]) -> BoolArray:
        """Per window, whether each joint has an example under like conditions. A fault may itself raise the load."""
        gaps = [np.abs(measured[joint].conditions[:, None] - own.conditions) for joint, own in self.joints.items()]
        return np.max([gap.max(-1, initial=0).min(-1) for gap in gaps], axis=0) < _LIKE_CONDITIONS


def fit_examples(
    measured: Mapping[str, Measured],
    layouts: Mapping[str, IndicatorLayout],
    *,
    labels: IntArray,
    units: IntArray,
    groups: IntArray,
) -> NoveltyModel:
    """The limit comes from how far each window lies from those of other ``units``."""
    same = units[:, None] == units
    joints, distances = {}, []
    for joint, layout in layouts.items():
        centre = measured[joint].indicators.mean(0)
        centred = (measured[joint].indicators - centre).astype(np.float64)
        means = np.stack([centred[labels == label].mean(0) for label in np.unique(labels)])
        spread = np.hypot((centred - means[np.unique(labels, return_inverse=True)[1]]).std(0), _LEAST_SPREAD)
        # What differs even between neighbours is noise. What differs only within a label may be its load.
        spread = np.hypot(spread * _beside_nearest(centred / spread, centred / spread, same).std(0), _LEAST_SPREAD)
        table = (centred / spread).clip(-_LARGEST, _LARGEST)
        deviations = _beside_nearest(table, table, same)
        scaler = ScoreScaler.of(deviations, layout, units)
        joints[joint] = JointNoveltyModel(
            centre, spread.astype(np.float32), table.astype(np.float16), measured[joint].conditions, scaler
        )
        distances.append(scaler.distances(deviations, layout))
    count = len(np.unique(units))
    # A new group strays from the mean of a label's few groups by this factor more than they do themselves.
    unseen = (1 + len(np.unique(labels)) / len(np.unique(groups))) ** 0.5
    worst, quantiles = np.max(distances, axis=0), (np.arange(_QUANTILES) + 0.5) / _QUANTILES
    # Each label counts the same, or the many healthy windows would set the limit for a rare fault.
    by_label = np.array([np.quantile(worst[labels == label], quantiles) for label in np.unique(labels)])
    limits = (Limit.of(own.ravel(), groups=count).given(count, WINDOW_SHARE) for own in (by_label, by_label[0]))
    return NoveltyModel(joints, *(unseen * limit for limit in limits))


def _beside_nearest(rows: FloatArray, table: FloatArray, barred: BoolArray | None = None) -> FloatArray:
    """Each row, less a blend of its nearest rows of the table."""
    rows = rows.astype(np.float64)
    squares = np.maximum((rows**2).sum(1)[:, None] + np.einsum("ij,ij->i", table, table) - 2 * rows @ table.T, 1e-9)
    if barred is not None:
        squares[barred] = 1e30
    count = min(_NEIGHBOURS, len(table))
    nearest = np.argpartition(squares, count - 1, axis=1)[:, :count]
    near = np.take_along_axis(squares, nearest, axis=1)
    weights = (near.min(1, keepdims=True) / near) ** 2
    return rows - np.einsum("rk,rki->ri", weights / weights.sum(1, keepdims=True), table[nearest])
