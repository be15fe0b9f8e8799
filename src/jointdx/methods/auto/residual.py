"""The expert on the health model's residual, which looks the same whatever program the robot runs.

The other experts read the raw signals, and so know a fault only on work like that of its training recordings.
"""

from collections.abc import Mapping, Sequence

import numpy as np

from jointdx.arrays import Array, FloatArray, IntArray
from jointdx.data.folds import validation_folds
from jointdx.methods.auto.standard import class_means, squared_distances
from jointdx.methods.interface import HeldOut
from jointdx.recording import Stretch

RESIDUAL = "residual"
# How much work may differ from the nearest of a label's recordings: this many times as much as those do among
# themselves, and at least by the second.
_TIMES_USUAL, _LEAST_DIFFERENCE = 2.0, 0.5
_NOISE, _SHARPNESS = 0.1, 8.0


def fit_residual(
    stretches: Sequence[Stretch], labels: IntArray, groups: IntArray, *, seed: int
) -> tuple[dict[str, Array], HeldOut] | None:
    """None unless every label has a stretch with a residual."""
    rows = [row for row, stretch in enumerate(stretches) if stretch.residual]
    if set(labels[rows].tolist()) != set(labels.tolist()):
        return None
    profiles, work = _tables([stretches[row] for row in rows])
    labels, groups = labels[rows], groups[rows]
    folds, scores = validation_folds(labels, groups, count=3, seed=seed), np.zeros((len(rows), labels.max() + 1))
    for fold in np.unique(folds[folds >= 0]):
        known = folds != fold
        scores[~known] = _scores(class_means(profiles[known], labels[known]), profiles[~known])
    apart = squared_distances(work, work) / work.shape[1]
    apart[(groups[:, None] == groups) | (labels[:, None] != labels)] = np.inf
    nearest = np.sqrt(apart.min(1))
    usual = float(np.quantile(nearest[np.isfinite(nearest)], 0.9)) if np.isfinite(nearest).any() else 0
    arrays = {
        "means": class_means(profiles, labels),
        "work": work,
        "labels": labels,
        "reach": np.array([max(_TIMES_USUAL * usual, _LEAST_DIFFERENCE)]),
    }
    return arrays, HeldOut(scores[folds >= 0], labels[folds >= 0], groups[folds >= 0])


def with_residual_scores(
    arrays: Mapping[str, Array], stretches: Sequence[Stretch], scores: FloatArray, *, weight: float
) -> FloatArray:
    """The other experts' scores, (stretches, labels and extra labels), with this one's at ``weight`` beside theirs.

    On work that some label's recordings lack, they would tell the work and not the fault, and so this one decides.
    """
    rows = [row for row, stretch in enumerate(stretches) if stretch.residual]
    if not rows:
        return scores
    (profiles, work), count = _tables([stretches[row] for row in rows]), len(arrays["means"])
    apart = squared_distances(work, arrays["work"]) / work.shape[1]
    farthest = np.max([apart[:, arrays["labels"] == label].min(1) for label in range(count)], axis=0)
    own, extra = _scores(arrays["means"], profiles), np.ones(scores.shape[1] - count)
    beside = np.c_[own, own.max(1, keepdims=True) * extra]
    alone = np.c_[own, own.min(1, keepdims=True) * extra]
    scores = scores.copy()
    scores[rows] = np.where((farthest > arrays["reach"] ** 2)[:, None], alone, scores[rows] + weight * beside)
    return scores


def _tables(stretches: Sequence[Stretch]) -> tuple[FloatArray, FloatArray]:
    residuals = [stretch.residual for stretch in stretches if stretch.residual]
    profiles = [np.concatenate(list(own.profiles.values())) for own in residuals]
    return np.array(profiles, np.float32), np.array([own.work for own in residuals], np.float32)


def _scores(means: FloatArray, profiles: FloatArray) -> FloatArray:
    """By the angle between a profile and each label's mean, since a fault shows more on some work than on other.

    One more dimension stands for nothing standing out, and so points to healthy.
    """
    means, profiles = (np.c_[rows, np.full(len(rows), 3 * _NOISE)] for rows in (means, profiles))
    means, profiles = (rows / np.linalg.norm(rows, axis=1, keepdims=True) for rows in (means, profiles))
    return _SHARPNESS * profiles @ means.T
