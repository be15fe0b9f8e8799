"""Figures of merit. Intervals count groups, since recordings of one part are not independent."""

from collections.abc import Sequence

import numpy as np

from jointdx.arrays import BoolArray, FloatArray, IntArray

_Z_95 = 1.959964


def confusion_matrix(truth: Sequence[str], guess: Sequence[str | None], labels: Sequence[str]) -> IntArray:
    """Rows are the truth. The extra last column counts recordings that got none of the labels."""
    number: dict[str | None, int] = {label: n for n, label in enumerate(labels)}
    matrix = np.zeros((len(labels), len(labels) + 1), np.int64)
    np.add.at(matrix, ([number[label] for label in truth], [number.get(label, -1) for label in guess]), 1)
    return matrix


def balanced_accuracy(confusion: IntArray) -> float:
    tested = confusion.sum(1) > 0
    return float((confusion.diagonal()[tested] / confusion.sum(1)[tested]).mean())


def macro_f1(confusion: IntArray) -> float:
    both = confusion.sum(1) + confusion.sum(0)[:-1]
    return float((2 * confusion.diagonal()[both > 0] / both[both > 0]).mean())


def accuracy_interval(accuracy: float, truth: Sequence[str], groups: Sequence[str]) -> tuple[float, float]:
    """Wilson's 95% interval, with each group as one trial. Unlike a bootstrap's, it keeps a width at 100%."""
    trials = 1 / (_per_group(_balancing_weights(truth), groups) ** 2).sum()
    pull = _Z_95**2 / trials
    reach = np.sqrt(pull * accuracy * (1 - accuracy) + pull**2 / 4)
    low, high = ((accuracy + pull / 2 + side * reach) / (1 + pull) for side in (-1, 1))
    return max(float(low), 0.0), min(float(high), 1.0)


def paired_difference(
    hits: BoolArray, other_hits: BoolArray, truth: Sequence[str], groups: Sequence[str]
) -> tuple[float, tuple[float, float]]:
    """The gain in balanced accuracy on the same recordings, with its 95% t interval over groups."""
    from scipy.special import stdtrit

    weights, gains = _balancing_weights(truth), hits.astype(float) - other_hits
    difference = float(weights @ gains)
    deviations = _per_group(weights * (gains - difference), groups)
    count = len(deviations)
    reach = stdtrit(count - 1, 0.975) * np.sqrt(count / (count - 1) * (deviations**2).sum()) if count > 1 else 2.0
    return difference, (max(float(difference - reach), -1.0), min(float(difference + reach), 1.0))


def most_events(seen: int) -> float:
    """The one-sided 95% upper bound on the mean of a Poisson count."""
    from scipy.special import gammaincinv

    return float(gammaincinv(seen + 1, 0.95))


def _balancing_weights(truth: Sequence[str]) -> FloatArray:
    _, label, counts = np.unique(truth, return_inverse=True, return_counts=True)
    return 1 / (counts[label] * len(counts))


def _per_group(values: FloatArray, groups: Sequence[str]) -> FloatArray:
    return np.bincount(np.unique(groups, return_inverse=True)[1], weights=values).astype(np.float64)
