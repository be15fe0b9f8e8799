"""Turning any method's scores into probabilities, in which every label is equally likely beforehand."""

from typing import NamedTuple

import numpy as np

from jointdx.arrays import FloatArray
from jointdx.methods.interface import HeldOut
from jointdx.signal.probabilities import log_softmax

_TEMPERATURES = np.geomspace(0.1, 100, 61)
_LIFTS = np.linspace(0, 2, 21)


class Calibration(NamedTuple):
    temperature: float
    lift: list[float]
    """Per label, added to its score. Classifiers favour the labels that they saw most of, which is usually healthy."""

    def log_probabilities(self, scores: FloatArray) -> FloatArray:
        """Extra labels, whose scores come last, get no lift."""
        lift = self.lift + [0.0] * (scores.shape[-1] - len(self.lift))
        return log_softmax((scores + lift) / self.temperature)


def calibrate(held_out: HeldOut) -> Calibration:
    """The temperature, and the lift of rare labels, under which the held-out labels are likeliest.

    One imagined wrong group is added to the real ones, so that ten right out of ten doesn't mean certainty.
    """
    scores, labels, groups, prior_groups = held_out
    count = scores.shape[1]
    if not len(labels):
        return Calibration(1.0, [0.0] * count)
    tested = len(set(zip(labels.tolist(), groups.tolist(), strict=True)))
    doubt = 1 / (tested + 1)
    targets = ((1 - doubt) * np.eye(count)[labels] + doubt / count) * held_out.weights[:, None]
    windows = np.maximum(np.bincount(labels, minlength=count), 1)
    # Scores that weigh every label the same get no lift: it would make a rare fault the answer to whatever is unclear.
    rarity = np.log(windows.max() / windows) * (not prior_groups)

    def loss(calibration: Calibration) -> float:
        return -float((targets * calibration.log_probabilities(scores)).sum())

    best = Calibration(1.0, [0.0] * count)
    for _ in range(3):
        best = min((best._replace(temperature=t) for t in _TEMPERATURES.tolist()), key=loss)
        best = min((best._replace(lift=(lift * rarity).tolist()) for lift in _LIFTS), key=loss)
    # With few groups, a fold lacks whole loads or speeds that the final model knows, and so is too gloomy about it.
    trust = tested / (tested + prior_groups * count)
    return best._replace(temperature=best.temperature**trust)
