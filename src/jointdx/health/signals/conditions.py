"""The loads, speeds and temperatures that training saw of a joint, and how far others lie outside them."""

from dataclasses import dataclass

import numpy as np

from jointdx.arrays import BoolArray, FloatArray, IntArray
from jointdx.health.signals.layout import IndicatorLayout

_LEAST_SPREAD = 0.03
# A gap this wide lies between two settings, such as two payloads, and isn't known just because both are.
_GAP = 0.15
_LEAST_WIDTH = 0.1
# A range is known for half its width beyond each end, and what lies a whole width beyond is wholly new.
_MARGIN = 0.5
# The next window often lies this far outside by chance.
_CHANCE_MARGIN = 0.1
_LOAD_OUTWEIGHS_REST = 1.5


@dataclass(frozen=True, eq=False)
class Conditions:
    views: list[int]
    """Each condition's place among the layout's."""
    projection: FloatArray
    """(the extractor's columns, conditions)"""
    centre: FloatArray
    spread: FloatArray
    ranges: list[list[list[float]]]
    """Per condition, the low and high end of each range that training saw."""
    kinds: list[str]

    def of(self, columns: FloatArray) -> FloatArray:
        return columns @ self.projection

    def terms(self, conditions: FloatArray) -> FloatArray:
        """Straight lines, which go on over the margin, and curves, which stop at the last value seen."""
        if not self.ranges:
            return conditions
        first, last = np.array([own[0] for own in self.ranges]).T, np.array([own[-1] for own in self.ranges]).T
        reach = first[0] - _MARGIN * _widths(*first), last[1] + _MARGIN * _widths(*last)
        straight, curved = (
            (conditions.clip(*ends) - self.centre) / self.spread for ends in (reach, (first[0], last[1]))
        )
        return np.c_[straight, curved**2 / 2]

    def outside(self, conditions: FloatArray) -> tuple[FloatArray, FloatArray]:
        """Each (windows, conditions): how new it is, from 0 to 1, and by how much it exceeds what is known."""
        newness, excess = np.zeros(conditions.shape), np.zeros(conditions.shape)
        for column, own in enumerate(self.ranges):
            (low, high), values = np.array(own).T, conditions[:, column, None]
            beyond, widths = np.maximum(low - values, values - high), _widths(low, high)
            newness[:, column] = (beyond / (_MARGIN * widths) - 1).min(-1).clip(0, 1)
            # Warmth acts smoothly, so what was learned of it holds farther out.
            margin = _MARGIN if self.kinds[column] == "temperature" else _CHANCE_MARGIN
            excess[:, column] = (beyond - margin * widths).min(-1).clip(0)
        return newness, excess

    def is_heavier(self, conditions: FloatArray) -> BoolArray:
        """(windows, conditions): a load above any in training."""
        return conditions > [
            own[-1][1] if kind == "load" else np.inf for kind, own in zip(self.kinds, self.ranges, strict=True)
        ]


def _widths(low: FloatArray, high: FloatArray) -> FloatArray:
    return np.maximum(high - low, _LEAST_WIDTH)


def fit_conditions(columns: FloatArray, layout: IndicatorLayout, groups: IntArray) -> Conditions:
    views, directions, start = [], [], 0
    for number, view in enumerate(layout.conditions):
        own = slice(start, start := start + view.values.shape[1])
        direction = np.zeros(layout.conditions_size)
        direction[own] = _load_direction(columns[:, own], groups) if view.kind == "profile" else 1
        if direction.any():
            views.append(number)
            directions.append(direction)
    projection = np.reshape(directions, (len(views), layout.conditions_size)).T
    conditions = columns @ projection
    ranges = [
        [[float(part[0]), float(part[-1])] for part in np.split(values, np.flatnonzero(np.diff(values) > _GAP) + 1)]
        for values in np.sort(conditions, axis=0).T
    ]
    kinds = [layout.conditions[number].kind for number in views]
    return Conditions(
        views, projection, conditions.mean(0), np.maximum(conditions.std(0), _LEAST_SPREAD), ranges, kinds
    )


def _load_direction(profiles: FloatArray, groups: IntArray) -> FloatArray | float:
    """A load moves effort between parts of the cycle. It shows as the one way in which healthy groups differ most."""
    means = np.stack([profiles[groups == group].mean(0) for group in np.unique(groups)])
    _, sizes, directions = np.linalg.svd(means - means.mean(0), full_matrices=False)
    if len(sizes) < 4 or sizes[0] ** 2 <= _LOAD_OUTWEIGHS_REST * (sizes[1:] ** 2).sum():
        return 0.0
    return directions[0] / np.sqrt(profiles.shape[1])
