"""A method's windows: how long they are, where they lie in its stretches, and which of them it takes."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from jointdx.arrays import BoolArray, FloatArray, IntArray
from jointdx.data.folds import validation_folds
from jointdx.recording import Stretch
from jointdx.signal.windows import window_starts


class Tiles(NamedTuple):
    """Windows that cover the stretches, in order."""

    owners: IntArray
    """The stretch of each."""
    starts: IntArray

    def select(self, rows: IntArray) -> "Tiles":
        return Tiles(self.owners[rows], self.starts[rows])

    def views(self, stretches: Sequence[Stretch], window: int) -> list[FloatArray]:
        """Shorter than ``window`` where the whole stretch is."""
        return [stretches[owner].values[:, start : start + window] for owner, start in zip(*self, strict=True)]

    def mean_per_stretch(self, scores: FloatArray) -> FloatArray:
        """The windows' vote: (windows, labels) -> (stretches, labels)."""
        _, firsts, counts = np.unique(self.owners, return_index=True, return_counts=True)
        return np.add.reduceat(scores, firsts) / counts[:, None]


def tile(stretches: Sequence[Stretch], *, window: int, min_samples: int = 0) -> Tiles:
    starts = [window_starts(s.samples, window=window)[: None if s.samples >= min_samples else 0] for s in stretches]
    return Tiles(np.repeat(np.arange(len(stretches)), [len(part) for part in starts]), np.concatenate(starts))


def held_out_quarter(labels: IntArray, groups: IntArray, *, seed: int) -> BoolArray:
    """Of windows in time order, those that a method validates on."""
    return validation_folds(labels, groups, count=4, seed=seed) == 0


def spread_evenly(labels: IntArray, *, at_most: int) -> IntArray:
    """Rows to keep, evenly spaced within each label, so that no label has more than its share of ``at_most``."""
    present = np.unique(labels)
    share = max(at_most // len(present), 1)
    kept = []
    for label in present:
        rows = np.flatnonzero(labels == label)
        kept.append(rows[np.linspace(0, len(rows) - 1, min(share, len(rows))).round().astype(int)])
    return np.sort(np.concatenate(kept))


def usual_length(stretches: Sequence[Stretch], labels: IntArray, groups: IntArray) -> int:
    """The longest window that most groups of every label can fill. With a longer one, length would tell the label."""
    longest: dict[int, dict[int, int]] = {}
    for stretch, label, group in zip(stretches, labels.tolist(), groups.tolist(), strict=True):
        lengths = longest.setdefault(label, {})
        lengths[group] = max(lengths.get(group, 0), stretch.samples)
    return min(sorted(lengths.values())[len(lengths) // 2] for lengths in longest.values())


def fitting_window(stretches: Sequence[Stretch], labels: IntArray, groups: IntArray, *, at_most: int) -> int:
    """A paper's window, shortened to what the recordings can fill, and to 10 s of a slow signal."""
    ten_seconds = max(round(10 * stretches[0].sample_rate), 64)
    return max(min(at_most, ten_seconds, usual_length(stretches, labels, groups)), 8)


def least_samples(window: int) -> int:
    """A stretch of half a window is mirrored to fill it."""
    return max(window // 2, min(window, 8))
