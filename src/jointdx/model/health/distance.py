"""From a joint's many deviations to one distance, and the limit that normal distances stay under."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from jointdx.arrays import FloatArray, IntArray
from jointdx.model.health.layout import Layout

FALSE_ALARM_SHARE = 0.01
RUN = 5
"""A distance is the median of this many windows in a row, so that a knock is no fault."""
# What is assumed of the logarithm of a distance before any group is seen, and how many groups that is worth.
_PRIOR_SPREAD, _PRIOR_GROUPS = 0.2, 4
_LEAST_GROUPS_TO_TRIM = 10


@dataclass(frozen=True, eq=False)
class Ruler:
    """How far each view strays in normal running. One that often strays far is heeded less."""

    usual: FloatArray
    reach: FloatArray

    @classmethod
    def of(cls, deviations: FloatArray, layout: Layout, groups: IntArray) -> "Ruler":
        sizes = _view_sizes(deviations, layout)
        usual = np.median(sizes, axis=0)
        # The fourth moment of the upper half: for a normal distribution, its standard deviation.
        reach = (2 / 3 * _trimmed_mean(np.maximum(sizes - usual, 0) ** 4, groups)) ** 0.25
        return cls(usual, np.maximum(reach, 0.6 * layout.sizes**-0.3))

    def view_scores(self, deviations: FloatArray, layout: Layout) -> FloatArray:
        """(windows, indicators) -> (windows, views), near 2 in normal running."""
        return np.maximum(2 + (_view_sizes(deviations, layout) - self.usual) / self.reach, 0)

    def distances(self, deviations: FloatArray, layout: Layout) -> FloatArray:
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


def _view_sizes(deviations: FloatArray, layout: Layout) -> FloatArray:
    sizes = np.abs(deviations, dtype=np.float64)
    return np.cbrt(np.add.reduceat(sizes * sizes * sizes, layout.starts, axis=-1) / layout.sizes)


class Limit(NamedTuple):
    """Of held-out distances, whose logarithms are taken as normal above their median."""

    median: float
    spread: float

    @classmethod
    def of(cls, distances: FloatArray, *, groups: int, windows: float = 1) -> "Limit":
        """Each distance may be the median of several ``windows``."""
        median = float(np.median(distances))
        variance = 2 * np.mean(np.maximum(np.log(distances / median), 0) ** 2)
        pooled = (variance * groups + _PRIOR_GROUPS * _PRIOR_SPREAD**2 / windows) / (groups + _PRIOR_GROUPS)
        return cls(median, float(np.sqrt(pooled)))

    def given(self, groups: int, share: float = FALSE_ALARM_SHARE) -> float:
        """What all but ``share`` of a new group's windows stay under, allowing for how few groups were seen."""
        from scipy.special import stdtrit

        sigmas = stdtrit(groups - 1 + _PRIOR_GROUPS, 1 - share) * np.sqrt(1 + 1 / groups)
        # One or two groups can't show how groups differ at all.
        return float(self.median * np.exp(sigmas * self.spread) * (1 + 1 / groups**2))
