"""From a joint's many deviations to one distance."""

from dataclasses import dataclass

import numpy as np

from jointdx.arrays import FloatArray, IntArray
from jointdx.health.signals.layout import IndicatorLayout

RUN = 5
"""A distance is the median of this many windows in a row, so that a knock is no fault."""
_LEAST_GROUPS_TO_TRIM = 10


@dataclass(frozen=True, eq=False)
class ScoreScaler:
    """How far each view strays in normal running. One that often strays far is heeded less."""

    usual: FloatArray
    reach: FloatArray

    @classmethod
    def of(cls, deviations: FloatArray, layout: IndicatorLayout, groups: IntArray) -> "ScoreScaler":
        sizes = _view_sizes(deviations, layout)
        usual = np.median(sizes, axis=0)
        # The fourth moment of the upper half: for a normal distribution, its standard deviation.
        reach = (2 / 3 * _trimmed_mean(np.maximum(sizes - usual, 0) ** 4, groups)) ** 0.25
        return cls(usual, np.maximum(reach, 0.6 * layout.sizes**-0.3))

    def view_scores(self, deviations: FloatArray, layout: IndicatorLayout) -> FloatArray:
        """(windows, indicators) -> (windows, views), near 2 in normal running."""
        return np.maximum(2 + (_view_sizes(deviations, layout) - self.usual) / self.reach, 0)

    def distances(self, deviations: FloatArray, layout: IndicatorLayout) -> FloatArray:
        """(windows, indicators) -> (windows,). The high power lets one view speak alone, and several add up."""
        return np.maximum((self.view_scores(deviations, layout) ** 4).mean(-1) ** 0.25, 0.1)


def _trimmed_mean(values: FloatArray, groups: IntArray) -> FloatArray:
    """Of each column, without the group that is highest in it: one run with a slight fault must not hide the next."""
    members = groups == np.unique(groups)[:, None]
    if len(members) < _LEAST_GROUPS_TO_TRIM:
        return values.mean(0)
    sums, counts = members.astype(values.dtype) @ values, members.sum(1)
    worst = (sums / counts[:, None]).argmax(0)
    return np.maximum(sums.sum(0) - sums[worst, np.arange(len(worst))], 0) / (len(values) - counts[worst])


def _view_sizes(deviations: FloatArray, layout: IndicatorLayout) -> FloatArray:
    sizes = np.abs(deviations, dtype=np.float64)
    return np.cbrt(np.add.reduceat(sizes * sizes * sizes, layout.starts, axis=-1) / layout.sizes)
