"""Linear classifiers, which extend to loads and speeds beyond those of training."""

from collections.abc import Mapping

import numpy as np

from jointdx.arrays import Array, FloatArray, IntArray
from jointdx.methods.auto.standard import class_means, squared_distances, standardised

_PRIOR_VARIANCE = 0.1


def fit_discriminant(features: FloatArray, labels: IntArray) -> dict[str, Array]:
    """Fisher's, shrunk toward its diagonal so that it works with fewer windows than features."""
    centre, spread = features.mean(0), features.std(0) + 1e-6
    standard = standardised(features, centre, spread)
    means = class_means(standard, labels)
    freedom, width = len(features) - len(means), features.shape[1]
    residuals = standard - means[labels]
    within = np.sqrt(((residuals**2).sum(0) + _PRIOR_VARIANCE) / (freedom + 1))
    shrinkage = max(0.1, width / (width + freedom))
    residuals *= ((1 - shrinkage) / max(freedom, 1)) ** 0.5 / within
    weights = _solve_ridge(residuals, ((means - means.mean(0)) / within).T, shrinkage) / within[:, None]
    return {"centre": centre, "spread": spread} | _projection(means, weights)


def fit_centroids(features: FloatArray, labels: IntArray) -> dict[str, Array]:
    """For features that share one unit, where rescaling each would turn the noise up to the height of the lines."""
    centre, spread = features.mean(0), np.sqrt(features.var(0).mean(keepdims=True)) + 1e-6
    standard = standardised(features, centre, spread)
    means = class_means(standard, labels)
    within = (((standard - means[labels]) ** 2).sum(0).mean() + _PRIOR_VARIANCE) / (len(labels) - len(means) + 1)
    return {"centre": centre, "spread": spread} | _projection(means, (means - means.mean(0)).T / within)


def discriminant_scores(arrays: Mapping[str, Array], features: FloatArray) -> FloatArray:
    """Minus the logarithm of each label's squared distance.

    These are Student's heavy tails, not Gauss's: a window that is far from every label favours none.
    """
    points = standardised(features, arrays["centre"], arrays["spread"]) @ arrays["axes"]
    return -np.log(squared_distances(points, arrays["means"]) + arrays["blur"])


def _projection(means: FloatArray, weights: FloatArray) -> dict[str, Array]:
    """The axes along which labels differ, in units of the scatter within a label."""
    separations, directions = np.linalg.eigh((means - means.mean(0)).astype(np.float64) @ weights)
    kept = separations > max(1e-6 * separations[-1], 1e-12)
    axes = (weights @ directions[:, kept] / np.sqrt(separations[kept])).astype(np.float32)
    projected = means @ axes
    # New recordings scatter more than those of training, so nearer than half way to the next label is simply near.
    to_next = np.median(np.sort(squared_distances(projected, projected))[:, 1])
    return {"axes": axes, "means": projected, "blur": np.array([max(kept.sum(), 1) + to_next / 4], np.float32)}


def _solve_ridge(rows: FloatArray, targets: FloatArray, ridge: float) -> FloatArray:
    """(rowsᵀ·rows + ridge·I)⁻¹ · targets, through whichever side of ``rows`` is smaller (Woodbury)."""
    if rows.shape[1] <= len(rows):
        return np.linalg.solve(rows.T @ rows + ridge * np.eye(rows.shape[1]), targets)
    inner = np.linalg.solve(rows @ rows.T + ridge * np.eye(len(rows)), rows @ targets)
    return (targets - rows.T @ inner.astype(rows.dtype)) / ridge
