"""Dealing groups into folds."""

from collections import defaultdict
from collections.abc import Hashable, Sequence

import numpy as np

from jointdx.arrays import IntArray

ALWAYS_TRAIN = -1


def group_folds(labels: Sequence[Hashable], groups: Sequence[Hashable], *, count: int, seed: int) -> IntArray:
    """Each item's fold. A group lies in one fold, and each label's groups are spread over as many as they can be."""
    labels_of: dict[Hashable, dict[Hashable, None]] = defaultdict(dict)
    groups_of: dict[Hashable, set[Hashable]] = defaultdict(set)
    for label, group in zip(labels, groups, strict=True):
        labels_of[group][label] = None
        groups_of[label].add(group)
    listed = list(labels_of)
    shuffled = [listed[n] for n in np.random.default_rng(seed).permutation(len(listed))]
    held = {label: np.zeros(count) for label in groups_of}
    sizes = np.zeros(count)
    fold_of = {}
    # The rarest labels choose first, while there is still a choice.
    for group in sorted(shuffled, key=lambda group: min(len(groups_of[label]) for label in labels_of[group])):
        crowding = np.sum([held[label] / len(groups_of[label]) for label in labels_of[group]], axis=0)
        fold = fold_of[group] = int(np.lexsort((sizes, crowding))[0])
        sizes[fold] += 1
        for label in labels_of[group]:
            held[label][fold] += 1
    return np.array([fold_of[group] for group in groups])


def held_out_units(labels: IntArray, groups: IntArray, *, blocks: int, recordings: IntArray | None = None) -> IntArray:
    """What is held out together: a group, or where a label has only one, a recording or a block of time."""
    units = groups.astype(np.int64)
    for rows in (np.flatnonzero(labels == label) for label in np.unique(labels)):
        if np.ptp(groups[rows]) == 0:
            in_time = np.arange(len(rows)) * blocks // len(rows)
            parts = recordings[rows] if recordings is not None and np.ptp(recordings[rows]) else in_time
            units[rows] = units.max() + 1 + parts
    return units


def validation_folds(labels: IntArray, groups: IntArray, *, count: int, seed: int) -> IntArray:
    """Folds for a method's own windows, which come in time order within each recording.

    No fold takes all that a label has: those windows get ``ALWAYS_TRAIN``.
    """
    units = held_out_units(labels, groups, blocks=count)
    folds = group_folds(labels.tolist(), units.tolist(), count=count, seed=seed)
    for label in np.unique(labels):
        if len(np.unique(folds[labels == label])) == 1:
            folds[np.isin(units, units[labels == label])] = ALWAYS_TRAIN
    return folds
