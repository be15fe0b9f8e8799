"""The dynamics' variances, updated by MacKay's rule.

Each is drawn toward its prior, and a joint's toward the other joints', so a few logs can't make the model sure of
itself. A prior's worth is the number of observations that would weigh as much.
"""

import numpy as np

from jointdx.arrays import BoolArray, FloatArray
from jointdx.features.dynamics.design import Design
from jointdx.features.dynamics.noise import KINDS

# Standard deviations from day to day: of friction, of its rise with speed, and of the torque per ampere.
_OFFSET_PRIORS = np.array([0.05, 0.04, 0.025])
# The same of the payload, and of the cold that all joints share.
_SHARED_PRIORS = np.array([1.0, 0.08])
_WEIGHTS_WORTH, _SPARSE_WORTH, _NOISE_WORTH = 2.0, 0.3, 4.0
# What all joints show, beside one joint's own noise and beside its own days.
_OTHERS_WORTH = np.r_[np.full(len(KINDS), 3.0), np.full(3, 10.0)]


class Variances:
    def __init__(self, design: Design, works: BoolArray, *, groups_per_window: float, days_per_window: float) -> None:
        """``works`` tells the efforts whose joints move. The rest says how independent the windows are."""
        self._design, self._say, self._days_per_window = design, works / max(works.sum(), 1), days_per_window
        self._priors = np.r_[[kind.prior for kind in KINDS.values()], _OFFSET_PRIORS] ** 2
        self._least = np.r_[[kind.least for kind in KINDS.values()], np.zeros(3)] ** 2
        self._is_daily = np.array([kind.is_daily for kind in KINDS.values()] + [True] * 3)
        self._independence = np.where(self._is_daily, groups_per_window, 1)
        self._independence[len(KINDS) :] = days_per_window
        self._all = np.tile(self._priors, (len(works), 1))
        self.shared = _SHARED_PRIORS**2
        groups = design.groups.values()
        self.weights = np.tile(np.concatenate([np.full(g.size, g.prior**2) for g in groups]), (len(works), 1))

    @property
    def noise(self) -> FloatArray:
        return self._all[:, : len(KINDS)]

    @property
    def offsets(self) -> FloatArray:
        return self._all[:, len(KINDS) :]

    def update_shared(self, means: FloatArray, variances: FloatArray) -> None:
        """From each window's posterior: (windows, 2)."""
        squares, known = self._days_per_window * np.array([means**2, 1 - variances / self.shared]).sum(1)
        self.shared = _drawn_to(_SHARED_PRIORS**2, squares, known, _NOISE_WORTH)

    def update_weights(self, means: FloatArray, variances: FloatArray) -> None:
        """From their posterior: (efforts, weights). The payload's shares keep their prior, which sets its unit."""
        known = 1 - variances / self.weights
        for name, group in self._design.groups.items():
            own = np.s_[:, self._design.columns(name)]
            if group.is_sparse:
                self.weights[own] = _drawn_to(group.prior**2, means[own] ** 2, known[own], _SPARSE_WORTH)
            elif name != "payload by link":
                squares, count = (part.sum(-1, keepdims=True) for part in (means[own] ** 2, known[own]))
                self.weights[own] = _drawn_to(group.prior**2, squares, count, _WEIGHTS_WORTH)

    def update_noise(self, seen: FloatArray, expected: FloatArray, *, is_settled: bool) -> None:
        """From the two halves of the likelihood's gradient, for the noise and then the offsets: (efforts, kinds).

        What a whole day shares waits for the fit to settle, or it would cover a payload that is yet to be found.
        """
        share = self._independence * (is_settled | ~self._is_daily)
        squares, counts = share * seen * self._all**2, share * expected * self._all
        # The joints saw the same days, so together they weigh no more than one does.
        common = _drawn_to(self._priors, self._say @ squares, self._say @ counts, _NOISE_WORTH)
        self._all = _drawn_to(common, squares, counts, _OTHERS_WORTH).clip(self._least)


def _drawn_to(
    prior: FloatArray | float, squares: FloatArray, count: FloatArray, worth: FloatArray | float
) -> FloatArray:
    return (squares + worth * prior) / (np.maximum(count, 0) + worth)
