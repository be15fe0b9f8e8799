"""What the classifiers share: features in standard units, and their means by class."""

import numpy as np

from jointdx.arrays import FloatArray, IntArray

_FARTHEST_SIGMAS = 20


def standardised(features: FloatArray, centre: FloatArray, spread: FloatArray) -> FloatArray:
    return np.clip((features - centre) / spread, -_FARTHEST_SIGMAS, _FARTHEST_SIGMAS)


def class_means(features: FloatArray, classes: IntArray) -> FloatArray:
    """(rows, features) -> (classes, features). Classes count from 0, and each has a row."""
    counts = np.bincount(classes)
    sums = np.add.reduceat(features[np.argsort(classes, kind="stable")], counts.cumsum() - counts)
    return sums / counts[:, None].astype(features.dtype)


def squared_distances(points: FloatArray, others: FloatArray) -> FloatArray:
    """(points, axes), (others, axes) -> (points, others)."""
    lengths, other_lengths = (np.einsum("ij,ij->i", rows, rows) for rows in (points, others))
    return (lengths[:, None] + other_lengths - 2 * (points @ others.T)).clip(0)
