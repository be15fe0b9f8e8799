"""Kernel ridge classifiers, which find what is not linear. Far from their examples, they score every label alike."""

from collections.abc import Mapping

import numpy as np

from jointdx.arrays import Array, FloatArray, IntArray
from jointdx.methods.auto.standard import class_means, squared_distances, standardised
from jointdx.methods.tiles import spread_evenly

# These two bound the time of a fit, the time of a score and the size of a model.
_MAX_EXAMPLES = 3000
_MAX_FEATURES = 512
_RIDGE = 0.03
_BROAD, _NARROW = 1.0, 8.0
# Brings a sure answer to the size of a discriminant's.
_GAIN = 2.0


def fit_broad_kernel(features: FloatArray, labels: IntArray) -> dict[str, Array]:
    """Each feature counts by how well it tells the labels apart."""
    within = _share_within(features, labels)
    return _fit(features, labels, importance=(1.001 - within) / (within + 0.05), narrowness=_BROAD)


def fit_narrow_kernel(features: FloatArray, labels: IntArray, groups: IntArray) -> dict[str, Array]:
    """Recognises a state under a load that it has seen. Each feature counts by how steady it is within a run."""
    _, runs = np.unique(groups * (labels.max() + 1) + labels, return_inverse=True)
    return _fit(features, labels, importance=1 / (_share_within(features, runs) + 0.02), narrowness=_NARROW)


def kernel_scores(arrays: Mapping[str, Array], features: FloatArray) -> FloatArray:
    points = standardised(features[:, arrays["kept"]], arrays["centre"], arrays["spread"]) * arrays["importance"]
    return _likeness(points, arrays["examples"]) @ arrays["votes"]


def _fit(features: FloatArray, labels: IntArray, *, importance: FloatArray, narrowness: float) -> dict[str, Array]:
    kept = np.sort(np.argsort(-importance, kind="stable")[:_MAX_FEATURES])
    importance = importance[kept] * narrowness**0.5 / np.linalg.norm(importance[kept])
    features = features[:, kept]
    centre, spread = features.mean(0), features.std(0) + 1e-6
    rows = spread_evenly(labels, at_most=_MAX_EXAMPLES) if len(labels) > _MAX_EXAMPLES else np.arange(len(labels))
    examples, labels = standardised(features[rows], centre, spread) * importance, labels[rows]
    counts = np.bincount(labels)
    likeness = _likeness(examples, examples)
    # A common label's examples are each trusted less and vote less, so that it doesn't crowd out a rare one.
    crowding = (counts[labels] / counts.mean()).astype(np.float32)
    likeness[np.diag_indices(len(labels))] += _RIDGE * crowding
    targets = np.eye(len(counts), dtype=np.float32)[labels] - 1 / len(counts)
    votes = np.linalg.solve(likeness, _GAIN * targets / np.sqrt(crowding)[:, None])
    arrays = {"kept": kept, "centre": centre, "spread": spread, "importance": importance}
    return arrays | {"examples": examples, "votes": votes}


def _likeness(points: FloatArray, examples: FloatArray) -> FloatArray:
    # Numbers too small for float32 to hold in full take the processor a hundred times as long.
    return np.exp(-np.minimum(squared_distances(points, examples), 30))


def _share_within(features: FloatArray, classes: IntArray) -> FloatArray:
    """Of each feature's variance. A constant feature has all of it within."""
    residuals = features - class_means(features, classes)[classes]
    return (((residuals**2).mean(0) + 1e-10) / (features.var(0) + 1e-10)).clip(0, 1)
