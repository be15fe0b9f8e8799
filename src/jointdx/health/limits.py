"""The limit that healthy scores stay under, from held-out groups."""

from typing import NamedTuple

import numpy as np

from jointdx.arrays import FloatArray

FALSE_ALARM_SHARE = 0.01
WINDOW_SHARE = 0.03
"""The same for single windows of the signal indicators, since their verdicts take the median of several."""
FALL_WEIGHT = 0.5
"""A joint that runs in gets freer and quieter, and one that wears gets stiffer and louder. So a fall counts less."""
# What is assumed of the logarithm of a distance before any group is seen, and how many groups that is worth.
_PRIOR_SPREAD, _PRIOR_GROUPS = 0.2, 4


def weighted(changes: FloatArray) -> FloatArray:
    """How much each counts, whichever way it goes."""
    return np.where(changes < 0, -FALL_WEIGHT * changes, changes)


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
